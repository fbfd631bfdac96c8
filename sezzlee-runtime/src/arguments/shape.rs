//! What a schema expects at each place in a value, in a form that is quick to walk.

use std::collections::{HashMap, HashSet};

use jsonschema::JsonTypeSet;
use serde_json::Value;

use super::own_rules::OwnRules;
use crate::schema::{self, Document, FILLS, Node, Resolver, SchemaError};

const MAX_DEPTH: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct ShapeId(usize);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct FormId(usize);

const ANYTHING: ShapeId = ShapeId(0);

/// The shapes of one document. Each is a list of alternative forms; they refer to each other by
/// index because types can be recursive.
pub(crate) struct Shapes {
    shapes: Vec<Vec<FormId>>,
    forms: Vec<Form>,
    pub(super) root: ShapeId,
}

pub(super) struct Form {
    pub(super) types: JsonTypeSet,
    pub(super) values: Option<Vec<Value>>,
    /// Its `format`, or else its `contentEncoding`.
    pub(super) format: Option<String>,
    /// Sorted by name.
    pub(super) fields: Vec<Field>,
    /// The shape of the fields that are not named; `None` if there can be none.
    pub(super) others: Option<ShapeId>,
    pub(super) prefix: Vec<ShapeId>,
    pub(super) items: ShapeId,
    pub(super) fills: Vec<FillSlot>,
    pub(super) rules: OwnRules,
}

pub(super) struct Field {
    pub(super) name: String,
    pub(super) shape: ShapeId,
    pub(super) is_required: bool,
}

/// A field that the server writes.
pub(super) struct FillSlot {
    pub(super) name: String,
    pub(super) fill: usize,
    pub(super) types: JsonTypeSet,
}

impl Shapes {
    pub(crate) fn compile(document: &Document) -> Result<Self, SchemaError> {
        let mut compiler = Compiler {
            resolver: document.resolver(),
            shapes: Vec::new(),
            forms: Vec::new(),
            known: HashMap::new(),
        };
        compiler.shape(&Node::new().into(), MAX_DEPTH)?;
        let root = compiler.shape(&document.root, MAX_DEPTH)?;
        Ok(Self { shapes: compiler.shapes, forms: compiler.forms, root })
    }

    pub(super) fn forms_of(&self, shape: ShapeId) -> &[FormId] {
        &self.shapes[shape.0]
    }

    pub(super) fn form(&self, form: FormId) -> &Form {
        &self.forms[form.0]
    }

    /// The form of a shape that has only one.
    pub(super) fn only_form(&self, shape: ShapeId) -> Option<&Form> {
        let [only] = self.shapes[shape.0][..] else { return None };
        Some(&self.forms[only.0])
    }
}

struct Compiler<'a> {
    resolver: Resolver<'a>,
    shapes: Vec<Vec<FormId>>,
    forms: Vec<Form>,
    /// The schemas that hold references, by their text, so that recursion ends.
    known: HashMap<String, ShapeId>,
}

impl Compiler<'_> {
    fn shape(&mut self, schema: &Value, room: usize) -> Result<ShapeId, SchemaError> {
        let room = room.checked_sub(1).ok_or(SchemaError::TooLarge)?;
        let id = ShapeId(self.shapes.len());
        if schema.as_object().is_some_and(schema::has_combinator) {
            let known = *self.known.entry(schema.to_string()).or_insert(id);
            if known.0 != id.0 {
                return Ok(known);
            }
        }
        self.shapes.push(Vec::new());
        for alternative in self.resolver.alternatives(schema)? {
            let form = self.form(&alternative.node, room)?;
            self.shapes[id.0].push(FormId(self.forms.len()));
            self.forms.push(form);
        }
        Ok(id)
    }

    fn form(&mut self, node: &Node, room: usize) -> Result<Form, SchemaError> {
        let required: HashSet<&str> = schema::required(node).collect();
        let mut fields = Vec::new();
        for (name, field) in schema::properties(node) {
            let is_required = required.contains(name.as_str());
            fields.push(Field { name: name.clone(), shape: self.shape(field, room)?, is_required });
        }
        fields.sort_by(|left, right| left.name.cmp(&right.name));

        let others = match (node.get("patternProperties"), schema::additional(node)) {
            (Some(Value::Object(patterns)), additional) => {
                let all =
                    patterns.values().cloned().chain([additional.cloned().unwrap_or(true.into())]);
                Some(self.shape(&schema::any_of(all.collect()), room)?)
            }
            (_, None) => Some(ANYTHING),
            (_, Some(Value::Bool(false))) => None,
            (_, Some(schema)) => Some(self.shape(schema, room)?),
        };
        let prefix = schema::list(node, "prefixItems").iter().map(|item| self.shape(item, room));
        let prefix = prefix.collect::<Result<_, _>>()?;
        let fills = node.get(FILLS).and_then(Value::as_object).into_iter().flatten();
        let fills = fills.filter_map(|(name, slot)| {
            let fill = slot["fill"].as_u64()?.try_into().ok()?;
            Some(FillSlot { name: name.clone(), fill, types: schema::types_of(slot.as_object()?) })
        });
        Ok(Form {
            types: schema::types_of(node),
            values: schema::allowed_values(node).map(<[Value]>::to_vec),
            format: node
                .get("format")
                .or(node.get("contentEncoding"))
                .and_then(Value::as_str)
                .map(str::to_owned),
            fields,
            others,
            prefix,
            items: node.get("items").map_or(Ok(ANYTHING), |items| self.shape(items, room))?,
            fills: fills.collect(),
            rules: OwnRules::of(node),
        })
    }
}

impl Form {
    pub(super) fn field(&self, name: &str) -> Option<&Field> {
        // Testing for equality looks at lengths first, so among a few fields it beats ordering them.
        if self.fields.len() <= 16 {
            return self.fields.iter().find(|field| field.name == name);
        }
        let index = self.fields.binary_search_by(|field| field.name.as_str().cmp(name));
        index.ok().map(|index| &self.fields[index])
    }

    pub(super) fn shape_of(&self, name: &str) -> Option<ShapeId> {
        self.field(name).map(|field| field.shape).or(self.others)
    }
}
