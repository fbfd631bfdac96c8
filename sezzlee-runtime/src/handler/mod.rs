//! What handlers take and return, beyond what axum gives them.

mod ask;
mod caller;
pub(crate) mod content;
mod progress;
mod upload;
mod validation_errors;

pub use ask::{Ask, AskError};
pub use caller::Caller;
pub use content::{Block, Content, Role};
pub use progress::{Progress, ProgressUpdate, progress_channel};
pub use upload::Upload;
pub use validation_errors::ValidationErrors;
