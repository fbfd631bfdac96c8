//! Reading a schema as a list of plain alternatives, with references and `allOf` merged in.

use std::{cell::Cell, sync::Arc};

use jsonschema::{JsonType, JsonTypeSet};
use serde_json::Value;

use super::{Definitions, Node, Relation, Schema, SchemaError, merge::merge, node::Logic};

/// Roughly the bytes of schema that may be copied while one document is read. References and
/// unions can multiply a short schema without bound.
const COPY_BUDGET: usize = 4 << 20;

/// How many references and unions may be followed without reaching a plain schema.
const MAX_INDIRECTION: usize = 32;

/// One way to satisfy a schema.
#[derive(Clone)]
pub(crate) struct Alternative {
    /// Has no `$ref`, `anyOf` or `oneOf`. An `allOf` holds only the rules that could not be merged.
    pub(crate) node: Schema,
    /// The definitions that were followed to reach it.
    pub(super) via: Vec<Arc<str>>,
    /// What is said of this alternative alone, such as a variant's doc comment. The description in
    /// `node` is the outermost one, such as the field's.
    pub(crate) own_description: Option<Arc<str>>,
}

/// What is said of all the alternatives together.
pub(crate) fn shared_description(alternatives: &[Alternative]) -> Option<Arc<str>> {
    let first = alternatives.first()?;
    let is_its_own = alternatives.len() > 1 && first.node.description == first.own_description;
    if is_its_own { None } else { first.node.description.clone() }
}

pub(crate) struct Resolver<'a> {
    definitions: &'a Definitions,
    budget: Cell<usize>,
}

impl<'a> Resolver<'a> {
    pub(crate) fn new(definitions: &'a Definitions) -> Self {
        Self { definitions, budget: Cell::new(COPY_BUDGET) }
    }

    pub(crate) fn alternatives(&self, schema: &Schema) -> Result<Vec<Alternative>, SchemaError> {
        self.expand(schema, &mut Vec::new(), MAX_INDIRECTION)
    }

    /// The same without `null`, and with what its root refers to merged in.
    pub(crate) fn without_null(&self, schema: &Schema) -> Result<Schema, SchemaError> {
        let types = schema.types();
        let names_null = types.contains(JsonType::Null) && types != JsonTypeSet::all();
        if !schema.is_combined() && !names_null {
            return Ok(Arc::clone(schema));
        }
        // An object's own unions only say which of its fields go together.
        let is_whole = schema.object().lists_fields && schema.written_types.is_some();
        let (nodes, description) = if is_whole {
            (vec![Arc::clone(schema)], None)
        } else {
            let target = self
                .target_of(schema)
                .filter(|target| target.object().lists_fields && target.is_combined());
            if let (Some(target), None) = (target, &schema.object) {
                return self.without_null(target);
            }
            let alternatives = self.alternatives(schema)?;
            let description = shared_description(&alternatives);
            let own = |option: Alternative| {
                Node { description: option.own_description, ..Arc::unwrap_or_clone(option.node) }
                    .into()
            };
            (alternatives.into_iter().map(own).collect(), description)
        };
        let mut options = Vec::new();
        for node in nodes.into_iter().filter(|node| node.types() != JsonType::Null.into()) {
            let mut node = Arc::unwrap_or_clone(node);
            node.written_types = node.written_types.map(|types| types.remove(JsonType::Null));
            node.values.iter_mut().for_each(|values| values.retain(|value| !value.is_null()));
            node.notes.retain(|(keyword, note)| **keyword != *"default" || !note.is_null());
            options.push(node.into());
        }
        let mut union = Node::any_of(options);
        if description.is_some() && !union.admits_nothing() {
            Arc::make_mut(&mut union).description = description;
        }
        Ok(union)
    }

    /// The same with each reference replaced by what it leads to. A recursive schema is too large.
    #[cfg(feature = "openapi")]
    pub(crate) fn inlined(&self, schema: &Schema) -> Result<Schema, SchemaError> {
        self.inline(schema, MAX_INDIRECTION)
    }

    #[cfg(feature = "openapi")]
    fn inline(&self, schema: &Schema, room: usize) -> Result<Schema, SchemaError> {
        if schema.is_leaf() {
            return Ok(Arc::clone(schema));
        }
        let room = room.checked_sub(1).ok_or(SchemaError::TooLarge)?;
        if schema.reference().is_some() {
            let options = self.alternatives(schema)?.into_iter().map(|option| option.node);
            return self.inline(&Node::any_of(options.collect()), room);
        }
        self.spend(shallow_weight(schema))?;
        let (mut node, mut outcome) = (Node::clone(schema), Ok(()));
        node.each_child_mut(&mut |_, child| {
            if outcome.is_ok() {
                outcome = self.inline(child, room).map(|inlined| *child = inlined);
            }
        });
        outcome.map(|()| node.into())
    }

    /// Calls `visit` with `schema` and every schema that describes the same value.
    pub(crate) fn each_in_place(
        &self,
        schema: &Node,
        mut visit: impl FnMut(&Node),
    ) -> Result<(), SchemaError> {
        let mut unvisited = vec![schema];
        while let Some(node) = unvisited.pop() {
            self.spend(16)?;
            visit(node);
            unvisited.extend(self.target_of(node).map(Arc::as_ref));
            node.each_child(&mut |relation, child| {
                if matches!(relation, Relation::Part | Relation::Condition) {
                    unvisited.push(child);
                }
            });
        }
        Ok(())
    }

    /// Whether the definition `name` describes the same value as `schema`.
    #[cfg(feature = "openapi")]
    pub(super) fn leads_in_place_to(&self, schema: &Node, name: &str) -> bool {
        let (mut unvisited, mut seen) = (vec![schema], std::collections::HashSet::new());
        while let Some(node) = unvisited.pop() {
            let logic = node.logic();
            unvisited.extend(
                logic.all_of.iter().chain(&logic.any_of).chain(&logic.one_of).map(Arc::as_ref),
            );
            if node.reference().is_some_and(|reference| seen.insert(reference)) {
                unvisited.extend(self.target_of(node).map(Arc::as_ref));
            }
        }
        seen.contains(name)
    }

    /// schemars writes `oneOf` for an enum with a tag, and `anyOf` where serde tries each branch.
    pub(super) fn has_untagged_union(&self, schema: &Node) -> Result<bool, SchemaError> {
        let mut found = false;
        self.each_in_place(schema, |node| found |= !node.logic().any_of.is_empty())?;
        Ok(found)
    }

    fn target_of(&self, node: &Node) -> Option<&'a Schema> {
        self.definitions.get(node.reference()?)
    }

    /// Counts a copy of `value` against the budget.
    pub(super) fn charge(&self, value: &Value) -> Result<(), SchemaError> {
        self.spend(weight(value))
    }

    pub(super) fn spend(&self, cost: usize) -> Result<(), SchemaError> {
        self.budget.set(self.budget.get().checked_sub(cost).ok_or(SchemaError::TooLarge)?);
        Ok(())
    }

    /// `open` are the definitions being expanded. A subtype and its parent may refer to each other,
    /// and a value need not satisfy either twice.
    fn expand(
        &self,
        schema: &Schema,
        open: &mut Vec<Arc<str>>,
        room: usize,
    ) -> Result<Vec<Alternative>, SchemaError> {
        self.spend(16)?;
        if schema.admits_nothing() {
            return Ok(Vec::new());
        }
        if !schema.is_combined() {
            let own_description = schema.description.clone();
            return Ok(vec![Alternative {
                node: Arc::clone(schema),
                via: Vec::new(),
                own_description,
            }]);
        }
        let room = room.checked_sub(1).ok_or(SchemaError::TooLarge)?;

        let logic = schema.logic();
        let mut own = Node { logic: None, ..Node::clone(schema) };
        if logic.conditions != Default::default() {
            *own.logic_mut() = Logic { conditions: logic.conditions.clone(), ..Logic::default() };
        }
        let mut all =
            vec![Alternative { node: own.into(), via: Vec::new(), own_description: None }];
        let is_open = |node: &Node, open: &[Arc<str>]| {
            node.logic().reference.as_ref().is_some_and(|name| open.contains(name))
        };
        if let Some(target) = self.target_of(schema)
            && !is_open(schema, open)
        {
            open.extend(logic.reference.clone());
            let mut options = self.expand(target, open, room)?;
            open.pop();
            options.iter_mut().for_each(|option| option.via.extend(logic.reference.clone()));
            all = self.combine(&all, options)?;
        }
        for part in &logic.all_of {
            all = self.combine(&all, self.expand(part, open, room)?)?;
        }
        for union in [&logic.any_of, &logic.one_of].into_iter().filter(|union| !union.is_empty()) {
            if union.iter().any(|branch| is_open(branch, open)) {
                continue;
            }
            let mut options = Vec::new();
            for branch in union {
                options.extend(self.expand(branch, open, room)?);
            }
            all = self.combine(&all, options)?;
        }
        Ok(all)
    }

    /// Every way to satisfy one of `left` together with one of `right`.
    fn combine(
        &self,
        left: &[Alternative],
        right: Vec<Alternative>,
    ) -> Result<Vec<Alternative>, SchemaError> {
        if let [only] = left
            && only.via.is_empty()
            && *only.node == (Node { dialect: only.node.dialect, ..Node::default() })
        {
            return Ok(right);
        }
        let mut combined = Vec::new();
        for outer in left {
            for inner in &right {
                self.spend(shallow_weight(&outer.node) + shallow_weight(&inner.node))?;
                combined.extend(merge(&outer.node, &inner.node).map(|node| Alternative {
                    node: node.into(),
                    via: [outer.via.as_slice(), &inner.via].concat(),
                    own_description:
                        inner.own_description.clone().or(outer.own_description.clone()),
                }));
            }
        }
        Ok(combined)
    }
}

/// What copying a node costs. Its subschemas are shared.
pub(super) fn shallow_weight(node: &Node) -> usize {
    let mut cost = 32 + node.pattern.as_deref().map_or(0, str::len);
    node.each_child(&mut |relation, _| {
        cost += 16 + if let Relation::Field(name) = relation { name.len() } else { 0 };
    });
    let values = node.values.iter().flatten().chain(node.notes.iter().map(|(_, note)| note));
    cost + 16 * node.object().required.len() + values.map(weight).sum::<usize>()
}

fn weight(value: &Value) -> usize {
    16 + match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(entries) => {
            entries.iter().map(|(name, value)| name.len() + weight(value)).sum()
        }
        _ => 0,
    }
}
