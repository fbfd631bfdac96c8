//! One line for each bad field of a value that has failed validation, saying what was expected.
//!
//! The validator's own errors will not do. It explains every branch of every union, which for a
//! recursive enum takes exponential time, and it cannot stop after the first few. So this walks the
//! value once, along the branches that were most likely meant, and asks about one level at a time.

use jsonschema::JsonType;

use super::{
    MAX_LISTED, Trail,
    own_rules::{Fault, faults},
};
use crate::{
    errors::{FieldError, excerpt},
    json::{Json, SERDE_NESTING},
    limits::Effort,
    schema::{Expected, InnerSieve, Shapes},
};

/// The effort of asking one branch about one value.
const STEPS_PER_BRANCH: usize = 4;

pub(crate) fn explain(value: Json<'_>, shapes: &Shapes, effort: &Effort) -> Vec<FieldError> {
    explain_sifting(value, shapes, None, effort)
}

/// Passes over the items that `sieve` finds right, which in a long list are most.
pub(super) fn explain_sifting(
    value: Json<'_>,
    shapes: &Shapes,
    sieve: Option<InnerSieve<'_>>,
    effort: &Effort,
) -> Vec<FieldError> {
    let mut explainer = Explainer { found: Vec::new(), effort, sifting: Effort::inline() };
    explainer.value(value, shapes.root(), sieve, &Trail::Root);
    explainer.found
}

struct Explainer<'a> {
    found: Vec<FieldError>,
    effort: &'a Effort,
    /// For the sieve's patterns.
    sifting: Effort,
}

impl Explainer<'_> {
    fn value(
        &mut self,
        value: Json<'_>,
        mut expected: Expected<'_>,
        sieve: Option<InnerSieve<'_>>,
        trail: &Trail<'_>,
    ) {
        let cost = expected.breadth() * (STEPS_PER_BRANCH + value.entries().count());
        if self.found.len() >= MAX_LISTED || !self.effort.spend(cost) {
            return;
        }
        if !expected.is_possible() {
            return self.note(trail, "is not allowed here".into());
        }
        if let Some(tag) = expected.unknown_tag(value) {
            let name = tag.name();
            return self.mismatch(tag.value, &expected.field(&name), &Trail::Field(trail, &name));
        }
        let described = expected.clone();
        if let Some(text) = value.as_text() {
            expected.narrow_to_text(&text);
        } else if value.kind() == JsonType::Object {
            expected.narrow_to(value);
        }
        let by_branch = expected.branches().map(|branch| faults(branch, value, self.effort));
        let by_branch: Vec<Vec<Fault>> =
            by_branch.filter(|faults| !faults.contains(&Fault::Mismatch)).collect();
        if by_branch.is_empty() {
            return self.mismatch(value, &described, trail);
        }
        self.own_faults(by_branch, &expected, trail);

        for (index, item) in value.items().enumerate() {
            let of_item = sieve.and_then(|sieve| sieve.item(index));
            let passes =
                |sieve: InnerSieve<'_>| sieve.passes(item.written(), SERDE_NESTING, &self.sifting);
            // Nothing inside an item is sifted again, which would take a pass for each level.
            if of_item.and_then(passes).is_none() {
                self.value(item, expected.item(index), None, &Trail::Item(trail, index));
            }
        }
        for entry in value.entries() {
            let name = entry.name();
            let of_field = sieve.and_then(|sieve| sieve.field(&name));
            self.value(entry.value, expected.field(&name), of_field, &Trail::Field(trail, &name));
        }
    }

    /// Tells of the branch that the value comes closest to.
    fn own_faults(
        &mut self,
        by_branch: Vec<Vec<Fault>>,
        expected: &Expected<'_>,
        trail: &Trail<'_>,
    ) {
        let only_lacking: Option<Vec<&str>> = by_branch
            .iter()
            .map(|faults| match faults.as_slice() {
                [Fault::Missing(name)] => Some(name.as_str()),
                _ => None,
            })
            .collect();
        if let Some(names) = only_lacking
            && names.iter().any(|name| *name != names[0])
        {
            return self.note(trail, format!("needs one of {}", names.join(", ")));
        }
        for fault in by_branch.into_iter().min_by_key(Vec::len).unwrap_or_default() {
            match fault {
                Fault::Missing(name) => {
                    let message =
                        format!("is required; expected {}", expected.field(&name).describe());
                    self.note(&Trail::Field(trail, &name), message);
                }
                Fault::Other(message) => self.note(trail, message),
                Fault::Mismatch => {}
            }
        }
    }

    fn mismatch(&mut self, value: Json<'_>, expected: &Expected<'_>, trail: &Trail<'_>) {
        let got = match value.kind() {
            kind @ (JsonType::Number | JsonType::String) => {
                format!("the {kind} {}", excerpt(value.written()))
            }
            kind => kind.to_string(),
        };
        self.note(trail, format!("expected {}, got {got}", expected.describe()));
    }

    fn note(&mut self, trail: &Trail<'_>, message: String) {
        self.found.push(FieldError::new(trail.to_string(), message));
    }
}
