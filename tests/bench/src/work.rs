//! The work that every server does, written once.

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct NewOrder {
    customer: String,
    sku: String,
    quantity: u32,
    price_cents: u64,
    gift: bool,
    note: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Receipt {
    customer: String,
    total_cents: u64,
    status: &'static str,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Rows {
    rows: Vec<Row>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Row {
    id: u64,
    sku: String,
    name: String,
    quantity: u32,
    price: f64,
    in_stock: bool,
    tags: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Imported {
    units: u64,
}

impl NewOrder {
    pub fn sample(quantity: u32) -> Self {
        let note = Some("Leave it at the door".into());
        Self {
            customer: "C-1042".into(),
            sku: "SKU-77".into(),
            quantity,
            price_cents: 1999,
            gift: false,
            note,
        }
    }

    pub fn place(self) -> Receipt {
        Receipt {
            customer: self.customer,
            total_cents: self.price_cents * u64::from(self.quantity),
            status: "placed",
        }
    }
}

impl Rows {
    /// About `bytes` of JSON.
    pub fn of_size(bytes: usize) -> Self {
        let row = |id: u32| Row {
            id: u64::from(id) + 100_000,
            sku: format!("SKU-{id:06}"),
            name: format!("Steel bolt, grade {}", id % 10),
            quantity: id % 90 + 10,
            price: f64::from(id % 90) + 10.25,
            in_stock: id.is_multiple_of(3),
            tags: vec!["hardware".into(), "bulk".into()],
        };
        let row_bytes = serde_json::to_string(&row(1)).map_or(1, |json| json.len() + 1);
        Self { rows: (0..).take(bytes / row_bytes).map(row).collect() }
    }

    pub fn import(&self) -> Imported {
        Imported { units: self.rows.iter().map(|row| u64::from(row.quantity)).sum() }
    }
}

pub static REPORT: LazyLock<Rows> = LazyLock::new(|| Rows::of_size(100_000));
