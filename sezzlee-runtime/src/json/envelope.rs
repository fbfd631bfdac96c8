//! Deserialising the objects and strings around a payload, which stays text.
//!
//! serde_json reads a `RawValue` twice. This reader passes over a [`Written`] once, and hands
//! serde_json whatever is neither an object nor a string.

use std::{borrow::Cow, fmt, marker::PhantomData};

use jiter::{Jiter, JiterError, Peek};
use serde::{
    Deserialize, Deserializer,
    de::{self, DeserializeSeed, MapAccess, Visitor, value::StrDeserializer},
    forward_to_deserialize_any,
};
use serde_json::{de::StrRead, value::RawValue};

/// Gives no reason for `None`, and may give it for JSON that serde_json reads. Ask that then.
pub fn read_envelope<'a, T: Deserialize<'a>>(text: &'a str) -> Option<T> {
    let mut reader = EnvelopeReader { text, jiter: Jiter::new(text.as_bytes()) };
    let envelope = T::deserialize(&mut reader).ok()?;
    reader.jiter.finish().ok().map(|()| envelope)
}

/// A valid JSON value, as it was written. serde_json can deserialise it too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Written<'a>(pub &'a str);

/// The name by which the reader knows a [`Written`].
const WRITTEN: &str = "$sezzlee::Written";

impl<'de: 'a, 'a> Deserialize<'de> for Written<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct AnyValue<'a>(PhantomData<&'a str>);

        impl<'de: 'a, 'a> Visitor<'de> for AnyValue<'a> {
            type Value = Written<'a>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("any value")
            }

            fn visit_borrowed_str<E>(self, json: &'de str) -> Result<Self::Value, E> {
                Ok(Written(json))
            }

            fn visit_newtype_struct<D: Deserializer<'de>>(
                self,
                value: D,
            ) -> Result<Self::Value, D::Error> {
                <&RawValue>::deserialize(value).map(|raw| Written(raw.get()))
            }
        }

        deserializer.deserialize_newtype_struct(WRITTEN, AnyValue(PhantomData))
    }
}

#[derive(Debug, thiserror::Error)]
#[error("not read")]
struct NotRead;

impl de::Error for NotRead {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self
    }
}

impl From<JiterError> for NotRead {
    fn from(_: JiterError) -> Self {
        Self
    }
}

struct EnvelopeReader<'a> {
    text: &'a str,
    jiter: Jiter<'a>,
}

impl<'a> EnvelopeReader<'a> {
    fn peek(&mut self) -> Result<Peek, NotRead> {
        Ok(self.jiter.peek()?)
    }

    fn skip(&mut self) -> Result<&'a str, NotRead> {
        let (first, start) = (self.peek()?, self.jiter.current_index());
        self.jiter.known_skip(first)?;
        Ok(&self.text[start..self.jiter.current_index()])
    }

    /// Gives a string that is borrowed unless it has escapes.
    fn string(&mut self) -> Result<Cow<'a, str>, NotRead> {
        if self.peek()? != Peek::String {
            return Err(NotRead);
        }
        let inside = &self.text[self.jiter.current_index() + 1..];
        let unescaped = self.jiter.known_str()?;
        let is_borrowed = std::ptr::eq(unescaped.as_ptr(), inside.as_ptr());
        Ok(if is_borrowed { inside[..unescaped.len()].into() } else { unescaped.to_owned().into() })
    }

    fn key(&mut self, is_first: bool) -> Result<Option<&str>, NotRead> {
        Ok(if is_first { self.jiter.next_object()? } else { self.jiter.next_key()? })
    }

    fn for_serde_json(&mut self) -> Result<serde_json::Deserializer<StrRead<'a>>, NotRead> {
        self.skip().map(serde_json::Deserializer::from_str)
    }
}

impl<'a> Deserializer<'a> for &mut EnvelopeReader<'a> {
    type Error = NotRead;

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, NotRead> {
        let mut entries = EnvelopeEntries { reader: self, has_begun: false, is_over: false };
        let value = visitor.visit_map(&mut entries)?;
        if entries.is_over { Ok(value) } else { Err(NotRead) }
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, NotRead> {
        self.deserialize_map(visitor)
    }

    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, NotRead> {
        match self.string()? {
            Cow::Borrowed(text) => visitor.visit_borrowed_str(text),
            Cow::Owned(text) => visitor.visit_string(text),
        }
    }

    fn deserialize_string<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, NotRead> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, NotRead> {
        if self.peek()? != Peek::Null {
            return visitor.visit_some(self);
        }
        self.skip()?;
        visitor.visit_none()
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, NotRead> {
        self.skip()?;
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, NotRead> {
        if name == WRITTEN {
            return visitor.visit_borrowed_str(self.skip()?);
        }
        self.for_serde_json()?.deserialize_newtype_struct(name, visitor).map_err(|_| NotRead)
    }

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, NotRead> {
        self.for_serde_json()?.deserialize_any(visitor).map_err(|_| NotRead)
    }

    forward_to_deserialize_any! {
        <W: Visitor<'a>>
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char bytes byte_buf unit unit_struct seq
        tuple tuple_struct enum identifier
    }
}

struct EnvelopeEntries<'r, 'a> {
    reader: &'r mut EnvelopeReader<'a>,
    has_begun: bool,
    is_over: bool,
}

impl<'a> MapAccess<'a> for EnvelopeEntries<'_, 'a> {
    type Error = NotRead;

    fn next_key_seed<K: DeserializeSeed<'a>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, NotRead> {
        let key = self.reader.key(!std::mem::replace(&mut self.has_begun, true))?;
        self.is_over = key.is_none();
        key.map(|key| seed.deserialize(StrDeserializer::new(key))).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, seed: V) -> Result<V::Value, NotRead> {
        seed.deserialize(&mut *self.reader)
    }
}

#[cfg(test)]
mod tests {
    use std::borrow::Cow;

    use serde::Deserialize;

    use super::{Written, read_envelope};

    #[derive(Debug, Deserialize, PartialEq)]
    struct Message<'a> {
        #[serde(borrow)]
        method: Cow<'a, str>,
        id: Option<Written<'a>>,
        inner: Option<Box<Message<'a>>>,
        flag: Option<bool>,
        list: Option<Vec<String>>,
    }

    #[test]
    fn what_it_reads_serde_json_reads_alike() {
        let whole = r#"{"id": {"a":[-1.5e3,"\u00e9\ud83d\ude00\n",{}],"b":null} ,"x":[true,0],"flag":false,
            "m\u0065thod":"é\"","inner":{"method":"call","id":"7","inner":null,"list":["a"]}}"#;
        assert!(read_envelope::<Message<'_>>(whole).is_some());
        let letters: Vec<char> = "\"\\,:{}[] \n\0-.0eu8dn".chars().collect();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let mut text = whole.to_owned();
            for _ in 0..random.u8(1..3) {
                let at = text.floor_char_boundary(random.usize(..text.len()));
                if random.bool() {
                    text.remove(at);
                }
                if random.bool() {
                    text.insert(at, letters[random.usize(..letters.len())]);
                }
            }
            if let Some(read) = read_envelope::<Message<'_>>(&text) {
                assert_eq!(Some(read), serde_json::from_str(&text).ok(), "{text}");
            }
        }
    }
}
