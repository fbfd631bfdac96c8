//! Exact schemas from the JSON Schemas of family members, which are data and may be anything.

use std::sync::Arc;

use serde_json::Value;

use super::{
    Definitions, Dialect, Document, Node, Relation, Resolver, Schema, SchemaError,
    read::SchemaReader,
    references::{SchemaDraft, Targets},
};

const MAX_BYTES: usize = 256 * 1024;
const MAX_DEPTH: usize = 64;

const DRAFTS: [(&str, SchemaDraft); 5] = [
    ("draft-04", SchemaDraft::Four),
    ("draft-06", SchemaDraft::SixOrSeven),
    ("draft-07", SchemaDraft::SixOrSeven),
    ("2019-09", SchemaDraft::Recent),
    ("2020-12", SchemaDraft::Recent),
];

pub(crate) fn import(text: &str) -> Result<Document, SchemaError> {
    if text.len() > MAX_BYTES {
        return Err(invalid(format!("it has {} bytes, and the limit is {MAX_BYTES}", text.len())));
    }
    let json: Value = serde_json::from_str(text).map_err(|_| SchemaError::TooLarge)?;
    if !json.is_object() {
        return Err(invalid("it is not a JSON object"));
    }
    let draft = draft_of(&json)?;
    let mut targets = Targets::new(&json, draft);
    let mut document = Document::of(read(&json, &mut targets, draft)?);
    if targets.unread.is_empty() {
        return Ok(document);
    }

    // One target may lie inside another, so a short schema can have many long ones.
    let budget = document.resolver();
    let mut definitions = Definitions::new();
    while let Some((name, target)) = targets.unread.pop() {
        budget.charge(target)?;
        let mut definition = read(target, &mut targets, draft)?;
        // Nothing refers to it any longer, but an exact schema is published as it was written.
        if let Some(anchor) = target.get("$anchor") {
            Arc::make_mut(&mut definition).notes.push(("$anchor".into(), anchor.clone()));
        }
        definitions.insert(name, definition);
    }
    document.definitions = Arc::new(definitions);
    let mut inlining =
        Inlining { document: &document, budget: document.resolver(), open: Vec::new() };
    inlining.measure(&document.root, 0, MAX_DEPTH)?;
    Ok(document)
}

fn read<'a>(
    schema: &'a Value,
    targets: &mut Targets<'a>,
    draft: SchemaDraft,
) -> Result<Schema, SchemaError> {
    let mut reader = SchemaReader {
        dialect: Dialect::JsonSchema,
        ignores_beside_reference: draft < SchemaDraft::Recent,
        is_of_openapi: false,
        references: targets,
    };
    Ok(reader.schema(schema)?)
}

fn invalid(reason: impl Into<String>) -> SchemaError {
    SchemaError::Invalid(reason.into())
}

fn draft_of(schema: &Value) -> Result<SchemaDraft, SchemaError> {
    let Some(dialect) = schema.get("$schema") else { return Ok(SchemaDraft::Recent) };
    let address = dialect.as_str().unwrap_or_default();
    match DRAFTS.iter().find(|(name, _)| address.contains(name)) {
        Some(&(_, draft)) => Ok(draft),
        None => {
            let known = DRAFTS.map(|(name, _)| name).join(", ");
            Err(invalid(format!("its dialect {dialect} is not one of {known}")))
        }
    }
}

/// Measures a schema as if its references were inlined, which bounds the work of validating too.
struct Inlining<'a> {
    document: &'a Document,
    budget: Resolver<'a>,
    /// The definitions being measured, each with how deep in the value it was entered.
    open: Vec<(&'a str, usize)>,
}

impl<'a> Inlining<'a> {
    fn measure(
        &mut self,
        node: &'a Node,
        value_depth: usize,
        room: usize,
    ) -> Result<(), SchemaError> {
        let room = room.checked_sub(1).ok_or(SchemaError::TooLarge)?;
        self.budget.spend(256)?;

        if let Some(name) = node.reference() {
            match self.open.iter().find(|(open, _)| *open == name) {
                Some(&(_, entered_at)) if entered_at == value_depth => {
                    return Err(invalid("a reference leads back to itself"));
                }
                Some(_) => {}
                None => {
                    self.open.push((name, value_depth));
                    self.measure(&self.document.definitions[name], value_depth, room)?;
                    self.open.pop();
                }
            }
        }
        let mut outcome = Ok(());
        node.each_child(&mut |relation, child| {
            let is_same_value = matches!(relation, Relation::Part | Relation::Condition);
            if outcome.is_ok() && !child.admits_nothing() {
                outcome = self.measure(child, value_depth + usize::from(!is_same_value), room);
            }
        });
        outcome
    }
}
