//! From what the compiler found out about a handler to a [`ToolSpec`].

use std::time::Duration;

use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;

use super::{
    Declaration, DeclaredFamily, DeclaredFill, DeclaredHandler, DeclaredMembers, DeclaredOperation,
    Parameter, SEZZLEE_TOOLS, ToolInput,
    extractors::{Data, Extractor},
    trial,
};
use crate::{
    json::quoted,
    spec::{
        Confirm, Encoding, FamilySpec, Fill, FillOrigin, HandlerFunction, Input, InputKind,
        MemberSource, OperationName, ToolSpec, VariantSpec, for_agents,
    },
};

/// A spec for each `#[sezzlee::tool]` of the program.
pub(crate) fn declared_specs() -> impl Iterator<Item = ToolSpec> {
    SEZZLEE_TOOLS.iter().map(lower)
}

fn lower(declared: &Declaration) -> ToolSpec {
    let description = declared.description.map_or_else(|| for_agents(declared.docs), str::to_owned);
    let mut spec = ToolSpec {
        kind: declared.kind,
        uri: declared.uri.map(str::to_owned),
        media_type: declared.media_type.map(str::to_owned),
        title: declared.title.map(str::to_owned),
        hints: declared.hints,
        tags: owned(declared.tags),
        keywords: owned(declared.keywords),
        handler: Some(handler(declared)),
        operation: declared.operation.as_ref().map(|operation| match operation {
            DeclaredOperation::Id(id) => OperationName::Written((*id).to_owned()),
            DeclaredOperation::OfFunction => {
                OperationName::OfFunction(function_name(declared).to_owned())
            }
        }),
        described: declared
            .describe
            .iter()
            .map(|&(name, text)| (name.into(), text.into()))
            .collect(),
        required: owned(declared.require),
        route: declared.route.map(str::to_owned),
        reads_body: declared.reads_body,
        json_trial: declared.json_trial,
        path: declared.path,
        query: declared.query,
        query_trial: declared.query_trial,
        body: declared.body,
        output: declared.output,
        headers: owned(declared.headers),
        cookies: owned(declared.cookies),
        hide: owned(declared.hide),
        fills: declared.fill.iter().map(|(field, value)| fill(field, value)).collect(),
        hide_output: owned(declared.hide_output),
        show_output: owned(declared.show_output),
        show_headers: owned(declared.show_headers),
        unchecked_names: declared.unchecked_names,
        scopes: owned(declared.scopes),
        confirm: declared.confirm.map(Confirm::from).unwrap_or_default(),
        task: declared.task,
        pinned: declared.pinned,
        skill: declared.skill,
        timeout: declared.timeout_ms.map(Duration::from_millis),
        max_result_bytes: declared.max_result_bytes,
        family: declared.family.as_ref().map(family),
        ..ToolSpec::new(declared.function.into(), declared.name.into(), description)
    };
    for (index, parameter) in declared.parameters.iter().enumerate() {
        let is_the_body = declared.reads_body && index + 1 == declared.parameters.len();
        match *parameter {
            Parameter::Input(input) => spec.inputs.push(input),
            Parameter::Unexplained(written) if !is_the_body => spec.unexplained.push(written),
            _ => {}
        }
    }
    spec
}

fn owned(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.to_owned()).collect()
}

fn function_name(declared: &Declaration) -> &'static str {
    declared.function.rsplit("::").next().unwrap_or_default()
}

fn handler(declared: &Declaration) -> HandlerFunction {
    match declared.handler {
        DeclaredHandler::Plain(type_id) => HandlerFunction::Plain(type_id()),
        DeclaredHandler::Generic(type_beside) => {
            let scope = type_beside().rsplitn(4, "::").last().unwrap_or_default();
            HandlerFunction::Generic(format!("{scope}::{}", function_name(declared)))
        }
    }
}

fn fill(field: &str, value: &DeclaredFill) -> Fill {
    let origin = match *value {
        DeclaredFill::Claim(name) => FillOrigin::Claim(name.to_owned()),
        DeclaredFill::Text(text) => FillOrigin::Literal(quoted(text)),
        DeclaredFill::Literal(json) => FillOrigin::Literal(json.to_owned()),
    };
    Fill { field: field.to_owned(), origin }
}

fn family(declared: &DeclaredFamily) -> FamilySpec {
    let members = match declared.members {
        DeclaredMembers::Source(name) => MemberSource::Named(name.to_owned()),
        DeclaredMembers::Variants(variants) => {
            let variants = variants.iter().map(|variant| VariantSpec {
                tag: variant.tag.to_owned(),
                name: variant.name.map(str::to_owned),
                hints: variant.hints,
                confirm: variant.confirm.map(Confirm::from).unwrap_or_default(),
                scopes: owned(variant.scopes),
            });
            MemberSource::Variants(variants.collect())
        }
    };
    FamilySpec {
        parameter: declared.parameter.to_owned(),
        prefix: declared.prefix.to_owned(),
        members,
    }
}

impl ToolSpec {
    /// Adds the arguments of one of the handler's extractors, as the attribute would:
    /// `.input::<Form<Login>>()`, `.input::<Bytes>()`.
    pub fn input<E>(mut self) -> Self
    where
        E: ToolInput<Like: Extractor<Data: JsonSchema + DeserializeOwned>>,
    {
        let kind = <E::Like as Extractor>::KIND;
        if kind == InputKind::Body(Encoding::Json) {
            self.json_trial = Some(trial::of_json::<Data<E>>);
        }
        self.inputs.push(Input {
            kind,
            optional: <E::Like as Extractor>::OPTIONAL,
            schema: Some(SchemaGenerator::subschema_for::<Data<E>>),
            trial: trial::of_text::<Data<E>>(kind),
        });
        self
    }
}
