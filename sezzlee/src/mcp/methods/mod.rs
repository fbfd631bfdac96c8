//! What each method does.

mod batch;
pub(super) mod call;
mod complete;
pub(super) mod detached;
mod lifecycle;
pub(super) mod list;
mod listen;
pub(super) mod render;
pub(super) mod session_list;
mod streamed;
mod views;
mod watch;
