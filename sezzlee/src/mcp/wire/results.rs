//! What the results of all methods have in common.

use serde::Serialize;

use super::revision::Revision;
use crate::{
    jsonrpc::{self, Id, splice::ObjectWriter},
    mcp::ServerInfo,
};

/// The `resultType` of a request that needs nothing more.
pub(crate) const COMPLETE: &str = "complete";

#[derive(Serialize)]
pub(crate) struct ResultMeta<'a> {
    #[serde(rename = "io.modelcontextprotocol/serverInfo")]
    pub(crate) server_info: &'a ServerInfo,
    #[serde(rename = "io.modelcontextprotocol/subscriptionId")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) subscription: Option<&'a Id<'a>>,
}

/// A reload can come at any time, so nothing is promised to stay fresh.
const TTL_MS: u64 = 0;

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum CacheScope {
    Public,
    Private,
}

/// Says who may keep a result, where its revision has a way to.
pub(crate) fn write_caching(result: &mut ObjectWriter<'_>, revision: Revision, scope: CacheScope) {
    if revision.is_stateless() {
        result.value("ttlMs", &TTL_MS);
        result.value("cacheScope", &scope);
    }
}

pub(crate) struct Results {
    pub(crate) server_info: ServerInfo,
    /// A [`ResultMeta`] as JSON, which every result has since revision 2026-07-28.
    meta: String,
}

impl Results {
    pub(crate) fn new(server_info: ServerInfo) -> Self {
        let meta = jsonrpc::to_text(&ResultMeta { server_info: &server_info, subscription: None });
        Self { server_info, meta }
    }

    /// A response whose result has the fields that `write` adds, beside those of its revision.
    pub(crate) fn spliced(
        &self,
        id: &Id<'_>,
        revision: Revision,
        write: impl FnOnce(&mut ObjectWriter<'_>),
    ) -> Vec<u8> {
        jsonrpc::spliced_response(id, |result| {
            if revision.is_stateless() {
                self.begin(result, COMPLETE);
            }
            write(result);
        })
    }

    /// Writes the fields that every result has since revision 2026-07-28.
    pub(crate) fn begin(&self, result: &mut ObjectWriter<'_>, result_type: &'static str) {
        result.word("resultType", result_type);
        result.json("_meta", &self.meta);
    }
}
