//! Writing the fields that the server, not the agent, decides.

use jsonschema::{JsonType, JsonTypeSet};

use super::{coerce::reread, shape::Expected};
use crate::json::Json;

/// Adds each fill to every object in `value` from whose schema it was taken.
pub(crate) fn fill<'a>(value: &mut Json<'a>, mut expected: Expected<'_>, fills: &[Json<'a>]) {
    expected.narrow_to(value);
    match value {
        Json::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                fill(item, expected.item(index), fills);
            }
        }
        Json::Object(members) => {
            for (name, member) in members.iter_mut() {
                fill(member, expected.field(name), fills);
            }
            for slot in expected.fills() {
                members.push((
                    slot.name.clone().into(),
                    fit_fill(fills[slot.fill].clone(), slot.types),
                ));
            }
        }
        _ => {}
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
