//! The server as an OAuth resource: its metadata, and the checking of access tokens.

#[cfg(feature = "oauth")]
mod discovery;
#[cfg(feature = "oauth")]
mod keys;
mod metadata;
#[cfg(feature = "oauth")]
mod renewal;
#[cfg(feature = "oauth")]
mod settings;
#[cfg(feature = "oauth")]
mod token;
#[cfg(feature = "oauth")]
mod verifier;

pub use self::metadata::ResourceMetadata;
#[cfg(feature = "a2a")]
pub(crate) use self::metadata::is_url;
pub(crate) use self::metadata::{ProtectedResource, WELL_KNOWN};
#[cfg(feature = "oauth")]
pub use self::settings::OAuth;
#[cfg(feature = "oauth")]
pub(crate) use self::verifier::Verifier;
