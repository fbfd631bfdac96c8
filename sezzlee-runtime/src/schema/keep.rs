//! Keeping only the fields that `show_output` names in a schema, as [`FieldTree::write`] does in a value.

use std::sync::Arc;

use jsonschema::{JsonType, JsonTypeSet};

use super::{Document, Node, Resolver, SCALARS, Schema, SchemaError};
use crate::json::{FieldNodeId, FieldTree};

/// An array may hold itself. Below this depth, the schema says nothing more.
const MAX_DEPTH: usize = 32;

/// Gives what is left, and whether a path of `tree` was followed to its end.
pub(crate) fn keep(document: &Document, tree: &FieldTree) -> Result<(Document, bool), SchemaError> {
    let mut keeping = Keeping { tree, resolver: document.resolver(), found: false };
    let root = keeping.part(&document.root, FieldTree::TOP, MAX_DEPTH)?;
    Ok((document.with_root(root.schema.unwrap_or_else(Node::anything)), keeping.found))
}

struct Keeping<'a> {
    tree: &'a FieldTree,
    resolver: Resolver<'a>,
    found: bool,
}

struct Kept {
    /// `None` if no value of the schema is kept.
    schema: Option<Schema>,
    /// Whether some values are left out, since they are scalars where a path goes on.
    may_be_dropped: bool,
}

impl Keeping<'_> {
    fn part(&mut self, schema: &Schema, at: FieldNodeId, room: usize) -> Result<Kept, SchemaError> {
        if self.tree.is_whole(at) {
            self.found = true;
            return Ok(Kept { schema: Some(Arc::clone(schema)), may_be_dropped: false });
        }
        let unknown = Kept { schema: Some(Node::anything()), may_be_dropped: true };
        let Some(room) = room.checked_sub(1) else { return Ok(unknown) };
        let (mut options, mut may_be_dropped) = (Vec::new(), false);
        for alternative in self.resolver.alternatives(schema)? {
            let types = alternative.node.types();
            may_be_dropped |=
                SCALARS.insert(JsonType::Integer).iter().any(|kind| types.contains(kind));
            let option = if types == JsonTypeSet::all() {
                Node::anything()
            } else {
                self.container(&alternative.node, at, room)?.into()
            };
            if !option.admits_nothing() && !options.contains(&option) {
                options.push(option);
            }
        }
        Ok(Kept { schema: (!options.is_empty()).then(|| Node::any_of(options)), may_be_dropped })
    }

    /// No other rule is kept, since any may be about what is left out.
    fn container(
        &mut self,
        node: &Node,
        at: FieldNodeId,
        room: usize,
    ) -> Result<Node, SchemaError> {
        let kinds = [JsonType::Object, JsonType::Array, JsonType::Null].into_iter();
        let types = kinds.filter(|kind| node.types().contains(*kind));
        let mut out = Node::of_types(types.fold(JsonTypeSet::empty(), JsonTypeSet::insert));
        (out.dialect, out.description) = (node.dialect, node.description.clone());

        for (name, field) in &node.object().fields {
            let Some(below) = self.tree.enter(at, name) else { continue };
            let Kept { schema: Some(schema), may_be_dropped } = self.part(field, below, room)?
            else {
                continue;
            };
            out.object_mut().put(name, schema, node.object().requires(name) && !may_be_dropped);
        }
        if node.types().contains(JsonType::Array) {
            let array = node.array();
            let rest = array.items.clone().unwrap_or_else(Node::anything);
            let items = Node::any_of(array.prefix.iter().cloned().chain([rest]).collect());
            out.array_mut().items = self.part(&items, at, room)?.schema;
        }
        Ok(out)
    }
}
