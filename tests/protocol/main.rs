//! What a client sees of the protocols and transports, mostly over loopback sockets.

mod app;
mod log;
mod wire;

mod a2a_card;
mod a2a_messages;
mod access;
mod batches;
mod endpoints;
mod forwarding;
mod hanging_up;
mod headers;
mod jsonrpc;
mod limits;
mod notices;
mod observing;
mod origins;
mod revisions;
mod stdio;
