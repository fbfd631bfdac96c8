//! The variants of a tagged enum, each as a body of its own.

use serde_json::Value;

use super::{Body, Mistake, wiring::Tag};
use crate::{
    DiagnosticCode::FamilyParameterUnresolved,
    declare::Encoding,
    schema::{self, Document, Node},
};

pub(crate) struct Variant {
    pub(crate) tag: String,
    pub(crate) description: String,
    pub(crate) body: Body,
}

pub(super) fn variants(
    document: &Document,
    tag_field: &'static str,
) -> Result<Vec<Variant>, Mistake> {
    let not_tagged = || {
        let message =
            format!("its JSON body is not an enum with `#[serde(tag = \"{tag_field}\")]`");
        Mistake::new(FamilyParameterUnresolved, message)
    };
    let definitions = &document.definitions;
    let reference = document.root.as_object().and_then(schema::referenced_name);
    let mut root =
        reference.and_then(|name| definitions.get(name)).unwrap_or(&document.root).clone();
    // The enum's own doc comment would stand in for each variant's.
    root.as_object_mut()
        .filter(|root| schema::has_combinator(root))
        .map(|root| root.remove("description"));

    let resolver = document.resolver();
    let mut tagged: Vec<(String, Vec<Node>)> = Vec::new();
    for alternative in resolver.alternatives(&root)? {
        let mut node = alternative.node.into_owned();
        let (tag, _) = schema::take_property(&mut node, tag_field).ok_or_else(not_tagged)?;
        let Some([Value::String(tag)]) = tag.as_object().and_then(schema::allowed_values) else {
            return Err(not_tagged());
        };
        // A variant that flattens another enum has several forms.
        match tagged.iter_mut().find(|(known, _)| known == tag) {
            Some((_, forms)) => forms.push(node),
            None => tagged.push((tag.clone(), vec![node])),
        }
    }

    // The schema of an adjacently tagged enum shows as one field that all variants share.
    let forms = tagged.iter().flat_map(|(_, forms)| forms);
    let names: Vec<&String> = forms.flat_map(schema::properties).map(|(name, _)| name).collect();
    let content_field = names
        .first()
        .filter(|&first| names.iter().all(|name| name == first))
        .map(|&name| name.clone());
    let variants = tagged.into_iter().map(|(tag, mut forms)| {
        let descriptions: Vec<_> =
            forms.iter_mut().filter_map(|form| form.remove("description")).collect();
        let description =
            descriptions.first().and_then(Value::as_str).unwrap_or_default().to_owned();
        let as_body = |root| {
            Body::new(
                Document { root, definitions: definitions.clone() },
                Encoding::Json,
                false,
                None,
            )
        };

        let content = match (forms.as_slice(), &content_field) {
            ([form], Some(name)) if schema::required(form).any(|required| required == name) => {
                schema::property(form, name)
            }
            _ => None,
        };
        let content = content.cloned().map(as_body).transpose()?.filter(|content| {
            let root = content.plain_root().ok().flatten();
            root.is_some_and(|root| !schema::is_declared_open(root))
        });
        let (mut body, content) = match content {
            Some(body) => (body, content_field.clone()),
            None => (as_body(schema::any_of(forms.into_iter().map(Value::from).collect()))?, None),
        };
        body.tag = Some(Tag { field: tag_field, value: tag.clone(), content });
        Ok(Variant { tag, description, body })
    });
    variants.collect()
}
