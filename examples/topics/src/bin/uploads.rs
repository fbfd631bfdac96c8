//! Files in and out. An agent's base64 reaches the handler as an ordinary multipart form, and
//! `Content` answers with several blocks, here a caption and an image.
//!
//! ```sh
//! cargo run -p topics --bin uploads
//! npx @modelcontextprotocol/inspector --cli http://127.0.0.1:3000/mcp \
//!     --method tools/call --tool-name preview_photo --tool-arg caption=Dot \
//!     'photo={"mediaType":"image/gif","data":"R0lGODlhAQABAIAAAAAAAP///ywAAAAAAQABAAACAkQBADs="}'
//! ```

use axum::{extract::Multipart, http::StatusCode, response::Result};
use schemars::JsonSchema;
use sezzlee::{BoxError, Content, Router, Server, Upload, routing::post};

// `Multipart` does not say which parts it expects, so this type does.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct PhotoForm {
    photo: Upload,
    /// Shown above the photo.
    caption: Option<String>,
}

/// Shows a product photo with its caption and size, without storing it.
#[sezzlee::tool(read_only, body = PhotoForm)]
async fn preview_photo(mut form: Multipart) -> Result<Content> {
    let (mut caption, mut photo) = ("Untitled".to_owned(), None);
    while let Some(part) = form.next_field().await? {
        let media_type = part.content_type().unwrap_or_default().to_owned();
        match part.name() {
            Some("caption") => caption = part.text().await?,
            Some("photo") if media_type.starts_with("image/") => {
                photo = Some((media_type, part.bytes().await?));
            }
            _ => {}
        }
    }
    let (media_type, bytes) =
        photo.ok_or((StatusCode::UNPROCESSABLE_ENTITY, "`photo` needs an image media type."))?;
    Ok(Content::new().text(format!("{caption} ({} bytes)", bytes.len())).media(media_type, bytes))
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let api = Router::new().route("/photos/preview", post(preview_photo));
    let server = Server::builder(api).allow_anonymous().build().await?;

    let port = std::env::var("PORT").unwrap_or("3000".into());
    let listener = tokio::net::TcpListener::bind(format!("127.0.0.1:{port}")).await?;
    println!("MCP is at http://{}/mcp", listener.local_addr()?);
    Ok(axum::serve(listener, server).await?)
}
