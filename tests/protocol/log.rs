//! What was logged on this thread, which is all that one test's runtime logs.

use std::{cell::RefCell, io, sync::Once};

use tracing::Level;
use tracing_subscriber::{filter::Targets, fmt, fmt::format::FmtSpan, prelude::*};

thread_local!(static LOG: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });

struct ThisThread;

impl io::Write for ThisThread {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        _ = LOG.try_with(|log| log.borrow_mut().extend(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The subscriber is global, because tracing caches across threads whether anybody listens.
pub fn capture() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let layer = fmt::layer().with_ansi(false).with_span_events(FmtSpan::CLOSE);
        let ours =
            Targets::new().with_targets([("sezzlee", Level::TRACE), ("protocol", Level::TRACE)]);
        tracing_subscriber::registry().with(layer.with_writer(|| ThisThread)).with(ours).init();
    });
}

pub fn take() -> String {
    String::from_utf8(LOG.take()).unwrap()
}
