//! Whatever a sieve passes, the full check takes as it is.

use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::Sieve;
use crate::{
    arguments::{Allowance, Checker},
    json::Parsed,
    limits::Effort,
    schema::{Dialect, import},
};

const NAMES: [&str; 7] =
    ["a", "b", "kind", "é", "a_name_of_16_byte", "a_name_of_16_byte_and_more", "q\"r"];

const TEXTS: [&str; 12] = [
    r#""""#,
    r#""a""#,
    r#""b""#,
    r#""\u0061""#,
    r#""7""#,
    r#""true""#,
    r#""{}""#,
    r#""é😀 and a longer text""#,
    r#""one\ntwo \"three\"""#,
    r#""\ud800""#,
    r#""2024-05-17""#,
    r#""2024-02-31""#,
];

const NUMBERS: [&str; 20] = [
    "0",
    "-0",
    "1",
    "2",
    "-1",
    "01",
    "1.",
    "1.0",
    "1.5",
    "2.00",
    "1e0",
    "1.5E+1",
    "1e999",
    "-",
    "0.99999999999999999999",
    "999999999999999",
    "9007199254740992",
    "9007199254740993",
    "18446744073709551615",
    "18446744073709551616",
];

fn pick<T: Clone>(random: &mut Rng, all: &[T]) -> T {
    all[random.usize(..all.len())].clone()
}

fn schema(random: &mut Rng, room: u32) -> Value {
    let inner = |random: &mut Rng| schema(random, room.saturating_sub(1));
    let mut node = match random.u8(..if room == 0 { 7 } else { 14 }) {
        0 => json!({}),
        1 => json!({ "type": pick(random, &["null", "boolean", "number"]) }),
        2 => json!({ "type": "integer" }),
        3 => json!({ "type": "string" }),
        4 => json!({ "type": [pick(random, &["string", "integer", "array", "object"]), "null"] }),
        5 => {
            json!({ "enum": [pick(random, &["a", "b", ""]), pick(random, &[json!("7"), json!(1), Value::Null])] })
        }
        6 => json!({ "$ref": "#/$defs/shared" }),
        7 => json!({ "type": "array", "items": inner(random) }),
        8 => json!({ pick(random, &["anyOf", "oneOf", "allOf"]): [inner(random), inner(random)] }),
        9 => {
            let mut variant = |tag: &str| {
                let mut variant = object(random, room - 1);
                variant["properties"]["kind"] = json!({ "const": pick(random, &[tag, tag, "a"]) });
                variant
            };
            json!({ "oneOf": [variant("a"), variant("b")] })
        }
        _ => object(random, room - 1),
    };
    while random.u8(..3) == 0 {
        let limit = pick(random, &[json!(1), json!(1.5), json!(1_u64 << 53), json!(u64::MAX)]);
        let bounds = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"];
        let counts = ["minLength", "maxLength", "minItems", "maxItems", "maxProperties"];
        let (keyword, rule) = match random.u8(..12) {
            0..=2 => (pick(random, &bounds), limit),
            3 | 4 => (pick(random, &counts), json!(random.u8(..3))),
            5 => ("format", json!(pick(random, &["date", "email", "url", "regex", "int32"]))),
            6 => ("pattern", json!(pick(random, &["^a", "^(?!a)"]))),
            7 => ("uniqueItems", json!(true)),
            8 => ("prefixItems", json!([{ "type": "integer" }])),
            9 => ("required", json!([pick(random, &NAMES)])),
            10 => ("unevaluatedProperties", json!(false)),
            _ => (pick(random, &["not", "contains", "propertyNames"]), json!({ "const": "a" })),
        };
        node[keyword] = rule;
    }
    node
}

fn object(random: &mut Rng, room: u32) -> Value {
    let fields = (0..random.u8(..4)).map(|_| (pick(random, &NAMES).into(), schema(random, room)));
    let fields: Map<_, _> = fields.collect();
    let required: Vec<_> = fields.keys().filter(|_| random.bool()).collect();
    let mut object = json!({ "type": "object", "properties": fields, "required": required });
    match random.u8(..4) {
        0 => object["additionalProperties"] = json!(false),
        1 => object["additionalProperties"] = schema(random, 0),
        2 => _ = object.as_object_mut().and_then(|object| object.remove("type")),
        _ => {}
    }
    object
}

/// A text that mostly follows `node`.
fn value(random: &mut Rng, node: &Value, shared: &Value, room: u32) -> String {
    let parts = ["anyOf", "oneOf", "allOf"].iter().find_map(|keyword| node[keyword].as_array());
    let kind = node["type"].as_str().or(node["type"][0].as_str());
    let kind = match kind.or(node.get("properties").and(Some("object"))) {
        _ if room == 0 => "null",
        Some(kind) if random.u8(..10) > 0 => kind,
        _ if random.u8(..10) == 0 => pick(random, &["string", "null", "number"]),
        _ if node.get("$ref").is_some() => return value(random, shared, shared, room - 1),
        _ if let Some(parts) = parts => {
            let part = pick(random, parts);
            return value(random, &part, shared, room);
        }
        _ if let Some(listed) = node["enum"].as_array() => return pick(random, listed).to_string(),
        _ if let Some(only) = node.get("const") => return only.to_string(),
        _ => pick(random, &["string", "number", "boolean", "array", "object"]),
    };
    let comma = pick(random, &[",", ",", ",", " ,\n"]);
    match kind {
        "string" => pick(random, &TEXTS).into(),
        "integer" if random.bool() => random.u8(..3).to_string(),
        "integer" | "number" => pick(random, &NUMBERS).into(),
        "boolean" => random.bool().to_string(),
        "array" => {
            let items =
                (0..random.u8(..3)).map(|_| value(random, &node["items"], shared, room - 1));
            format!("[{}]", items.collect::<Vec<_>>().join(comma))
        }
        "object" => {
            let named = node["properties"].as_object().into_iter().flat_map(Map::keys);
            let mut names: Vec<&str> = named.map(String::as_str).collect();
            names.retain(|_| random.u8(..8) > 0);
            while random.u8(..5) == 0 {
                names.push(pick(random, &NAMES));
            }
            random.shuffle(&mut names);
            let entries = names.iter().map(|name| {
                let is_escaped = *name == "a" && random.u8(..8) == 0;
                let key = if is_escaped { r#""\u0061""#.into() } else { json!(name).to_string() };
                format!("{key}:{}", value(random, &node["properties"][name], shared, room - 1))
            });
            format!("{{{}}}", entries.collect::<Vec<_>>().join(comma))
        }
        _ => "null".into(),
    }
}

fn damage(random: &mut Rng, text: &mut String) {
    let at = text.floor_char_boundary(random.usize(..text.len()));
    if random.bool() {
        text.remove(at);
    }
    if random.bool() {
        text.insert(at, pick(random, &[',', ':', '"', '\\', ' ', '\n', '\0', '}', ']', '0', 'e']));
    }
}

#[test]
fn what_a_sieve_passes_the_full_check_takes_unchanged() {
    let seeds = std::env::var("SEZZLEE_SEEDS").map_or(200, |seeds| seeds.parse().unwrap());
    let (mut passed_by_sieve, mut unchanged) = (0, 0);
    for seed in 0..seeds {
        let random = &mut Rng::with_seed(seed);
        let (mut root, shared) = (object(random, 2), schema(random, 1));
        root["$defs"] = json!({ "shared": shared });
        let Ok(mut document) = import(&root.to_string()) else { continue };
        if random.bool() {
            document.edit_nodes(|node| node.dialect = Dialect::Rust);
        }
        let Ok(checker) = Checker::compile(&document) else { continue };
        let sieve = Sieve::compile(&document);
        for _ in 0..100 {
            let mut text = value(random, &root, &shared, 5);
            if random.u8(..4) == 0 {
                damage(random, &mut text);
            }
            let (max_depth, effort) = (pick(random, &[2, 8, 8]), &Effort::inline());
            let allowance = Allowance { max_depth, max_bytes: usize::MAX, effort };
            let taken =
                checker.check_in_full(&text, allowance, |json| Ok(json.written().to_owned()));
            let is_unchanged = taken.is_ok_and(|taken| taken == text.trim());
            unchanged += usize::from(is_unchanged);
            let Some(passed) = sieve.passes(&text, max_depth) else { continue };
            passed_by_sieve += 1;

            assert!(is_unchanged, "seed {seed}: {text} for {root}");
            let parsed = Parsed::new(&text, max_depth).unwrap();
            assert_eq!(passed.is_compact, parsed.root().to_compact() == text, "{text}");
            let is_long_integer = |written: &str| {
                let digits = written.trim_start_matches('-');
                digits.len() > 15 && digits.bytes().all(|byte| byte.is_ascii_digit())
            };
            let is_long = parsed.long_numbers(0).any(|number| is_long_integer(number.written()));
            assert_eq!(passed.has_long_integer, is_long, "{text}");
        }
    }
    assert!(passed_by_sieve * 2 > unchanged, "it passed {passed_by_sieve} of {unchanged}");
}
