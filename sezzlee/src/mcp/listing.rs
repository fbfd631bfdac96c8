//! `tools/list`. Each definition is serialised once in a generation of the catalog.

use std::{ops::Range, sync::Arc};

use arc_swap::ArcSwapOption;
use axum::{body::Bytes, http::StatusCode};
use sezzlee_runtime::{Tool, push_json};

use super::{Answer, Mcp, definition::Definition, message::Request};
use crate::{
    agent::Visit,
    jsonrpc::{Error, INVALID_PARAMS},
};

const END: &[u8] = b"]}}";

/// How agents learn which tools there are. In either mode, any visible tool can be called by name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Listing {
    /// Every visible tool is listed, in one page, by name.
    #[default]
    Direct,
    /// The pinned tools are listed, beside `search_tools`, `load_tool`, `invoke_tool` and
    /// `invoke_read_only_tool`, through which an agent reaches the rest.
    Search,
}

#[derive(Default)]
pub(super) struct ListCache(ArcSwapOption<List>);

struct List {
    generation: u64,
    /// Every definition, between commas, and then the end of the message.
    text: Bytes,
    /// Where each definition is, with its tool; the search tools have none and are always shown.
    entries: Vec<(Option<Arc<Tool>>, Range<usize>)>,
}

impl Mcp {
    pub(super) fn list_tools(&self, request: &Request<'_>, visit: &Visit) -> Answer {
        if request.params.cursor.as_deref().is_some_and(|cursor| !cursor.is_empty()) {
            return Answer::error(
                StatusCode::OK,
                request.id,
                &Error::new(INVALID_PARAMS, "Invalid cursor: the list has one page."),
            );
        }
        let mut start = self.begin_result(request);
        if request.revision.is_stateless() {
            start.extend(self.cache_hints().bytes().chain(*b","));
        }
        start.extend(br#""tools":["#);

        let list = self.current_list();
        if self.agent.access.visibility.is_none() {
            return Answer { rest: list.text.clone(), ..Answer::ok(start) };
        }
        let is_shown = |tool: &Option<Arc<Tool>>| {
            tool.as_ref().is_none_or(|tool| self.agent.access.shows(tool, visit))
        };
        let shown: Vec<&[u8]> = (list.entries.iter().filter(|(tool, _)| is_shown(tool)))
            .map(|(_, range)| &list.text[range.clone()])
            .collect();
        let rest = if shown.len() == list.entries.len() {
            list.text.clone()
        } else {
            [shown.join(&b',').as_slice(), END].concat().into()
        };
        Answer { rest, ..Answer::ok(start) }
    }

    fn current_list(&self) -> Arc<List> {
        let snapshot = self.agent.catalog.snapshot();
        if let Some(list) =
            self.list.0.load_full().filter(|list| list.generation == snapshot.generation())
        {
            return list;
        }
        let listed =
            snapshot.tools().iter().filter(|tool| self.search_tools.is_none() || tool.is_pinned());
        let built_in = self
            .search_tools
            .iter()
            .flat_map(|tools| tools.definitions())
            .map(|definition| (None, definition));
        let mut definitions: Vec<_> = built_in
            .chain(listed.map(|tool| (Some(Arc::clone(tool)), Definition::of(tool))))
            .collect();
        definitions.sort_by_key(|(_, definition)| definition.name);

        let (mut text, mut entries) = (Vec::new(), Vec::new());
        for (tool, definition) in definitions {
            text.extend((!entries.is_empty()).then_some(b','));
            let start = text.len();
            push_json(&mut text, &definition);
            entries.push((tool, start..text.len()));
        }
        text.extend(END);
        let list = Arc::new(List {
            generation: snapshot.generation(),
            text: text.into_boxed_slice().into(),
            entries,
        });
        self.list.0.store(Some(Arc::clone(&list)));
        list
    }
}
