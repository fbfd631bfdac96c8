//! What a schema expects at each place in a value, in a form that is quick to walk.

use std::{
    borrow::Cow,
    collections::{BTreeSet, HashMap, HashSet},
};

use jsonschema::{JsonType, JsonTypeSet};
use serde_json::Value;

use crate::{
    json::Json,
    schema::{self, Document, FILLS, Node, Resolver, SchemaError},
};

const MAX_DEPTH: usize = 256;
const MAX_DESCRIBED_VALUES: usize = 40;

#[derive(Clone, Copy)]
struct ShapeId(usize);

#[derive(Clone, Copy, PartialEq, Eq)]
struct FormId(usize);

const ANYTHING: ShapeId = ShapeId(0);

/// The shapes of one document. Each is a list of alternative forms; they refer to each other by
/// index because types can be recursive.
pub(crate) struct Shapes {
    shapes: Vec<Vec<FormId>>,
    forms: Vec<Form>,
    root: ShapeId,
}

struct Form {
    types: JsonTypeSet,
    values: Option<Vec<Value>>,
    /// Its `format`, or else its `contentEncoding`.
    format: Option<String>,
    /// Sorted by name.
    fields: Vec<Field>,
    /// The shape of the fields that are not named; `None` if there can be none.
    others: Option<ShapeId>,
    prefix: Vec<ShapeId>,
    items: ShapeId,
    fills: Vec<FillSlot>,
}

struct Field {
    name: String,
    shape: ShapeId,
    is_required: bool,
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

    pub(crate) fn root(&self) -> Expected<'_> {
        Expected { shapes: self, forms: self.shapes[self.root.0].as_slice().into() }
    }

    /// The form of a shape that has only one.
    fn only_form(&self, shape: ShapeId) -> Option<&Form> {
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
        })
    }
}

impl Form {
    fn field(&self, name: &str) -> Option<&Field> {
        // Testing for equality looks at lengths first, so among a few fields it beats ordering them.
        if self.fields.len() <= 16 {
            return self.fields.iter().find(|field| field.name == name);
        }
        let index = self.fields.binary_search_by(|field| field.name.as_str().cmp(name));
        index.ok().map(|index| &self.fields[index])
    }

    fn shape_of(&self, name: &str) -> Option<ShapeId> {
        self.field(name).map(|field| field.shape).or(self.others)
    }
}

/// The forms that the value at one place may take.
#[derive(Clone)]
pub(crate) struct Expected<'s> {
    shapes: &'s Shapes,
    /// Borrowed unless a union had to be combined or narrowed.
    forms: Cow<'s, [FormId]>,
}

impl<'s> Expected<'s> {
    fn forms(&self) -> impl Iterator<Item = &'s Form> {
        let shapes = self.shapes;
        self.forms.iter().map(move |form| &shapes.forms[form.0])
    }

    pub(super) fn types(&self) -> JsonTypeSet {
        self.forms().fold(JsonTypeSet::empty(), |types, form| types.union(form.types))
    }

    /// Whether any value fits here. Nothing does in a field that every form refuses.
    pub(super) fn is_possible(&self) -> bool {
        !self.forms.is_empty()
    }

    /// An enum, a date or a UUID is written as a string but is never an empty one.
    pub(super) fn admits_empty_text(&self) -> bool {
        const NEVER_EMPTY: [&str; 7] =
            ["uuid", "date", "time", "date-time", "partial-date-time", "ipv4", "ipv6"];
        self.forms().any(|form| {
            form.types.contains(JsonType::String)
                && form.values.as_ref().is_none_or(|values| values.iter().any(|value| value == ""))
                && form.format.as_deref().is_none_or(|format| !NEVER_EMPTY.contains(&format))
        })
    }

    pub(crate) fn field(&self, name: &str) -> Self {
        self.below(JsonType::Object, |form| form.shape_of(name))
    }

    pub(crate) fn item(&self, index: usize) -> Self {
        self.below(JsonType::Array, |form| {
            Some(form.prefix.get(index).copied().unwrap_or(form.items))
        })
    }

    fn below(&self, container: JsonType, shape_in: impl Fn(&Form) -> Option<ShapeId>) -> Self {
        let mut forms: Cow<'s, [FormId]> = Cow::Borrowed(&[]);
        for shape in self.forms().filter(|form| form.types.contains(container)).filter_map(shape_in)
        {
            let more = self.shapes.shapes[shape.0].as_slice();
            if forms.is_empty() {
                forms = more.into();
            } else if more.first().is_some_and(|first| !forms.contains(first)) {
                // Without that test, branches that share a recursive field would double at each level.
                forms.to_mut().extend(more);
            }
        }
        Self { shapes: self.shapes, forms }
    }

    pub(super) fn admits_empty_object(&self) -> bool {
        self.forms().any(|form| {
            form.types.contains(JsonType::Object)
                && !form.fields.iter().any(|field| field.is_required)
        })
    }

    pub(crate) fn is_upload(&self) -> bool {
        self.field("data").forms().any(|form| form.format.as_deref() == Some("base64"))
    }

    pub(super) fn requires(&self, name: &str) -> bool {
        self.forms().any(|form| form.field(name).is_some_and(|field| field.is_required))
    }

    pub(crate) fn field_names(&self) -> BTreeSet<&'s str> {
        self.forms().flat_map(|form| &form.fields).map(|field| field.name.as_str()).collect()
    }

    /// The fills of the first form, which is the one that serde tries first.
    pub(super) fn fills(&self) -> &'s [FillSlot] {
        self.forms().next().map_or(&[], |form| &form.fills)
    }

    /// Keeps the forms that `object` is most likely meant as: by its tag, then by its field names.
    pub(super) fn narrow_to(&mut self, object: &Json<'_>) {
        if self.forms.len() < 2 {
            return;
        }
        let shapes = self.shapes;
        let sent = object.members();
        self.prefer(|form| form.types.contains(JsonType::Object));
        self.prefer(|form| {
            sent.iter().all(|(name, value)| !contradicts_tag(shapes, form, name, value))
        });
        self.prefer(|form| sent.iter().all(|(name, _)| form.shape_of(name).is_some()));
        self.prefer(|form| {
            form.fields.iter().all(|field| !field.is_required || object.get(&field.name).is_some())
        });
    }

    fn prefer(&mut self, fits: impl Fn(&Form) -> bool) {
        if self.forms.len() > 1 && self.forms().any(&fits) {
            self.forms.to_mut().retain(|form| fits(&self.shapes.forms[form.0]));
        }
    }

    /// What is expected, in words: `integer`, or `one of "card", "bank"`.
    pub(super) fn describe(&self) -> String {
        if self.types() == JsonTypeSet::all() {
            return "any value".into();
        }
        let (mut values, mut kinds) = (Vec::new(), Vec::new());
        for form in self.forms() {
            match &form.values {
                Some(listed) => values
                    .extend(listed.iter().take(MAX_DESCRIBED_VALUES + 1).map(Value::to_string)),
                None => kinds.extend(
                    form.types
                        .iter()
                        .filter(|&kind| kind != JsonType::Null)
                        .map(|kind| describe_kind(self.shapes, form, kind)),
                ),
            }
        }
        if values.len() > MAX_DESCRIBED_VALUES {
            values.splice(MAX_DESCRIBED_VALUES.., ["…".to_owned()]);
        }
        if !values.is_empty() {
            kinds.insert(0, format!("one of {}", values.join(", ")));
        }
        kinds.dedup();
        if kinds.is_empty() { "null".into() } else { kinds.join(" or ") }
    }
}

fn describe_kind(shapes: &Shapes, form: &Form, kind: JsonType) -> String {
    let names = |is_required| {
        let fields = form.fields.iter().filter(|field| field.is_required == is_required);
        fields
            .take(MAX_DESCRIBED_VALUES)
            .map(|field| field.name.as_str())
            .collect::<Vec<_>>()
            .join(", ")
    };
    match (kind, &form.format, shapes.only_form(form.items)) {
        (JsonType::String, Some(format), _) => format!("string ({format})"),
        (JsonType::Object, ..) if !names(true).is_empty() => format!("object with {}", names(true)),
        (JsonType::Object, ..) if !form.fields.is_empty() => {
            format!("object with any of {}", names(false))
        }
        (JsonType::Array, _, Some(item)) if item.types.len() == 1 => {
            format!("array of {}", item.types.iter().map(JsonType::as_str).collect::<String>())
        }
        _ => kind.to_string(),
    }
}

fn contradicts_tag(shapes: &Shapes, form: &Form, name: &str, value: &Json<'_>) -> bool {
    let values =
        form.field(name).and_then(|field| shapes.only_form(field.shape)?.values.as_deref());
    let tag = values.filter(|values| values.len() == 1).and_then(|values| values[0].as_str());
    tag.is_some_and(|tag| value.as_text().is_none_or(|sent| sent != tag))
}
