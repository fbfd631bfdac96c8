//! How one tool's arguments become a request, worked out once.
//!
//! An [`Endpoint`] is what a declaration and its route say. With a body schema, the handler's own
//! or a member's, it gives a [`Layout`]: the published arguments and where each goes. A [`Plan`]
//! is a layout compiled for calls.

mod body;
mod cache;
mod endpoint;
mod join;
mod key;
mod layout;
mod locate;
mod output;
mod parameters;
mod place_schemas;
mod variants;
mod wiring;

pub(crate) use body::Body;
pub(crate) use cache::CachedPlan;
pub use endpoint::Publishing;
pub(crate) use endpoint::{Bodies, Endpoint};
pub(crate) use layout::Layout;
pub(crate) use output::Output;
pub(crate) use wiring::{BodyPlacement, Place, Wiring};

use crate::{
    DiagnosticCode,
    arguments::{Checker, Shapes},
    schema::SchemaError,
};

pub(crate) struct Plan {
    pub(crate) checker: Checker,
    pub(crate) wiring: Wiring,
    /// The shapes of the request's places, for a tool that has fills or takes a multipart form.
    pub(crate) place_shapes: Option<Shapes>,
}

impl Plan {
    pub(crate) fn compile(layout: Layout) -> Result<Self, SchemaError> {
        Ok(Self {
            place_shapes: layout.places.as_ref().map(Shapes::compile).transpose()?,
            checker: Checker::compile(layout.arguments)?,
            wiring: layout.wiring,
        })
    }
}

/// A diagnostic that does not know its subject yet.
#[derive(Debug)]
pub(crate) struct Mistake {
    pub(crate) code: DiagnosticCode,
    pub(crate) message: String,
}

impl Mistake {
    pub(crate) fn new(code: DiagnosticCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}

impl From<SchemaError> for Mistake {
    fn from(error: SchemaError) -> Self {
        Self::new(DiagnosticCode::ArgumentUnresolved, format!("its schema cannot be used: {error}"))
    }
}
