//! One schema, with its keywords typed.

use std::sync::{Arc, LazyLock};

use jsonschema::{JsonType, JsonTypeSet};
use serde_json::{Number, Value};

pub(crate) type Schema = Arc<Node>;

/// What a path, a query or a form can carry.
pub(crate) const SCALARS: JsonTypeSet = JsonTypeSet::empty()
    .insert(JsonType::String)
    .insert(JsonType::Number)
    .insert(JsonType::Boolean);

/// The default admits any value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    /// The `type` keyword. The schema `false` has the empty set.
    pub(crate) written_types: Option<JsonTypeSet>,
    /// `enum`, or `const` as a list of one.
    pub(crate) values: Option<Vec<Value>>,
    pub(crate) dialect: Dialect,
    pub(crate) format: Option<Box<str>>,
    pub(crate) pattern: Option<Box<str>>,
    pub(crate) bounds: Vec<(Bound, Number)>,
    pub(crate) description: Option<Arc<str>>,
    /// The keywords that decide nothing, such as `title` and `default`.
    pub(crate) notes: Vec<(Box<str>, Value)>,
    // Most nodes have none of these three.
    pub(crate) object: Option<Box<Object>>,
    pub(crate) array: Option<Box<Array>>,
    pub(crate) logic: Option<Box<Logic>>,
}

/// Whose meaning a pattern or a format has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Dialect {
    #[default]
    JsonSchema,
    /// The node describes a Rust type, which has the last word on what it takes.
    Rust,
}

/// The keywords whose value is a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "camelCase")]
pub(crate) enum Bound {
    Minimum,
    Maximum,
    ExclusiveMinimum,
    ExclusiveMaximum,
    MultipleOf,
    MinLength,
    MaxLength,
    MinItems,
    MaxItems,
    MinContains,
    MaxContains,
    MinProperties,
    MaxProperties,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Object {
    /// Whether `properties` is written, even if it is empty.
    pub(crate) lists_fields: bool,
    pub(crate) fields: Vec<(String, Schema)>,
    pub(crate) required: Vec<String>,
    pub(crate) patterned: Vec<(String, Schema)>,
    pub(crate) additional: Option<Schema>,
    pub(crate) unevaluated: Option<Schema>,
    pub(crate) names: Option<Schema>,
    pub(crate) dependent_required: Vec<(String, Vec<String>)>,
    /// Whether its fields are really the keys of a map, as those of a `HashMap<SomeEnum, _>` are.
    pub(crate) is_map: bool,
    /// Whether only sezzlee closes it, while its Rust type passes over an unknown field.
    pub(crate) skips_unknown: bool,
    /// Whether it is the branch in which a flattened `Option` is `None`.
    pub(crate) lacks_flattened_option: bool,
    /// The fields that were taken out for the server to write.
    pub(crate) fills: Vec<FillSlot>,
}

/// A field that the server writes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FillSlot {
    pub(crate) name: String,
    /// The names of the objects that the server writes around the value, from the outside in.
    pub(crate) inner_names: Vec<String>,
    /// An index into the tool's fills.
    pub(crate) fill: usize,
    pub(crate) schema: Schema,
}

impl FillSlot {
    /// Stands for a fill's index where a check wants hidden fields marked as filled ones are.
    pub(crate) const HIDDEN: usize = usize::MAX;

    pub(crate) fn is_only_hidden(&self) -> bool {
        self.fill == Self::HIDDEN
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Array {
    pub(crate) prefix: Vec<Schema>,
    pub(crate) items: Option<Schema>,
    pub(crate) unevaluated: Option<Schema>,
    pub(crate) contains: Option<Schema>,
    pub(crate) is_unique: bool,
}

/// The schemas that describe the same value as their parent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Logic {
    /// The name of a definition.
    pub(crate) reference: Option<Arc<str>>,
    pub(crate) all_of: Vec<Schema>,
    pub(crate) any_of: Vec<Schema>,
    pub(crate) one_of: Vec<Schema>,
    /// Whether serde tells the branches of `any_of` apart by a tag, rather than by trying each.
    pub(crate) is_tagged: bool,
    pub(crate) conditions: Conditions,
    /// Only as an OpenAPI schema is read. It then becomes a tag in each branch.
    pub(crate) discriminator: Option<Box<Discriminator>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Discriminator {
    pub(super) field: String,
    /// Each of its values, with the definition that it selects.
    pub(super) tags: Vec<(String, Arc<str>)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Conditions {
    pub(crate) not: Option<Schema>,
    pub(crate) when: Option<Schema>,
    pub(crate) then: Option<Schema>,
    pub(crate) otherwise: Option<Schema>,
    pub(crate) dependents: Vec<(String, Schema)>,
}

/// What a subschema describes, seen from its parent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Relation<'a> {
    Field(&'a str),
    /// The value under a key that no field names.
    MapValue,
    Key,
    Item,
    /// Some of the items.
    SomeItem,
    /// The same value, through `allOf`, `anyOf` or `oneOf`.
    Part,
    /// The same value, under a condition.
    Condition,
}

/// Lists a node's subschemas once, for both kinds of borrow.
macro_rules! children {
    ($node:ident, $visit:ident, $($borrow:tt)+) => {
        let mut all = |relation, schemas: &mut dyn Iterator<Item = _>| {
            schemas.for_each(|schema| $visit(relation, schema));
        };
        if let Some(array) = $($borrow)+ $node.array {
            all(Relation::Item, &mut ($($borrow)+ array.prefix).into_iter().chain($($borrow)+ array.items));
            all(Relation::SomeItem, &mut ($($borrow)+ array.unevaluated).into_iter().chain($($borrow)+ array.contains));
        }
        if let Some(logic) = $($borrow)+ $node.logic {
            let Logic { all_of, any_of, one_of, conditions, .. } = $($borrow)+ **logic;
            all(Relation::Part, &mut all_of.into_iter().chain(any_of).chain(one_of));
            let Conditions { not, when, then, otherwise, dependents } = conditions;
            all(Relation::Condition, &mut [not, when, then, otherwise].into_iter().flatten());
            all(Relation::Condition, &mut dependents.into_iter().map(|(_, schema)| schema));
        }
        if let Some(object) = $($borrow)+ $node.object {
            let Object { fields, patterned, additional, unevaluated, names, .. } = $($borrow)+ **object;
            all(Relation::MapValue, &mut patterned.into_iter().map(|(_, schema)| schema));
            all(Relation::MapValue, &mut additional.into_iter().chain(unevaluated));
            all(Relation::Key, &mut names.into_iter());
            for (name, schema) in fields {
                $visit(Relation::Field(name), schema);
            }
        }
    };
}

impl Node {
    pub(crate) fn of_types(types: impl Into<JsonTypeSet>) -> Self {
        Self { written_types: Some(types.into()), ..Self::default() }
    }

    #[cfg(feature = "openapi")]
    pub(crate) fn reference_to(name: Arc<str>) -> Self {
        let logic = Logic { reference: Some(name), ..Logic::default() };
        Self { logic: Some(Box::new(logic)), ..Self::default() }
    }

    /// The schema `true`.
    pub(crate) fn anything() -> Schema {
        static ANYTHING: LazyLock<Schema> = LazyLock::new(Schema::default);
        Arc::clone(&ANYTHING)
    }

    /// The schema `false`.
    pub(crate) fn nothing() -> Schema {
        static NOTHING: LazyLock<Schema> =
            LazyLock::new(|| Node::of_types(JsonTypeSet::empty()).into());
        Arc::clone(&NOTHING)
    }

    /// An object that has no fields and takes none.
    pub(crate) fn closed_object() -> Self {
        let mut node = Self::of_types(JsonType::Object);
        node.object_mut().lists_fields = true;
        node.object_mut().additional = Some(Self::nothing());
        node
    }

    /// One schema that admits what any of `options` admits.
    pub(crate) fn any_of(mut options: Vec<Schema>) -> Schema {
        if options.len() <= 1 {
            return options.pop().unwrap_or_else(Self::nothing);
        }
        let mut union = Self::default();
        union.logic_mut().any_of = options;
        union.into()
    }

    /// The same without what it says of objects and arrays, and without what it is combined with.
    pub(crate) fn without_children(&self) -> Self {
        Self { object: None, array: None, logic: None, ..self.clone() }
    }

    pub(crate) fn object(&self) -> &Object {
        static NONE: LazyLock<Object> = LazyLock::new(Object::default);
        self.object.as_deref().unwrap_or_else(|| &NONE)
    }

    pub(crate) fn object_mut(&mut self) -> &mut Object {
        self.object.get_or_insert_default()
    }

    pub(crate) fn array(&self) -> &Array {
        static NONE: LazyLock<Array> = LazyLock::new(Array::default);
        self.array.as_deref().unwrap_or_else(|| &NONE)
    }

    pub(crate) fn array_mut(&mut self) -> &mut Array {
        self.array.get_or_insert_default()
    }

    pub(crate) fn logic(&self) -> &Logic {
        static NONE: LazyLock<Logic> = LazyLock::new(Logic::default);
        self.logic.as_deref().unwrap_or_else(|| &NONE)
    }

    pub(crate) fn logic_mut(&mut self) -> &mut Logic {
        self.logic.get_or_insert_default()
    }

    /// Whether it says nothing of fields, items or other schemas.
    pub(super) fn is_leaf(&self) -> bool {
        self.object.is_none() && self.array.is_none() && self.logic.is_none()
    }

    pub(crate) fn reference(&self) -> Option<&str> {
        self.logic.as_ref()?.reference.as_deref()
    }

    pub(crate) fn admits_nothing(&self) -> bool {
        self.written_types.is_some_and(JsonTypeSet::is_empty)
    }

    /// Whether other schemas must be looked at to know its types and fields.
    pub(crate) fn is_combined(&self) -> bool {
        self.logic.as_ref().is_some_and(|logic| {
            let has_parts =
                [&logic.all_of, &logic.any_of, &logic.one_of].map(|parts| !parts.is_empty());
            logic.reference.is_some() || has_parts.contains(&true)
        })
    }

    pub(crate) fn has_conditions(&self) -> bool {
        self.logic().conditions != Conditions::default()
            || !self.object().dependent_required.is_empty()
    }

    /// The types of value that it is meant for, apart from what it is combined with.
    pub(crate) fn types(&self) -> JsonTypeSet {
        if let Some(types) = self.written_types {
            types
        } else if let Some(values) = &self.values {
            values.iter().map(type_of_value).fold(JsonTypeSet::empty(), JsonTypeSet::insert)
        } else if self.object().lists_fields {
            JsonType::Object.into()
        } else if self.array().items.is_some() || !self.array().prefix.is_empty() {
            JsonType::Array.into()
        } else {
            JsonTypeSet::all()
        }
    }

    /// Its one value, if that is a text, as an enum's tag is.
    pub(crate) fn tag(&self) -> Option<&str> {
        match self.values.as_deref()? {
            [Value::String(tag)] => Some(tag),
            _ => None,
        }
    }

    pub(crate) fn bound(&self, wanted: Bound) -> Option<&Number> {
        self.bounds.iter().find(|(bound, _)| *bound == wanted).map(|(_, number)| number)
    }

    pub(crate) fn note(&self, keyword: &str) -> Option<&Value> {
        self.notes.iter().find(|(own, _)| **own == *keyword).map(|(_, value)| value)
    }

    #[cfg(feature = "openapi")]
    pub(crate) fn set_note(&mut self, keyword: &str, value: Value) {
        self.remove_note(keyword);
        self.notes.push((keyword.into(), value));
    }

    pub(crate) fn remove_note(&mut self, keyword: &str) {
        self.notes.retain(|(own, _)| **own != *keyword);
    }

    /// Adds a sentence to the end of its description.
    pub(crate) fn describe(&mut self, sentence: &str) {
        self.description = Some(match &self.description {
            Some(earlier) => format!("{earlier}\n{sentence}").into(),
            None => sentence.into(),
        });
    }

    pub(crate) fn each_child<'a>(&'a self, visit: &mut dyn FnMut(Relation<'a>, &'a Schema)) {
        children!(self, visit, &);
    }

    pub(crate) fn each_child_mut(&mut self, visit: &mut dyn FnMut(Relation<'_>, &mut Schema)) {
        children!(self, visit, &mut);
    }

    /// Calls `visit` with this node and each one inside it, parents first. References are not followed.
    pub(crate) fn each_node<'a>(&'a self, visit: &mut dyn FnMut(&'a Self)) {
        visit(self);
        self.each_child(&mut |_, child| child.each_node(visit));
    }

    pub(crate) fn edit_nodes(&mut self, edit: &mut dyn FnMut(&mut Self)) {
        edit(self);
        self.each_child_mut(&mut |_, child| {
            if !child.admits_nothing() {
                Arc::make_mut(child).edit_nodes(edit);
            }
        });
    }
}

impl Object {
    pub(crate) fn field(&self, name: &str) -> Option<&Schema> {
        self.fields.iter().find(|(own, _)| own == name).map(|(_, schema)| schema)
    }

    pub(crate) fn requires(&self, name: &str) -> bool {
        self.required.iter().any(|required| required == name)
    }

    /// What it says about the fields that it does not name, if anything.
    pub(crate) fn others(&self) -> Option<&Schema> {
        self.additional.as_ref().or(self.unevaluated.as_ref())
    }

    /// Whether it says that it takes fields that it does not name.
    pub(crate) fn is_declared_open(&self) -> bool {
        !self.patterned.is_empty() || self.others().is_some_and(|others| !others.admits_nothing())
    }

    /// Adds a field, or replaces its schema.
    pub(crate) fn put(&mut self, name: &str, schema: Schema, is_required: bool) {
        self.lists_fields = true;
        match self.fields.iter_mut().find(|(own, _)| own == name) {
            Some((_, earlier)) => *earlier = schema,
            None => self.fields.push((name.to_owned(), schema)),
        }
        if is_required && !self.requires(name) {
            self.required.push(name.to_owned());
        }
    }

    /// Takes a field out, and every demand for it.
    pub(crate) fn take(&mut self, name: &str) -> Option<Schema> {
        self.required.retain(|required| required != name);
        for (_, needed) in &mut self.dependent_required {
            needed.retain(|required| required != name);
        }
        let index = self.fields.iter().position(|(own, _)| own == name)?;
        Some(self.fields.remove(index).1)
    }

    /// The required fields in their declared order and then the others, with whether each is required.
    pub(crate) fn required_first(&self) -> Vec<(&str, &Schema, bool)> {
        let ranks: std::collections::HashMap<&str, usize> =
            self.required.iter().map(String::as_str).zip(0..).collect();
        let mut fields: Vec<_> = self.fields.iter().collect();
        fields.sort_by_cached_key(|(name, _)| {
            ranks.get(name.as_str()).copied().unwrap_or(usize::MAX)
        });
        fields
            .into_iter()
            .map(|(name, schema)| (name.as_str(), schema, ranks.contains_key(name.as_str())))
            .collect()
    }
}

pub(super) fn type_of_value(value: &Value) -> JsonType {
    match value {
        Value::Number(number) if !number.is_f64() => JsonType::Integer,
        other => JsonType::from(other),
    }
}
