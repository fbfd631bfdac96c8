//! Work of another kind than rows: prose with escapes, tagged enums, maps and missing fields.

use std::{collections::BTreeMap, sync::LazyLock};

use fastrand::Rng;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Tickets {
    tickets: Vec<Ticket>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Ticket {
    number: i64,
    title: String,
    state: State,
    assignee: Option<Person>,
    labels: BTreeMap<String, String>,
    history: Vec<Event>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum State {
    Open,
    /// For an answer from the customer.
    Waiting,
    Closed,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Person {
    display_name: String,
    #[schemars(email)]
    email_address: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Event {
    Comment { author: Person, text: String },
    Refund { amount: f64 },
    Reopened,
}

const WORDS: [&str; 12] = [
    "the",
    "parcel",
    "arrived",
    "damaged,",
    "and",
    "I",
    "would",
    "like",
    "a",
    "refund.\n",
    "\"urgent\"",
    "Grüße",
];

impl Tickets {
    /// At least `bytes` of JSON.
    pub fn of_size(bytes: usize) -> Self {
        let (random, mut tickets, mut size) = (&mut Rng::with_seed(7), Vec::new(), 0);
        while size < bytes {
            let ticket = Ticket::random(random);
            size += serde_json::to_string(&ticket).map_or(1, |json| json.len() + 1);
            tickets.push(ticket);
        }
        Self { tickets }
    }

    pub fn triage(&self) -> Triaged {
        Triaged { events: self.tickets.iter().map(|ticket| ticket.history.len()).sum() }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Triaged {
    events: usize,
}

impl Ticket {
    fn random(random: &mut Rng) -> Self {
        let event = |random: &mut Rng| match random.u8(..4) {
            0 => Event::Refund { amount: random.f64() * 100.0 },
            1 => Event::Reopened,
            _ => Event::Comment { author: Person::random(random), text: prose(random, 60) },
        };
        let label = |random: &mut Rng| (format!("area-{}", random.u8(..20)), prose(random, 2));
        Self {
            number: random.i64(1..1_000_000),
            title: prose(random, 8),
            state: match random.u8(..3) {
                0 => State::Open,
                1 => State::Waiting,
                _ => State::Closed,
            },
            assignee: random.bool().then(|| Person::random(random)),
            labels: (0..random.u8(..4)).map(|_| label(random)).collect(),
            history: (0..random.u8(1..6)).map(|_| event(random)).collect(),
        }
    }
}

impl Person {
    fn random(random: &mut Rng) -> Self {
        let id = random.u16(..);
        Self { display_name: format!("Zoë {id}"), email_address: format!("z{id}@example.com") }
    }
}

fn prose(random: &mut Rng, most_words: usize) -> String {
    let words = (0..random.usize(1..=most_words)).map(|_| WORDS[random.usize(..WORDS.len())]);
    words.collect::<Vec<_>>().join(" ")
}

pub static BACKLOG: LazyLock<Tickets> = LazyLock::new(|| Tickets::of_size(100_000));
