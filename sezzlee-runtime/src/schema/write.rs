//! Writing nodes as JSON Schema 2020-12, in the order in which people and models read one.

use serde::{Serialize, Serializer, ser::SerializeMap};
use serde_json::{Value, value::RawValue};

use super::{Dialect, Document, Node, Schema, SchemaStyle, format, pattern};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Published(SchemaStyle),
    /// Only the rules, with patterns and formats as the validator knows them.
    Validation,
}

/// The text that agents see. For [`SchemaStyle::Portable`], `document` is portable already.
pub(crate) fn published(document: &Document, style: SchemaStyle) -> Box<RawValue> {
    let root = NodeJson {
        node: &document.root,
        purpose: Purpose::Published(style),
        root_of: Some(document),
    };
    serde_json::value::to_raw_value(&root).expect("a schema has string keys")
}

pub(super) fn for_validation(document: &Document) -> Value {
    let root =
        NodeJson { node: &document.root, purpose: Purpose::Validation, root_of: Some(document) };
    serde_json::to_value(root).expect("a schema has string keys")
}

#[derive(Clone, Copy)]
struct NodeJson<'a> {
    node: &'a Node,
    purpose: Purpose,
    root_of: Option<&'a Document>,
}

/// A list or a map, written from an iterator that can be made again.
struct Seq<F>(F);
struct Map<F>(F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for Seq<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq((self.0)())
    }
}

impl<F: Fn() -> I, I: Iterator<Item = (K, V)>, K: Serialize, V: Serialize> Serialize for Map<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map((self.0)())
    }
}

impl Serialize for NodeJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.node.admits_nothing() {
            return serializer.serialize_bool(false);
        }
        let mut map = serializer.serialize_map(None)?;
        self.own_rules(&mut map)?;
        self.object(&mut map)?;
        self.array(&mut map)?;
        self.logic(&mut map)?;
        if let Some(document) = self.root_of {
            let used = document.used_definitions();
            if !used.is_empty() {
                let definitions = || used.iter().map(|(name, schema)| (name, self.child(schema)));
                map.serialize_entry("$defs", &Map(definitions))?;
            }
            if self.purpose == Purpose::Published(SchemaStyle::Exact) {
                map.serialize_entry("$schema", "https://json-schema.org/draft/2020-12/schema")?;
            }
        }
        map.end()
    }
}

impl<'a> NodeJson<'a> {
    fn child(&self, node: &'a Node) -> Self {
        Self { node, purpose: self.purpose, root_of: None }
    }

    fn own_rules<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        let node = self.node;
        if let Some(types) = node.written_types {
            // `null` reads best last.
            let mut names: Vec<&str> = types.iter().map(|kind| kind.as_str()).collect();
            names.sort_by_key(|name| *name == "null");
            match names.as_slice() {
                [only] => map.serialize_entry("type", only)?,
                several => map.serialize_entry("type", several)?,
            }
        }
        match node.values.as_deref() {
            Some([only]) if self.purpose != Purpose::Published(SchemaStyle::Portable) => {
                map.serialize_entry("const", only)?;
            }
            Some(values) => map.serialize_entry("enum", values)?,
            None => {}
        }
        for (bound, number) in &node.bounds {
            map.serialize_entry(<&str>::from(bound), number)?;
        }
        match self.purpose {
            Purpose::Validation => self.text_rules_to_check(map),
            Purpose::Published(_) => self.text_rules_and_notes(map),
        }
    }

    fn text_rules_to_check<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        let node = self.node;
        if let Some(name) =
            node.format.as_deref().and_then(|name| format::to_check(name, node.dialect))
        {
            map.serialize_entry("format", name)?;
        }
        if let Some(written) = &node.pattern {
            map.serialize_entry(pattern::keyword(node.dialect), written)?;
        }
        Ok(())
    }

    fn text_rules_and_notes<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        let node = self.node;
        if let Some(name) = &node.format {
            map.serialize_entry("format", name)?;
        }
        let mut description = node.description.as_deref().map(std::borrow::Cow::Borrowed);
        if let Some(written) = &node.pattern {
            // JSON Schema's patterns are JavaScript's, so even the exact style cannot hold others.
            if node.dialect == Dialect::JsonSchema || pattern::is_portable(written, node.dialect) {
                map.serialize_entry("pattern", written)?;
            } else {
                let told =
                    format!("{}\n{}", description.unwrap_or_default(), pattern::in_words(written));
                description = Some(told.trim().to_owned().into());
            }
        }
        if let Some(description) = description {
            map.serialize_entry("description", &description)?;
        }
        node.notes.iter().try_for_each(|(keyword, note)| map.serialize_entry(keyword, note))
    }

    fn object<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        let Some(object) = &self.node.object else { return Ok(()) };
        if object.lists_fields {
            let fields = object.required_first();
            let fields = || fields.iter().map(|(name, schema, _)| (name, self.child(schema)));
            map.serialize_entry("properties", &Map(fields))?;
        }
        if !object.required.is_empty() {
            map.serialize_entry("required", &object.required)?;
        }
        if !object.dependent_required.is_empty() {
            let rules = || object.dependent_required.iter().map(|(name, needed)| (name, needed));
            map.serialize_entry("dependentRequired", &Map(rules))?;
        }
        self.named(map, "patternProperties", &object.patterned)?;
        self.optional(map, "additionalProperties", &object.additional)?;
        self.optional(map, "unevaluatedProperties", &object.unevaluated)?;
        self.optional(map, "propertyNames", &object.names)
    }

    fn array<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        let Some(array) = &self.node.array else { return Ok(()) };
        if array.is_unique {
            map.serialize_entry("uniqueItems", &true)?;
        }
        self.listed(map, "prefixItems", &array.prefix)?;
        self.optional(map, "items", &array.items)?;
        self.optional(map, "unevaluatedItems", &array.unevaluated)?;
        self.optional(map, "contains", &array.contains)
    }

    fn logic<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        let Some(logic) = &self.node.logic else { return Ok(()) };
        if let Some(name) = &logic.reference {
            map.serialize_entry("$ref", &format_args!("#/$defs/{name}"))?;
        }
        self.listed(map, "allOf", &logic.all_of)?;
        self.listed(map, "anyOf", &logic.any_of)?;
        self.listed(map, "oneOf", &logic.one_of)?;
        self.optional(map, "not", &logic.conditions.not)?;
        self.optional(map, "if", &logic.conditions.when)?;
        self.optional(map, "then", &logic.conditions.then)?;
        self.optional(map, "else", &logic.conditions.otherwise)?;
        self.named(map, "dependentSchemas", &logic.conditions.dependents)
    }

    fn optional<M: SerializeMap>(
        &self,
        map: &mut M,
        keyword: &str,
        schema: &'a Option<Schema>,
    ) -> Result<(), M::Error> {
        schema.as_ref().map_or(Ok(()), |schema| map.serialize_entry(keyword, &self.child(schema)))
    }

    fn listed<M: SerializeMap>(
        &self,
        map: &mut M,
        keyword: &str,
        schemas: &'a [Schema],
    ) -> Result<(), M::Error> {
        if schemas.is_empty() {
            return Ok(());
        }
        map.serialize_entry(keyword, &Seq(|| schemas.iter().map(|schema| self.child(schema))))
    }

    fn named<M: SerializeMap>(
        &self,
        map: &mut M,
        keyword: &str,
        schemas: &'a [(String, Schema)],
    ) -> Result<(), M::Error> {
        if schemas.is_empty() {
            return Ok(());
        }
        let entries = || schemas.iter().map(|(name, schema)| (name, self.child(schema)));
        map.serialize_entry(keyword, &Map(entries))
    }
}
