//! The text of a document, and the references within it. No tree is built: a large document costs
//! little more than its text.

use std::{borrow::Cow, cell::RefCell, collections::HashMap};

use jsonschema::JsonType;
use serde_json::Value;

use crate::{
    errors::excerpt,
    json::{Json, Parsed, name_of_step},
};

pub(super) const MAX_NESTING: usize = 256;
const MAX_REFERENCES_IN_A_ROW: usize = 32;

/// The entries of an object, by name.
type EntriesByName<'a> = HashMap<Cow<'a, str>, Json<'a>>;

pub(super) struct ApiDocument<'a> {
    pub(super) root: Json<'a>,
    /// Whether it is of version 3.0, whose schemas are not yet JSON Schema 2020-12.
    pub(super) is_3_0: bool,
    /// For each object that a reference has led through, by where it begins.
    indices: RefCell<HashMap<usize, EntriesByName<'a>>>,
}

impl<'a> ApiDocument<'a> {
    pub(super) fn new(parsed: &'a Parsed<'a>) -> Result<Self, String> {
        let root = parsed.root();
        if root.get("swagger").is_some() {
            return Err("it is a Swagger 2.0 document; convert it to OpenAPI 3 first".into());
        }
        let version = root.get("openapi").and_then(Json::as_scalar_text);
        let version =
            version.ok_or("it has no `openapi` version, and so is not an OpenAPI document")?;
        let (major, rest) = version.split_once('.').unwrap_or((&version, "0"));
        match (major, rest.split('.').next()) {
            ("3", Some(minor @ ("0" | "1" | "2"))) => {
                Ok(Self { root, is_3_0: minor == "0", indices: RefCell::default() })
            }
            _ => Err(format!("its version is {}, and sezzlee reads 3.0 to 3.2", excerpt(&version))),
        }
    }

    /// The object itself, or the one that it refers to.
    pub(super) fn follow(&self, mut object: Json<'a>) -> Result<Json<'a>, String> {
        for _ in 0..MAX_REFERENCES_IN_A_ROW {
            let Some(reference) = text(object, "$ref") else { return Ok(object) };
            object = self.target_of(&reference)?;
        }
        Err("a reference leads back to itself".into())
    }

    pub(super) fn target_of(&self, reference: &str) -> Result<Json<'a>, String> {
        let quoted = excerpt(reference);
        let Some(pointer) = reference.strip_prefix('#') else {
            return Err(format!(
                "the reference `{quoted}` leads outside the document, and nothing is fetched; bundle it into one file"
            ));
        };
        let nowhere = || {
            format!(
                "the reference `{quoted}` leads to nothing in the document; with utoipa, list that type in `components(schemas(..))`"
            )
        };
        let steps = pointer.strip_prefix('/').ok_or_else(nowhere)?.split('/');
        let mut found = self.root;
        for step in steps {
            let step = percent_encoding::percent_decode_str(step).decode_utf8_lossy();
            found = self.child(found, &name_of_step(&step)).ok_or_else(nowhere)?;
        }
        Ok(found)
    }

    fn child(&self, parent: Json<'a>, step: &str) -> Option<Json<'a>> {
        if parent.kind() == JsonType::Array {
            return parent.items().nth(step.parse().ok()?);
        }
        let mut indices = self.indices.borrow_mut();
        let index = indices.entry(parent.span().start);
        let index = index
            .or_insert_with(|| parent.entries().map(|entry| (entry.name(), entry.value)).collect());
        index.get(step).copied()
    }
}

pub(super) fn text<'a>(object: Json<'a>, name: &str) -> Option<Cow<'a, str>> {
    object.get(name)?.as_text()
}

pub(super) fn flag(object: Json<'_>, name: &str) -> Option<bool> {
    object.get(name)?.as_scalar_text()?.parse().ok()
}

pub(super) fn items<'a>(object: Json<'a>, name: &str) -> impl Iterator<Item = Json<'a>> + use<'a> {
    object.get(name).into_iter().flat_map(Json::items)
}

pub(super) fn entries<'a>(
    object: Json<'a>,
    name: &str,
) -> impl Iterator<Item = (Cow<'a, str>, Json<'a>)> + use<'a> {
    object.get(name).into_iter().flat_map(Json::entries).map(|entry| (entry.name(), entry.value))
}

pub(super) fn to_value(json: Json<'_>) -> Result<Value, String> {
    serde_json::from_str(json.written())
        .map_err(|error| format!("a schema cannot be read: {error}"))
}
