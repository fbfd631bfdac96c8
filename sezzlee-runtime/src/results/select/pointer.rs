//! JSON Pointers, with two more steps for a key that is too long to write, or is repeated: `~v3` is
//! the value of an object's entry 3, and `~k3` its key. RFC 6901 gives neither a meaning.

use jsonschema::JsonType;

use crate::json::{Json, name_of_step};

/// The longest key, and the longest pointer, that an answer spells out.
const MAX_KEY_BYTES: usize = 100;
const MAX_POINTER_BYTES: usize = 300;

/// A value, and the way to it.
#[derive(Clone)]
pub(super) struct Pointed<'a> {
    pub(super) value: Json<'a>,
    steps: Vec<Step<'a>>,
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Item(usize),
    Value { object: Json<'a>, ordinal: usize, key: Json<'a> },
    Key(usize),
}

impl<'a> Pointed<'a> {
    fn root(value: Json<'a>) -> Self {
        Self { value, steps: Vec::new() }
    }

    /// The leading slash may be left out. The error is the last value that exists.
    pub(super) fn follow(root: Json<'a>, pointer: &str) -> Result<Self, Self> {
        let mut pointed = Self::root(root);
        let pointer = if pointer.starts_with("#/") { &pointer[1..] } else { pointer };
        if pointer.is_empty() {
            return Ok(pointed);
        }
        let mut steps = pointer.strip_prefix('/').unwrap_or(pointer).split('/').peekable();
        while let Some(step) = steps.next() {
            let is_trailing_slash = step.is_empty() && steps.peek().is_none();
            if pointed.take(step).is_none() && !is_trailing_slash {
                return Err(pointed);
            }
        }
        Ok(pointed)
    }

    fn take(&mut self, step: &str) -> Option<()> {
        let numbered = |prefix| step.strip_prefix(prefix)?.parse::<usize>().ok();
        if self.value.kind() == JsonType::Array {
            return self.enter(step.parse().ok()?);
        }
        let name = name_of_step(step);
        // No escaped key looks like a numbered step, so those come first.
        if let Some(ordinal) = numbered("~v") {
            self.enter(ordinal)
        } else if let Some(ordinal) = numbered("~k") {
            self.value = self.value.entries().nth(ordinal)?.key;
            self.steps.push(Step::Key(ordinal));
            Some(())
        } else {
            self.enter(self.value.entries().position(|entry| entry.name() == name)?)
        }
    }

    /// Goes into an item of an array, or the value of an entry.
    pub(super) fn enter(&mut self, ordinal: usize) -> Option<()> {
        let child = self.value.children().nth(ordinal)?;
        self.steps.push(match child.key {
            Some(key) => Step::Value { object: self.value, ordinal, key },
            None => Step::Item(ordinal),
        });
        self.value = child.value;
        Some(())
    }

    /// The list that this object is around, as `{"data": {"items": [..], "next": ..}}` is. Only an
    /// object with many entries is taken for a map, and then only if no list is most of it.
    pub(super) fn wrapped_list(&self) -> Option<Self> {
        const MOST_FIELDS: usize = 16;

        let values: Vec<Json<'a>> =
            self.value.entries().take(MOST_FIELDS + 1).map(|entry| entry.value).collect();
        let of_kind = |kind| {
            (0..values.len()).filter(|&ordinal| values[ordinal].kind() == kind).collect::<Vec<_>>()
        };
        let largest = largest_entry(self.value).map(|(ordinal, _)| ordinal);
        let ordinal = match (&of_kind(JsonType::Array)[..], &of_kind(JsonType::Object)[..]) {
            _ if values.len() > MOST_FIELDS => largest?,
            ([], &[only]) => only,
            ([], _) => largest?,
            (lists, _) => *lists.iter().max_by_key(|&&ordinal| values[ordinal].span().len())?,
        };
        let mut inner = self.clone();
        inner.enter(ordinal)?;
        match inner.value.kind() {
            JsonType::Array => Some(inner),
            // The entries of a map are alike, and their own lists are only fields.
            _ if values.len() > 1
                && values.iter().all(|value| value.kind() == JsonType::Object)
                && have_same_first_key(&values) =>
            {
                None
            }
            _ => inner.wrapped_list(),
        }
    }

    /// The keys on the way.
    pub(super) fn names(&self) -> Vec<String> {
        let name = |step: &Step<'_>| match step {
            Step::Value { key, .. } => Some(key.as_text()?.into_owned()),
            Step::Item(_) | Step::Key(_) => None,
        };
        self.steps.iter().filter_map(name).collect()
    }

    pub(super) fn to_pointer(&self) -> String {
        let written = |by_name| self.steps.iter().map(|step| step.written(by_name)).collect();
        let by_name: String = written(true);
        if by_name.len() <= MAX_POINTER_BYTES { by_name } else { written(false) }
    }
}

impl Step<'_> {
    fn written(self, by_name: bool) -> String {
        match self {
            Self::Item(index) => format!("/{index}"),
            Self::Key(ordinal) => format!("/~k{ordinal}"),
            Self::Value { object, ordinal, key } => {
                if by_name
                    && key.span().len() <= MAX_KEY_BYTES
                    && let Some(name) = key.as_text()
                    && object.entries().position(|entry| entry.name() == name) == Some(ordinal)
                {
                    format!("/{}", name.replace('~', "~0").replace('/', "~1"))
                } else {
                    format!("/~v{ordinal}")
                }
            }
        }
    }
}

/// The entry that makes up most of an object, as the list in `{"total": 9, "items": [..]}` does.
fn largest_entry(object: Json<'_>) -> Option<(usize, Json<'_>)> {
    let mut values = object.entries().map(|entry| entry.value).enumerate();
    values.find(|(_, value)| value.span().len() > object.span().len() / 2)
}

/// Where to begin reading: inside each object that only wraps something of more than `bytes`.
pub(in crate::results) fn to_largest_part(root: Json<'_>, bytes: usize) -> String {
    let mut pointed = Pointed::root(root);
    while let Some((ordinal, value)) = largest_entry(pointed.value)
        && value.span().len() > bytes
    {
        pointed.enter(ordinal);
    }
    pointed.to_pointer()
}

fn have_same_first_key(objects: &[Json<'_>]) -> bool {
    let first_key =
        |object: &Json<'_>| object.entries().next().map(|entry| entry.key.written().to_owned());
    objects.windows(2).all(|pair| first_key(&pair[0]) == first_key(&pair[1]))
}
