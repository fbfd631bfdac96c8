//! What is said about a family.

use super::{Confirm, Hints};

#[derive(Clone)]
pub(crate) struct FamilySpec {
    /// The path or query parameter, or the enum's tag, that selects a member.
    pub(crate) parameter: String,
    /// Stands before each member's name.
    pub(crate) prefix: String,
    pub(crate) members: MemberSource,
}

#[derive(Clone)]
pub(crate) enum MemberSource {
    /// The name of one of the builder's sources.
    Named(String),
    /// The variants of the body's enum, with what is said about some of them.
    Variants(Vec<VariantSpec>),
}

#[derive(Clone)]
pub(crate) struct VariantSpec {
    pub(crate) tag: String,
    pub(crate) name: Option<String>,
    pub(crate) hints: Hints,
    pub(crate) confirm: Confirm,
    pub(crate) scopes: Vec<String>,
}
