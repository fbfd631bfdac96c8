//! A spec joined with its route: what all the tools of one handler share.

use std::sync::{Arc, OnceLock};

use axum::http::{HeaderName, Method};
use jsonschema::JsonType;

use super::{
    PlanCache, Tool, ToolBody, flattened,
    locations::{add_described, named_strings},
    output::{OutputSchema, Shown, describe_output},
    parameters::type_captures,
    query::{list_style, query_fields},
    trial::{TextType, check_aliases, check_json_type, check_text_type},
    usage,
};
use crate::{
    errors::{
        DiagnosticCode::{ArgumentUnresolved, BodyUnknown, FamilyMemberRejected, InvalidSetting},
        Mistake,
    },
    family::{KeyParameter, Variant, variants},
    redact::Redactor,
    resource::UriTemplate,
    routes::{Routes, template::Route},
    schema::{self, Document, FieldPaths, FillSet, Node, SchemaFn, SchemaStyle},
    spec::{
        Encoding, Input, InputKind, Location, MemberSource, ToolKind, ToolSpec, WrittenType,
        headers,
    },
};

/// The builder's settings that shape tools.
#[derive(Clone, Default)]
pub struct Publishing {
    /// Portable or exact.
    pub style: SchemaStyle,
    /// Whether results are text alone.
    pub omit_output_schemas: bool,
    /// The headers that are copied from the agent's request, and so cannot be arguments.
    pub forwarded_headers: Vec<HeaderName>,
    /// The keyword by which a schema asks clients to repeat an argument in a header.
    pub mirror_keyword: Option<&'static str>,
    /// A person must approve the calls of each tool for which one of these holds.
    pub confirm_when: Vec<ToolRule>,
}

impl Publishing {
    pub(crate) fn forwards(&self, header: &str) -> bool {
        self.forwarded_headers.iter().any(|own| header.eq_ignore_ascii_case(own.as_str()))
    }
}

type ToolRule = Arc<dyn Fn(&Tool) -> bool + Send + Sync>;

pub(crate) struct Endpoint {
    pub(crate) spec: ToolSpec,
    pub(crate) method: Method,
    pub(crate) route: Route,
    /// That of a resource.
    pub(crate) uri: Option<UriTemplate>,
    /// For a resource or a prompt, the tools of the same handler.
    pub(crate) beside: OnceLock<Vec<Arc<Tool>>>,
    pub(super) confirm_when: Vec<ToolRule>,
    pub(super) style: SchemaStyle,
    pub(super) mirror_keyword: Option<&'static str>,
    /// In the order of [`Location::PARAMETERS`].
    pub(super) parameters: [(Location, Document); 4],
    pub(crate) bodies: Bodies,
    /// Whether it is a dispatcher that reads no body but any query, and gets its members' fields there.
    pub(super) takes_members_in_query: bool,
    /// The fields that an agent may not send, whatever a schema admits.
    pub(crate) refused: FieldPaths,
    pub(crate) output: Option<OutputSchema>,
    pub(crate) redactor: Option<Redactor>,
    pub(crate) shown: Shown,
    pub(super) plans: Arc<PlanCache>,
}

/// Where the body schemas of an endpoint's tools come from.
pub(crate) enum Bodies {
    /// It is one tool.
    Own(Option<ToolBody>),
    Members {
        source: String,
        key: KeyParameter,
        encoding: Option<Encoding>,
    },
    Variants(Vec<Variant>),
}

impl Endpoint {
    /// Gives every mistake that does not follow from another.
    pub(crate) fn new(
        mut spec: ToolSpec,
        routes: &Routes,
        publishing: &Publishing,
        plans: &Arc<PlanCache>,
    ) -> Result<Self, Vec<Mistake>> {
        check_operation(&spec).map_err(|mistake| vec![mistake])?;
        let address = routes.locate(&spec).map_err(|mistake| vec![mistake])?;
        let route = address.route;

        let mut mistakes = Vec::new();
        let mut path = keep(path_fields(&spec, &route), &mut mistakes);
        let mut query = keep(query_fields(&spec), &mut mistakes);
        let mut bodies = None;
        if let (Some(path), Some(query)) = (&mut path, &mut query) {
            bodies = keep(bodies_of(&spec, address.reads_body, path, query), &mut mistakes);
        }
        let output =
            keep(describe_output(&spec, address.method.as_ref(), publishing), &mut mistakes);
        let refused = keep(refused_fields(&spec), &mut mistakes);
        keep(check_headers(&spec, publishing), &mut mistakes);
        keep(check_limits(&spec), &mut mistakes);
        let (
            Some(path),
            Some(mut query),
            Some(bodies),
            Some((output, redactor, shown)),
            Some(refused),
            [],
        ) = (path, query, bodies, output, refused, mistakes.as_slice())
        else {
            return Err(mistakes);
        };

        let takes_members_in_query = matches!(bodies, Bodies::Members { encoding: None, .. })
            && query.object().is_declared_open();
        if takes_members_in_query {
            query.object_mut().additional = Some(Node::nothing());
        }
        let parameters = [
            (Location::Path, Document::of(path)),
            (Location::Query, Document::of(query)),
            (Location::Header, Document::of(named_strings(&spec, &spec.headers, Location::Header))),
            (Location::Cookie, Document::of(named_strings(&spec, &spec.cookies, Location::Cookie))),
        ];
        let any_method =
            if matches!(bodies, Bodies::Own(None)) { Method::GET } else { Method::POST };
        let method = address.method.unwrap_or(any_method);
        usage::check_tool_only_keys(&spec).map_err(|mistake| vec![mistake])?;
        let uri = usage::uri_template(&spec, &method).map_err(|mistake| vec![mistake])?;
        let mut style = publishing.style;
        if spec.kind != ToolKind::Tool {
            // Neither shows a schema or hints to clients. These serve sezzlee's own rules.
            style = SchemaStyle::Portable;
            spec.hints.read_only.get_or_insert(method == Method::GET);
        }
        Ok(Self {
            spec,
            method,
            route,
            uri,
            beside: OnceLock::new(),
            confirm_when: publishing.confirm_when.clone(),
            style,
            mirror_keyword: publishing.mirror_keyword,
            parameters,
            bodies,
            takes_members_in_query,
            refused,
            output,
            redactor,
            shown,
            plans: Arc::clone(plans),
        })
    }

    /// Its method and path, as in `GET /orders/{id}`.
    pub(crate) fn written_route(&self) -> String {
        format!("{} {}", self.method, self.route.template)
    }

    pub(crate) fn key(&self) -> Option<&KeyParameter> {
        match &self.bodies {
            Bodies::Members { key, .. } => Some(key),
            _ => None,
        }
    }

    /// Whether its result's schema lacks this name of the server's `hide_output`.
    pub(crate) fn lacks_in_output(&self, name: &String) -> bool {
        self.redactor.as_ref().is_none_or(|redactor| redactor.lacking.contains(name))
    }

    /// The body of one member of this family.
    pub(super) fn member_body(&self, document: Document) -> Result<ToolBody, Mistake> {
        let encoding = match self.bodies {
            Bodies::Members { encoding: Some(encoding), .. } => encoding,
            _ if self.takes_members_in_query => Encoding::Form(list_style(&self.spec)),
            _ => Encoding::Json,
        };
        if document.root.dialect == schema::Dialect::Rust {
            flattened::check_maps(&document, &self.spec)?;
            check_json_type(&document, None, &self.spec)?;
        }
        let body = ToolBody::of_member(document, encoding)?;
        if let Some(KeyParameter { name, .. }) = self.key()
            && body.declares(name)?
        {
            let message = format!(
                "its schema declares `{name}`, which the server writes; remove that property"
            );
            return Err(Mistake::new(FamilyMemberRejected, message));
        }
        Ok(body)
    }
}

fn keep<T>(outcome: Result<T, Mistake>, mistakes: &mut Vec<Mistake>) -> Option<T> {
    outcome.map_err(|mistake| mistakes.push(mistake)).ok()
}

fn check_operation(spec: &ToolSpec) -> Result<(), Mistake> {
    match (&spec.operation, &spec.interface) {
        (_, Some(Err(mistake))) => Err(mistake.clone()),
        (Some(_), None) => Err(spec.missing_operation(
            "it is an OpenAPI operation, and the server has no document; turn on sezzlee's feature `openapi`, and add \
             `.openapi(&document)`",
        )),
        _ => Ok(()),
    }
}

fn path_fields(spec: &ToolSpec, route: &Route) -> Result<Node, Mistake> {
    let mut path = Node::closed_object();
    for name in route.captures() {
        path.object_mut().put(name, Node::of_types(JsonType::String).into(), true);
    }
    add_described(&mut path, spec, Location::Path);
    let has_captures = route.captures().next().is_some();
    let extracted = spec
        .inputs
        .iter()
        .filter(|input| input.kind == InputKind::Path && (has_captures || !input.optional));
    for of_type in extracted.filter_map(|input| input.schema).chain(spec.path) {
        type_captures(path.object_mut(), &schema::of_input_type(of_type)?, route)?;
    }
    Ok(path)
}

fn bodies_of(
    spec: &ToolSpec,
    routed_with_body: bool,
    path: &mut Node,
    query: &mut Node,
) -> Result<Bodies, Mistake> {
    let extractor = spec.inputs.iter().find_map(|input| match input.kind {
        InputKind::Body(encoding) => Some((input, encoding)),
        _ => None,
    });
    let described = spec.interface().and_then(|interface| interface.body.as_ref());
    let reads_body =
        extractor.is_some() || described.is_some() || routed_with_body || spec.reads_body;
    // A handler that takes text or bytes, and is given a type for them, parses them itself.
    let typed_encoding =
        match extractor.map(|(_, encoding)| encoding).or(described.map(|body| body.encoding)) {
            Some(encoding @ (Encoding::Form(_) | Encoding::Multipart)) => encoding,
            _ => Encoding::Json,
        };
    let own: Option<(SchemaFn, Encoding)> = match (spec.body, extractor) {
        (WrittenType::Type(of_type), _) => Some((of_type, typed_encoding)),
        (WrittenType::Unwritten, Some((&Input { schema: Some(of_type), .. }, encoding))) => {
            Some((of_type, encoding))
        }
        _ => None,
    };

    if let Some(family) = &spec.family
        && let MemberSource::Named(source) = &family.members
    {
        let key = KeyParameter::take(&family.parameter, path.object_mut(), query.object_mut())?;
        // Nothing is known of a handler on a plain router, so it gets a body unless its query is open.
        let gets_body = reads_body || spec.handler.is_none() && !query.object().is_declared_open();
        return Ok(Bodies::Members {
            source: source.clone(),
            key,
            encoding: gets_body.then_some(typed_encoding),
        });
    }
    if let (Some(described), None) = (described, own) {
        return Ok(match &spec.family {
            Some(family) => Bodies::Variants(variants(&described.document, &family.parameter)?),
            None => {
                let body = ToolBody::new(described.document.clone(), described.encoding)?;
                Bodies::Own(Some(ToolBody { optional: !described.is_required, ..body }))
            }
        });
    }
    let Some((of_type, encoding)) = own else {
        let needs_none = !reads_body || matches!(spec.body, WrittenType::Nothing);
        return if needs_none && spec.family.is_none() {
            Ok(Bodies::Own(None))
        } else {
            Err(body_unknown())
        };
    };
    typed_bodies(spec, of_type, encoding, extractor.map(|(input, _)| input))
}

/// For a body that a Rust type describes. `input` is the extractor that reads it, if that is known.
fn typed_bodies(
    spec: &ToolSpec,
    of_type: SchemaFn,
    encoding: Encoding,
    input: Option<&Input>,
) -> Result<Bodies, Mistake> {
    let document = schema::of_input_type(of_type)?;
    if encoding == Encoding::Json {
        flattened::check_maps(&document, spec)?;
        check_json_type(&document, spec.json_trial, spec)?;
    }
    if let Some(family) = &spec.family {
        return Ok(Bodies::Variants(variants(&document, &family.parameter)?));
    }
    let body = ToolBody {
        optional: input.is_some_and(|input| input.optional),
        ..ToolBody::new(document.clone(), encoding)?
    };
    if let Encoding::Form(_) = encoding {
        let trial = input.and_then(|input| input.trial);
        let form = TextType { document, fields: Node::clone(&body.document.root), trial };
        check_text_type(&form, spec)?;
        check_aliases(&form, form.fields.object(), spec)?;
    }
    Ok(Bodies::Own(Some(body)))
}

fn body_unknown() -> Mistake {
    let message = "its last parameter reads the request body, and sezzlee does not know its schema. Write `body = T`, or \
                   `body = ()` if it needs none; implement `sezzlee::ToolInput` for an extractor of your own; or turn \
                   on sezzlee's feature `axum-extra`, `validator`, `garde` or `multipart` for one of theirs";
    Mistake::new(BodyUnknown, message)
}

fn refused_fields(spec: &ToolSpec) -> Result<FieldPaths, Mistake> {
    if spec.fills.len() > FillSet::CAPACITY {
        return Err(Mistake::new(
            ArgumentUnresolved,
            format!("a tool has at most {} fills", FillSet::CAPACITY),
        ));
    }
    let names: Vec<&str> = spec.subtracted().map(|(name, _)| name).collect();
    for (index, name) in names.iter().enumerate() {
        if names[..index].contains(name) {
            let message =
                format!("`{name}` is already hidden or filled; name it once (`fill` hides too)");
            return Err(Mistake::new(ArgumentUnresolved, message));
        }
    }
    field_paths(names.into_iter())
}

pub(super) fn field_paths<'a>(names: impl Iterator<Item = &'a str>) -> Result<FieldPaths, Mistake> {
    FieldPaths::new(names).ok_or_else(|| {
        let message = format!(
            "its dotted names have more than {} steps together; write shorter ones",
            FieldPaths::MAX_STEPS
        );
        Mistake::new(ArgumentUnresolved, message)
    })
}

fn check_headers(spec: &ToolSpec, publishing: &Publishing) -> Result<(), Mistake> {
    let refuse = |name: &str, problem: &str| {
        Err(Mistake::new(ArgumentUnresolved, format!("`{name}`: {problem}")))
    };
    for name in spec.headers.iter().chain(&spec.cookies) {
        if HeaderName::try_from(name).is_err() {
            return refuse(
                name,
                "not a header or cookie name; use letters, digits and `-`, as in \"If-Match\"",
            );
        }
    }
    for name in &spec.headers {
        if headers::reserved_as(name).is_some() {
            return refuse(
                name,
                "a model must not choose a header that identifies the caller or frames the request; remove it",
            );
        }
    }
    let cookie = (!spec.cookies.is_empty()).then_some("cookie");
    for name in spec.headers.iter().map(String::as_str).chain(cookie) {
        if publishing.forwards(name) {
            return refuse(
                name,
                "this header is forwarded from the agent's request, and an argument could override it; choose one",
            );
        }
    }
    Ok(())
}

fn check_limits(spec: &ToolSpec) -> Result<(), Mistake> {
    if spec.timeout.is_some_and(|timeout| timeout.is_zero()) || spec.max_result_bytes == Some(0) {
        return Err(Mistake::new(
            InvalidSetting,
            "`timeout_ms` and `max_result_bytes` are numbers above zero",
        ));
    }
    Ok(())
}
