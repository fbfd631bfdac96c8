//! Answers a query over the tools of one generation of the catalog.

use std::{
    collections::{BTreeSet, HashSet},
    sync::Arc,
};

use super::{
    Found, Query,
    embed::Embeddings,
    rank::{self, Hit, Index, ToolText},
};
use crate::{Tool, tool};

/// Ranks the tools of a snapshot, by their words and their vectors.
pub struct Searcher {
    index: Index,
    /// Those of all the tools, which spares browsing a look at each.
    tags: Vec<String>,
    embeddings: Option<Arc<Embeddings>>,
}

impl Searcher {
    pub(crate) fn new(tools: &[Arc<Tool>], embeddings: Option<Arc<Embeddings>>) -> Self {
        let labels: Vec<Labels<'_>> = tools.iter().map(|tool| Labels::of(tool)).collect();
        let tags = distinct_tags(tools.iter()).into_iter().map(str::to_owned).collect();
        Self { index: Index::build(labels.iter().map(Labels::document)), tags, embeddings }
    }

    /// `tools` are those that were indexed, sorted by name. Without `is_visible`, all of them are.
    ///
    /// The result is that of a catalog which has only the visible tools.
    pub(crate) async fn search<'a>(
        &'a self,
        tools: &'a [Arc<Tool>],
        query: &Query<'_>,
        is_visible: Option<impl Fn(&Tool) -> bool>,
    ) -> Found<'a> {
        let is_filtered = is_visible.is_some();
        let visibility: Vec<bool>;
        let view = match is_visible {
            Some(is_visible) => {
                visibility = tools.iter().map(|tool| is_visible(tool)).collect();
                self.index.only(&visibility)
            }
            None => self.index.whole(),
        };
        let visible = (0..).zip(tools).filter(|&(document, _)| view.shows(document));
        let text = query.text.trim();
        if text.is_empty() || text == "*" {
            let visible = visible.map(|(_, tool)| tool);
            let tags = if is_filtered {
                distinct_tags(visible.clone())
            } else {
                self.tags.iter().map(String::as_str).collect()
            };
            return Found { tags: Some(tags), ..browse(visible, query) };
        }
        let meaning = match &self.embeddings {
            // A model finds any UUID a little like some tool.
            Some(embeddings) if !rank::is_only_keys(text) => {
                let visible: Vec<&Arc<Tool>> = visible.clone().map(|(_, tool)| tool).collect();
                embeddings.of_query(text, &visible).await
            }
            _ => None,
        };

        // Ranking asks about a tool once for each word of the query.
        let mut verdicts: Vec<Option<bool>> = vec![None; tools.len()];
        let mut admits = |document: u32| {
            let tool = &tools[document as usize];
            *verdicts[document as usize].get_or_insert_with(|| has_tags(tool, query.tags))
        };
        let mut hits = view.matches(text, &mut admits);
        if let Some(meaning) = meaning {
            let admitted = visible.filter(|&(document, _)| admits(document));
            let cosines: Vec<Hit> = admitted
                .map(|(document, tool)| Hit { document, score: meaning.cosine(tool) })
                .collect();
            hits = rank::fuse(&hits, &cosines);
        }
        if let Some(position) = tool::position(tools, text.trim_matches(['`', '"', '\'']))
            && let Ok(named) = u32::try_from(position)
            && view.shows(named)
            && admits(named)
        {
            hits.retain(|hit| hit.document != named);
            hits.push(Hit { document: named, score: f32::INFINITY });
        }

        let total = hits.len();
        let page =
            best(&mut hits, query.offset.saturating_add(query.limit)).iter().skip(query.offset);
        Found { total, page: page.map(|hit| &*tools[hit.document as usize]).collect(), tags: None }
    }
}

/// The first `count` hits in order. Documents are numbered by name, so ties go by name.
fn best(hits: &mut Vec<Hit>, count: usize) -> &[Hit] {
    let order = |left: &Hit, right: &Hit| {
        right.score.total_cmp(&left.score).then(left.document.cmp(&right.document))
    };
    if count < hits.len() {
        hits.select_nth_unstable_by(count, order);
        hits.truncate(count);
    }
    hits.sort_unstable_by(order);
    hits
}

fn browse<'a>(visible: impl Iterator<Item = &'a Arc<Tool>>, query: &Query<'_>) -> Found<'a> {
    let mut found = Found::default();
    for tool in visible.filter(|tool| has_tags(tool, query.tags)) {
        if found.total >= query.offset && found.page.len() < query.limit {
            found.page.push(tool);
        }
        found.total += 1;
    }
    found
}

fn distinct_tags<'a>(tools: impl Iterator<Item = &'a Arc<Tool>>) -> BTreeSet<&'a str> {
    let mut tags = BTreeSet::new();
    tags.extend(tools.flat_map(|tool| tool.tags()).map(String::as_str));
    let mut seen = HashSet::new();
    tags.retain(|tag| seen.insert(tag.to_ascii_lowercase()));
    tags
}

fn has_tags(tool: &Tool, wanted: &[String]) -> bool {
    wanted.iter().all(|tag| tool.has_tag(tag))
}

/// Holds the lists that a tool's [`ToolText`] borrows.
pub(super) struct Labels<'a> {
    tool: &'a Tool,
    keywords: Vec<&'a str>,
    tags: Vec<&'a str>,
}

impl<'a> Labels<'a> {
    pub(super) fn of(tool: &'a Tool) -> Self {
        Self {
            tool,
            keywords: tool.keywords().collect(),
            tags: tool.tags().iter().map(String::as_str).collect(),
        }
    }

    pub(super) fn document(&self) -> ToolText<'_> {
        ToolText {
            name: self.tool.name(),
            title: self.tool.title().unwrap_or_default(),
            description: self.tool.description(),
            keywords: &self.keywords,
            tags: &self.tags,
            route: self.tool.route(),
            argument_names: &self.tool.summary.names,
            argument_text: &self.tool.summary.text,
        }
    }
}
