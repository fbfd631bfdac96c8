//! One thing to time, and how its answer is checked.

use serde_json::Value;

use crate::{http::first_text, servers::Kind};

type Check = Box<dyn Fn(&Value) -> bool>;
type FollowUp = Box<dyn Fn(&Value) -> Vec<u8>>;

pub struct Case {
    pub name: &'static str,
    /// The case whose CPU time this one's is divided by.
    pub against: &'static str,
    pub server: Kind,
    pub requests: Vec<Vec<u8>>,
    /// A second request, made from the first answer. Both are timed as one, and its answer is checked.
    pub follow_up: Option<FollowUp>,
    pub is_right: Check,
    /// Whether each answer has a random id, so that only its length repeats.
    pub has_fresh_ids: bool,
}

pub fn case(
    name: &'static str,
    against: &'static str,
    server: Kind,
    request: Vec<u8>,
    is_right: Check,
) -> Case {
    Case {
        name,
        against,
        server,
        requests: vec![request],
        follow_up: None,
        is_right,
        has_fresh_ids: false,
    }
}

pub fn at(pointer: &'static str, expected: &Value) -> Check {
    let expected = expected.clone();
    Box::new(move |answer| answer.pointer(pointer) == Some(&expected))
}

pub fn in_text(pointer: &'static str, expected: &Value) -> Check {
    let check = at(pointer, expected);
    Box::new(move |answer| check(&first_text(answer)))
}

/// Both as text and as structured content.
pub fn in_both_forms(expected: &Value) -> Check {
    let (text, structured) = (in_text("", expected), at("/result/structuredContent", expected));
    Box::new(move |answer| text(answer) && structured(answer))
}
