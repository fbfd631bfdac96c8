//! From the validator's errors to one line for each bad field, saying what was expected.

use jsonschema::{ValidationError, error::ValidationErrorKind as Kind, paths::LocationSegment};

use super::{MAX_LISTED, Shapes, WHOLE, shape::Expected};
use crate::{FieldError, excerpt, json::Json, truncate};

pub(super) fn explain(
    errors: &[ValidationError<'_>],
    shapes: &Shapes,
    arguments: &Json<'_>,
) -> Vec<FieldError> {
    let mut explainer = Explainer { shapes, arguments, fields: Vec::new() };
    errors.iter().for_each(|error| explainer.error(error));
    explainer.fields
}

struct Explainer<'a> {
    shapes: &'a Shapes,
    arguments: &'a Json<'a>,
    fields: Vec<FieldError>,
}

/// The value that an error is about.
struct Place<'a> {
    name: String,
    expected: Expected<'a>,
    sent: Option<&'a Json<'a>>,
}

impl<'a> Place<'a> {
    fn enter(mut self, step: &str) -> Self {
        if let (Some(Json::Array(items)), Ok(index)) = (self.sent, step.parse::<usize>()) {
            return Self {
                name: format!("{}[{index}]", self.name),
                expected: self.expected.item(index),
                sent: items.get(index),
            };
        }
        self.sent.inspect(|object| self.expected.narrow_to(object));
        let dot = if self.name.is_empty() { "" } else { "." };
        Self {
            name: format!("{}{dot}{}", self.name, excerpt(step)),
            expected: self.expected.field(step),
            sent: self.sent.and_then(|object| object.get(step)),
        }
    }

    fn mismatch(&self) -> String {
        let got = self.sent.map_or_else(String::new, |sent| match sent {
            Json::Number(written) | Json::String(written) => {
                format!("the {} {}", sent.type_name(), excerpt(written))
            }
            _ => sent.type_name().to_owned(),
        });
        format!("expected {}, got {got}", self.expected.describe())
    }
}

impl<'a> Explainer<'a> {
    fn error(&mut self, error: &ValidationError<'_>) {
        if self.fields.len() >= MAX_LISTED {
            return;
        }
        let place = self.place_of(error);
        match error.kind() {
            Kind::Required { property } => {
                let place = place.enter(property.as_str().unwrap_or_default());
                self.note(&place, format!("is required; expected {}", place.expected.describe()));
            }
            Kind::Type { .. } | Kind::Enum { .. } | Kind::Constant { .. } | Kind::Format { .. } => {
                self.note(&place, place.mismatch())
            }
            Kind::AnyOf { context } | Kind::OneOfNotValid { context } => self.union(error, context),
            Kind::OneOfMultipleValid { .. } => {
                self.note(&place, "fits more than one of its alternatives".into())
            }
            Kind::BacktrackLimitExceeded { .. } => {
                self.note(&place, "takes too long to match against its pattern".into())
            }
            _ => {
                self.note(&place, truncate(&error.masked_with("the value").to_string(), 400).into())
            }
        }
    }

    /// Explains the branch that was most likely meant, rather than all of them.
    fn union(&mut self, error: &ValidationError<'_>, branches: &[Vec<ValidationError<'static>>]) {
        let depth = |error: &ValidationError<'_>| error.instance_path().segments().count();
        let own_depth = depth(error);
        let is_other_tag =
            |error: &ValidationError<'_>| depth(error) == own_depth + 1 && is_constant(error);
        let is_other_kind = |error: &ValidationError<'_>| {
            depth(error) == own_depth
                && (is_constant(error)
                    || matches!(error.kind(), Kind::Type { .. } | Kind::Enum { .. }))
        };
        let candidates: Vec<_> = branches
            .iter()
            .filter(|errors| {
                !errors.iter().any(|error| is_other_kind(error) || is_other_tag(error))
            })
            .collect();

        let missing = |errors: &[ValidationError<'_>]| -> Vec<String> {
            let own = errors.iter().filter(|error| depth(error) == own_depth);
            own.filter_map(|error| match error.kind() {
                Kind::Required { property } => property.as_str().map(str::to_owned),
                _ => None,
            })
            .collect()
        };
        let lacks_one: Vec<String> = candidates
            .iter()
            .filter(|errors| errors.len() == 1)
            .flat_map(|errors| missing(errors))
            .collect();
        if lacks_one.len() == candidates.len() && lacks_one.iter().any(|name| *name != lacks_one[0])
        {
            return self
                .note(&self.place_of(error), format!("needs one of {}", lacks_one.join(", ")));
        }

        match candidates.into_iter().min_by_key(|errors| errors.len()) {
            Some(errors) => errors.iter().for_each(|error| self.error(error)),
            None => {
                let tag = branches.iter().flatten().find(|error| is_other_tag(error));
                let place = tag.map_or_else(|| self.place_of(error), |tag| self.place_of(tag));
                let every_tag = tag.and_then(|tag| tag.instance_path().segments().last());
                let expected =
                    every_tag.map(|name| self.place_of(error).expected.field(&name.to_string()));
                let place = Place { expected: expected.unwrap_or(place.expected), ..place };
                self.note(&place, place.mismatch());
            }
        }
    }

    fn place_of(&self, error: &ValidationError<'_>) -> Place<'a> {
        let root =
            Place { name: String::new(), expected: self.shapes.root(), sent: Some(self.arguments) };
        error.instance_path().segments().fold(root, |place, segment| match segment {
            LocationSegment::Property(name) => place.enter(&name),
            LocationSegment::Index(index) => place.enter(&index.to_string()),
        })
    }

    fn note(&mut self, place: &Place<'_>, message: String) {
        let field =
            FieldError::new(if place.name.is_empty() { WHOLE } else { &place.name }, message);
        if !self.fields.contains(&field) {
            self.fields.push(field);
        }
    }
}

fn is_constant(error: &ValidationError<'_>) -> bool {
    match error.kind() {
        Kind::Enum { options } => options.as_array().is_some_and(|options| options.len() == 1),
        kind => matches!(kind, Kind::Constant { .. }),
    }
}
