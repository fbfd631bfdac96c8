//! The variants of a tagged enum, each as a tool of its own.

use std::sync::Arc;

use crate::{
    errors::{
        Diagnostic,
        DiagnosticCode::{FamilyMemberRejected, FamilyParameterUnresolved},
        Mistake,
    },
    schema::{Document, Node, Schema},
    spec::{Encoding, FamilySpec, MemberSource},
    tool::{Bodies, Endpoint, Origin, Tag, Tool, ToolBody},
};

pub(crate) struct Variant {
    pub(crate) tag: String,
    pub(crate) description: String,
    pub(crate) body: ToolBody,
}

pub(crate) fn variants(document: &Document, tag_field: &str) -> Result<Vec<Variant>, Mistake> {
    let tagged = objects_by_tag(document, tag_field)?;
    // The schema of an adjacently tagged enum shows as one field that all variants share.
    let all_objects = tagged.iter().flat_map(|(_, objects)| objects);
    let names: Vec<&String> =
        all_objects.flat_map(|node| &node.object().fields).map(|(name, _)| name).collect();
    let content_field = names
        .first()
        .filter(|&first| names.iter().all(|name| name == first))
        .map(|&name| name.clone());

    let mut variants = Vec::new();
    for (tag, mut objects) in tagged {
        let descriptions: Vec<_> =
            objects.iter_mut().filter_map(|node| node.description.take()).collect();
        let description = descriptions.first().map(ToString::to_string).unwrap_or_default();
        let (mut body, content) = match content_of(document, &objects, content_field.as_deref())? {
            Some(body) => (body, content_field.clone()),
            None => {
                let root = Node::any_of(objects.into_iter().map(Schema::from).collect());
                (ToolBody::new(document.with_root(root), Encoding::Json)?, None)
            }
        };
        body.tag = Some(Tag { field: tag_field.to_owned(), value: tag.clone(), content });
        variants.push(Variant { tag, description, body });
    }
    Ok(variants)
}

/// Each variant's objects, without the tag. One that flattens another enum has several.
fn objects_by_tag(
    document: &Document,
    tag_field: &str,
) -> Result<Vec<(String, Vec<Node>)>, Mistake> {
    let not_tagged = || {
        let message =
            format!("its JSON body is not an enum with `#[serde(tag = \"{tag_field}\")]`");
        Mistake::new(FamilyParameterUnresolved, message)
    };
    let target = document.root.reference().and_then(|name| document.definitions.get(name));
    let mut root = Arc::clone(target.unwrap_or(&document.root));
    if root.is_combined() {
        // The enum's own doc comment would stand in for each variant's.
        Arc::make_mut(&mut root).description = None;
    }
    let mut tagged: Vec<(String, Vec<Node>)> = Vec::new();
    for alternative in document.resolver().alternatives(&root)? {
        let mut node = Arc::unwrap_or_clone(alternative.node);
        let field = node.object_mut().take(tag_field).ok_or_else(not_tagged)?;
        let tag = field.tag().ok_or_else(not_tagged)?;
        match tagged.iter_mut().find(|(known, _)| known == tag) {
            Some((_, objects)) => objects.push(node),
            None => tagged.push((tag.to_owned(), vec![node])),
        }
    }
    Ok(tagged)
}

/// The content of an adjacently tagged variant, if its fields can be the arguments.
fn content_of(
    document: &Document,
    objects: &[Node],
    content_field: Option<&str>,
) -> Result<Option<ToolBody>, Mistake> {
    let ([node], Some(name)) = (objects, content_field) else { return Ok(None) };
    let (Some(content), true) = (node.object().field(name), node.object().requires(name)) else {
        return Ok(None);
    };
    let body = ToolBody::new(document.with_root(Arc::clone(content)), Encoding::Json)?;
    Ok(body.is_closed_object().then_some(body))
}

/// A tool for each variant that can be one. The others are left out with a warning.
pub(crate) fn variant_tools(
    endpoint: &Arc<Endpoint>,
    warnings: &mut Vec<Diagnostic>,
    mistakes: &mut Vec<Mistake>,
) -> Vec<Arc<Tool>> {
    let (
        Bodies::Variants(variants),
        Some(FamilySpec { prefix, members: MemberSource::Variants(written), .. }),
    ) = (&endpoint.bodies, &endpoint.spec.family)
    else {
        return Vec::new();
    };
    let tags: Vec<&str> = variants.iter().map(|variant| variant.tag.as_str()).collect();
    for unknown in written.iter().filter(|written| !tags.contains(&written.tag.as_str())) {
        let message = format!(
            "`variants(..)` names `{}`, and its enum's tags are {}",
            unknown.tag,
            tags.join(", ")
        );
        mistakes.push(Mistake::new(FamilyParameterUnresolved, message));
    }

    let mut tools = Vec::new();
    for (index, &tag) in tags.iter().enumerate() {
        let written = written.iter().find(|written| written.tag == tag);
        let name = written
            .and_then(|written| written.name.clone())
            .unwrap_or_else(|| format!("{prefix}{tag}"));
        let hints = written.map(|written| written.hints).unwrap_or_default();
        match Tool::new(Arc::clone(endpoint), Origin::Variant(index), name.clone(), hints) {
            Ok(tool) => tools.push(Arc::new(tool)),
            Err(mistake) if mistake.code == FamilyMemberRejected => {
                warnings.push(mistake.about(&name))
            }
            Err(mistake) => mistakes.push(mistake),
        }
    }
    tools
}
