use axum::{
    Json,
    http::header::CONTENT_TYPE,
    response::{IntoResponse, Response},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};

/// The blocks travel in the body, not beside it, so that the app's layers see what the agent gets.
pub(crate) const MEDIA_TYPE: &str = "application/vnd.sezzlee.content+json";

/// A response of several blocks, such as a chart with its caption.
///
/// An agent gets one content block for each. A REST client gets them as a JSON array.
///
/// ```
/// use sezzlee::Content;
///
/// /// Draws this year's sales.
/// #[sezzlee::tool(read_only)]
/// async fn sales_chart() -> Content {
///     Content::new().text("Sales by month").media("image/png", b"\x89PNG")
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// # use sezzlee::routing::*;
/// # let api = sezzlee::Router::new().route("/chart", get(sales_chart));
/// # let builder = sezzlee::Server::builder(api).allow_anonymous().allow_unrouted_tools();
/// # let client = sezzlee::testing::Client::new(&builder.build().await?);
/// let result = client.call("sales_chart", serde_json::json!({})).await?;
/// assert_eq!(result.content()[0]["text"], "Sales by month");
/// assert_eq!(result.content()[1]["type"], "image");
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Content(Vec<Block>);

/// One piece of a result.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Block {
    /// Plain text.
    Text {
        /// As the handler gave it.
        text: String,
    },
    /// A text with an address of its own.
    Document {
        /// The address under which a client files it.
        uri: String,
        /// Such as `text/markdown`.
        media_type: String,
        /// The whole document.
        text: String,
    },
    /// Bytes in base64. The media type tells an image or audio from any other file.
    Bytes {
        /// Such as `image/png`.
        media_type: String,
        /// The bytes, in base64.
        data: String,
    },
    /// The address of a resource that the client can read.
    Link {
        /// What a client reads to get the resource.
        uri: String,
        /// What a client shows for it.
        name: String,
    },
    /// Says whose message the blocks after it are.
    Turn {
        /// Who says the blocks that follow.
        role: Role,
    },
}

/// Who speaks in a conversation.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The person.
    User,
    /// The model.
    Assistant,
}

impl Block {
    pub(crate) fn bytes(media_type: String, bytes: &[u8]) -> Self {
        Self::Bytes { media_type, data: BASE64_STANDARD.encode(bytes) }
    }
}

impl Content {
    /// A response with no blocks yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a text.
    pub fn text(self, text: impl Into<String>) -> Self {
        self.with(Block::Text { text: text.into() })
    }

    /// Adds an image, audio or other bytes, according to `media_type`.
    pub fn media(self, media_type: impl Into<String>, bytes: impl AsRef<[u8]>) -> Self {
        self.with(Block::bytes(media_type.into(), bytes.as_ref()))
    }

    /// Embeds a text document that is known by `uri`.
    pub fn document(
        self,
        uri: impl Into<String>,
        media_type: impl Into<String>,
        text: impl Into<String>,
    ) -> Self {
        self.with(Block::Document {
            uri: uri.into(),
            media_type: media_type.into(),
            text: text.into(),
        })
    }

    /// Adds a link to a resource, which the client can read if it wants to.
    pub fn link(self, uri: impl Into<String>, name: impl Into<String>) -> Self {
        self.with(Block::Link { uri: uri.into(), name: name.into() })
    }

    /// In a prompt, makes what follows a message of the user, as it is at first.
    pub fn user(self) -> Self {
        self.with(Block::Turn { role: Role::User })
    }

    /// In a prompt, makes what follows a message of the assistant.
    pub fn assistant(self) -> Self {
        self.with(Block::Turn { role: Role::Assistant })
    }

    fn with(mut self, block: Block) -> Self {
        self.0.push(block);
        self
    }
}

impl IntoResponse for Content {
    fn into_response(self) -> Response {
        ([(CONTENT_TYPE, MEDIA_TYPE)], Json(self.0)).into_response()
    }
}
