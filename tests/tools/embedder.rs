//! Search by meaning, with an embedder whose every move the test decides.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicU8, Ordering::SeqCst},
};

use sezzlee::{BoxError, Embedder};

use crate::app::{App, Table, member};

const WORKING: u8 = 0;
const FAULTS: std::ops::RangeInclusive<u8> = 1..=5;

/// Knows two topics, and notes what it is asked.
#[derive(Clone, Default)]
struct Topics {
    asked: Arc<Mutex<Vec<String>>>,
    state: Arc<AtomicU8>,
}

impl Embedder for Topics {
    async fn embed(&self, texts: Vec<String>) -> Result<Vec<Vec<f32>>, BoxError> {
        self.asked.lock().unwrap().extend(texts.clone());
        let about =
            |text: &str, words: [&str; 2]| f32::from(words.iter().any(|word| text.contains(word)));
        match self.state.load(SeqCst) {
            WORKING => Ok(texts
                .iter()
                .map(|text| {
                    vec![
                        about(text, ["invoice", "money"]),
                        about(text, ["parcel", "shipping"]),
                        0.01,
                    ]
                })
                .collect()),
            1 => Err("out of credit".into()),
            2 => panic!("the embedder has a bug"),
            3 => Ok(Vec::new()),
            4 => Ok(vec![vec![f32::NAN]; texts.len()]),
            _ => std::future::pending().await,
        }
    }
}

fn table() -> Table {
    Table::new([member("bill", "Writes an invoice."), member("send", "Sends a parcel.")])
}

#[tokio::test]
async fn a_tool_is_found_by_meaning_unless_it_is_hidden() {
    let app = App::built(
        table()
            .builder()
            .embedder(Topics::default())
            .visibility(|tool, _, _| tool.name() != "send"),
    )
    .await;
    assert_eq!(app.client.search("money").await.unwrap(), ["bill"]);
    assert_eq!(app.client.search("shipping").await.unwrap(), [""; 0]);
}

#[tokio::test]
async fn a_reload_embeds_only_what_changed() {
    let (table, topics) = (table(), Topics::default());
    let app = App::built(table.builder().embedder(topics.clone())).await;
    assert_eq!(std::mem::take(&mut *topics.asked.lock().unwrap()).len(), 2);

    table.set([member("bill", "Writes an invoice."), member("send", "Sends an invoice.")]);
    app.server.catalog().reload().await.unwrap();
    let asked = topics.asked.lock().unwrap().clone();
    assert!(matches!(&asked[..], [only] if only.contains("Sends an invoice")), "{asked:?}");
    assert_eq!(app.client.search("money").await.unwrap(), ["bill", "send"]);
}

#[tokio::test(start_paused = true)]
async fn search_goes_on_by_words_while_the_embedder_misbehaves_and_recovers_with_it() {
    for (fault, fails_at_start) in FAULTS.flat_map(|fault| [(fault, true), (fault, false)]) {
        let topics = Topics::default();
        topics.state.store(if fails_at_start { fault } else { WORKING }, SeqCst);
        let app = App::built(table().builder().embedder(topics.clone())).await;
        topics.state.store(fault, SeqCst);
        assert_eq!(app.client.search("parcel").await.unwrap(), ["send"]);
        assert_eq!(app.client.search("money").await.unwrap(), [""; 0]);

        topics.state.store(WORKING, SeqCst);
        app.server.catalog().embedded().await;
        assert_eq!(app.client.search("money").await.unwrap(), ["bill"]);
    }
}
