//! Mutated messages, arguments and member schemas, against the checks of `hostile`.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{
    edits::any_part,
    generate::{self, pick},
    hostile::Subject,
};

const MESSAGES: &str = include_str!("../../fuzz/seeds/messages.jsonl");
const ARGUMENTS: &str = include_str!("../../fuzz/seeds/arguments.jsonl");
const SCHEMAS: &str = include_str!("../../fuzz/seeds/schemas.jsonl");

/// Mostly changes the structure, which gets past the parser; sometimes the bytes, which may not.
fn mutated(rng: &mut Rng, seeds: &str) -> Vec<u8> {
    let seeds: Vec<&str> = seeds.lines().collect();
    let mut value: Value = serde_json::from_str(pick(rng, &seeds)).unwrap();
    let donor: Value = serde_json::from_str(pick(rng, &seeds)).unwrap();
    for _ in 0..rng.usize(1..3) {
        mutate(rng, &mut value, donor.clone());
    }
    let mut bytes = value.to_string().into_bytes();
    let at = rng.usize(..bytes.len());
    match rng.u8(..12) {
        0 => bytes.truncate(at),
        1 => bytes[at] = rng.u8(..),
        2 => drop(bytes.splice(at..at, bytes[rng.usize(..=at)..at].to_vec())),
        _ => {}
    }
    bytes
}

/// Changes one part of `value`, perhaps to a part of `donor`.
fn mutate(rng: &mut Rng, value: &mut Value, mut donor: Value) {
    let part = any_part(rng, &mut donor).take();
    match (rng.u8(..5), any_part(rng, value)) {
        (0, Value::Object(members)) => {
            members.extend(part.as_object().cloned().unwrap_or_default())
        }
        (1, Value::Object(members)) => members.retain(|_, _| rng.bool()),
        (2, value) => *value = value.to_string().into(),
        (3, value) => *value = part,
        (_, value) => *value = generate::value(rng, 2),
    }
}

#[tokio::test]
async fn mutated_messages_get_well_formed_answers() {
    let (subject, mut rng) = (Subject::new().await, Rng::with_seed(4));
    for _ in 0..2000 {
        subject.check_message(&mutated(&mut rng, MESSAGES)).await;
    }
}

#[tokio::test]
async fn mutated_arguments_reach_only_their_own_handler() {
    let (subject, mut rng, mut ran) = (Subject::new().await, Rng::with_seed(5), 0);
    for _ in 0..3000 {
        ran += usize::from(subject.check_arguments(&mutated(&mut rng, ARGUMENTS)).await);
    }
    assert!(ran > 100, "only {ran} calls got as far as the handler");
}

#[tokio::test]
async fn mutated_member_schemas_are_published_soundly_or_rejected() {
    let (subject, mut rng, mut published) = (Subject::new().await, Rng::with_seed(6), 0);
    for _ in 0..800 {
        published += usize::from(subject.check_schema(&mutated(&mut rng, SCHEMAS)).await);
    }
    assert!(published > 100, "only {published} schemas were published");
}

#[tokio::test]
async fn a_deep_member_schema_is_published_readably_or_rejected() {
    let (subject, mut published) = (Subject::new().await, 0);
    for length in [3, 20, 40, 60, 63, 100] {
        // References make a schema deep without making its text so.
        let mut schema = json!({ "$ref": "#/$defs/0", "$defs": { length.to_string(): {} } });
        for link in 0..length {
            let next = json!({ "$ref": format!("#/$defs/{}", link + 1) });
            schema["$defs"][link.to_string()] =
                json!({ "type": "object", "properties": { "a": next } });
        }
        published += usize::from(subject.check_schema(schema.to_string().as_bytes()).await);
    }
    assert!(published >= 2, "only {published} schemas were published");
}
