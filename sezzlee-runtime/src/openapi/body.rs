//! The body of an operation: one of its media types, and the schema of that.

use std::sync::Arc;

use axum::http::HeaderValue;
use jsonschema::{JsonType, JsonTypeSet};
use schemars::SchemaGenerator;

use super::{
    api_document::{entries, flag, text},
    lower::Lowering,
    parameters::style_of,
};
use crate::{
    errors::excerpt,
    handler::Upload,
    json::Json,
    schema::{self, Direction, Document, Node, Resolver, Schema, SchemaError},
    spec::{DescribedBody, Encoding, ListStyle, Location, Style},
};

/// In the order of preference.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum MediaKind {
    Json,
    OtherJson,
    Form,
    Multipart,
    /// `*/*`
    Any,
    Text,
    Binary,
}

impl MediaKind {
    pub(super) fn of(media_type: &str) -> Self {
        match media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase().as_str()
        {
            "application/json" => Self::Json,
            "application/x-www-form-urlencoded" => Self::Form,
            "multipart/form-data" => Self::Multipart,
            "*/*" | "application/*" => Self::Any,
            other
                if other.ends_with("+json")
                    || other.ends_with("/json")
                    || other.contains("x-amz-json") =>
            {
                Self::OtherJson
            }
            other
                if other.starts_with("text/")
                    || ["xml", "yaml", "ndjson", "jsonl", "graphql"]
                        .iter()
                        .any(|end| other.ends_with(end)) =>
            {
                Self::Text
            }
            _ => Self::Binary,
        }
    }
}

impl<'a> Lowering<'_, 'a> {
    /// Gives `None` for a body that can hold nothing.
    pub(super) fn body(&mut self, object: Json<'a>) -> Result<Option<DescribedBody>, String> {
        let object = self.api.follow(object)?;
        let offered =
            entries(object, "content").map(|(name, media)| (MediaKind::of(&name), name, media));
        let mut offered: Vec<_> = offered.collect();
        offered.sort_by_key(|(kind, ..)| *kind);
        // A form that is offered both ways can carry its files only as multipart.
        if let [(MediaKind::Form, ..), (MediaKind::Multipart, _, media), ..] = offered[..] {
            let schema = self.schema_in(self.api.follow(media)?, Direction::Request)?;
            if with_uploads(&schema, &self.requests.resolver())
                .is_ok_and(|(_, has_files)| has_files)
            {
                offered.remove(0);
            }
        }
        let Some((kind, media_type, media)) = offered.into_iter().next() else { return Ok(None) };
        let media = self.api.follow(media)?;
        let schema = self.schema_in(media, Direction::Request)?;
        let (mut root, encoding) = encoded(kind, &media_type, &schema, &self.requests.resolver())
            .map_err(|error| error.to_string())?;

        let is_required = flag(object, "required") == Some(true);
        let takes_nothing = root.object().fields.is_empty()
            && root.object().others().is_some_and(|others| others.admits_nothing());
        if takes_nothing && !is_required {
            return Ok(None);
        }
        if let (Some(description), false) = (text(object, "description"), root.admits_nothing()) {
            Arc::make_mut(&mut root).description.get_or_insert(description.into());
        }
        let mut fields_in_text = Vec::new();
        if encoding == Encoding::Text {
            let names = |node: &Node| {
                fields_in_text.extend(node.object().fields.iter().map(|(name, _)| name.clone()))
            };
            self.requests.document(schema).each_node(names);
        }
        let is_concrete = !media_type.contains('*') && encoding != Encoding::Multipart;
        Ok(Some(DescribedBody {
            document: Document::of(root),
            encoding,
            media_type: if is_concrete { HeaderValue::from_str(&media_type).ok() } else { None },
            is_required,
            fields_in_text,
            styles: if matches!(kind, MediaKind::Form | MediaKind::Multipart) {
                styles(media)?
            } else {
                Vec::new()
            },
        }))
    }
}

/// The schema of the argument that stands for the body, and how that is sent.
fn encoded(
    kind: MediaKind,
    media_type: &str,
    schema: &Schema,
    resolver: &Resolver<'_>,
) -> Result<(Schema, Encoding), SchemaError> {
    let schema = resolver.without_null(schema)?;
    Ok(match kind {
        MediaKind::Any if is_file(&schema) => (upload()?, Encoding::Bytes),
        MediaKind::OtherJson if media_type.contains("merge-patch") => {
            (with_deletions(&schema, resolver), Encoding::Json)
        }
        MediaKind::Json | MediaKind::OtherJson | MediaKind::Any => (schema, Encoding::Json),
        MediaKind::Form => {
            let fields = with_fields(&schema, resolver, &mut |field| resolver.without_null(field))?;
            (fields, Encoding::Form(ListStyle::Described))
        }
        MediaKind::Multipart => (with_uploads(&schema, resolver)?.0, Encoding::Multipart),
        MediaKind::Text if schema.types() == JsonType::String.into() && !is_file(&schema) => {
            (schema, Encoding::Text)
        }
        MediaKind::Text => {
            let mut text = Node {
                description: schema.description.clone(),
                ..Node::of_types(JsonType::String)
            };
            text.describe(&format!("Sent as written, as {media_type}."));
            (text.into(), Encoding::Text)
        }
        MediaKind::Binary if media_type.starts_with("multipart/") => {
            return Err(SchemaError::Invalid(format!(
                "`{}` cannot be written; of multipart, only a form can",
                excerpt(media_type)
            )));
        }
        MediaKind::Binary => (upload()?, Encoding::Bytes),
    })
}

/// In a merge patch `null` deletes a field, and must not be taken for leaving it out. A recursive
/// schema gets that only above its first reference.
fn with_deletions(patch: &Schema, resolver: &Resolver<'_>) -> Schema {
    let mut patch = resolver.inlined(patch).unwrap_or_else(|_| Arc::clone(patch));
    Arc::make_mut(&mut patch).edit_nodes(&mut |node| {
        let Some(object) = &mut node.object else { return };
        let optional = object
            .fields
            .iter_mut()
            .filter(|(name, field)| !object.required.contains(name) && !field.admits_nothing());
        for (_, field) in optional {
            let mut nullable = Node { description: field.description.clone(), ..Node::default() };
            nullable.logic_mut().any_of =
                vec![Arc::clone(field), Node::of_types(JsonType::Null).into()];
            *field = nullable.into();
        }
    });
    patch
}

/// Changes each field at the root of a form.
fn with_fields(
    form: &Schema,
    resolver: &Resolver<'_>,
    change: &mut dyn FnMut(&Schema) -> Result<Schema, SchemaError>,
) -> Result<Schema, SchemaError> {
    let is_plain = form.written_types.is_some() && form.object.is_some();
    let objects = if is_plain {
        vec![Arc::clone(form)]
    } else {
        resolver.alternatives(form)?.into_iter().map(|option| option.node).collect()
    };
    let mut options = Vec::new();
    for object in objects.into_iter().filter(|option| option.types().contains(JsonType::Object)) {
        let mut object =
            Node { written_types: Some(JsonType::Object.into()), ..Arc::unwrap_or_clone(object) };
        object.object_mut().additional.get_or_insert_with(Node::anything);
        for (_, field) in &mut object.object_mut().fields {
            *field = change(field)?;
        }
        options.push(object.into());
    }
    if options.is_empty() {
        return Err(SchemaError::Invalid("a form must be an object".into()));
    }
    Ok(Node::any_of(options))
}

/// Puts an upload in the place of each file, and says whether there is one.
fn with_uploads(form: &Schema, resolver: &Resolver<'_>) -> Result<(Schema, bool), SchemaError> {
    let mut has_files = false;
    let form = with_fields(form, resolver, &mut |field| {
        let mut field = resolver.without_null(field)?;
        let items =
            field.array().items.as_ref().map(|items| resolver.without_null(items)).transpose()?;
        if is_file(&field) || is_list_of_bytes(&field) {
            let description = field.description.clone();
            field = upload()?;
            Arc::make_mut(&mut field).description = description.or(field.description.clone());
        } else if items.is_some_and(|items| is_file(&items) || is_list_of_bytes(&items)) {
            Arc::make_mut(&mut field).array_mut().items = Some(upload()?);
        } else {
            return Ok(field);
        }
        has_files = true;
        Ok(field)
    })?;
    Ok((form, has_files))
}

/// 3.0 writes `format: binary`. Later versions give a media type and no encoding.
fn is_file(schema: &Node) -> bool {
    let is_raw =
        schema.note("contentMediaType").is_some() && schema.note("contentEncoding").is_none();
    let is_untyped = schema.types() == JsonTypeSet::all() && !schema.is_combined();
    schema.format.as_deref() == Some("binary")
        || is_raw && (is_untyped || schema.types() == JsonType::String.into())
}

/// How utoipa writes a `Vec<u8>` that is given a media type.
fn is_list_of_bytes(schema: &Node) -> bool {
    schema.array().items.is_some() && schema.note("contentMediaType").is_some()
}

fn upload() -> Result<Schema, SchemaError> {
    Ok(schema::of_input_type(SchemaGenerator::subschema_for::<Upload>)?.root)
}

fn styles(media: Json<'_>) -> Result<Vec<(String, Style)>, String> {
    let mut styles = Vec::new();
    for (name, encoding) in entries(media, "encoding") {
        let is_json = text(encoding, "contentType")
            .is_some_and(|name| MediaKind::of(&name) <= MediaKind::OtherJson);
        if ["style", "explode", "allowReserved"].iter().any(|key| encoding.get(key).is_some()) {
            let style = style_of(encoding, Location::Body)
                .map_err(|cause| format!("`{}` {cause}", excerpt(&name)))?;
            styles.push((name.into_owned(), style));
        } else if is_json {
            styles.push((name.into_owned(), Style::Json));
        }
    }
    Ok(styles)
}
