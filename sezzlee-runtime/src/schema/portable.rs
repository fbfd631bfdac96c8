//! The form of a schema that clients and model providers accept.
//!
//! It may admit more than the exact schema, never less, except that it does not offer `null` where
//! leaving the field out says the same.

use jsonschema::{JsonType, JsonTypeSet};
use serde_json::{Value, json};

use super::{
    Document, Node, Resolver, SchemaError, additional, allowed_values,
    alternatives::{Alternative, has_combinator, shared_description, type_of_value},
    any_of,
    generate::integer_range,
    list, mirrored, properties, required, types_of,
};

const MAX_DEPTH: usize = 64;

/// How many definitions deep a schema is inlined, in the order tried. Types that all refer to each
/// other outgrow the budget long before a cycle closes.
const INLINING_DEPTHS: [usize; 4] = [MAX_DEPTH, 4, 2, 1];

const ANNOTATIONS: [&str; 6] =
    ["title", "description", "default", "examples", "deprecated", mirrored::KEYWORD];

/// Where an optional field shows that it admits `null`.
#[derive(Clone, Copy)]
pub(crate) enum Nulls<'a> {
    Everywhere,
    /// In and below these root properties.
    Under(&'a [&'a str]),
}

pub(crate) fn portable(document: &Document, nulls: Nulls<'_>) -> Result<Value, SchemaError> {
    let mut outcome = Err(SchemaError::TooLarge);
    for max_open in INLINING_DEPTHS {
        let mut writer = Writer { resolver: document.resolver(), open: Vec::new(), max_open };
        outcome = writer.root(document.root.as_object().unwrap_or(&Node::new()), nulls);
        if outcome.is_ok() {
            break;
        }
    }
    outcome
}

struct Writer<'a> {
    resolver: Resolver<'a>,
    /// The definitions being inlined; meeting one of them again is a cycle.
    open: Vec<String>,
    max_open: usize,
}

#[derive(Clone, Copy)]
struct Position {
    shows_null: bool,
    shows_optional_nulls: bool,
    room: usize,
}

impl Position {
    /// The position of an item, or of a map's value.
    fn element(self) -> Self {
        Self { shows_null: true, ..self }
    }
}

impl Writer<'_> {
    /// The root's own unions and conditions are left to the exact schema.
    fn root(&mut self, root: &Node, nulls: Nulls<'_>) -> Result<Value, SchemaError> {
        let mut out = Node::from_iter([
            ("type".to_owned(), "object".into()),
            ("properties".to_owned(), json!({})),
        ]);
        let position = Position { shows_null: true, shows_optional_nulls: true, room: MAX_DEPTH };
        self.object(root, position, nulls, &mut out)?;
        self.copy(root, &["description"], &mut out)?;
        Ok(out.into())
    }

    /// Gives `None` for a schema that admits nothing.
    fn schema(
        &mut self,
        schema: &Value,
        mut position: Position,
    ) -> Result<Option<Value>, SchemaError> {
        position.room = position.room.checked_sub(1).ok_or(SchemaError::TooLarge)?;
        let alternatives = self.resolver.alternatives(schema)?;
        let mut options = Vec::new();
        for alternative in &alternatives {
            self.options(alternative, position, &mut options)?;
        }
        let is_null = |option: &Node| option.get("type").is_some_and(|kind| kind == "null");
        if !position.shows_null && !options.iter().all(is_null) {
            options.retain(|option| !is_null(option));
        }

        let mut shared = Node::new();
        match (alternatives.as_slice(), schema) {
            ([only], _) => self.copy(&only.node, &ANNOTATIONS, &mut shared)?,
            (_, Value::Object(node)) if has_combinator(node) => {
                self.copy(node, &ANNOTATIONS, &mut shared)?
            }
            _ => {}
        }
        shared.extend(
            shared_description(&alternatives).map(|text| ("description".to_owned(), text.clone())),
        );
        if !position.shows_null && shared.get("default").is_some_and(Value::is_null) {
            shared.remove("default");
        }
        Ok(unite(options, shared))
    }

    /// Adds one option for each type of an alternative.
    fn options(
        &mut self,
        alternative: &Alternative<'_>,
        position: Position,
        options: &mut Vec<Node>,
    ) -> Result<(), SchemaError> {
        let node = alternative.node.as_ref();
        let types = types_of(node);
        let mut described = Node::new();
        if let Some(description) = alternative.own_description {
            self.resolver.charge(description)?;
            described.insert("description".into(), description.clone());
        }
        if types == JsonTypeSet::all() {
            options.push(described);
            return Ok(());
        }
        let is_cut = !alternative.via.is_empty()
            && (self.open.len() >= self.max_open
                || alternative.via.iter().any(|name| self.open.iter().any(|open| open == name)));
        let already_open = self.open.len();
        self.open.extend(alternative.via.iter().map(|&name| name.to_owned()));

        let others = types.iter().filter(|&kind| kind != JsonType::Null);
        for kind in others.chain(types.contains(JsonType::Null).then_some(JsonType::Null)) {
            let mut out = described.clone();
            out.insert("type".into(), kind.as_str().into());
            match kind {
                JsonType::Object if is_cut => {}
                JsonType::Array if is_cut => _ = out.insert("items".into(), json!({})),
                JsonType::Object => {
                    let nulls = if position.shows_optional_nulls {
                        Nulls::Everywhere
                    } else {
                        Nulls::Under(&[])
                    };
                    self.object(node, position, nulls, &mut out)?;
                }
                JsonType::Array => self.array(node, position, &mut out)?,
                _ => self.scalar(node, kind, &mut out)?,
            }
            if !out.get("enum").is_some_and(|values| *values == json!([])) {
                options.push(out);
            }
        }
        self.open.truncate(already_open);
        Ok(())
    }

    fn scalar(&self, node: &Node, kind: JsonType, out: &mut Node) -> Result<(), SchemaError> {
        if let Some(values) = allowed_values(node).filter(|_| kind != JsonType::Null) {
            let fits =
                |value: &&Value| type_of_value(value) == kind || JsonType::from(*value) == kind;
            let values = values.iter().filter(fits).cloned().collect();
            self.resolver.charge(&values)?;
            out.insert("enum".into(), values);
        }
        match kind {
            JsonType::String => self.copy(
                node,
                &[
                    "format",
                    "pattern",
                    "minLength",
                    "maxLength",
                    "contentEncoding",
                    "contentMediaType",
                ],
                out,
            )?,
            JsonType::Integer | JsonType::Number => {
                self.copy(
                    node,
                    &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"],
                    out,
                )?;
                // The limits of a wide Rust integer tell a model nothing, except its sign.
                if let Some((minimum, maximum)) =
                    node.get("format").and_then(Value::as_str).and_then(integer_range)
                {
                    out.retain(|keyword, bound| match keyword.as_str() {
                        "minimum" => *bound != minimum || minimum == 0,
                        "maximum" => *bound != maximum,
                        _ => true,
                    });
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn array(
        &mut self,
        node: &Node,
        position: Position,
        out: &mut Node,
    ) -> Result<(), SchemaError> {
        let mut prefix = Vec::new();
        for item in list(node, "prefixItems") {
            prefix.push(self.schema(item, position.element())?.unwrap_or_else(|| json!({})));
        }
        // Clients of earlier drafts apply `items` to the prefix too.
        let mut items = prefix.clone();
        if let Some(rest) = node.get("items") {
            items.extend(self.schema(rest, position.element())?);
        }
        if !prefix.is_empty() {
            let prefix = prefix.into();
            self.resolver.charge(&prefix)?;
            out.insert("prefixItems".into(), prefix);
        }
        out.insert("items".into(), distinct_union(items).unwrap_or_else(|| json!({})));
        self.copy(node, &["minItems", "maxItems", "uniqueItems"], out)
    }

    fn object(
        &mut self,
        node: &Node,
        position: Position,
        nulls: Nulls<'_>,
        out: &mut Node,
    ) -> Result<(), SchemaError> {
        let required: std::collections::HashSet<&str> = required(node).collect();
        let position_of = |name: &str| {
            let shows_optional_nulls = match nulls {
                Nulls::Everywhere => true,
                Nulls::Under(names) => names.contains(&name),
            };
            Position {
                shows_null: shows_optional_nulls || required.contains(name),
                shows_optional_nulls,
                ..position
            }
        };
        let mut fields = Node::new();
        for (name, field) in properties(node) {
            self.resolver.spend(name.len())?;
            fields
                .extend(self.schema(field, position_of(name))?.map(|field| (name.clone(), field)));
        }
        let names = super::required(node).filter(|name| fields.contains_key(*name));
        let names: Vec<Value> = names.map(Value::from).collect();
        if !names.is_empty() {
            out.insert("required".into(), names.into());
        }

        let by_pattern = node.get("patternProperties").and_then(Value::as_object);
        let mut others = Vec::new();
        for schema in by_pattern.into_iter().flat_map(Node::values).chain(additional(node)) {
            others.extend(self.schema(schema, position_of("").element())?);
        }
        match distinct_union(others) {
            _ if additional(node).is_none() => {}
            None => _ = out.insert("additionalProperties".into(), false.into()),
            // That says no more than its absence, and clients warn of it.
            Some(schema) if schema == json!({}) => {}
            Some(schema) => _ = out.insert("additionalProperties".into(), schema),
        }
        if node.contains_key("properties")
            || additional(node).is_some_and(|schema| *schema == false)
        {
            out.insert("properties".into(), fields.into());
        }
        self.copy(node, &["minProperties", "maxProperties"], out)
    }

    fn copy(&self, from: &Node, keywords: &[&str], to: &mut Node) -> Result<(), SchemaError> {
        for (keyword, value) in
            from.iter().filter(|(keyword, _)| keywords.contains(&keyword.as_str()))
        {
            self.resolver.charge(value)?;
            to.insert(keyword.clone(), value.clone());
        }
        Ok(())
    }
}

fn distinct_union(options: Vec<Value>) -> Option<Value> {
    let mut seen = std::collections::HashSet::new();
    let is_single = options.len() == 1;
    let distinct: Vec<Value> =
        options.into_iter().filter(|option| is_single || seen.insert(option.to_string())).collect();
    (!distinct.is_empty()).then(|| any_of(distinct))
}

/// One schema for all the options, with the annotations that they share.
fn unite(mut options: Vec<Node>, mut shared: Node) -> Option<Value> {
    let common = shared.get("description").and_then(Value::as_str).unwrap_or_default().to_owned();
    let mut notes = Vec::new();
    for option in &mut options {
        let Some(Value::String(text)) = option.remove("description") else { continue };
        let own = text.trim();
        match list(option, "enum") {
            _ if own.is_empty() || text == common => {}
            [value] => notes.push(format!("{value}: {own}")),
            _ => _ = option.insert("description".into(), own.into()),
        }
    }
    if !notes.is_empty() {
        shared
            .insert("description".into(), format!("{common}\n{}", notes.join("\n")).trim().into());
    }

    // The variants of a unit enum arrive one by one when they have doc comments.
    options.dedup_by(|next, kept| {
        let lists_values = |option: &Node| option.len() == 2 && option.contains_key("enum");
        let joins = lists_values(next) && lists_values(kept) && next["type"] == kept["type"];
        if let (true, Some(Value::Array(values))) = (joins, kept.get_mut("enum")) {
            values.extend_from_slice(list(next, "enum"));
        }
        joins
    });
    let mut united = distinct_union(options.into_iter().map(Value::from).collect())?;
    united.as_object_mut()?.extend(shared);
    Some(united)
}
