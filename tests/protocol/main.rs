//! What a client sees of the protocols and transports, mostly over loopback sockets.

mod a2a_client;
mod app;
mod log;
mod pipe;
#[path = "../shared_store.rs"]
mod shared_store;
mod wire;

mod a2a_access;
mod a2a_card;
mod a2a_messages;
mod access;
mod approval;
mod asking;
mod batches;
mod bytes_in_flight;
mod cancelling;
mod endpoints;
mod extractor;
mod forwarding;
mod hanging_up;
mod headers;
mod jsonrpc;
mod limits;
mod long_checks;
mod media;
mod notices;
mod oauth;
mod observing;
mod origins;
mod prompts;
mod public_api;
mod resources;
mod revisions;
mod shares;
mod stdio;
mod subscriptions;
mod tasks;
mod traces;
