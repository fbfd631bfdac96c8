//! A request and its result as a document describes them, rather than as Rust types do.

#![cfg_attr(not(feature = "openapi"), allow(dead_code))]

use axum::http::HeaderValue;

use super::{Encoding, Location};
use crate::schema::{Document, Schema};

/// Which operation of the server's documents a spec stands for.
#[derive(Clone)]
pub(crate) enum OperationName {
    /// An id, or a method and a path.
    Written(String),
    /// The function's name is the id, unless the spec has a route.
    OfFunction(String),
}

#[derive(Clone, Default)]
pub(crate) struct Interface {
    pub(crate) parameters: Vec<DescribedParameter>,
    pub(crate) body: Option<DescribedBody>,
    pub(crate) output: Option<Document>,
    /// Set where the operation could answer in another type than JSON.
    pub(crate) accept: Option<HeaderValue>,
    /// The names of credentials, which no argument may write.
    pub(crate) credentials: Vec<String>,
    /// The paths of the operation's servers, one of which may stand before its route.
    pub(crate) base_paths: Vec<String>,
}

#[derive(Clone)]
pub(crate) struct DescribedParameter {
    pub(crate) location: Location,
    pub(crate) name: String,
    /// It refers to nothing.
    pub(crate) schema: Schema,
    pub(crate) is_required: bool,
    pub(crate) style: Style,
}

#[derive(Clone)]
pub(crate) struct DescribedBody {
    pub(crate) document: Document,
    pub(crate) encoding: Encoding,
    /// `None` for the encoding's own.
    pub(crate) media_type: Option<HeaderValue>,
    pub(crate) is_required: bool,
    /// The fields of a body that is sent as one text, such as XML, where no rule can reach them.
    pub(crate) fields_in_text: Vec<String>,
    /// Those of a form's fields that have one.
    pub(crate) styles: Vec<(String, Style)>,
}

/// How a list or an object is written as text. The examples are of `a = [1, 2]` or `a = {"b": 1}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    /// `a=1&a=2`, `b=1`
    Exploded,
    /// `a=1&a=2`, `a={"b":1}`
    ByType,
    /// `a=1,2`, `a=b,1`
    Delimited(char),
    /// `a[0]=1&a[1]=2`, `a[b]=1`
    Deep,
    /// `1,2`, and `b,1` or `b=1`
    Simple { explode: bool },
    /// `.1,2` or `.1.2`
    Label { explode: bool },
    /// `;a=1,2` or `;a=1;a=2`
    Matrix { explode: bool },
    /// `[1,2]`
    Json,
}

impl Interface {
    pub(crate) fn parameter(&self, location: Location, name: &str) -> Option<&DescribedParameter> {
        self.parameters.iter().find(|own| own.location == location && own.name == name)
    }

    pub(crate) fn style_in_form(&self, field: &str) -> Style {
        let mut styles = self.body.iter().flat_map(|body| &body.styles);
        styles.find(|(name, _)| name == field).map_or(Style::ByType, |(_, style)| *style)
    }
}
