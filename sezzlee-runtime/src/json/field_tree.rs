//! Dotted paths from the top of a value, as `select.fields` and `show_output` take them.

use std::collections::HashMap;

use jsonschema::JsonType;

use super::Json;

/// The paths, merged so that one walk serves them all. An array is no step of a path.
pub(crate) struct FieldTree(Vec<FieldNode>);

#[derive(Default)]
struct FieldNode {
    below: HashMap<Box<str>, FieldNodeId>,
    /// Whether a path ends here.
    is_whole: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct FieldNodeId(usize);

impl FieldTree {
    pub(crate) const TOP: FieldNodeId = FieldNodeId(0);

    pub(crate) fn new(paths: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let mut branches = vec![FieldNode::default()];
        for path in paths {
            let mut at = Self::TOP;
            for step in path.as_ref().split('.') {
                let new = FieldNodeId(branches.len());
                at = *branches[at.0].below.entry(step.into()).or_insert(new);
                if at == new {
                    branches.push(FieldNode::default());
                }
            }
            branches[at.0].is_whole = true;
        }
        Self(branches)
    }

    /// Gives `None` if no path goes through this field. A name may itself hold dots.
    pub(crate) fn enter(&self, at: FieldNodeId, name: &str) -> Option<FieldNodeId> {
        name.split('.').try_fold(at, |at, step| self.0[at.0].below.get(step).copied())
    }

    pub(crate) fn is_whole(&self, at: FieldNodeId) -> bool {
        self.0[at.0].is_whole
    }

    /// Where the paths go on in a field, if anything of its value is kept.
    pub(crate) fn kept(
        &self,
        at: FieldNodeId,
        key: Json<'_>,
        value: Json<'_>,
    ) -> Option<FieldNodeId> {
        self.enter(at, &key.as_text()?).filter(|at| self.is_whole(*at) || may_have_fields(value))
    }

    /// Appends what the paths keep of `value`.
    pub(crate) fn write(&self, value: Json<'_>, at: FieldNodeId, out: &mut String) {
        let (open, close) = match value.kind() {
            JsonType::Array if !self.is_whole(at) => ('[', ']'),
            JsonType::Object if !self.is_whole(at) => ('{', '}'),
            _ => return value.write_compact(out),
        };
        out.push(open);
        let start = out.len();
        for child in value.children() {
            let below = match child.key {
                Some(key) => self.kept(at, key, child.value),
                None => may_have_fields(child.value).then_some(at),
            };
            let Some(below) = below else { continue };
            if out.len() > start {
                out.push(',');
            }
            if let Some(key) = child.key {
                out.extend([key.written(), ":"]);
            }
            self.write(child.value, below, out);
        }
        out.push(close);
    }

    pub(crate) fn survey<'a>(&self, values: impl Iterator<Item = Json<'a>>) -> Survey<'_> {
        let mut survey = Survey { tree: self, seen: vec![Seen::Never; self.0.len()] };
        survey.seen[Self::TOP.0] = Seen::OnlyEmpty;
        values.for_each(|value| survey.visit(value, Self::TOP));
        survey
    }
}

/// `null` stands for an object that is not there. Any other scalar is no part of a longer path.
pub(crate) fn may_have_fields(value: Json<'_>) -> bool {
    matches!(value.kind(), JsonType::Object | JsonType::Array | JsonType::Null)
}

/// Which of a tree's paths some values have.
pub(crate) struct Survey<'t> {
    tree: &'t FieldTree,
    seen: Vec<Seen>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Seen {
    Never,
    /// As `null` or `[]`, which do not tell what they could hold.
    OnlyEmpty,
    WithContent,
}

impl Survey<'_> {
    fn visit(&mut self, value: Json<'_>, at: FieldNodeId) {
        let is_empty = matches!(value.kind(), JsonType::Null | JsonType::Array);
        let seen = if is_empty { Seen::OnlyEmpty } else { Seen::WithContent };
        self.seen[at.0] = self.seen[at.0].max(seen);
        if self.tree.0[at.0].below.is_empty() {
            return;
        }
        value.items().for_each(|item| self.visit(item, at));
        for entry in value.entries() {
            if let Some(below) = self.tree.enter(at, &entry.name()) {
                self.visit(entry.value, below);
            }
        }
    }

    /// Whether the values show that they have no such path, which is one of the tree's.
    pub(crate) fn lacks(&self, path: &str) -> bool {
        let mut at = FieldTree::TOP;
        let mut deepest = self.seen[at.0];
        for step in path.split('.') {
            let Some(below) = self.tree.enter(at, step) else { return true };
            at = below;
            if self.seen[at.0] != Seen::Never {
                deepest = self.seen[at.0];
            }
        }
        self.seen[at.0] == Seen::Never && deepest == Seen::WithContent
    }
}
