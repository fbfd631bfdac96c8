//! What each method does.

mod batch;
pub(super) mod call;
mod lifecycle;
pub(super) mod list;
pub(super) mod owned;
pub(super) mod render;
pub(super) mod session_list;
mod streamed;
mod subscribe;
mod views;
mod watch;
