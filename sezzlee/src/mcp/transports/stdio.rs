//! MCP over standard input and output: one message a line.

use std::{io, sync::Arc, time::Duration};

use axum::http::Request;
use futures_util::StreamExt;
use sezzlee_runtime::Caller;
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufWriter},
    sync::mpsc,
    task::JoinSet,
    time::timeout,
};
use tokio_util::{
    bytes::{Bytes, BytesMut},
    codec::{AnyDelimiterCodec, AnyDelimiterCodecError, Decoder, FramedRead},
    sync::CancellationToken,
};

use crate::{
    access::{Requester, header::FixedHeaders},
    jsonrpc::Error,
    mcp::{
        Mcp, Transport,
        cancel::Cancellations,
        wire::{
            outbound::{Messages, Outbound, Reply},
            request::{Inbound, Incoming, Method, Notification, Other},
            revision::{Revision, RevisionHint},
            session::SESSION_ID,
        },
    },
};

/// Messages that may wait for the client to read them.
const BACKLOG: usize = 64;
/// Requests that may wait for room in the backlog before no more are read.
const WAITING_REQUESTS: usize = 1024;
/// How long reads may go on after the input has ended, as it does at once behind `echo`.
const LAST_READS: Duration = Duration::from_secs(1);

/// A server on its way to being served over standard input and output, for desktop clients.
///
/// Made by [`Server::stdio`](crate::Server::stdio). Log to standard error: standard output belongs
/// to the protocol.
///
/// ```
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// # let api = sezzlee::Router::new();
/// # let builder = sezzlee::Server::builder(api).allow_anonymous().allow_unrouted_tools();
/// # let server = builder.build().await?;
/// let stdio = server.stdio(sezzlee::Caller::new("desktop"));
///
/// // A real program calls `stdio.serve()`, which uses the process's own streams.
/// let ping = br#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;
/// let (output, mut answers) = tokio::io::duplex(1024);
/// stdio.serve_on(&ping[..], output).await?;
///
/// let mut answer = String::new();
/// tokio::io::AsyncReadExt::read_to_string(&mut answers, &mut answer).await?;
/// assert_eq!(answer.trim(), r#"{"jsonrpc":"2.0","id":1,"result":{}}"#);
/// # Ok(()) }
/// ```
#[must_use]
pub struct Stdio {
    mcp: Arc<Mcp>,
    caller: Caller,
    headers: FixedHeaders,
}

impl Stdio {
    pub(crate) fn new(mcp: Arc<Mcp>, caller: Caller) -> Self {
        Self { mcp, caller, headers: FixedHeaders::default() }
    }

    /// Adds a header to every call, as if the agent had sent it. Use it to give the app's own
    /// authentication layer a token.
    pub fn header(mut self, name: impl AsRef<str>, value: impl AsRef<[u8]>) -> Self {
        self.headers.add(name.as_ref(), value.as_ref());
        self
    }

    /// Serves until standard input ends. Writes that are running then finish, and reads get one
    /// more second.
    ///
    /// [`shutdown_on`](crate::ServerBuilder::shutdown_on) ends it too. tokio cannot cancel its read
    /// of standard input, so leave with [`std::process::exit`] then.
    ///
    /// # Errors
    ///
    /// If a [`header`](Self::header) is not valid, or reading or writing fails.
    pub async fn serve(self) -> io::Result<()> {
        self.serve_on(tokio::io::stdin(), tokio::io::stdout()).await
    }

    /// The same over any pair of streams, such as the halves of a Unix socket.
    ///
    /// # Errors
    ///
    /// If a [`header`](Self::header) is not valid, or reading or writing fails.
    pub async fn serve_on(
        self,
        input: impl AsyncRead + Unpin,
        output: impl AsyncWrite + Unpin,
    ) -> io::Result<()> {
        let (mut head, ()) = Request::new(()).into_parts();
        head.headers = (self.headers.checked())
            .map_err(|mistake| io::Error::new(io::ErrorKind::InvalidInput, mistake))?;
        let party = self.mcp.toolbox.party(Some(&self.caller), &head);

        let (outbox, messages) = mpsc::channel(BACKLOG);
        let connection = Connection {
            mcp: Arc::clone(&self.mcp),
            requester: Arc::new(Requester {
                caller: Some(self.caller),
                party,
                ..Requester::unidentified(head)
            }),
            outbox,
            requests: JoinSet::new(),
            streams: JoinSet::new(),
            cancellations: Arc::default(),
            closing: CancellationToken::new(),
            agreed: None,
            sends_changes: false,
        };
        let outcome = tokio::try_join!(connection.read(input), write(messages, output));
        self.mcp.toolbox.invoker.capacity().depart(party);
        self.mcp.toolbox.invoker.idle().await;
        outcome.map(drop)
    }
}

impl std::fmt::Debug for Stdio {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Stdio").field("caller", &self.caller).finish_non_exhaustive()
    }
}

async fn write(
    mut messages: mpsc::Receiver<Outbound>,
    output: impl AsyncWrite + Unpin,
) -> io::Result<()> {
    let mut output = BufWriter::new(output);
    while let Some(message) = messages.recv().await {
        let (start, rest) = message.on_one_line().into_pieces();
        for piece in [start].into_iter().chain(rest.into_iter().flatten()) {
            output.write_all(&piece).await?;
        }
        output.write_all(b"\n").await?;
        if messages.is_empty() {
            output.flush().await?;
        }
    }
    Ok(())
}

struct Connection {
    mcp: Arc<Mcp>,
    requester: Arc<Requester>,
    outbox: mpsc::Sender<Outbound>,
    requests: JoinSet<()>,
    /// The subscriptions, which would never end by themselves.
    streams: JoinSet<()>,
    cancellations: Arc<Cancellations>,
    /// Ends those.
    closing: CancellationToken,
    agreed: Option<Revision>,
    sends_changes: bool,
}

impl Connection {
    async fn read(mut self, input: impl AsyncRead + Unpin) -> io::Result<()> {
        let limits = self.mcp.toolbox.limits;
        let codec =
            AnyDelimiterCodec::new_with_max_length(b"\n".into(), Vec::new(), limits.request_bytes);
        let mut lines = FramedRead::new(input, LineCodec(codec));
        let mut shutdown = std::pin::pin!(self.mcp.shutting_down());
        loop {
            let has_room = self.requests.len()
                < limits.calls_in_flight.saturating_add(WAITING_REQUESTS)
                && self.streams.len() < limits.open_streams.saturating_add(WAITING_REQUESTS);
            let line = tokio::select! {
                biased;
                () = &mut shutdown => break,
                Some(_) = self.requests.join_next() => continue,
                Some(_) = self.streams.join_next() => continue,
                line = lines.next(), if has_room => line.transpose()?,
            };
            match line {
                Some(Some(line)) => self.receive(&line),
                Some(None) => {
                    let reason =
                        format!("The request is larger than {} bytes.", limits.request_bytes);
                    let refusal = RevisionHint::Agreed(self.agreed)
                        .refusal(None, &Error::invalid_request(reason));
                    _ = self.outbox.send(refusal).await;
                }
                None => break,
            }
        }

        self.closing.cancel();
        if timeout(LAST_READS, finish(&mut self.requests)).await.is_err() {
            self.cancellations.stop_reads();
            finish(&mut self.requests).await;
        }
        finish(&mut self.streams).await;
        Ok(())
    }

    fn receive(&mut self, line: &[u8]) {
        if line.trim_ascii().is_empty() {
            return;
        }
        let toolbox = &self.mcp.toolbox;
        let room = toolbox.bytes().take(self.requester.party, line.len());
        let mut inbound =
            Inbound::read(line, RevisionHint::Agreed(self.agreed), toolbox.invoker.max_nesting());
        let mut is_subscription = false;
        for message in inbound.messages_mut() {
            match message {
                Incoming::Notification(notification) => self.notified(notification),
                Incoming::Request(request) if room.is_none() => {
                    *message = Incoming::Refused(Outbound::no_room(&request.id));
                }
                Incoming::Request(request) => {
                    // Here and not on its task, which the next line might overtake.
                    request.watch = Some(self.cancellations.watch(request.id.as_json()));
                    let Method::Other(other) = &request.method else { continue };
                    match **other {
                        Other::Initialize { agreed, session } => {
                            self.agreed = Some(agreed);
                            let headers = &mut Arc::make_mut(&mut self.requester).head.headers;
                            headers.extend(session.id().map(|id| (SESSION_ID, id)));
                        }
                        Other::Listen(_) => is_subscription = true,
                        _ => {}
                    }
                }
                Incoming::Refused(_) => {}
            }
        }

        let (mcp, requester) = (Arc::clone(&self.mcp), Arc::clone(&self.requester));
        let (inbound, outbox) = (inbound.into_owned(), self.outbox.clone());
        let (tasks, until) = if is_subscription {
            (&mut self.streams, self.closing.clone())
        } else {
            (&mut self.requests, CancellationToken::new())
        };
        tasks.spawn(async move {
            let reply = mcp.reply(inbound, &requester, Transport::Stdio).await;
            drop(room);
            match reply {
                Reply::Nothing | Reply::Cancelled => {}
                Reply::Answer(answer) => _ = outbox.send(answer).await,
                Reply::Stream(messages) => relay(messages, outbox, until).await,
            }
        });
    }

    fn notified(&mut self, notification: &Notification) {
        match notification {
            Notification::Cancelled(id) => self.cancellations.cancel(id.as_json()),
            // A client of the handshake revisions expects change notices without asking for them.
            Notification::Initialized if !self.sends_changes => {
                self.sends_changes = true;
                if let Ok(changes) = self.mcp.session_changes(&self.requester) {
                    self.streams.spawn(relay(changes, self.outbox.clone(), self.closing.clone()));
                }
            }
            Notification::Initialized | Notification::Answered(..) | Notification::Ignored => {}
        }
    }
}

async fn finish(tasks: &mut JoinSet<()>) {
    while tasks.join_next().await.is_some() {}
}

async fn relay(mut messages: Messages, outbox: mpsc::Sender<Outbound>, until: CancellationToken) {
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
struct LineCodec(AnyDelimiterCodec);

impl Decoder for LineCodec {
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
