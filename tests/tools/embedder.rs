//! Search by meaning, with an embedder whose every move the test decides.

use std::sync::{Arc, Mutex};

use sezzlee::{BoxError, Embedder};

use crate::app::{App, Table, member};

#[derive(Clone, Copy, Debug)]
enum Fault {
    Error,
    Panic,
    NoVectors,
    NotANumber,
    Hang,
}

const FAULTS: [Fault; 5] =
    [Fault::Error, Fault::Panic, Fault::NoVectors, Fault::NotANumber, Fault::Hang];

/// Knows two topics, and notes what it is asked.
#[derive(Clone, Default)]
struct Topics {
    asked: Arc<Mutex<Vec<String>>>,
    fault: Arc<Mutex<Option<Fault>>>,
}

impl Topics {
    fn set_fault(&self, fault: Option<Fault>) {
        *self.fault.lock().unwrap() = fault;
    }
}

impl Embedder for Topics {
    async fn embed(&self, texts: Vec<String>) -> Result<Vec<Vec<f32>>, BoxError> {
        self.asked.lock().unwrap().extend(texts.clone());
        let about =
            |text: &str, words: [&str; 2]| f32::from(words.iter().any(|word| text.contains(word)));
        let fault = *self.fault.lock().unwrap();
        match fault {
            None => Ok(texts
                .iter()
                .map(|text| {
                    vec![
                        about(text, ["invoice", "money"]),
                        about(text, ["parcel", "shipping"]),
                        0.01,
                    ]
                })
                .collect()),
            Some(Fault::Error) => Err("out of credit".into()),
            Some(Fault::Panic) => panic!("the embedder has a bug"),
            Some(Fault::NoVectors) => Ok(Vec::new()),
            Some(Fault::NotANumber) => Ok(vec![vec![f32::NAN]; texts.len()]),
            Some(Fault::Hang) => std::future::pending().await,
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
    for (fault, fails_at_start) in
        FAULTS.into_iter().flat_map(|fault| [(fault, true), (fault, false)])
    {
        let topics = Topics::default();
        topics.set_fault(fails_at_start.then_some(fault));
        let app = App::built(table().builder().embedder(topics.clone())).await;
        topics.set_fault(Some(fault));
        assert_eq!(app.client.search("parcel").await.unwrap(), ["send"], "{fault:?}");
        assert_eq!(app.client.search("money").await.unwrap(), [""; 0], "{fault:?}");

        topics.set_fault(None);
        app.server.catalog().embedded().await;
        assert_eq!(app.client.search("money").await.unwrap(), ["bill"], "{fault:?}");
    }
}
