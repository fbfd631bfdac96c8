/// What a handler is offered as. All three are declared, routed, authorised and limited alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ToolKind {
    /// An action that a model chooses.
    Tool,
    /// Data with an address, which a user or the client attaches.
    Resource,
    /// Messages with which a user starts a conversation.
    Prompt,
}

impl ToolKind {
    /// `tool`, `resource` or `prompt`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Tool => "tool",
            Self::Resource => "resource",
            Self::Prompt => "prompt",
        }
    }
}

/// The `task` key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TaskSupport {
    /// It is always an ordinary call.
    #[default]
    Never,
    /// It is a task for a client that can follow one, and an ordinary call for any other.
    Optional,
    /// A client that cannot follow a task is refused.
    Required,
}

impl From<bool> for TaskSupport {
    fn from(is_task: bool) -> Self {
        if is_task { Self::Optional } else { Self::Never }
    }
}
