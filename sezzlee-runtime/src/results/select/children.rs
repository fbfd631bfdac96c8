//! The items of an array, or the entries of an object, that a selection keeps.

use jsonschema::JsonType;

use super::{
    Selection,
    view::{Checkpoints, Page, Window},
};
use crate::{
    json::{Child, FieldNodeId, FieldTree, Json, Position},
    limits::Effort,
};

pub(in crate::results) struct Children {
    container: Position,
    /// Each is a child that is kept, with its ordinal among all the children.
    checkpoints: Checkpoints<(usize, Position)>,
    total: usize,
}

impl Selection {
    /// Whether `fields` trims each child, rather than choosing among the children.
    pub(super) fn trims_children_of(&self, container: Json<'_>) -> bool {
        container.kind() == JsonType::Array || self.select.filters()
    }

    /// Where `fields` goes on in a child, if that is kept.
    fn keeps(&self, container: Json<'_>, child: Child<'_>) -> Option<FieldNodeId> {
        match (&self.fields, child.key) {
            (Some(fields), Some(key)) if !self.trims_children_of(container) => {
                fields.kept(FieldTree::TOP, key, child.value)
            }
            _ => self.filter.keeps(child).then_some(FieldTree::TOP),
        }
    }

    /// Says whether the effort allows for deciding on a child, and writing it.
    fn can_afford(&self, child: Child<'_>, effort: &Effort) -> bool {
        effort.take_on(child.span().len().saturating_mul(1 + self.filter.readings()))
    }
}

impl Children {
    pub(super) fn new(container: Json<'_>, selection: &Selection, effort: &Effort) -> Self {
        let (mut checkpoints, mut total) = (Checkpoints::default(), 0);
        for (ordinal, child) in container.children().enumerate() {
            if !selection.can_afford(child, effort) {
                break;
            }
            if selection.keeps(container, child).is_some() {
                checkpoints.offer(total, child.span().start, (ordinal, child.position()));
                total += 1;
            }
        }
        Self { container: container.position(), checkpoints, total }
    }

    pub(super) fn container<'a>(&self, root: Json<'a>) -> Json<'a> {
        root.at(self.container)
    }

    pub(super) fn total(&self) -> usize {
        self.total
    }

    /// The error is the ordinal of a first child that does not fit even alone.
    pub(super) fn page(
        &self,
        root: Json<'_>,
        selection: &Selection,
        window: Window,
        effort: &Effort,
    ) -> Result<Page, usize> {
        let container = self.container(root);
        let [open, close] =
            if container.kind() == JsonType::Array { ['[', ']'] } else { ['{', '}'] };
        let (mut body, mut count, mut is_cut) = (String::from(open), 0, false);
        let wanted = window.limit.min(self.total.saturating_sub(window.offset));

        if let Some((skipped, (ordinal, position))) = self.checkpoints.before(window.offset) {
            let kept = (ordinal..)
                .zip(container.children_from(position))
                .take_while(|(_, child)| selection.can_afford(*child, effort))
                .filter_map(|(ordinal, child)| {
                    Some((ordinal, child, selection.keeps(container, child)?))
                });
            for (ordinal, child, at) in
                kept.take(window.offset - skipped + wanted).skip(window.offset - skipped)
            {
                let fitting = body.len();
                if count > 0 {
                    body.push(',');
                }
                write(child, selection.fields.as_ref(), at, &mut body);
                is_cut = body.len() >= window.bytes;
                if is_cut && count == 0 {
                    return Err(ordinal);
                }
                if is_cut {
                    body.truncate(fitting);
                    body.shrink_to(window.bytes);
                    break;
                }
                count += 1;
            }
        }
        body.push(close);
        Ok(window.page(body, count, self.total, is_cut))
    }
}

fn write(child: Child<'_>, fields: Option<&FieldTree>, at: FieldNodeId, out: &mut String) {
    if let Some(key) = child.key {
        out.extend([key.written(), ":"]);
    }
    match fields {
        Some(fields) => fields.write(child.value, at, out),
        None => child.value.write_compact(out),
    }
}
