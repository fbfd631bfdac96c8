//! Mending what models get slightly wrong, where the schema leaves one lossless reading.

use std::collections::{BTreeSet, HashMap};

use jsonschema::{JsonType, JsonTypeSet};

use super::{MAX_LISTED, Shapes, expected::Expected, integer::as_plain_integer, trail::Trail};
use crate::{
    FieldError,
    json::{Json, Members, ParseError},
};

/// What could not be mended. Unknown arguments are taken out, so that the rest can be validated.
#[derive(Default)]
pub(super) struct Findings {
    pub(super) unknown: Vec<String>,
    /// The names that are allowed where the unknown ones stood.
    pub(super) allowed: BTreeSet<String>,
    pub(super) invalid: Vec<FieldError>,
}

pub(super) fn coerce(arguments: &mut Json<'_>, shapes: &Shapes, max_depth: usize) -> Findings {
    let mut findings = Findings::default();
    findings.value(arguments, shapes.root(), &Trail::Root, max_depth);
    findings
}

impl Findings {
    fn value(
        &mut self,
        value: &mut Json<'_>,
        mut expected: Expected<'_>,
        trail: &Trail<'_>,
        room: usize,
    ) {
        let types = expected.types();
        if let Err(error) = reread(value, types, room)
            && self.invalid.len() < MAX_LISTED
        {
            self.invalid.push(FieldError::new(
                trail.to_string(),
                format!("is a string that holds JSON, but is {error}"),
            ));
        }
        if matches!(value, Json::Object(_)) {
            expected.narrow_to(value);
        }
        let room = room.saturating_sub(1);
        match value {
            Json::Array(items) if types.contains(JsonType::Array) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.value(item, expected.item(index), &Trail::Item(trail, index), room);
                }
            }
            Json::Object(members) if types.contains(JsonType::Object) => {
                self.object(members, &expected, trail, room)
            }
            _ => {}
        }
    }

    fn object(
        &mut self,
        members: &mut Members<'_>,
        expected: &Expected<'_>,
        trail: &Trail<'_>,
        room: usize,
    ) {
        self.drop_repeated_names(members, trail);
        members.retain_mut(|(name, value)| {
            let field = expected.field(name);
            if !field.is_possible() {
                self.note_unknown(name, expected, trail);
                return false;
            }
            if means_absent(value, &field) && !expected.requires(name) {
                return false;
            }
            self.value(value, field, &Trail::Field(trail, name), room);
            true
        });
    }

    fn note_unknown(&mut self, name: &str, expected: &Expected<'_>, trail: &Trail<'_>) {
        if self.unknown.len() < MAX_LISTED {
            self.unknown.push(Trail::Field(trail, name).to_string());
            let names = expected
                .field_names()
                .into_iter()
                .filter(|name| expected.field(name).is_possible());
            self.allowed.extend(names.map(|name| Trail::Field(trail, name).to_string()));
        }
    }

    /// Parsers disagree on which of two values counts, so the handler must see only one.
    fn drop_repeated_names(&mut self, members: &mut Members<'_>, trail: &Trail<'_>) {
        const PAIRWISE_UP_TO: usize = 16;
        let is_repeat =
            |index: usize| members[..index].iter().any(|(earlier, _)| *earlier == members[index].0);
        if members.len() <= PAIRWISE_UP_TO && !(1..members.len()).any(is_repeat) {
            return;
        }
        let mut first_of = HashMap::with_capacity(members.len());
        let mut is_first = Vec::with_capacity(members.len());
        for (index, (name, value)) in members.iter().enumerate() {
            let first = *first_of.entry(name.as_ref()).or_insert(index);
            if first != index && members[first].1 != *value && self.invalid.len() < MAX_LISTED {
                let name = Trail::Field(trail, name).to_string();
                self.invalid.push(FieldError::new(
                    name,
                    "was sent twice with different values; send it once",
                ));
            }
            is_first.push(first == index);
        }
        let mut is_first = is_first.into_iter();
        members.retain(|_| is_first.next().unwrap_or(true));
    }
}

fn means_absent(value: &Json<'_>, expected: &Expected<'_>) -> bool {
    match value {
        Json::Null => !expected.types().contains(JsonType::Null),
        Json::String(literal) => literal == r#""""# && !expected.admits_empty_text(),
        _ => false,
    }
}

/// Gives `value` a type among `types`, if it spells such a value exactly. It fails for a string that
/// begins as a wanted object or array would, and then cannot be read.
pub(super) fn reread(
    value: &mut Json<'_>,
    types: JsonTypeSet,
    room: usize,
) -> Result<(), ParseError> {
    if !types.contains(JsonType::String)
        && let Some(text) = value.as_text()
        && let Some(parsed) = parse_as(text.trim(), types, room)?
    {
        *value = parsed;
    }
    if let Json::Number(digits) = value
        && types.contains(JsonType::Integer)
        && !types.contains(JsonType::Number)
        && let Some(plain) = as_plain_integer(digits)
    {
        *digits = plain.into();
    }
    Ok(())
}

fn parse_as(
    text: &str,
    types: JsonTypeSet,
    room: usize,
) -> Result<Option<Json<'static>>, ParseError> {
    let parsed = || Json::parse(text, room).map(Json::into_owned);
    let takes_numbers = types.contains(JsonType::Number) || types.contains(JsonType::Integer);
    match text.as_bytes() {
        [b'{', ..] if types.contains(JsonType::Object) => parsed().map(Some),
        [b'[', ..] if types.contains(JsonType::Array) => parsed().map(Some),
        [b'-' | b'0'..=b'9', ..] if takes_numbers => Ok(parsed().ok()),
        // Models that think in Python capitalise these.
        b"true" | b"True" if types.contains(JsonType::Boolean) => Ok(Some(Json::Bool(true))),
        b"false" | b"False" if types.contains(JsonType::Boolean) => Ok(Some(Json::Bool(false))),
        _ => Ok(None),
    }
}
