//! One line for each bad field of a value that has failed validation, saying what was expected.
//!
//! The validator's own errors will not do. It explains every branch of every union, which for a
//! recursive enum takes exponential time, and it cannot stop after the first few. So this walks the
//! value once, along the branches that were most likely meant, and asks about one level at a time.

use super::{MAX_LISTED, Shapes, expected::Expected, own_rules::Fault, trail::Trail};
use crate::{FieldError, excerpt, json::Json};

pub(crate) fn explain(value: &Json<'_>, shapes: &Shapes) -> Vec<FieldError> {
    let mut explainer = Explainer(Vec::new());
    explainer.value(value, shapes.root(), &Trail::Root);
    explainer.0
}

struct Explainer(Vec<FieldError>);

impl Explainer {
    fn value(&mut self, value: &Json<'_>, mut expected: Expected<'_>, trail: &Trail<'_>) {
        if self.0.len() >= MAX_LISTED {
            return;
        }
        if !expected.is_possible() {
            return self.note(trail, "is not allowed here".into());
        }
        if let Some((name, tag)) = expected.unknown_tag(value) {
            return self.mismatch(tag, &expected.field(name), &Trail::Field(trail, name));
        }
        let described = expected.clone();
        match value.as_text() {
            Some(text) => expected.narrow_to_text(&text),
            None if matches!(value, Json::Object(_)) => expected.narrow_to(value),
            None => {}
        }
        let by_form = expected.forms().map(|form| form.rules.faults(value));
        let by_form: Vec<Vec<Fault>> =
            by_form.filter(|faults| !faults.contains(&Fault::Mismatch)).collect();
        if by_form.is_empty() {
            return self.mismatch(value, &described, trail);
        }
        self.own_faults(by_form, &expected, trail);

        if let Json::Array(items) = value {
            for (index, item) in items.iter().enumerate() {
                self.value(item, expected.item(index), &Trail::Item(trail, index));
            }
        }
        for (name, member) in value.members() {
            self.value(member, expected.field(name), &Trail::Field(trail, name));
        }
    }

    /// Tells of the form that the value comes closest to.
    fn own_faults(&mut self, by_form: Vec<Vec<Fault>>, expected: &Expected<'_>, trail: &Trail<'_>) {
        let lacking = by_form.iter().map(|faults| match faults.as_slice() {
            [Fault::Missing(name)] => Some(name.as_str()),
            _ => None,
        });
        if let Some(names) = lacking
            .collect::<Option<Vec<&str>>>()
            .filter(|names| names.iter().any(|name| *name != names[0]))
        {
            return self.note(trail, format!("needs one of {}", names.join(", ")));
        }
        for fault in by_form.into_iter().min_by_key(Vec::len).unwrap_or_default() {
            match fault {
                Fault::Missing(name) => {
                    self.note(
                        &Trail::Field(trail, &name),
                        format!("is required; expected {}", expected.field(&name).describe()),
                    );
                }
                Fault::Other(message) => self.note(trail, message),
                Fault::Mismatch => {}
            }
        }
    }

    fn mismatch(&mut self, value: &Json<'_>, expected: &Expected<'_>, trail: &Trail<'_>) {
        let got = match value {
            Json::Number(written) | Json::String(written) => {
                format!("the {} {}", value.type_name(), excerpt(written))
            }
            _ => value.type_name().to_owned(),
        };
        self.note(trail, format!("expected {}, got {got}", expected.describe()));
    }

    fn note(&mut self, trail: &Trail<'_>, message: String) {
        self.0.push(FieldError::new(trail.to_string(), message));
    }
}
