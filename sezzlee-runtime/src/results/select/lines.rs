//! A text as a list of lines. One that is too long for a page counts as several.

use std::ops::Range;

use super::view::{Checkpoints, Page, Window};
use crate::json::{escaped_size, quoted};

pub(in crate::results) struct Lines {
    text: LineSource,
    /// The most that a line takes inside a JSON string.
    line_bytes: usize,
    /// Each is where a line begins.
    checkpoints: Checkpoints<usize>,
    total: usize,
}

pub(super) enum LineSource {
    /// A part of the result's own text.
    Within(Range<usize>),
    /// A string without its escapes, or the lines that `find` has kept.
    Own(String),
}

impl LineSource {
    fn get<'a>(&'a self, whole: &'a str) -> &'a str {
        match self {
            Self::Within(span) => &whole[span.clone()],
            Self::Own(text) => text,
        }
    }
}

impl Lines {
    pub(super) fn new(whole: &str, mut text: LineSource, find: &str, line_bytes: usize) -> Self {
        if !find.is_empty() {
            let lines = text.get(whole).split_inclusive('\n');
            let holds = |line: &&str| line.len() >= find.len() && line.contains(find);
            text = LineSource::Own(lines.filter(holds).collect());
        }
        let (mut checkpoints, mut total, mut start) = (Checkpoints::default(), 0, 0);
        for (line, _) in split(text.get(whole), line_bytes) {
            checkpoints.offer(total, start, start);
            (total, start) = (total + 1, start + line.len());
        }
        Self { text, line_bytes, checkpoints, total }
    }

    pub(super) fn has_own_text(&self) -> bool {
        matches!(self.text, LineSource::Own(_))
    }

    pub(super) fn page(&self, whole: &str, window: Window) -> Page {
        let text = self.text.get(whole);
        let (skipped, mut start) = self.checkpoints.before(window.offset).unwrap_or_default();
        let mut lines = split(&text[start..], self.line_bytes);
        start +=
            lines.by_ref().take(window.offset - skipped).map(|(line, _)| line.len()).sum::<usize>();

        let (mut end, mut count, mut size, mut is_cut) = (start, 0, "\"\"".len(), false);
        for (line, escaped) in lines.take(window.limit) {
            size += escaped;
            is_cut = size > window.bytes;
            if is_cut {
                break;
            }
            (end, count) = (end + line.len(), count + 1);
        }
        window.page(quoted(&text[start..end]), count, self.total, is_cut)
    }
}

/// Each line with its line break, and with its length inside a JSON string.
fn split(mut text: &str, line_bytes: usize) -> impl Iterator<Item = (&str, usize)> {
    std::iter::from_fn(move || {
        let (mut end, mut size) = (0, 0);
        for byte in text.bytes() {
            if size + escaped_size(byte) > line_bytes {
                break;
            }
            (end, size) = (end + 1, size + escaped_size(byte));
            if byte == b'\n' {
                break;
            }
        }
        let line;
        (line, text) = text.split_at(text.floor_char_boundary(end));
        // The bytes of a character that was cut count as one each.
        (!line.is_empty()).then(|| (line, size - (end - line.len())))
    })
}
