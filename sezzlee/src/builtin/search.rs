//! `search_tools` and `load_tool`.

use std::{borrow::Cow, collections::BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sezzlee_runtime::{
    Tool,
    catalog::{Snapshot, body_schema},
    search::Query,
    support::truncate,
};

use super::definition::{Annotations, Definition};
use crate::jsonrpc::to_text;

const DEFAULT_LIMIT: usize = 10;
const MAX_LIMIT: usize = 50;
const CARD_DESCRIPTION_BYTES: usize = 600;

#[derive(Deserialize, JsonSchema)]
#[schemars(inline)]
pub(super) struct SearchArguments {
    /// What you want to do, in a few words, or a tool's name. Leave it empty to browse by name and see the tags.
    #[schemars(length(max = 2000))]
    query: Option<String>,
    /// How many results to return: 10 by default, and at most 50.
    limit: Option<usize>,
    /// How many results to skip.
    offset: Option<usize>,
    /// Return only tools that have all of these tags.
    #[schemars(length(max = 20))]
    tags: Option<Vec<String>>,
    /// "card" (the default) sums up each tool's arguments; "schema" gives what load_tool would.
    detail: Option<Detail>,
}

#[derive(Deserialize, JsonSchema, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
enum Detail {
    Card,
    Schema,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(inline)]
pub(super) struct LoadArguments {
    /// The tool's name, as search_tools gave it.
    pub(super) name: String,
}

#[derive(Serialize)]
struct SearchPage<'a> {
    total: usize,
    results: Vec<SearchHit<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tags: Option<BTreeSet<&'a str>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum SearchHit<'a> {
    Card { name: &'a str, description: Cow<'a, str>, parameters: &'a str, annotations: Annotations },
    Full(Definition<'a>),
}

impl SearchArguments {
    pub(super) async fn run(
        &self,
        snapshot: &Snapshot,
        is_visible: Option<impl Fn(&Tool) -> bool>,
    ) -> String {
        let query = Query {
            text: self.query.as_deref().unwrap_or_default(),
            tags: self.tags.as_deref().unwrap_or_default(),
            offset: self.offset.unwrap_or(0),
            limit: self.limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT),
        };
        let found = snapshot.search(&query, is_visible).await;
        let entry = |tool| {
            if self.detail == Some(Detail::Schema) {
                SearchHit::Full(loaded(tool))
            } else {
                card(tool)
            }
        };
        to_text(&SearchPage {
            total: found.total,
            results: found.page.into_iter().map(entry).collect(),
            tags: found.tags,
        })
    }
}

fn card(tool: &Tool) -> SearchHit<'_> {
    SearchHit::Card {
        name: tool.name(),
        description: truncate(tool.description(), CARD_DESCRIPTION_BYTES),
        parameters: tool.parameters(),
        annotations: Annotations(tool.hints()),
    }
}

/// Its output schema is that of `body` in an invocation's result, which `select` works on.
fn loaded(tool: &Tool) -> Definition<'_> {
    Definition {
        annotations: Some(Annotations(tool.hints())),
        version: Some(tool.version()),
        output_schema: body_schema(tool),
        ..Definition::of(tool)
    }
}

/// What `load_tool` answers.
pub(super) fn describe(tool: &Tool) -> String {
    to_text(&loaded(tool))
}
