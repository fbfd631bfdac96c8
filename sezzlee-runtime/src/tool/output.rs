//! What a tool's result looks like, and what is kept out of it.

use std::sync::{Arc, OnceLock};

use axum::http::{HeaderName, Method};
use jsonschema::{JsonType, JsonTypeSet};
use serde_json::value::RawValue;

use super::layout::has_many_types;
use super::{Publishing, Tool};
use crate::{
    arguments::explain,
    errors::{DiagnosticCode::ArgumentUnresolved, Mistake},
    json::{FieldTree, Json, SERDE_NESTING},
    limits::Effort,
    redact::{Redactor, is_same_word},
    schema::{
        self, Audience, Document, FieldPaths, Matched, Node, Passed, SchemaStyle, Shapes, Sieve,
        Validator,
    },
    spec::{Location, ToolSpec, WrittenType},
};

/// With one of these, a client can be answered 304, and so without the result.
const CONDITIONAL_HEADERS: [&str; 2] = ["if-none-match", "if-modified-since"];

/// The field of a structured result that holds the response's headers.
pub(crate) const HEADERS_FIELD: &str = "_headers";

/// The field that holds a result which is not an object.
const RESULT_FIELD: &str = "result";

/// How many arrays may stand directly inside each other on the way to a field.
const MAX_ARRAY_NESTING: usize = 8;

pub(crate) struct OutputSchema {
    pub(crate) published: Box<RawValue>,
    /// Whether the published schema, and so a structured result, is `{"result": ..}`.
    pub(crate) is_wrapped: bool,
    /// What a 304 gives as its structured result, if the published schema admits one.
    pub(crate) not_modified: Option<&'static str>,
    /// For search.
    pub(crate) field_names: Box<str>,
    /// Not wrapped.
    exact: Document,
    sieve: OnceLock<Sieve>,
    validator: OnceLock<Option<Validator>>,
    /// The same schema with its objects closed. It admits less, and so is only a shortcut, but it
    /// is checked in one pass over an object rather than two, and nearly every result passes it.
    closed_validator: OnceLock<Option<Validator>>,
    quoted_validator: OnceLock<Option<Validator>>,
    shapes: OnceLock<Option<Shapes>>,
    /// See [`body_schema`].
    of_body: OnceLock<Option<Box<RawValue>>>,
}

/// The schema of the handler's own JSON, which a front end that takes parts of it describes. It has
/// none of what a structured result adds.
pub fn body_schema(tool: &Tool) -> Option<&RawValue> {
    let output = tool.endpoint.output.as_ref()?;
    output.of_body.get_or_init(|| publish_body(&output.exact, tool.endpoint.style)).as_deref()
}

fn publish_body(exact: &Document, style: SchemaStyle) -> Option<Box<RawValue>> {
    let mut document = schema::as_written(exact);
    if style == SchemaStyle::Portable {
        // Only an object can be the root of a portable schema.
        let wrapper = document.with_root(wrapped(&document));
        let portable = schema::portable(&wrapper, Audience::Result).ok()?;
        document = Document::of(Arc::clone(portable.root.object().field(RESULT_FIELD)?));
    }
    Some(schema::published(&document, style))
}

fn wrapped(document: &Document) -> Node {
    let mut wrapper = Node::of_types(JsonType::Object);
    wrapper.object_mut().put(RESULT_FIELD, Arc::clone(&document.root), true);
    wrapper
}

/// A struct's schema is open already. A map's would hold the headers to the rule for its values.
fn admit_headers(root: &mut Node) {
    let object = root.object_mut();
    object.names = None;
    if object.others().is_some() || !object.patterned.is_empty() {
        object.put(HEADERS_FIELD, Node::anything(), false);
    }
}

/// What `show_output` and `show_header` name.
pub(crate) struct Shown {
    /// `None` if every field is.
    pub(crate) fields: Option<FieldTree>,
    pub(crate) headers: Vec<HeaderName>,
}

/// Gives the output schema, if one is published, and what applies `hide_output` and `show_output`.
pub(super) fn describe_output(
    spec: &ToolSpec,
    method: Option<&Method>,
    publishing: &Publishing,
) -> Result<(Option<OutputSchema>, Option<Redactor>, Shown), Mistake> {
    let mut document = match spec.output {
        WrittenType::Type(of_type) => Some(schema::of_output_type(of_type)?),
        WrittenType::Unwritten => spec.interface().and_then(|interface| interface.output.clone()),
        WrittenType::Nothing => None,
    };
    let redactor =
        if spec.hide_output.is_empty() { None } else { Some(hide(&mut document, spec)?) };
    let fields = if spec.show_output.is_empty() { None } else { Some(show(&mut document, spec)?) };
    let shown = Shown { fields, headers: shown_headers(spec)? };
    let is_published = !publishing.omit_output_schemas && method != Some(&Method::HEAD);
    let schema = match document {
        Some(document) if is_published => OutputSchema::new(document, spec, publishing)?,
        _ => None,
    };
    Ok((schema, redactor, shown))
}

fn show(document: &mut Option<Document>, spec: &ToolSpec) -> Result<FieldTree, Mistake> {
    let checked = if spec.unchecked_names { &[][..] } else { &spec.show_output };
    for name in checked {
        let problem = match document {
            Some(document) if schema::keep(document, &FieldTree::new([name]))?.1 => continue,
            Some(_) => {
                "which the type of its result does not have, or `hide_output` hides. Write the wire names from the top of the result, as in \"items.owner.login\""
            }
            None => NO_SCHEMA,
        };
        return Err(unresolved("show_output", name, problem));
    }
    let tree = FieldTree::new(&spec.show_output);
    if let Some(document) = document {
        (*document, _) = schema::keep(document, &tree)?;
    }
    Ok(tree)
}

fn shown_headers(spec: &ToolSpec) -> Result<Vec<HeaderName>, Mistake> {
    let mut headers = Vec::new();
    for name in &spec.show_headers {
        let problem = match HeaderName::try_from(name) {
            Ok(header) if ["status", "total", "body"].contains(&header.as_str()) => {
                "which is also a field of the answer in which it would stand. Rename the header"
            }
            Ok(header) => {
                if !headers.contains(&header) {
                    headers.push(header);
                }
                continue;
            }
            Err(_) => "which is not the name of a header",
        };
        let message = format!("`show_header` names `{name}`, {problem}");
        return Err(Mistake::new(ArgumentUnresolved, message));
    }
    Ok(headers)
}

const NO_SCHEMA: &str =
    "and its result has no schema in which to find it. Name the result's type with `output = T`";

fn unresolved(key: &str, name: &str, problem: &str) -> Mistake {
    let message =
        format!("`{key}` names `{name}`, {problem}; for untyped data, write `unchecked_names`");
    Mistake::new(ArgumentUnresolved, message)
}

fn hide(document: &mut Option<Document>, spec: &ToolSpec) -> Result<Redactor, Mistake> {
    let paths = super::endpoint::field_paths(spec.hide_output.iter().map(String::as_str))?;
    let untouched = document.clone();
    let mut lacking = Vec::new();
    for name in &spec.hide_output {
        let path = FieldPaths::new([name.as_str()]).unwrap_or_default();
        // Another name may take out the object in which this one stands.
        let is_found = untouched.clone().is_some_and(|mut copy| {
            schema::subtract(&mut copy, &path, Matched::default(), None).found
        });
        if !is_found && spec.from_server.hide_output.contains(name) {
            lacking.push(name.clone());
            continue;
        }
        if is_found || spec.unchecked_names {
            continue;
        }
        let problem = match untouched {
            Some(_) => {
                "which the type of its result does not have. Use the wire name, as serde spells it"
            }
            None => NO_SCHEMA,
        };
        return Err(unresolved("hide_output", name, problem));
    }
    if let Some(document) = document {
        schema::subtract(document, &paths, Matched::default(), None);
        check_other_spellings(document, spec)?;
    }
    Ok(Redactor::new(paths, lacking, &document.clone().unwrap_or_default())?)
}

/// Types that are renamed differently may hold the same secret under two spellings.
fn check_other_spellings(rest: &Document, spec: &ToolSpec) -> Result<(), Mistake> {
    if spec.unchecked_names {
        return Ok(());
    }
    let mut fields = Vec::new();
    rest.each_node(|node| fields.extend(node.object().fields.iter().map(|(name, _)| name)));
    for hidden in &spec.hide_output {
        if let Some(other) = fields.iter().find(|field| is_same_word(field, hidden)) {
            let message = format!(
                "`hide_output` names `{hidden}`, and its result also has `{other}`. Name that too; or, if it may be \
                 shown, write `unchecked_names`"
            );
            return Err(Mistake::new(ArgumentUnresolved, message));
        }
    }
    Ok(())
}

impl OutputSchema {
    /// Gives `None` for a type that says nothing about its JSON.
    fn new(
        exact: Document,
        spec: &ToolSpec,
        publishing: &Publishing,
    ) -> Result<Option<Self>, Mistake> {
        let document = schema::with_quoted_integers(&exact);
        let alternatives = document.resolver().alternatives(&document.root)?;
        let (mut root, is_wrapped) = match alternatives.as_slice() {
            [only] if only.node.types() == JsonTypeSet::all() => return Ok(None),
            [only]
                if only.node.types() == JsonType::Object.into()
                    && only.node.object().field(HEADERS_FIELD).is_none() =>
            {
                (Node::clone(&only.node), false)
            }
            _ => (wrapped(&document), true),
        };
        let forwarded = publishing.forwarded_headers.iter().map(|name| name.as_str());
        let described = spec.interface().into_iter().flat_map(|interface| &interface.parameters);
        let described = described
            .filter(|parameter| parameter.location == Location::Header)
            .map(|header| &header.name);
        let mut headers = spec.headers.iter().chain(described).map(String::as_str).chain(forwarded);
        let mut not_modified = None;
        if headers
            .any(|name| CONDITIONAL_HEADERS.iter().any(|known| name.eq_ignore_ascii_case(known)))
        {
            root.object_mut().required.clear();
            let is_map = root.object().is_declared_open();
            not_modified =
                Some(if is_map { "{}" } else { r#"{"_status":304,"_note":"Not modified."}"# });
        }
        admit_headers(&mut root);
        let mut published = document.with_root(root);
        if publishing.style == SchemaStyle::Portable {
            published = schema::portable(&published, Audience::Result)?;
        }
        Ok(Some(Self {
            published: schema::published(&published, publishing.style),
            field_names: schema::field_names(&published),
            is_wrapped,
            not_modified,
            exact,
            sieve: OnceLock::new(),
            validator: OnceLock::new(),
            closed_validator: OnceLock::new(),
            quoted_validator: OnceLock::new(),
            shapes: OnceLock::new(),
            of_body: OnceLock::new(),
        }))
    }

    fn can_compile<T>(&self, compiled: &OnceLock<T>, effort: &Effort) -> bool {
        compiled.get().is_some() || !has_many_types(&self.exact) || effort.take_on_long_work()
    }

    /// `None` says nothing about a result, which [`Self::accepts`] must then judge.
    pub(crate) fn sift(&self, result: &str) -> Option<Passed> {
        self.sieve.get_or_init(|| Sieve::compile(&self.exact)).passes(result, SERDE_NESTING)
    }

    pub(crate) fn accepts(&self, result: Json<'_>, effort: &Effort) -> bool {
        if !self.can_compile(&self.closed_validator, effort) {
            return false;
        }
        let passes = |validator: &Option<Validator>| {
            validator.as_ref().is_some_and(|validator| validator.accepts(result, effort))
        };
        let compile_closed = || {
            let mut closed = self.exact.clone();
            closed.edit_nodes(|node| {
                if node.object().lists_fields {
                    node.object_mut().additional.get_or_insert_with(Node::nothing);
                }
            });
            Validator::compile(&closed).ok()
        };
        passes(self.closed_validator.get_or_init(compile_closed))
            || passes(self.validator.get_or_init(|| Validator::compile(&self.exact).ok()))
    }

    /// Whether the published schema admits a result whose large integers have become strings.
    pub(crate) fn accepts_quoted_integers(&self, result: Json<'_>, effort: &Effort) -> bool {
        if !self.can_compile(&self.quoted_validator, effort) {
            return false;
        }
        let compile = || Validator::compile(&schema::with_quoted_integers(&self.exact)).ok();
        let validator = self.quoted_validator.get_or_init(compile);
        validator.as_ref().is_some_and(|validator| validator.accepts(result, effort))
    }

    /// Whether a result may have a field at the end of these keys. An array is no step on the way.
    pub(crate) fn declares<'a>(
        &self,
        keys: impl Iterator<Item = &'a str>,
        effort: &Effort,
    ) -> bool {
        if !self.can_compile(&self.shapes, effort) {
            return false;
        }
        let Some(shapes) = self.shapes() else { return false };
        let (mut expected, mut is_named) = (shapes.root(), false);
        for key in keys {
            for _ in 0..MAX_ARRAY_NESTING {
                if expected.objects().next().is_none() {
                    expected = expected.item(0);
                }
            }
            is_named = expected.objects().any(|object| object.field(key).is_some());
            expected = expected.field(key);
        }
        is_named
    }

    fn shapes(&self) -> Option<&Shapes> {
        self.shapes.get_or_init(|| Shapes::compile(&self.exact).ok()).as_ref()
    }

    /// Only the field's name, because its value may be one that must stay out of the log.
    pub(crate) fn first_misfit(&self, result: Json<'_>, effort: &Effort) -> Option<String> {
        let first = explain(result, self.shapes()?, effort).into_iter().next()?;
        Some(if first.name == "arguments" { "its root".to_owned() } else { first.name })
    }
}
