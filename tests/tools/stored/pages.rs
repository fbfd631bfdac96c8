//! No answer exceeds the limit, and the pages give back exactly the whole. The cases are seeded.

use std::sync::atomic::Ordering::Relaxed;

use fastrand::Rng;
use serde_json::{Map, Value, json};
use sezzlee::{Content, Limits};

use super::{JSON, LIMIT, Scripted, TEXT, handle_of, rows};
use crate::shared_store::SharedStore;

const PIECES: [&str; 14] =
    ["a", "word ", "0", "/", "~", "~v0", ".", "\"", "\\", "\n", "\r\n", "\u{1}", "☃", "😀"];

fn text(rng: &mut Rng, pieces: usize) -> String {
    // Half of the texts are one line.
    let has_breaks = rng.bool();
    let piece = |_| PIECES[rng.usize(..PIECES.len())];
    (0..pieces).map(piece).filter(|piece| has_breaks || !piece.contains('\n')).collect()
}

/// About `size` pieces, spread unevenly, so that some parts are huge and some deep.
fn value(rng: &mut Rng, size: usize, depth: usize) -> Value {
    if size < 3 || depth == 0 || rng.u8(..12) == 0 {
        return match rng.u8(..5) {
            _ if size >= 3 => text(rng, size).into(),
            0 => Value::Null,
            1 => rng.bool().into(),
            2 => rng.u64(..).into(),
            3 => json!([]),
            _ => text(rng, size).into(),
        };
    }
    let count = [1, 2, 3, 40, 300][rng.usize(..5)].min(size);
    let huge = rng.bool().then(|| rng.usize(..count));
    let size_of = |index| match huge {
        Some(huge) if huge == index => size - count,
        Some(_) => 1,
        None => size / count - 1,
    };
    if rng.bool() {
        return (0..count).map(|index| value(rng, size_of(index), depth - 1)).collect();
    }
    let mut object = Map::new();
    for index in 0..count {
        let key_size = if rng.u8(..200) == 0 { size } else { rng.usize(..4) };
        let key = if rng.u8(..50) == 0 {
            String::new()
        } else {
            format!("{}{index}", text(rng, key_size))
        };
        let name = if rng.u8(..20) == 0 { "secret".to_owned() } else { key };
        let held =
            if name == "secret" { "LEAK".into() } else { value(rng, size_of(index), depth - 1) };
        object.insert(name, held);
    }
    object.into()
}

fn without_secrets(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(without_secrets),
        Value::Object(entries) => {
            entries.remove("secret");
            entries.values_mut().for_each(without_secrets);
        }
        _ => {}
    }
}

/// Makes every call that an answer leads to, and checks the size of each. Gives their number.
async fn visit_all(server: &Scripted, handle: &str, limit: usize) -> usize {
    let (mut selects, mut calls) = (vec![json!({})], 0);
    while let Some(mut select) = selects.pop() {
        let result = server.app.client.read_result(handle, &select).await.unwrap();
        assert!(result.text().len() <= limit, "{} bytes for {select}", result.text().len());
        assert!(!result.text().contains("LEAK"));
        let answer = result.json();
        if result.is_error() {
            assert_eq!(answer["error"], "response_too_large", "{select}: {answer}");
            selects.push(answer["next"]["arguments"]["select"].clone());
        }
        if let Some(offset) = answer.get("nextOffset") {
            select["offset"] = offset.clone();
            selects.push(select);
        }
        calls += 1;
    }
    calls
}

async fn limited_to(limit: usize) -> Scripted {
    Scripted::with(|builder| {
        builder.limits(Limits { result_text_bytes: limit, ..Limits::default() })
    })
    .await
}

#[tokio::test]
async fn any_json_comes_back_whole_within_the_limit_and_without_its_hidden_fields() {
    let mut stored = 0;
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let limit = [1000, 1500, 4000, LIMIT][if seed % 20 == 0 { 3 } else { rng.usize(..3) }];
        let (size, depth) = (rng.usize(limit / 4..limit * 3), rng.usize(1..60));
        let mut whole = value(&mut rng, size, depth);
        let written = if rng.bool() { whole.to_string() } else { format!(" {whole:#}\n") };
        without_secrets(&mut whole);

        let server = limited_to(limit).await;
        server.answer(([("content-type", JSON)], written));
        let first = server.app.invoke("fetch_redacted", "{}").await;
        assert!(first.text().len() <= limit && !first.text().contains("LEAK"), "seed {seed}");
        let Some(handle) = first.handle() else {
            assert!(first.json()["body"] == whole, "seed {seed}");
            continue;
        };
        assert!(first.text().len() <= 4000, "seed {seed}");
        visit_all(&server, &handle, limit).await;
        assert!(server.app.client.follow(&handle).await.unwrap() == whole, "seed {seed}");
        stored += 1;
    }
    assert!(stored > 40, "only {stored} cases were stored");
}

#[tokio::test]
async fn any_text_comes_back_whole_within_the_limit() {
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let limit = if seed % 20 == 0 { LIMIT } else { rng.usize(600..3000) };
        let mut whole = "x".repeat(limit + 1);
        for _ in 0..rng.usize(..4) {
            let (size, at_start) = (rng.usize(..limit * 2), rng.bool());
            whole.insert_str(if at_start { 0 } else { whole.len() }, &text(&mut rng, size));
        }
        let server = limited_to(limit).await;
        let notice = server.notice("fetch", TEXT, &whole).await;
        assert!(notice.to_string().len() <= limit, "seed {seed}");
        visit_all(&server, &handle_of(&notice), limit).await;
        assert!(
            server.app.client.follow(&handle_of(&notice)).await.unwrap() == whole,
            "seed {seed}"
        );
    }
}

#[tokio::test]
async fn the_most_awkward_values_are_within_reach() {
    let server = Scripted::new().await;
    let long = "é😀\"".repeat(20_000);
    let nested =
        |depth, key: &str| (0..depth).fold(json!(long), |inner, _| json!({ key: [inner] }));
    let cases = [
        json!([1, { "id": 2, "blob": long }, 3]),
        json!({ &long: 1, "": long, "z": [long] }),
        nested(60, "k"),
        nested(60, &"k".repeat(90)),
        (0..9000).map(|key| (key.to_string(), key)).collect(),
    ];
    for whole in cases {
        let handle = server.store(JSON, &whole).await;
        visit_all(&server, &handle, LIMIT).await;
        assert!(server.app.client.follow(&handle).await.unwrap() == whole);
    }

    // What no JSON reader takes as it is comes as text.
    let digits = "9".repeat(50_000);
    for text in [
        "[".repeat(30_000) + &"]".repeat(30_000),
        format!("{{\"cut\":\"{digits}"),
        format!("[{digits}]"),
    ] {
        let handle = server.store(JSON, &text).await;
        assert!(server.app.client.follow(&handle).await.unwrap() == text);
    }

    let handle = server.store(JSON, format!(r#"{{"a":1,"a":"{digits}"}}"#)).await;
    let second = server.read(&handle, json!({ "offset": 1 })).await;
    assert_eq!(second["next"]["arguments"]["select"], json!({ "pointer": "/~v1" }));

    let narrow = limited_to(1000).await;
    let handle = narrow.store(JSON, format!("[{}]", &digits[..2000])).await;
    assert_eq!(narrow.app.client.follow(&handle).await.unwrap(), json!([digits[..2000]]));

    server.answer(Content::new().text(&long).media("image/png", b"hi"));
    let handle = server.app.call("fetch", "{}").await.handle().unwrap();
    assert!(server.app.client.follow(&handle).await.unwrap()[0]["text"] == long);
}

#[tokio::test]
async fn a_result_at_the_read_limit_is_fetched_from_the_store_once_and_in_full_pages() {
    let store = SharedStore::default();
    let size = 4 << 20;
    let limits = Limits { response_read_bytes: size, ..Limits::default() };
    let server = Scripted::with(|builder| builder.limits(limits).store(store.clone())).await;
    let item = format!("\"{}\"", "x".repeat(125));
    let list = format!("[{}]", vec![item; size / 128 - 1].join(","));
    for (media_type, whole) in [(JSON, list), (TEXT, "y".repeat(size))] {
        store.bytes_given.store(0, Relaxed);
        let calls = visit_all(&server, &server.store(media_type, &whole).await, LIMIT).await;
        assert!((size / LIMIT..size / LIMIT * 102 / 100).contains(&calls), "{calls} pages");
        assert!(store.bytes_given.load(Relaxed) < size * 102 / 100);
    }
}

#[tokio::test]
async fn a_late_page_of_a_filtered_list_starts_at_its_offset() {
    let server = Scripted::new().await;
    let handle = server.store(JSON, rows(5000)).await;
    // The matches are 49, 490 to 499, and 4900 to 4999.
    let select = json!({ "find": "row 49", "fields": ["id"], "offset": 110 });
    let page = server.read(&handle, select).await;
    assert_eq!(page, json!({ "body": [{ "id": 4999 }], "total": 111 }));
}
