//! What an operation answers when it succeeds.

use axum::http::HeaderValue;
use jsonschema::JsonType;

use super::{api_document::entries, body::MediaKind, lower::Lowering};
use crate::{
    json::Json,
    schema::{Direction, Document, Node},
    spec::Interface,
};

impl<'a> Lowering<'_, 'a> {
    /// A result has a schema only if every success is JSON, or has no body.
    pub(super) fn responses(
        &mut self,
        operation: Json<'a>,
        needs_schema: bool,
        interface: &mut Interface,
    ) -> Result<(), String> {
        let (mut options, mut may_be_empty, mut is_always_json) = (Vec::new(), false, true);
        for (_, response) in
            entries(operation, "responses").filter(|(status, _)| status.starts_with('2'))
        {
            let response = match self.api.follow(response) {
                Err(_) if !needs_schema => continue,
                response => response?,
            };
            let offered: Vec<_> = entries(response, "content").collect();
            let best = offered.iter().min_by_key(|(name, _)| MediaKind::of(name));
            match best {
                None => may_be_empty = true,
                Some((name, media)) if MediaKind::of(name) <= MediaKind::OtherJson => {
                    if offered.len() > 1 && !name.contains('*') {
                        interface.accept = HeaderValue::from_str(name).ok();
                    }
                    if needs_schema {
                        options
                            .push(self.schema_in(self.api.follow(*media)?, Direction::Response)?);
                    }
                }
                Some(_) => is_always_json = false,
            }
        }
        options.dedup();
        if is_always_json && !options.is_empty() {
            options.extend(may_be_empty.then(|| Node::of_types(JsonType::Null).into()));
            interface.output = Some(Document::of(Node::any_of(options)));
        }
        Ok(())
    }
}
