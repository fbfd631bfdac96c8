//! Following the references of a self-contained schema, by the rules of its draft.

use std::{collections::HashMap, sync::Arc};

use jsonschema::{Uri, uri};
use serde_json::Value;

use super::read::{Keywords, References};

/// The drafts of JSON Schema, oldest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SchemaDraft {
    Four,
    SixOrSeven,
    Recent,
}

/// Gives a name to each schema that a reference leads to.
pub(super) struct Targets<'a> {
    draft: SchemaDraft,
    /// The schemas that have an address: a resource, or an anchor in one.
    addressed: HashMap<String, &'a Value>,
    /// The address against which each `$ref` is resolved, by the schema that it stands in.
    bases: HashMap<*const Keywords, Arc<Uri<String>>>,
    names: HashMap<*const Value, Arc<str>>,
    /// The targets that have a name and are still to be read.
    pub(super) unread: Vec<(Arc<str>, &'a Value)>,
}

impl<'a> Targets<'a> {
    pub(super) fn new(root: &'a Value, draft: SchemaDraft) -> Self {
        let mut targets = Self {
            draft,
            addressed: HashMap::new(),
            bases: HashMap::new(),
            names: HashMap::new(),
            unread: Vec::new(),
        };
        if has_reference(root)
            && let Ok(base) = uri::from_str("schema")
        {
            targets.addressed.insert(base.as_str().to_owned(), root);
            targets.index(root, &Arc::new(base));
        }
        targets
    }

    fn index(&mut self, schema: &'a Value, outer_base: &Arc<Uri<String>>) {
        let keywords = match schema {
            Value::Object(keywords) => keywords,
            Value::Array(schemas) => {
                return schemas.iter().for_each(|schema| self.index(schema, outer_base));
            }
            _ => return,
        };
        let base = self.note_addresses(schema, outer_base);
        if keywords.contains_key("$ref") {
            self.bases.insert(keywords, Arc::clone(&base));
        }
        for (keyword, value) in keywords {
            match (keyword.as_str(), value) {
                ("enum" | "const" | "default" | "examples", _) => {}
                // The keys here are names, even one that is spelt as a keyword.
                (
                    "properties" | "patternProperties" | "dependentSchemas" | "dependencies"
                    | "$defs" | "definitions",
                    Value::Object(named),
                ) => named.values().for_each(|schema| self.index(schema, &base)),
                _ => self.index(value, &base),
            }
        }
    }

    /// Gives the base address inside `schema`.
    fn note_addresses(&mut self, schema: &'a Value, outer: &Arc<Uri<String>>) -> Arc<Uri<String>> {
        let is_ignored = self.draft < SchemaDraft::Recent && schema.get("$ref").is_some();
        let id = schema[if self.draft == SchemaDraft::Four { "id" } else { "$id" }].as_str();
        let mut base = Arc::clone(outer);
        if !is_ignored && let Some(id) = id {
            // Before 2019-09, an id's fragment is an anchor.
            let (resource, anchor) = id.split_once('#').unwrap_or((id, ""));
            if !resource.is_empty()
                && let Ok(own) = uri::resolve_against(&outer.borrow(), resource)
            {
                self.addressed.insert(own.as_str().to_owned(), schema);
                base = Arc::new(own);
            }
            if !anchor.is_empty() {
                self.addressed.insert(format!("{base}#{anchor}"), schema);
            }
        }
        for anchor in
            ["$anchor", "$dynamicAnchor"].iter().filter_map(|keyword| schema[keyword].as_str())
        {
            self.addressed.insert(format!("{base}#{anchor}"), schema);
        }
        base
    }

    fn resolve(&self, keywords: &Keywords, reference: &str) -> Option<&'a Value> {
        let base = self.bases.get(&std::ptr::from_ref(keywords))?;
        let (resource, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let address = match resource {
            "" => Uri::clone(base),
            _ => uri::resolve_against(&base.borrow(), resource).ok()?,
        };
        let fragment = percent_encoding::percent_decode_str(fragment).decode_utf8().ok()?;
        if fragment.is_empty() || fragment.starts_with('/') {
            self.addressed.get(address.as_str())?.pointer(&fragment)
        } else {
            self.addressed.get(&format!("{address}#{fragment}")).copied()
        }
    }
}

impl<'a> References<'a> for Targets<'a> {
    fn name_of_target(&mut self, keywords: &'a Keywords, reference: &str) -> Option<Arc<str>> {
        let target = self.resolve(keywords, reference)?;
        if !target.is_object() && !target.is_boolean() {
            return None;
        }
        if let Some(name) = self.names.get(&std::ptr::from_ref(target)) {
            return Some(Arc::clone(name));
        }
        // Only the root's own definitions keep their names: another resource may repeat one.
        let root = self.addressed.get(uri::from_str("schema").ok()?.as_str())?;
        let own_name = reference.strip_prefix("#/$defs/").filter(|name| {
            name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
                && std::ptr::eq(&root["$defs"][name], target)
        });
        let name: Arc<str> = match own_name {
            Some(name) => name.into(),
            None => format!("schema-{}", self.names.len()).into(),
        };
        self.names.insert(target, Arc::clone(&name));
        self.unread.push((Arc::clone(&name), target));
        Some(name)
    }
}

fn has_reference(value: &Value) -> bool {
    match value {
        Value::Object(entries) => {
            entries.contains_key("$ref") || entries.values().any(has_reference)
        }
        Value::Array(items) => items.iter().any(has_reference),
        _ => false,
    }
}
