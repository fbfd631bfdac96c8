//! MCP over standard input and output: one message a line.

use std::{collections::HashMap, io, sync::Arc};

use axum::http::{HeaderName, HeaderValue, Request};
use bytes::{Bytes, BytesMut};
use futures_util::{StreamExt, stream::BoxStream};
use serde_json::value::RawValue;
use sezzlee_runtime::Caller;
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt},
    sync::mpsc,
    task::{AbortHandle, JoinSet},
};
use tokio_util::{
    codec::{AnyDelimiterCodec, AnyDelimiterCodecError, Decoder, FramedRead},
    sync::CancellationToken,
};

use crate::{
    agent::Visit,
    jsonrpc::{self, Error, INVALID_REQUEST, Id, Message},
    mcp::{Mcp, Params, Reply, Transport},
};

/// Messages that may wait for the client to read them.
const BACKLOG: usize = 64;

/// A server on its way to being served over standard input and output, for desktop clients.
///
/// Made by [`Server::stdio`](crate::Server::stdio). Log to standard error: standard output belongs
/// to the protocol.
#[must_use]
pub struct Stdio {
    mcp: Arc<Mcp>,
    visit: Visit,
}

impl Stdio {
    pub(crate) fn new(mcp: Arc<Mcp>, caller: Caller) -> Self {
        Self {
            mcp,
            visit: Visit { caller: Some(caller), request: Request::new(()).into_parts().0 },
        }
    }

    /// Adds a header to every call, as if the agent had sent it. Use it to give the app's own
    /// authentication layer a token.
    pub fn header(mut self, name: HeaderName, value: HeaderValue) -> Self {
        self.visit.request.headers.append(name, value);
        self
    }

    /// Serves until standard input ends and every call has finished.
    ///
    /// [`shutdown_on`](crate::ServerBuilder::shutdown_on) ends it too. tokio cannot cancel its read
    /// of standard input, so leave with [`std::process::exit`] then.
    ///
    /// # Errors
    ///
    /// If reading or writing fails.
    pub async fn serve(self) -> io::Result<()> {
        self.serve_on(tokio::io::stdin(), tokio::io::stdout()).await
    }

    /// The same over any pair of streams, such as the halves of a Unix socket.
    ///
    /// # Errors
    ///
    /// If reading or writing fails.
    pub async fn serve_on(
        self,
        input: impl AsyncRead + Unpin,
        output: impl AsyncWrite + Unpin,
    ) -> io::Result<()> {
        let (outbox, messages) = mpsc::channel(BACKLOG);
        let connection = Connection {
            closing: self.mcp.shutdown.child_token(),
            mcp: Arc::clone(&self.mcp),
            visit: Arc::new(self.visit),
            outbox,
            tasks: JoinSet::new(),
            cancellable: HashMap::new(),
            sends_changes: false,
        };
        let outcome = tokio::try_join!(connection.read(input), write(messages, output));
        self.mcp.agent.invoker.idle().await;
        outcome.map(drop)
    }
}

impl std::fmt::Debug for Stdio {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Stdio").field("caller", &self.visit.caller).finish_non_exhaustive()
    }
}

async fn write(
    mut messages: mpsc::Receiver<Vec<u8>>,
    mut output: impl AsyncWrite + Unpin,
) -> io::Result<()> {
    while let Some(mut message) = messages.recv().await {
        message.push(b'\n');
        output.write_all(&message).await?;
        if messages.is_empty() {
            output.flush().await?;
        }
    }
    Ok(())
}

struct Connection {
    mcp: Arc<Mcp>,
    visit: Arc<Visit>,
    outbox: mpsc::Sender<Vec<u8>>,
    /// Each task gives back the id of its request.
    tasks: JoinSet<Option<String>>,
    cancellable: HashMap<String, AbortHandle>,
    /// Ends the streams that would otherwise never end.
    closing: CancellationToken,
    sends_changes: bool,
}

impl Connection {
    async fn read(mut self, input: impl AsyncRead + Unpin) -> io::Result<()> {
        let limits = self.mcp.agent.limits;
        let mut lines = FramedRead::new(
            input,
            Lines(AnyDelimiterCodec::new_with_max_length(
                b"\n".into(),
                Vec::new(),
                limits.request_bytes,
            )),
        );
        loop {
            let has_room =
                self.tasks.len() < limits.calls_in_flight.saturating_add(limits.open_streams);
            let line = tokio::select! {
                biased;
                () = self.closing.cancelled() => break,
                Some(finished) = self.tasks.join_next() => {
                    finished.ok().flatten().map(|id| self.cancellable.remove(&id));
                    continue;
                }
                line = lines.next(), if has_room => line.transpose()?,
            };
            match line {
                Some(Some(line)) => self.receive(line),
                Some(None) => {
                    let reason =
                        format!("The request is larger than {} bytes.", limits.request_bytes);
                    let error = Error::new(INVALID_REQUEST, reason);
                    _ = self.outbox.send(error.to_message(Id::UNKNOWN)).await;
                }
                None => break,
            }
        }
        self.closing.cancel();
        while self.tasks.join_next().await.is_some() {}
        Ok(())
    }

    fn receive(&mut self, line: Bytes) {
        let (mut id, mut is_subscription) = (None, false);
        match str::from_utf8(&line).ok().and_then(|text| jsonrpc::parse::<Params<'_>>(text).ok()) {
            _ if line.trim_ascii().is_empty() => return,
            Some(Message::Notification { method, params }) => {
                return self.notified(&method, &params);
            }
            Some(Message::Request { id: own, method, .. }) => {
                (id, is_subscription) =
                    (Some(own.as_json().to_owned()), &*method == "subscriptions/listen");
            }
            _ => self.note_batch(&line),
        }
        let (mcp, visit, outbox) =
            (Arc::clone(&self.mcp), Arc::clone(&self.visit), self.outbox.clone());
        let (finished, until) = (id.clone(), is_subscription.then(|| self.closing.clone()));
        let task = self.tasks.spawn(async move {
            match mcp.answer(&line, &visit, Transport { headers: None, can_stream: true }).await {
                Reply::Nothing => {}
                Reply::Answer(answer) => _ = outbox.send(answer.into_bytes()).await,
                Reply::Stream(messages) => relay(messages, outbox, until.unwrap_or_default()).await,
            }
            finished
        });
        self.cancellable.extend(id.map(|id| (id, task)));
    }

    /// Acts on the notifications of a batch, whose requests are answered like any other.
    fn note_batch(&mut self, line: &[u8]) {
        for message in serde_json::from_slice::<Vec<&RawValue>>(line).unwrap_or_default() {
            if let Ok(Message::Notification { method, params }) = jsonrpc::parse(message.get()) {
                self.notified(&method, &params);
            }
        }
    }

    fn notified(&mut self, method: &str, params: &Params<'_>) {
        match (method, params.request_id) {
            ("notifications/cancelled", Some(id)) => {
                self.cancellable.remove(id.get()).iter().for_each(AbortHandle::abort)
            }
            // A client of the handshake revisions expects change notices without asking for them.
            ("notifications/initialized", _)
                if !std::mem::replace(&mut self.sends_changes, true) =>
            {
                if let Ok(changes) = self.mcp.list_changes() {
                    let relay = relay(changes, self.outbox.clone(), self.closing.clone());
                    self.tasks.spawn(async move {
                        relay.await;
                        None
                    });
                }
            }
            _ => {}
        }
    }
}

async fn relay(
    mut messages: BoxStream<'static, Vec<u8>>,
    outbox: mpsc::Sender<Vec<u8>>,
    until: CancellationToken,
) {
    loop {
        // What is ready goes out first, so that a subscription can say that it has ended.
        let message = tokio::select! {
            biased;
            message = messages.next() => message,
            () = until.cancelled() => None,
        };
        let Some(message) = message else { return };
        _ = outbox.send(message).await;
    }
}

/// Gives `None` for a line that is too long, where the codec's error would end the stream.
struct Lines(AnyDelimiterCodec);

impl Decoder for Lines {
    type Item = Option<Bytes>;
    type Error = io::Error;

    fn decode(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Self::Item>> {
        as_item(self.0.decode(buffer))
    }

    fn decode_eof(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Self::Item>> {
        as_item(self.0.decode_eof(buffer))
    }
}

fn as_item(
    decoded: Result<Option<Bytes>, AnyDelimiterCodecError>,
) -> io::Result<Option<Option<Bytes>>> {
    match decoded {
        Ok(line) => Ok(line.map(Some)),
        Err(AnyDelimiterCodecError::MaxChunkLengthExceeded) => Ok(Some(None)),
        Err(AnyDelimiterCodecError::Io(error)) => Err(error),
    }
}
