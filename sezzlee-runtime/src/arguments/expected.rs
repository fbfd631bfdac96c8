//! Walking a value and its shapes side by side.

use std::{borrow::Cow, collections::BTreeSet};

use jsonschema::{JsonType, JsonTypeSet};
use serde_json::Value;

use super::shape::{FillSlot, Form, FormId, ShapeId, Shapes};
use crate::json::Json;

const MAX_DESCRIBED_VALUES: usize = 40;

/// The forms that the value at one place may take.
#[derive(Clone)]
pub(crate) struct Expected<'s> {
    shapes: &'s Shapes,
    /// Borrowed unless a union had to be combined or narrowed.
    forms: Cow<'s, [FormId]>,
}

impl Shapes {
    pub(crate) fn root(&self) -> Expected<'_> {
        Expected { shapes: self, forms: self.forms_of(self.root).into() }
    }
}

impl<'s> Expected<'s> {
    pub(super) fn forms(&self) -> impl Iterator<Item = &'s Form> {
        let shapes = self.shapes;
        self.forms.iter().map(move |form| shapes.form(*form))
    }

    pub(super) fn types(&self) -> JsonTypeSet {
        self.forms().fold(JsonTypeSet::empty(), |types, form| types.union(form.types))
    }

    /// Whether any value fits here. Nothing does in a field that every form refuses.
    pub(super) fn is_possible(&self) -> bool {
        !self.forms.is_empty()
    }

    /// An enum, a date or a UUID is written as a string but is never an empty one.
    pub(super) fn admits_empty_text(&self) -> bool {
        const NEVER_EMPTY: [&str; 7] =
            ["uuid", "date", "time", "date-time", "partial-date-time", "ipv4", "ipv6"];
        self.forms().any(|form| {
            form.types.contains(JsonType::String)
                && form.values.as_ref().is_none_or(|values| values.iter().any(|value| value == ""))
                && form.format.as_deref().is_none_or(|format| !NEVER_EMPTY.contains(&format))
        })
    }

    pub(crate) fn field(&self, name: &str) -> Self {
        self.below(JsonType::Object, |form| form.shape_of(name))
    }

    pub(crate) fn item(&self, index: usize) -> Self {
        self.below(JsonType::Array, |form| {
            Some(form.prefix.get(index).copied().unwrap_or(form.items))
        })
    }

    fn below(&self, container: JsonType, shape_in: impl Fn(&Form) -> Option<ShapeId>) -> Self {
        let mut forms: Cow<'s, [FormId]> = Cow::Borrowed(&[]);
        for shape in self.forms().filter(|form| form.types.contains(container)).filter_map(shape_in)
        {
            let more = self.shapes.forms_of(shape);
            if forms.is_empty() {
                forms = more.into();
            } else if more.first().is_some_and(|first| !forms.contains(first)) {
                // Without that test, branches that share a recursive field would double at each level.
                forms.to_mut().extend(more);
            }
        }
        Self { shapes: self.shapes, forms }
    }

    pub(super) fn admits_empty_object(&self) -> bool {
        self.forms().any(|form| {
            form.types.contains(JsonType::Object)
                && !form.fields.iter().any(|field| field.is_required)
        })
    }

    pub(crate) fn is_upload(&self) -> bool {
        self.field("data").forms().any(|form| form.format.as_deref() == Some("base64"))
    }

    pub(super) fn requires(&self, name: &str) -> bool {
        self.forms().any(|form| form.field(name).is_some_and(|field| field.is_required))
    }

    pub(crate) fn field_names(&self) -> BTreeSet<&'s str> {
        self.forms().flat_map(|form| &form.fields).map(|field| field.name.as_str()).collect()
    }

    /// The fills of the first form, which is the one that serde tries first.
    pub(super) fn fills(&self) -> &'s [FillSlot] {
        self.forms().next().map_or(&[], |form| &form.fills)
    }

    /// Keeps the forms that `object` is most likely meant as: by its tag, then by its field names.
    pub(super) fn narrow_to(&mut self, object: &Json<'_>) {
        if self.forms.len() < 2 {
            return;
        }
        let shapes = self.shapes;
        let sent = object.members();
        self.prefer(|form| form.types.contains(JsonType::Object));
        self.prefer(|form| {
            sent.iter().all(|(name, value)| !contradicts_tag(shapes, form, name, value))
        });
        self.prefer(|form| sent.iter().all(|(name, _)| form.shape_of(name).is_some()));
        self.prefer(|form| {
            form.fields.iter().all(|field| !field.is_required || object.get(&field.name).is_some())
        });
    }

    /// Drops the variants of an enum that `text` does not name; there may be hundreds.
    pub(super) fn narrow_to_text(&mut self, text: &str) {
        self.prefer(|form| {
            form.values.as_ref().is_none_or(|values| values.iter().any(|value| value == text))
        });
    }

    /// The field of `object` that is the tag of a union, if its value belongs to no variant.
    pub(super) fn unknown_tag<'v>(
        &self,
        object: &'v Json<'v>,
    ) -> Option<&'v (Cow<'v, str>, Json<'v>)> {
        let variants: Vec<&Form> =
            self.forms().filter(|form| form.types.contains(JsonType::Object)).collect();
        let is_unknown = |(name, value): &&(Cow<'_, str>, Json<'_>)| {
            variants.iter().all(|form| contradicts_tag(self.shapes, form, name, value))
        };
        object.members().iter().filter(|_| variants.len() > 1).find(is_unknown)
    }

    fn prefer(&mut self, fits: impl Fn(&Form) -> bool) {
        if self.forms.len() > 1 && self.forms().any(&fits) {
            self.forms.to_mut().retain(|form| fits(self.shapes.form(*form)));
        }
    }

    /// What is expected, in words: `integer`, or `one of "card", "bank"`.
    pub(super) fn describe(&self) -> String {
        if self.types() == JsonTypeSet::all() {
            return "any value".into();
        }
        let (mut values, mut kinds) = (Vec::new(), Vec::new());
        for form in self.forms() {
            match &form.values {
                Some(listed) => values
                    .extend(listed.iter().take(MAX_DESCRIBED_VALUES + 1).map(Value::to_string)),
                None => kinds.extend(
                    form.types
                        .iter()
                        .filter(|&kind| kind != JsonType::Null)
                        .map(|kind| describe_kind(self.shapes, form, kind)),
                ),
            }
        }
        if values.len() > MAX_DESCRIBED_VALUES {
            values.splice(MAX_DESCRIBED_VALUES.., ["…".to_owned()]);
        }
        if !values.is_empty() {
            kinds.insert(0, format!("one of {}", values.join(", ")));
        }
        kinds.dedup();
        if kinds.is_empty() { "null".into() } else { kinds.join(" or ") }
    }
}

fn describe_kind(shapes: &Shapes, form: &Form, kind: JsonType) -> String {
    let names = |is_required| {
        let fields = form.fields.iter().filter(|field| field.is_required == is_required);
        fields
            .take(MAX_DESCRIBED_VALUES)
            .map(|field| field.name.as_str())
            .collect::<Vec<_>>()
            .join(", ")
    };
    match (kind, &form.format, shapes.only_form(form.items)) {
        (JsonType::String, Some(format), _) => format!("string ({format})"),
        (JsonType::Object, ..) if !names(true).is_empty() => format!("object with {}", names(true)),
        (JsonType::Object, ..) if !form.fields.is_empty() => {
            format!("object with any of {}", names(false))
        }
        (JsonType::Array, _, Some(item)) if item.types.len() == 1 => {
            format!("array of {}", item.types.iter().map(JsonType::as_str).collect::<String>())
        }
        _ => kind.to_string(),
    }
}

fn contradicts_tag(shapes: &Shapes, form: &Form, name: &str, value: &Json<'_>) -> bool {
    let values =
        form.field(name).and_then(|field| shapes.only_form(field.shape)?.values.as_deref());
    let tag = values.filter(|values| values.len() == 1).and_then(|values| values[0].as_str());
    tag.is_some_and(|tag| value.as_text().is_none_or(|sent| sent != tag))
}
