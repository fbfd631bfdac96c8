//! Taking a part of a result. A [`Select`] is data, not a language: each of its keys costs one pass.
//!
//! `pointer` finds a value, `filter` keeps some of its items, and `view` cuts what is left into
//! pages: of `children` for an array or an object, and of `lines` for a text.

mod children;
mod filter;
mod lines;
mod pointer;
mod view;

use std::collections::BTreeMap;

pub(super) use pointer::to_largest_part;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
pub(super) use view::{Misfit, Oversized, Page, Scope, View};

use self::filter::Filter;
use crate::{
    errors::Failure,
    json::{FieldTree, Json},
};

const MAX_CONDITIONS: usize = 20;

/// For `fields`, `where` and `find`, each.
const MAX_BYTES: usize = 16 * 1024;

/// Takes a part of the result's body.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Select {
    /// A JSON Pointer to the part to read, such as /orders.
    #[serde(skip_serializing_if = "Option::is_none")]
    pointer: Option<String>,
    /// The fields to keep of that object or of each item, such as ["id", "owner.login"].
    #[serde(skip_serializing_if = "Option::is_none")]
    fields: Option<Vec<String>>,
    /// Keeps the items whose fields equal these values, such as {"owner.login": "ann"}.
    #[serde(rename = "where", skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    conditions: Option<BTreeMap<String, Box<RawValue>>>,
    /// Keeps the items or lines that hold this exact text.
    #[serde(skip_serializing_if = "Option::is_none")]
    find: Option<String>,
    /// How many items or lines to skip.
    #[serde(skip_serializing_if = "Option::is_none")]
    offset: Option<usize>,
    /// The most items or lines to give.
    #[serde(skip_serializing_if = "Option::is_none")]
    limit: Option<usize>,
}

impl Select {
    /// Whether it asks for nothing, as when a model fills in every optional argument.
    pub fn is_empty(&self) -> bool {
        self.pointer().is_empty() && self.fields().is_empty() && !self.counts()
    }

    /// Whether it has a `where`, in which serde takes the last of a repeated key.
    pub fn has_conditions(&self) -> bool {
        self.conditions.is_some()
    }

    pub(super) fn pointer(&self) -> &str {
        self.pointer.as_deref().unwrap_or_default()
    }

    fn fields(&self) -> &[String] {
        self.fields.as_deref().unwrap_or_default()
    }

    fn conditions(&self) -> impl Iterator<Item = (&str, &str)> {
        self.conditions.iter().flatten().map(|(path, value)| (path.as_str(), value.get()))
    }

    fn find(&self) -> &str {
        self.find.as_deref().unwrap_or_default()
    }

    fn offset(&self) -> usize {
        self.offset.unwrap_or(0)
    }

    /// Whether it asks only how many there are.
    pub(super) fn only_counts(&self) -> bool {
        self.limit == Some(0)
    }

    fn filters(&self) -> bool {
        self.conditions().next().is_some() || !self.find().is_empty()
    }

    /// Whether it may leave out items, so that their number is worth telling.
    pub(super) fn counts(&self) -> bool {
        self.offset() > 0 || self.limit.is_some() || self.filters()
    }

    /// Whether both take their pages from the same items.
    pub(super) fn has_same_view(&self, other: &Self) -> bool {
        self.pointer() == other.pointer()
            && self.fields() == other.fields()
            && self.find() == other.find()
            && self.conditions().eq(other.conditions())
    }

    pub(super) fn of_pointer(pointer: String) -> Self {
        Self { pointer: (!pointer.is_empty()).then_some(pointer), ..Self::default() }
    }
}

/// A [`Select`] that is ready to be applied.
#[derive(Default)]
pub struct Selection {
    pub(super) select: Select,
    fields: Option<FieldTree>,
    filter: Filter,
}

impl Selection {
    /// Refuses what could be wrong whatever the result, so that no tool runs for it.
    pub fn new(select: Select) -> Result<Self, Failure> {
        let sizes = [
            ("select.fields", select.fields().iter().map(|path| path.len() + 1).sum()),
            ("select.where", select.conditions().map(|(path, json)| path.len() + json.len()).sum()),
            ("select.find", select.find().len()),
        ];
        if let Some((name, _)) = sizes.into_iter().find(|(_, size)| *size > MAX_BYTES) {
            return Err(Failure::invalid_field(name, format!("has more than {MAX_BYTES} bytes")));
        }
        if select.conditions().count() > MAX_CONDITIONS {
            let message = format!("has more than {MAX_CONDITIONS} conditions");
            return Err(Failure::invalid_field("select.where", message));
        }
        let has_operator = |json: &str| {
            json.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with("\"$"))
        };
        if select.conditions().any(|(_, json)| has_operator(json)) {
            return Err(Failure::invalid_field(
                "select.where",
                "has no operators: each path must equal its value",
            ));
        }
        let filter = Filter::new(select.conditions(), select.find())
            .map_err(|error| Failure::invalid_field("select.where", format!("is {error}")))?;
        let fields = (!select.fields().is_empty()).then(|| FieldTree::new(select.fields()));
        Ok(Self { select, fields, filter })
    }
}

/// A result's body, or a part of one.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    Json(Json<'a>),
    Text(&'a str),
}

impl Subject<'_> {
    pub(super) fn len(self) -> usize {
        match self {
            Self::Json(json) => json.span().len(),
            Self::Text(text) => text.len(),
        }
    }
}
