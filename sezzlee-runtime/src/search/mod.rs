//! Finding tools by words and, with an embedder, by meaning.

mod embed;
mod rank;

use std::{collections::BTreeSet, sync::Arc};

pub(crate) use embed::Embeddings;
pub use embed::{AnyEmbedder, Embedder};

use self::rank::{Document, Hit, Index};
use crate::{Tool, tool};

pub struct Query<'a> {
    /// Without words, the query browses by name.
    pub text: &'a str,
    /// A tool must have all of these.
    pub tags: &'a [String],
    pub offset: usize,
    pub limit: usize,
}

#[derive(Default)]
pub struct Found<'a> {
    /// The matches on all pages.
    pub total: usize,
    pub page: Vec<&'a Tool>,
    /// The tags of the visible tools, when browsing.
    pub tags: Option<BTreeSet<&'a str>>,
}

pub(crate) struct Searcher {
    index: Index,
    embeddings: Option<Arc<Embeddings>>,
}

impl Searcher {
    pub(crate) fn new(tools: &[Arc<Tool>], embeddings: Option<Arc<Embeddings>>) -> Self {
        let labels: Vec<Labels<'_>> = tools.iter().map(|tool| Labels::of(tool)).collect();
        Self { index: Index::build(labels.iter().map(Labels::document)), embeddings }
    }

    /// `tools` are those that were indexed, sorted by name.
    pub(crate) async fn search<'a>(
        &self,
        tools: &'a [Arc<Tool>],
        query: &Query<'_>,
        is_visible: impl Fn(&Tool) -> bool,
    ) -> Found<'a> {
        let text = query.text.trim();
        if text.is_empty() || text == "*" {
            return browse(tools, query, is_visible);
        }
        let meaning = match &self.embeddings {
            // A model finds any UUID a little like some tool.
            Some(embeddings) if !rank::is_only_keys(text) => embeddings.of_query(text, tools).await,
            _ => None,
        };

        // The app's filter may be slow, and ranking asks about a tool once for each word.
        let mut verdicts: Vec<Option<bool>> = vec![None; tools.len()];
        let mut admits = |document: u32| {
            let tool = &tools[document as usize];
            *verdicts[document as usize]
                .get_or_insert_with(|| has_tags(tool, query.tags) && is_visible(tool))
        };
        let mut hits = self.index.matches(text, &mut admits);
        if let Some(meaning) = meaning {
            let admitted = (0..).zip(tools).filter(|&(document, _)| admits(document));
            let cosines: Vec<Hit> = admitted
                .map(|(document, tool)| Hit { document, score: meaning.cosine(tool) })
                .collect();
            hits = rank::fuse(&hits, &cosines);
        }
        let named = tool::position(tools, text.trim_matches(['`', '"', '\'']))
            .and_then(|index| u32::try_from(index).ok());
        if let Some(document) = named.filter(|&document| admits(document)) {
            hits.retain(|hit| hit.document != document);
            hits.push(Hit { document, score: f32::INFINITY });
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

fn browse<'a>(
    tools: &'a [Arc<Tool>],
    query: &Query<'_>,
    is_visible: impl Fn(&Tool) -> bool,
) -> Found<'a> {
    let mut found = Found::default();
    let mut tags = BTreeSet::new();
    for tool in tools.iter().filter(|tool| is_visible(tool)) {
        tags.extend(tool.tags().iter().map(String::as_str));
        if has_tags(tool, query.tags) {
            if found.total >= query.offset && found.page.len() < query.limit {
                found.page.push(tool);
            }
            found.total += 1;
        }
    }
    Found { tags: Some(tags), ..found }
}

fn has_tags(tool: &Tool, wanted: &[String]) -> bool {
    wanted.iter().all(|wanted| tool.tags().iter().any(|tag| tag.eq_ignore_ascii_case(wanted)))
}

/// Holds the lists that a tool's [`Document`] borrows.
struct Labels<'a> {
    tool: &'a Tool,
    keywords: Vec<&'a str>,
    tags: Vec<&'a str>,
}

impl<'a> Labels<'a> {
    fn of(tool: &'a Tool) -> Self {
        Self {
            tool,
            keywords: tool.keywords().collect(),
            tags: tool.tags().iter().map(String::as_str).collect(),
        }
    }

    fn document(&self) -> Document<'_> {
        Document {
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
