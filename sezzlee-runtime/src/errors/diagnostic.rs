//! What is wrong with a catalog, and how to fix it.

use std::fmt;

/// The kind of a [`Diagnostic`]. It prints, and compares with strings, as `name_collision` does.
#[derive(Clone, Copy, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum DiagnosticCode {
    /// Two tools have one name.
    NameCollision,
    /// A handler is on several routes, or two things claim one route.
    RouteAmbiguous,
    /// A handler's `Path` does not fit its route's captures.
    PathMismatch,
    /// A handler reads a body whose schema is not known.
    BodyUnknown,
    /// A `hide`, `fill`, `hide_output` or `header` cannot do what it says.
    ArgumentUnresolved,
    /// A query or form has a field that its extractor cannot read.
    UnsupportedQueryShape,
    /// A family's parameter is not among its endpoint's inputs.
    FamilyParameterUnresolved,
    /// A resource's URI does not fit its handler, or its route is no `GET`.
    ResourceUnresolved,
    /// A family names a source that the builder was not given.
    UnknownFamilySource,
    /// Neither `authenticate` nor `allow_anonymous` was called.
    AccessNotConfigured,
    /// A value given to the builder is malformed.
    InvalidSetting,
    /// The router has no route to a tool's handler.
    ToolNotRouted,
    /// A tool is marked read-only, and its route's method is one that writes.
    HintContradicted,
    /// An OpenAPI operation that code names is missing or repeated, or cannot be a tool.
    OperationUnresolved,
    /// A selected operation cannot be a tool, and is left out.
    OperationLeftOut,
    /// Some clients refuse a tool's name.
    NameNotPortable,
    /// More tools are listed than some clients accept.
    TooManyListedTools,
    /// A listed tool's description or input schema is longer than some clients accept.
    DefinitionTooLong,
    /// A member is left out.
    FamilyMemberRejected,
    /// A source has never answered, so its families publish nothing.
    FamilySourceFailed,
    /// A family has no members, so it publishes nothing.
    FamilyWithoutMembers,
    /// A source failed, so the members that it last returned stay.
    FamilySourceStale,
}

impl DiagnosticCode {
    /// The code as the manual lists it.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

impl fmt::Display for DiagnosticCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for DiagnosticCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl PartialEq<&str> for DiagnosticCode {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

/// One finding about the catalog.
///
/// ```
/// use sezzlee::{Router, Server};
///
/// /// Nobody has routed this handler.
/// #[sezzlee::tool]
/// async fn forgotten() {}
///
/// # #[tokio::main] async fn main() {
/// let error = Server::builder(Router::new()).allow_anonymous().build().await.unwrap_err();
/// let finding = error.diagnostics().iter().find(|finding| finding.subject().contains("forgotten"));
/// assert_eq!(finding.unwrap().code(), "tool_not_routed");
/// # }
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    code: DiagnosticCode,
    subject: String,
    message: String,
}

impl Diagnostic {
    pub(crate) fn new(code: DiagnosticCode, subject: &str, message: impl AsRef<str>) -> Self {
        Self { code, subject: one_line(subject), message: one_line(message.as_ref()) }
    }

    /// The kind of finding.
    pub fn code(&self) -> DiagnosticCode {
        self.code
    }

    /// The tool, member, source or setting that it is about.
    pub fn subject(&self) -> &str {
        &self.subject
    }

    /// The cause and the fix.
    pub fn message(&self) -> &str {
        &self.message
    }
}

/// A diagnostic that does not know its subject yet.
#[derive(Clone, Debug)]
pub struct Mistake {
    pub(crate) code: DiagnosticCode,
    pub(crate) message: String,
}

impl Mistake {
    /// `message` should say what to write instead.
    pub fn new(code: DiagnosticCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    /// Names the tool or setting that has it.
    pub fn about(self, subject: &str) -> Diagnostic {
        Diagnostic::new(self.code, subject, self.message)
    }

    /// The error of a build that has no other mistake.
    pub fn into_build_error(self, subject: &str) -> BuildError {
        BuildError::new(vec![self.about(subject)])
    }
}

/// Findings quote rows of a table and are logged, so a row must not be able to forge a log line.
fn one_line(text: &str) -> String {
    super::truncate(text, 1000).replace(char::is_control, " ")
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: `{}`: {}", self.code, self.subject, self.message)
    }
}

macro_rules! error_of_diagnostics {
    ($(#[$doc:meta])* $name:ident, $heading:literal) => {
        $(#[$doc])*
        pub struct $name(Vec<Diagnostic>);

        impl $name {
            pub(crate) fn new(diagnostics: Vec<Diagnostic>) -> Self {
                Self(diagnostics)
            }

            /// Every cause.
            pub fn diagnostics(&self) -> &[Diagnostic] {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str($heading)?;
                self.0.iter().try_for_each(|diagnostic| write!(f, "\n- {diagnostic}"))
            }
        }

        // `main` and `unwrap` print `Debug`, and that is where people read these.
        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl std::error::Error for $name {}
    };
}

error_of_diagnostics! {
    /// The mistakes that kept a server from being built.
    BuildError, "the server cannot be built:"
}

error_of_diagnostics! {
    /// Why a reload was refused. The catalog is as it was.
    ReloadError, "the reload was refused, and the current catalog kept:"
}
