//! What a selection leaves of a result, indexed so that any page of it costs only its own size.

use jsonschema::JsonType;

use super::{
    Select, Selection, Subject,
    children::Children,
    lines::{LineSource, Lines},
    pointer::Pointed,
};
use crate::{
    errors::{FieldError, excerpt, truncate},
    json::{FieldTree, Json, Position},
    limits::Effort,
    tool::OutputSchema,
};

/// About the most that is read in vain to find where a page begins.
const CHECKPOINT_BYTES: usize = 2048;

/// Room for `{"body":,"total":,"nextOffset":}` and its two numbers.
const ENVELOPE_BYTES: usize = 56;

/// Under a lower limit, a page could not hold one character.
const LEAST_LIMIT: usize = 200;

/// A result, and the terms on which it is read.
#[derive(Clone, Copy)]
pub(in crate::results) struct Scope<'a> {
    pub(in crate::results) whole: Subject<'a>,
    /// All of the result's text, with any white space around its JSON.
    pub(in crate::results) text: &'a str,
    pub(in crate::results) selection: &'a Selection,
    /// It tells a field that is only absent from one that is misspelt.
    pub(in crate::results) schema: Option<&'a OutputSchema>,
    pub(in crate::results) text_limit: usize,
    pub(in crate::results) effort: &'a Effort,
}

pub(in crate::results) enum View {
    Children(Children),
    Lines(Lines),
    Scalar(Position),
}

pub(in crate::results) struct Page {
    /// JSON.
    pub(in crate::results) body: String,
    pub(in crate::results) total: Option<usize>,
    pub(in crate::results) next_offset: Option<usize>,
    /// Whether it is shorter than was asked, for want of room.
    pub(in crate::results) is_cut: bool,
}

/// A selection that does not fit the result.
pub(in crate::results) struct Misfit<'a> {
    pub(in crate::results) field: FieldError,
    /// What is there instead.
    pub(in crate::results) found: Subject<'a>,
}

/// An item or an entry that is too large for a page of its own.
pub(in crate::results) struct Oversized<'a> {
    pub(in crate::results) value: Json<'a>,
    /// What reads it in pages.
    pub(in crate::results) select: Select,
    /// Where its key is, if the pointer does not spell that out.
    pub(in crate::results) key_pointer: Option<String>,
    pub(in crate::results) next_offset: Option<usize>,
}

impl<'a> Scope<'a> {
    /// If the effort gives up, the view is not complete.
    pub(in crate::results) fn view(self) -> Result<View, Misfit<'a>> {
        let pointer = self.selection.select.pointer();
        if !self.effort.take_on(self.text.len()) {
            return Err(misfit("pointer", "takes too much work".into(), Subject::Text("")));
        }
        let root = match self.whole {
            Subject::Json(root) => root,
            Subject::Text(text) if matches!(pointer, "" | "/") => {
                return self.lines(LineSource::Within(0..text.len()), self.whole);
            }
            Subject::Text(_) => return Err(not_for("pointer", "a text", self.whole)),
        };
        let pointed = Pointed::follow(root, pointer).map_err(|last| {
            let message = format!("nothing is at {}; {}", excerpt(pointer), outlines(&last));
            misfit("pointer", message, Subject::Json(last.value))
        })?;

        let (value, found) = (pointed.value, Subject::Json(pointed.value));
        match value.kind() {
            JsonType::Array | JsonType::Object => {
                self.check_paths(&pointed)?;
                Ok(View::Children(Children::new(value, self.selection, self.effort)))
            }
            JsonType::String if value.written().contains('\\') => {
                self.lines(LineSource::Own(value.as_text().unwrap_or_default().into()), found)
            }
            JsonType::String => {
                self.lines(LineSource::Within(value.span().start + 1..value.span().end - 1), found)
            }
            // Only a number can be this long. Its digits are read as a text.
            _ if found.len() > self.line_bytes() => {
                self.lines(LineSource::Within(value.span()), found)
            }
            _ => Ok(View::Scalar(value.position())),
        }
    }

    fn lines(self, text: LineSource, found: Subject<'a>) -> Result<View, Misfit<'a>> {
        let select = &self.selection.select;
        if !select.fields().is_empty() {
            return Err(not_for("fields", "a text", found));
        }
        if select.conditions().next().is_some() {
            return Err(not_for("where", "a text, whose lines `find` searches", found));
        }
        Ok(View::Lines(Lines::new(self.text, text, select.find(), self.line_bytes())))
    }

    /// Half a page, since headers may take the other half.
    fn line_bytes(self) -> usize {
        self.text_limit.max(LEAST_LIMIT) / 2 - ENVELOPE_BYTES - "\"\"".len()
    }

    /// Refuses a path that no item has, rather than answer as if no item matched.
    fn check_paths(self, pointed: &Pointed<'a>) -> Result<(), Misfit<'a>> {
        let (select, container) = (&self.selection.select, pointed.value);
        if select.filters() {
            self.check_is_a_list(pointed)?;
        }
        let conditions: Vec<&str> = select.conditions().map(|(path, _)| path).collect();
        let fields: Vec<&str> = select.fields().iter().map(String::as_str).collect();
        for (argument, paths) in [("where", conditions), ("fields", fields)] {
            if paths.is_empty() {
                continue;
            }
            let tree = FieldTree::new(&paths);
            let survey = if self.selection.trims_children_of(container) {
                tree.survey(container.children().map(|child| child.value))
            } else {
                tree.survey([container].into_iter())
            };
            let is_map = select.filters() && container.kind() == JsonType::Object;
            let names = pointed.names();
            let is_declared = |path: &str| {
                let way = names.iter().map(String::as_str).chain(is_map.then_some(""));
                self.schema
                    .is_some_and(|schema| schema.declares(way.chain(path.split('.')), self.effort))
            };
            let missing: Vec<&str> =
                paths.into_iter().filter(|path| survey.lacks(path) && !is_declared(path)).collect();
            if !missing.is_empty() {
                let missing = missing.join(", ");
                let message =
                    format!("no such field: {}; {}", truncate(&missing, 200), outlines(pointed));
                return Err(misfit(argument, message, Subject::Json(container)));
            }
        }
        Ok(())
    }

    /// Whoever pages or filters `{"total": 9, "items": [..]}` means its items.
    fn check_is_a_list(self, pointed: &Pointed<'a>) -> Result<(), Misfit<'a>> {
        let Some(list) = pointed.wrapped_list() else { return Ok(()) };
        let select = &self.selection.select;
        // Models fill in a generous `limit` for a result that they want whole.
        let leaves_all =
            |limit| limit >= list.value.items().count().max(pointed.value.entries().count());
        if !select.filters() && select.offset() == 0 && select.limit.is_some_and(leaves_all) {
            return Ok(());
        }
        let message = format!(
            "`where`, `find`, `offset` and `limit` work on a list, and this is an object with a list at {}; {}",
            list.to_pointer(),
            outlines(pointed)
        );
        Err(misfit("pointer", message, Subject::Json(pointed.value)))
    }

    /// The part of the checks that depends on `offset` and `limit`, and so is made for each page.
    pub(in crate::results) fn check_window(self, view: &View) -> Result<(), Misfit<'a>> {
        let (select, Subject::Json(root)) = (&self.selection.select, self.whole) else {
            return Ok(());
        };
        match view {
            View::Scalar(position) => {
                let value = root.at(*position);
                let is_trimmed = !select.fields().is_empty() && value.kind() != JsonType::Null;
                if select.counts() || is_trimmed {
                    let what = format!("a value of type {}", value.kind());
                    return Err(not_for("pointer", &what, Subject::Json(value)));
                }
                Ok(())
            }
            // An object that is too large is read by `offset` too, as far as it has entries.
            View::Children(children)
                if children.container(root).kind() == JsonType::Object
                    && (select.limit.is_some() && select.offset() == 0
                        || select.offset() >= children.total().max(1)) =>
            {
                Pointed::follow(root, select.pointer())
                    .map_or(Ok(()), |pointed| self.check_is_a_list(&pointed))
            }
            View::Children(_) | View::Lines(_) => Ok(()),
        }
    }

    /// As much as fits in an answer that spends `head_bytes` on other things.
    pub(in crate::results) fn page(
        self,
        view: &View,
        head_bytes: usize,
    ) -> Result<Page, Box<Oversized<'a>>> {
        let (select, limit) = (&self.selection.select, self.text_limit.max(LEAST_LIMIT));
        let window = Window {
            offset: select.offset(),
            limit: select.limit.unwrap_or(usize::MAX),
            bytes: limit - head_bytes.min(limit / 2) - ENVELOPE_BYTES,
        };
        self.effort.take_on(limit.min(self.text.len()));
        match (view, self.whole) {
            (View::Lines(lines), _) => Ok(lines.page(self.text, window)),
            (View::Children(children), Subject::Json(root)) => {
                let mut page = children
                    .page(root, self.selection, window, self.effort)
                    .map_err(|ordinal| self.oversized(root, ordinal, children.total()))?;
                let is_array = children.container(root).kind() == JsonType::Array;
                if !is_array && !page.is_cut && !select.counts() {
                    page.total = None;
                }
                Ok(page)
            }
            (View::Scalar(position), Subject::Json(root)) => {
                Ok(Page::of(root.at(*position).written()))
            }
            (_, Subject::Text(_)) => unreachable!("a text has only lines"),
        }
    }

    fn oversized(self, root: Json<'a>, ordinal: usize, total: usize) -> Box<Oversized<'a>> {
        let select = &self.selection.select;
        self.effort.take_on(self.text.len());
        let mut pointed = Pointed::follow(root, select.pointer()).unwrap_or_else(|last| last);
        let container = pointed.value;
        pointed.enter(ordinal);
        let pointer = pointed.to_pointer();

        let mut fields: Vec<&str> = select.fields().iter().map(String::as_str).collect();
        if !self.selection.trims_children_of(container) {
            let name = pointed.names().pop().unwrap_or_default();
            let is_whole = fields.contains(&name.as_str());
            let below =
                fields.iter().filter_map(|path| path.strip_prefix(&name)?.strip_prefix('.'));
            fields = if is_whole { Vec::new() } else { below.collect() };
        }
        // What other items have and this one lacks would be refused as a mistake.
        let tree = FieldTree::new(&fields);
        let survey = tree.survey([pointed.value].into_iter());
        fields.retain(|path| !survey.lacks(path));

        let next_offset = select.offset() + 1;
        Box::new(Oversized {
            value: pointed.value,
            key_pointer: pointer
                .strip_suffix(&format!("/~v{ordinal}"))
                .map(|parent| format!("{parent}/~k{ordinal}")),
            select: Select {
                fields: (!fields.is_empty())
                    .then(|| fields.into_iter().map(str::to_owned).collect()),
                ..Select::of_pointer(pointer)
            },
            next_offset: (next_offset < total).then_some(next_offset),
        })
    }
}

impl View {
    /// Whether it holds a copy of a part of the result.
    pub(in crate::results) fn is_heavy(&self) -> bool {
        matches!(self, Self::Lines(lines) if lines.has_own_text())
    }
}

impl Page {
    pub(in crate::results) fn of(json: &str) -> Self {
        Self { body: json.to_owned(), total: None, next_offset: None, is_cut: false }
    }
}

fn misfit<'a>(argument: &str, message: String, found: Subject<'a>) -> Misfit<'a> {
    Misfit { field: FieldError::new(format!("select.{argument}"), message), found }
}

fn not_for<'a>(argument: &str, what: &str, found: Subject<'a>) -> Misfit<'a> {
    misfit(argument, format!("cannot be used like this: the selected part is {what}"), found)
}

fn outlines(pointed: &Pointed<'_>) -> String {
    match pointed.to_pointer().as_str() {
        "" => "`body` outlines the result".into(),
        pointer => format!("`body` outlines {}", excerpt(pointer)),
    }
}

/// Which items a page may hold, and how many bytes.
#[derive(Clone, Copy)]
pub(super) struct Window {
    pub(super) offset: usize,
    pub(super) limit: usize,
    pub(super) bytes: usize,
}

impl Window {
    pub(super) fn page(self, body: String, count: usize, total: usize, is_cut: bool) -> Page {
        // After `limit: 0`, which only counts, following `nextOffset` would never end.
        let has_more = count > 0 && self.offset + count < total;
        Page {
            body,
            total: Some(total),
            next_offset: has_more.then(|| self.offset + count),
            is_cut,
        }
    }
}

/// Where to resume for some of a view's items, by their number.
pub(super) struct Checkpoints<T> {
    points: Vec<(usize, T)>,
    next_at_byte: usize,
}

impl<T> Default for Checkpoints<T> {
    fn default() -> Self {
        Self { points: Vec::new(), next_at_byte: 0 }
    }
}

impl<T: Copy> Checkpoints<T> {
    /// Is told of each item in turn, and of the byte at which it begins.
    pub(super) fn offer(&mut self, item: usize, byte: usize, resume_at: T) {
        if byte >= self.next_at_byte {
            self.points.push((item, resume_at));
            self.next_at_byte = byte + CHECKPOINT_BYTES;
        }
    }

    /// The last one that is not after `item`; `None` only if there are no items.
    pub(super) fn before(&self, item: usize) -> Option<(usize, T)> {
        let after = self.points.partition_point(|(own, _)| *own <= item);
        self.points[..after].last().copied()
    }
}
