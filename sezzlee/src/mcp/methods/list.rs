//! `tools/list`. Each definition is serialised once in a generation of the catalog.

use std::{ops::Range, sync::Arc};

use arc_swap::ArcSwapOption;
use axum::body::Bytes;
use sezzlee_runtime::{Tool, catalog::Snapshot};

use crate::{
    access::Requester,
    builtin::{BuiltIns, definition::Definition},
    front::leased,
    jsonrpc::{self, Id, splice},
    mcp::{
        Mcp,
        wire::{outbound::Outbound, results::write_caching, revision::Revision},
    },
};

#[derive(Default)]
pub(crate) struct ListCache(ArcSwapOption<RenderedList>);

struct RenderedList {
    generation: u64,
    /// The array of every definition.
    json: Bytes,
    entries: Vec<ListedTool>,
}

struct ListedTool {
    /// `None` for a built-in tool, which is always shown.
    tool: Option<Arc<Tool>>,
    /// Where in the array its definition is.
    range: Range<usize>,
}

impl Mcp {
    pub(in crate::mcp) fn list_tools(
        &self,
        id: &Id<'_>,
        revision: Revision,
        requester: &Requester,
    ) -> Outbound {
        let Some(tools) = self.visible_definitions(requester) else { return Outbound::no_room(id) };
        let mut position = 0;
        let text = self.results.spliced(id, revision, |result| {
            write_caching(result, revision, self.cache_scope(requester));
            position = result.gap("tools");
        });
        Outbound::around(text, position, tools)
    }

    /// Gives `None` if there is no room for a list of the requester's own.
    fn visible_definitions(&self, requester: &Requester) -> Option<Bytes> {
        let (list, access) = (self.current_list(), &self.toolbox.access);
        if !access.may_hide(requester) {
            return Some(list.json.clone());
        }
        let is_shown = |entry: &&ListedTool| {
            entry.tool.as_ref().is_none_or(|tool| access.shows(tool, requester))
        };
        let shown: Vec<&[u8]> = list
            .entries
            .iter()
            .filter(is_shown)
            .map(|entry| &list.json[entry.range.clone()])
            .collect();
        if shown.len() == list.entries.len() {
            return Some(list.json.clone());
        }
        let size = shown.iter().map(|definition| definition.len()).sum();
        let lease = self.toolbox.bytes().take(requester.party, size)?;
        Some(leased(splice::array(shown.iter().copied()), lease))
    }

    fn current_list(&self) -> Arc<RenderedList> {
        let snapshot = self.toolbox.catalog.snapshot();
        if let Some(list) = self.list.0.load_full()
            && list.generation == snapshot.generation()
        {
            return list;
        }
        let list = Arc::new(RenderedList::of(&snapshot, &self.built_ins));
        self.list.0.store(Some(Arc::clone(&list)));
        list
    }
}

impl RenderedList {
    fn of(snapshot: &Snapshot, built_ins: &BuiltIns) -> Self {
        let mut definitions = Vec::new();
        for definition in built_ins.definitions() {
            definitions.push((None, definition));
        }
        let lists_all = !built_ins.listing.is_search();
        for tool in snapshot.tools().iter().filter(|tool| lists_all || tool.is_pinned()) {
            definitions.push((Some(Arc::clone(tool)), Definition::of(tool)));
        }
        definitions.sort_by_key(|(_, definition)| definition.name);

        let texts: Vec<_> =
            definitions.iter().map(|(_, definition)| jsonrpc::to_bytes(definition)).collect();
        let (mut entries, mut end) = (Vec::with_capacity(texts.len()), 0);
        for ((tool, _), text) in definitions.into_iter().zip(&texts) {
            // A bracket or a comma stands before each.
            let start = end + 1;
            end = start + text.len();
            entries.push(ListedTool { tool, range: start..end });
        }
        let json = splice::array(texts.iter().map(Vec::as_slice)).into();
        Self { generation: snapshot.generation(), json, entries }
    }
}
