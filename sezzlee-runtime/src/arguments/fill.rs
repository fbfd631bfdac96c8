//! Writing the fields that the server, not the agent, decides.

use jsonschema::{JsonType, JsonTypeSet};

use super::{coerce::reread, expected::Expected};
use crate::json::{Json, Members};

/// How many left-out objects, one inside another, are added for the sake of a fill.
const MAX_ADDED_DEPTH: usize = 4;

/// The values of a tool's fills, while they are written into one request.
pub(crate) struct Fills<'a> {
    values: Vec<Json<'a>>,
    is_written: Vec<bool>,
}

impl<'a> Fills<'a> {
    pub(crate) fn new(values: Vec<Json<'a>>) -> Self {
        Self { is_written: vec![false; values.len()], values }
    }

    /// Adds each fill to every object in `value` from whose schema it was taken.
    pub(crate) fn write(&mut self, value: &mut Json<'a>, mut expected: Expected<'_>) {
        expected.narrow_to(value);
        match value {
            Json::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.write(item, expected.item(index));
                }
            }
            Json::Object(members) => {
                for (name, member) in members.iter_mut() {
                    self.write(member, expected.field(name));
                }
                self.write_own(members, &expected);
            }
            _ => {}
        }
    }

    /// An agent could escape a fill, such as the tenant of a filter, by leaving out the optional object
    /// around it. This adds that object for each fill that is still written nowhere.
    pub(crate) fn write_dodged(&mut self, value: &mut Json<'a>, expected: Expected<'_>) {
        self.add_objects(value, expected, MAX_ADDED_DEPTH);
    }

    fn add_objects(&mut self, value: &mut Json<'a>, mut expected: Expected<'_>, room: usize) {
        expected.narrow_to(value);
        match value {
            _ if self.is_written.iter().all(|&is_written| is_written) => {}
            Json::Null if room > 0 && expected.admits_empty_object() => {
                let mut added = Json::Object(Vec::new());
                expected.narrow_to(&added);
                if let Json::Object(members) = &mut added
                    && expected.fills().iter().any(|slot| !self.is_written[slot.fill])
                {
                    self.write_own(members, &expected);
                }
                self.add_objects(&mut added, expected, room - 1);
                if !added.members().is_empty() {
                    *value = added;
                }
            }
            Json::Object(members) => {
                for name in expected.field_names() {
                    let mut absent = Json::Null;
                    let sent =
                        members.iter_mut().find(|(sent, _)| sent == name).map(|(_, value)| value);
                    self.add_objects(sent.unwrap_or(&mut absent), expected.field(name), room);
                    if absent != Json::Null {
                        members.push((name.to_owned().into(), absent));
                    }
                }
            }
            _ => {}
        }
    }

    fn write_own(&mut self, members: &mut Members<'a>, expected: &Expected<'_>) {
        for slot in expected.fills() {
            members.push((
                slot.name.clone().into(),
                fit_fill(self.values[slot.fill].clone(), slot.types),
            ));
            self.is_written[slot.fill] = true;
        }
    }
}

/// Claims come as the token's issuer typed them, which need not be as the handler did.
fn fit_fill(mut value: Json<'_>, types: JsonTypeSet) -> Json<'_> {
    // A claim that does not fit is the handler's to refuse.
    _ = reread(&mut value, types, crate::json::SERDE_NESTING);
    let wants_text = types.remove(JsonType::Null) == JsonType::String.into();
    match value.as_scalar_text() {
        Some(text) if wants_text => Json::string(&text),
        _ => value,
    }
}
