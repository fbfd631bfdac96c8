//! Reading a schema as a list of plain alternatives, with references and `allOf` merged in.

use std::{borrow::Cow, cell::Cell, sync::LazyLock};

use jsonschema::{JsonType, JsonTypeSet};
use serde_json::{Value, json};

use super::{
    Node, SchemaError, allowed_values, list, referenced_name,
    walk::{applies_in_place, each_child},
};

/// Roughly the bytes of schema that may be copied while one document is read. References and
/// unions can multiply a short schema without bound.
const COPY_BUDGET: usize = 4 << 20;

/// How many references and unions may be followed without reaching a plain schema.
const MAX_INDIRECTION: usize = 32;

pub(super) const COMBINATORS: [&str; 4] = ["$ref", "allOf", "anyOf", "oneOf"];

pub(super) static ANYTHING: LazyLock<Node> = LazyLock::new(Node::new);

/// One way to satisfy a schema.
#[derive(Clone)]
pub(crate) struct Alternative<'a> {
    /// Has no `$ref`, `anyOf` or `oneOf`. An `allOf` holds only the rules that could not be merged.
    pub(crate) node: Cow<'a, Node>,
    /// The definitions that were followed to reach it.
    pub(super) via: Vec<&'a str>,
    /// What is said of this alternative alone, such as a variant's doc comment. The description in
    /// `node` is the outermost one, such as the field's.
    pub(crate) own_description: Option<&'a Value>,
}

/// What is said of all the alternatives together.
pub(crate) fn shared_description<'a>(alternatives: &'a [Alternative<'_>]) -> Option<&'a Value> {
    let first = alternatives.first()?;
    let outermost = first.node.get("description");
    outermost.filter(|_| alternatives.len() == 1 || outermost != first.own_description)
}

pub(crate) struct Resolver<'a> {
    definitions: &'a Node,
    budget: Cell<usize>,
}

impl<'a> Resolver<'a> {
    pub(crate) fn new(definitions: &'a Node) -> Self {
        Self { definitions, budget: Cell::new(COPY_BUDGET) }
    }

    pub(crate) fn alternatives<'s>(
        &self,
        schema: &'s Value,
    ) -> Result<Vec<Alternative<'s>>, SchemaError>
    where
        'a: 's,
    {
        self.expand(schema, MAX_INDIRECTION)
    }

    /// Counts a copy of `value` against the budget.
    pub(super) fn charge(&self, value: &Value) -> Result<(), SchemaError> {
        self.spend(weight(value))
    }

    pub(super) fn spend(&self, cost: usize) -> Result<(), SchemaError> {
        self.budget.set(self.budget.get().checked_sub(cost).ok_or(SchemaError::TooLarge)?);
        Ok(())
    }

    fn expand<'s>(
        &self,
        schema: &'s Value,
        depth: usize,
    ) -> Result<Vec<Alternative<'s>>, SchemaError>
    where
        'a: 's,
    {
        self.spend(16)?;
        let plain = |node| vec![Alternative { node, via: Vec::new(), own_description: None }];
        let node = match schema {
            Value::Object(node) => node,
            Value::Bool(false) => return Ok(Vec::new()),
            _ => return Ok(plain(Cow::Borrowed(&*ANYTHING))),
        };
        if !has_combinator(node) {
            let own_description = node.get("description");
            return Ok(vec![Alternative {
                node: Cow::Borrowed(node),
                via: Vec::new(),
                own_description,
            }]);
        }
        let depth = depth.checked_sub(1).ok_or(SchemaError::TooLarge)?;

        let own = node.iter().filter(|(keyword, _)| !COMBINATORS.contains(&keyword.as_str()));
        let mut all = plain(Cow::Owned(
            own.map(|(keyword, value)| (keyword.clone(), value.clone())).collect(),
        ));
        if let Some((name, definition)) =
            referenced_name(node).and_then(|name| self.definitions.get_key_value(name))
        {
            let mut options = self.expand(definition, depth)?;
            options.iter_mut().for_each(|option| option.via.push(name));
            all = self.combine(&all, options)?;
        }
        for part in list(node, "allOf") {
            all = self.combine(&all, self.expand(part, depth)?)?;
        }
        for union in ["anyOf", "oneOf"].into_iter().filter(|union| node.contains_key(*union)) {
            let mut options = Vec::new();
            for branch in list(node, union) {
                options.extend(self.expand(branch, depth)?);
            }
            all = self.combine(&all, options)?;
        }
        Ok(all)
    }

    /// Every way to satisfy one of `left` together with one of `right`.
    fn combine<'s>(
        &self,
        left: &[Alternative<'s>],
        right: Vec<Alternative<'s>>,
    ) -> Result<Vec<Alternative<'s>>, SchemaError> {
        if matches!(left, [only] if only.node.is_empty() && only.via.is_empty()) {
            return Ok(right);
        }
        let mut combined = Vec::new();
        for outer in left {
            for inner in &right {
                let cost = outer.node.values().chain(inner.node.values()).map(weight);
                self.spend(16 + cost.sum::<usize>())?;
                combined.extend(merge(&outer.node, &inner.node).map(|node| Alternative {
                    node: Cow::Owned(node),
                    via: [outer.via.as_slice(), &inner.via].concat(),
                    own_description: inner.own_description.or(outer.own_description),
                }));
            }
        }
        Ok(combined)
    }
}

pub(crate) fn has_combinator(node: &Node) -> bool {
    node.keys().any(|keyword| COMBINATORS.contains(&keyword.as_str()))
}

fn weight(value: &Value) -> usize {
    16 + match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(members) => {
            members.iter().map(|(name, value)| name.len() + weight(value)).sum()
        }
        _ => 0,
    }
}

/// The rules of both, or `None` if no value has both their types.
fn merge(outer: &Node, inner: &Node) -> Option<Node> {
    let mut merged = outer.clone();
    let mut unmerged = Vec::new();
    for (keyword, theirs) in inner {
        let Some(ours) = merged.get_mut(keyword) else {
            merged.insert(keyword.clone(), theirs.clone());
            continue;
        };
        match (keyword.as_str(), ours, theirs) {
            (_, ours, theirs) if ours == theirs => {}
            ("type", ours, _) => *ours = type_keyword(common_types(outer, inner))?,
            ("properties" | super::FILLS, Value::Object(ours), Value::Object(theirs)) => {
                for (name, theirs) in theirs {
                    let ours = ours.entry(name).or_insert_with(|| theirs.clone());
                    if ours != theirs {
                        *ours = json!({ "allOf": [ours.take(), theirs] });
                    }
                }
            }
            ("required" | "allOf", Value::Array(ours), Value::Array(theirs)) => {
                let new: Vec<_> =
                    theirs.iter().filter(|item| !ours.contains(item)).cloned().collect();
                ours.extend(new);
            }
            ("enum", Value::Array(ours), Value::Array(theirs)) => {
                ours.retain(|value| theirs.contains(value))
            }
            ("items" | "additionalProperties", ours, theirs) if *ours != false => {
                *ours = if *theirs == false {
                    false.into()
                } else {
                    json!({ "allOf": [ours.take(), theirs] })
                };
            }
            ("description" | "title" | "default" | "examples" | "additionalProperties", ..) => {}
            _ => unmerged.push(json!({ keyword: theirs })),
        }
    }
    if !unmerged.is_empty() {
        unmerged.extend_from_slice(list(&merged, "allOf"));
        merged.insert("allOf".into(), unmerged.into());
    }
    Some(merged)
}

fn common_types(left: &Node, right: &Node) -> JsonTypeSet {
    let with_integers = |node| match types_of(node) {
        types if types.contains(JsonType::Number) => types.insert(JsonType::Integer),
        types => types,
    };
    match with_integers(left).intersect(with_integers(right)) {
        common if common.contains(JsonType::Number) => common.remove(JsonType::Integer),
        common => common,
    }
}

/// The value of a `type` keyword, or `None` for no type at all.
pub(crate) fn type_keyword(types: JsonTypeSet) -> Option<Value> {
    let mut names: Vec<Value> = types.iter().map(|kind| kind.as_str().into()).collect();
    if names.len() > 1 { Some(names.into()) } else { names.pop() }
}

/// The types of value that a plain schema is meant for.
pub(crate) fn types_of(node: &Node) -> JsonTypeSet {
    let collect = |types: &mut dyn Iterator<Item = JsonType>| {
        types.fold(JsonTypeSet::empty(), JsonTypeSet::insert)
    };
    let named = |name: &Value| name.as_str()?.parse().ok();
    match node.get("type") {
        Some(Value::Array(names)) => collect(&mut names.iter().filter_map(named)),
        Some(name) => collect(&mut named(name).into_iter()),
        None => match allowed_values(node) {
            Some(values) => collect(&mut values.iter().map(type_of_value)),
            None if node.contains_key("properties") => JsonType::Object.into(),
            None if node.contains_key("items") || node.contains_key("prefixItems") => {
                JsonType::Array.into()
            }
            None => JsonTypeSet::all(),
        },
    }
}

pub(super) fn type_of_value(value: &Value) -> JsonType {
    match value {
        Value::Number(number) if !number.is_f64() => JsonType::Integer,
        other => JsonType::from(other),
    }
}

/// Calls `visit` with `schema` and every schema that describes the same value.
pub(crate) fn each_in_place<'a>(
    schema: &'a Value,
    resolver: &Resolver<'a>,
    visit: &mut impl FnMut(&'a Node),
) -> Result<(), SchemaError> {
    let mut unvisited = vec![schema];
    while let Some(schema) = unvisited.pop() {
        let Value::Object(node) = schema else { continue };
        resolver.spend(16)?;
        visit(node);
        unvisited.extend(referenced_name(node).and_then(|name| resolver.definitions.get(name)));
        each_child(node, &mut |keyword, child| {
            unvisited.extend(applies_in_place(keyword).then_some(child))
        });
    }
    Ok(())
}
