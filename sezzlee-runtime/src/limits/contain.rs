//! Running the app's own code so that its failure stays its own.

use std::{any::Any, time::Duration};

use axum::BoxError;

/// Runs `work` as a task, and describes its error, panic or overrun.
pub(crate) async fn contained<T: Send + 'static>(
    deadline: Duration,
    work: impl Future<Output = Result<T, BoxError>> + Send + 'static,
) -> Result<T, String> {
    let mut task = tokio::spawn(work);
    match tokio::time::timeout(deadline, &mut task).await {
        Ok(Ok(outcome)) => outcome.map_err(|error| error.to_string()),
        Ok(Err(stop)) => Err(stop
            .try_into_panic()
            .map_or_else(|stop| stop.to_string(), |panic| describe_panic(&*panic))),
        Err(_) => {
            task.abort();
            Err(format!("no answer within {deadline:?}"))
        }
    }
}

/// The message of a panic, for the log.
pub fn describe_panic(payload: &(dyn Any + Send)) -> String {
    let text = payload
        .downcast_ref::<String>()
        .map(String::as_str)
        .or(payload.downcast_ref::<&str>().copied());
    format!("panicked: {}", text.unwrap_or("no message"))
}
