/// What a tool's author has said about its behaviour.
///
/// Each hint has three values: `None` means that nothing was said, and is absent on the wire.
///
/// ```
/// /// Adds a label to a parcel.
/// #[sezzlee::tool(idempotent, destructive = false)]
/// async fn add_label() {}
///
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// # use sezzlee::routing::*;
/// # let api = sezzlee::Router::new().route("/labels", put(add_label));
/// # let builder = sezzlee::Server::builder(api).allow_anonymous().allow_unrouted_tools();
/// # let server = builder.build().await?;
/// let hints = server.catalog().tool("add_label").unwrap().hints();
/// assert_eq!(hints.idempotent, Some(true));
/// assert_eq!(hints.destructive, Some(false));
/// assert_eq!(hints.open_world, None);
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hints {
    /// The tool changes nothing.
    pub read_only: Option<bool>,
    /// The tool may delete or overwrite data.
    pub destructive: Option<bool>,
    /// Repeating a call has no further effect.
    pub idempotent: Option<bool>,
    /// The tool reaches systems outside the app.
    pub open_world: Option<bool>,
}

impl Hints {
    /// Whether the tool is marked read-only.
    pub fn is_read_only(self) -> bool {
        self.read_only == Some(true)
    }

    fn is_destructive(self) -> bool {
        self.destructive == Some(true)
    }

    pub(crate) fn is_safe_to_repeat(self) -> bool {
        self.is_read_only() || self.idempotent == Some(true)
    }

    pub(crate) fn is_contradictory(self) -> bool {
        self.is_read_only() && self.is_destructive()
    }

    /// A member's hints over its endpoint's, without inheriting a contradiction.
    pub(crate) fn over(self, endpoint: Self) -> Self {
        let read_only = endpoint.read_only.filter(|&said| !(said && self.is_destructive()));
        let destructive = endpoint.destructive.filter(|&said| !(said && self.is_read_only()));
        Self {
            read_only: self.read_only.or(read_only),
            destructive: self.destructive.or(destructive),
            idempotent: self.idempotent.or(endpoint.idempotent),
            open_world: self.open_world.or(endpoint.open_world),
        }
    }
}
