//! Reading a message, with the parameters of its method, in one pass.
//!
//! Only a message that is wrong, or that names an unusual method after its parameters, is read a
//! second time.

use std::{borrow::Cow, fmt, marker::PhantomData, ops::Deref};

use serde::{
    Deserialize, Deserializer,
    de::{
        self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor,
        value::MapAccessDeserializer,
    },
};
use serde_json::value::RawValue;
use sezzlee_runtime::support::{Written, read_envelope, truncate};

use super::{Code, Error, Id, VERSION, nesting};

/// The methods of a protocol, each with its own parameters.
pub(crate) trait MethodParams<'a>: Sized {
    /// What parameters are taken for when they stand before the method's name.
    const USUAL_METHOD: &'static str;

    fn read<D: Deserializer<'a>>(method: &str, params: D) -> Result<Self, D::Error>;
}

pub(crate) enum Message<'a, P> {
    Request {
        id: Id<'a>,
        method: Text<'a>,
        params: Result<P, Error>,
    },
    /// It has no parameters if they could not be read, since it is never answered.
    Notification(Option<P>),
    /// An answer to a request of the server's. It has no result if it is an error.
    Response {
        id: Option<Id<'a>>,
        result: Option<&'a RawValue>,
    },
    Invalid {
        id: Option<Id<'a>>,
        error: Error,
    },
}

/// What a client sent at once.
pub(crate) enum Sent<'a, P> {
    One(Message<'a, P>),
    Batch(Vec<Message<'a, P>>),
}

/// Of a batch that is longer than `max_batch`, one message more than that is kept.
pub(crate) fn read<'a, P: MethodParams<'a>>(
    bytes: &'a [u8],
    max_nesting: usize,
    max_batch: usize,
) -> Sent<'a, P> {
    let text = match str::from_utf8(bytes) {
        Ok(text) => text.trim_start_matches('\u{feff}').trim_ascii_start(),
        Err(error) => return Sent::One(unparsed("UTF-8", &error)),
    };
    if nesting::is_too_deep(bytes, max_nesting) {
        return Sent::One(too_deep(text, max_nesting));
    }
    if !text.starts_with('[') {
        return Sent::One(read_one(text));
    }
    if let Ok(envelopes) = first_items::<Envelope<'a, P>>(text, max_batch + 1) {
        return Sent::Batch(envelopes.into_iter().map(Envelope::into_message).collect());
    }
    match first_items::<&RawValue>(text, max_batch + 1) {
        Ok(items) => Sent::Batch(items.into_iter().map(|item| read_one(item.get())).collect()),
        Err(error) => Sent::One(unparsed("valid JSON", &error)),
    }
}

fn read_one<'a, P: MethodParams<'a>>(text: &'a str) -> Message<'a, P> {
    match read_envelope::<Envelope<'a, P>>(text) {
        Some(envelope) => envelope.into_message(),
        None => read_in_steps(text),
    }
}

/// Reads the envelope and then the parameters, which tells which of the two is wrong.
#[cold]
fn read_in_steps<'a, P: MethodParams<'a>>(text: &'a str) -> Message<'a, P> {
    let error = match serde_json::from_str::<Envelope<'a, UnreadParams<'a>>>(text) {
        Ok(Envelope { heading, params }) => {
            let params = params.map_or("{}", |UnreadParams(Written(params))| params);
            return heading.into_message(|method| read_params(method, params));
        }
        Err(error) => error,
    };
    if let Err(syntax) = serde_json::from_str::<IgnoredAny>(text) {
        return unparsed("valid JSON", &syntax);
    }

    #[derive(Deserialize)]
    struct OnlyId<'a> {
        #[serde(borrow)]
        id: Written<'a>,
    }
    let only_id = serde_json::from_str::<AsObject<OnlyId<'a>>>(text).ok();
    let reason = format!("The message is not a JSON-RPC request: {}", briefly(&error));
    Message::Invalid {
        id: only_id.and_then(|AsObject(only)| Id::new(only.id)),
        error: Error::invalid_request(reason),
    }
}

fn read_params<'a, P: MethodParams<'a>>(method: &str, params: &'a str) -> Result<P, Error> {
    P::read(method, &mut serde_json::Deserializer::from_str(params))
        .map_err(|error| Error::invalid_params(format!("Invalid params: {}", briefly(&error))))
}

/// Skipping a value takes no recursion, so the envelope can still be read.
fn too_deep<'a, P>(text: &'a str, max_nesting: usize) -> Message<'a, P> {
    let heading = serde_json::from_str::<Envelope<'a, UnreadParams<'a>>>(text)
        .map(|envelope| envelope.heading);
    let id = match heading {
        Ok(Heading { id: None, method: Some(_), .. }) => return Message::Notification(None),
        Ok(Heading { id: Some(id), .. }) => Id::new(id),
        _ => None,
    };
    let reason = format!("The message is nested too deeply: the limit is {max_nesting} levels.");
    Message::Invalid { id, error: Error::invalid_request(reason) }
}

fn unparsed<'a, P>(expected: &str, cause: &dyn fmt::Display) -> Message<'a, P> {
    let error = Error::new(Code::PARSE_ERROR, format!("The message is not {expected}: {cause}"));
    Message::Invalid { id: None, error }
}

fn briefly(error: &serde_json::Error) -> String {
    truncate(&error.to_string(), 200).into_owned()
}

/// All of a message but its parameters.
#[derive(Default)]
struct Heading<'a> {
    jsonrpc: Option<Text<'a>>,
    id: Option<Written<'a>>,
    method: Option<Text<'a>>,
    result: Option<&'a RawValue>,
    is_error: bool,
}

impl<'a> Heading<'a> {
    fn into_message<P>(self, params: impl FnOnce(&str) -> Result<P, Error>) -> Message<'a, P> {
        let id = self.id.and_then(Id::new);
        let invalid = |id, reason| Message::Invalid { id, error: Error::invalid_request(reason) };
        if self.jsonrpc.as_deref() != Some(VERSION) {
            return invalid(id, "`jsonrpc` must be \"2.0\".");
        }
        match (self.method, id) {
            (Some(method), Some(id)) => Message::Request { id, params: params(&method), method },
            (Some(_), None) if self.id.is_some() => {
                invalid(None, "`id` must be a string or a number.")
            }
            (Some(method), None) => Message::Notification(params(&method).ok()),
            (None, id) if self.is_error => Message::Response { id, result: None },
            (None, id) if self.result.is_some() => Message::Response { id, result: self.result },
            (None, id) => invalid(id, "`method` is missing."),
        }
    }
}

struct Envelope<'a, P> {
    heading: Heading<'a>,
    params: Option<P>,
}

impl<'a, P: MethodParams<'a>> Envelope<'a, P> {
    fn into_message(self) -> Message<'a, P> {
        self.heading
            .into_message(|method| self.params.map_or_else(|| read_params(method, "{}"), Ok))
    }
}

/// Parameters that are left as text, whatever the method.
struct UnreadParams<'a>(Written<'a>);

impl<'a> MethodParams<'a> for UnreadParams<'a> {
    const USUAL_METHOD: &'static str = "";

    fn read<D: Deserializer<'a>>(_: &str, params: D) -> Result<Self, D::Error> {
        Deserialize::deserialize(params).map(Self)
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(field_identifier, rename_all = "lowercase")]
enum EnvelopeKey {
    Jsonrpc,
    Id,
    Method,
    Params,
    Result,
    Error,
    #[serde(other)]
    Other,
}

impl<'a, P: MethodParams<'a>> Deserialize<'a> for Envelope<'a, P> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(EnvelopeVisitor(PhantomData))
    }
}

struct EnvelopeVisitor<P>(PhantomData<P>);

impl<'a, P: MethodParams<'a>> Visitor<'a> for EnvelopeVisitor<P> {
    type Value = Envelope<'a, P>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let (mut heading, mut params) = (Heading::default(), None);
        let mut seen = [false; EnvelopeKey::Other as usize];
        let mut has_guessed = false;
        while let Some(field) = map.next_key::<EnvelopeKey>()? {
            // A gateway might read the other of the two.
            if seen.get_mut(field as usize).is_some_and(|seen| std::mem::replace(seen, true)) {
                return Err(de::Error::custom("a field is written twice"));
            }
            match field {
                EnvelopeKey::Jsonrpc => heading.jsonrpc = map.next_value()?,
                EnvelopeKey::Id => heading.id = Some(map.next_value()?),
                EnvelopeKey::Method => heading.method = map.next_value()?,
                EnvelopeKey::Params => {
                    has_guessed = heading.method.is_none() && !P::USUAL_METHOD.is_empty();
                    let method = heading.method.as_deref().unwrap_or(P::USUAL_METHOD);
                    params = map.next_value_seed(ParamsOf { method, params: PhantomData })?;
                }
                EnvelopeKey::Result => heading.result = Some(map.next_value()?),
                EnvelopeKey::Error => {
                    heading.is_error = true;
                    map.next_value::<IgnoredAny>()?;
                }
                EnvelopeKey::Other => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        if has_guessed && heading.method.as_deref() != Some(P::USUAL_METHOD) {
            return Err(de::Error::custom("the parameters were read as another method's"));
        }
        Ok(Envelope { heading, params })
    }
}

/// Reads the parameters of one method, and takes `null` for none.
struct ParamsOf<'m, P> {
    method: &'m str,
    params: PhantomData<P>,
}

impl<'a, P: MethodParams<'a>> DeserializeSeed<'a> for ParamsOf<'_, P> {
    type Value = Option<P>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Option<P>, D::Error> {
        deserializer.deserialize_option(self)
    }
}

impl<'a, P: MethodParams<'a>> Visitor<'a> for ParamsOf<'_, P> {
    type Value = Option<P>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("parameters")
    }

    fn visit_none<E>(self) -> Result<Option<P>, E> {
        Ok(None)
    }

    fn visit_some<D: Deserializer<'a>>(self, params: D) -> Result<Option<P>, D::Error> {
        P::read(self.method, params).map(Some)
    }
}

/// The first `count` items of an array. The rest is skipped, and so costs no memory.
fn first_items<'a, T: Deserialize<'a>>(text: &'a str, count: usize) -> serde_json::Result<Vec<T>> {
    struct First<T>(usize, PhantomData<T>);

    impl<'a, T: Deserialize<'a>> Visitor<'a> for First<T> {
        type Value = Vec<T>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an array")
        }

        fn visit_seq<A: SeqAccess<'a>>(self, mut array: A) -> Result<Vec<T>, A::Error> {
            let mut items = Vec::new();
            while items.len() < self.0 {
                let Some(item) = array.next_element()? else { return Ok(items) };
                items.push(item);
            }
            IgnoredAny.visit_seq(array)?;
            Ok(items)
        }
    }

    let mut deserializer = serde_json::Deserializer::from_str(text);
    let items = deserializer.deserialize_seq(First(count, PhantomData))?;
    deserializer.end()?;
    Ok(items)
}

/// A string that is borrowed from the message unless it has escapes.
#[derive(Clone, Deserialize)]
#[serde(transparent)]
pub(crate) struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl Text<'_> {
    pub(crate) fn into_owned(self) -> Text<'static> {
        Text(Cow::Owned(self.0.into_owned()))
    }
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// A struct that must be written as an object; serde would also read one from an array.
#[derive(Default)]
pub(crate) struct AsObject<T>(pub(crate) T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for AsObject<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Fields<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Fields<T> {
            type Value = T;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map))
            }
        }

        deserializer.deserialize_map(Fields(PhantomData)).map(Self)
    }
}
