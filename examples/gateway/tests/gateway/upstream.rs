//! A mock API that records what it gets.

use std::sync::{Arc, Mutex};

use axum::{
    Router,
    extract::Request,
    http::request::Parts,
    response::{IntoResponse, Response},
};
use tokio::net::TcpListener;

pub struct Upstream {
    pub url: String,
    requests: Arc<Mutex<Vec<(Parts, String)>>>,
}

impl Upstream {
    pub async fn start() -> Self {
        Self::answering(|_| axum::Json(serde_json::json!({ "id": "text" })).into_response()).await
    }

    pub async fn answering(answer: fn(&Parts) -> Response) -> Self {
        let requests = Arc::new(Mutex::new(Vec::new()));
        let record = Arc::clone(&requests);
        let app = Router::new().fallback(move |request: Request| async move {
            let (head, body) = request.into_parts();
            let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
            let response = answer(&head);
            record.lock().unwrap().push((head, String::from_utf8(body.into()).unwrap()));
            response
        });
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(async { axum::serve(listener, app).await });
        Self { url, requests }
    }

    pub fn count(&self) -> usize {
        self.requests.lock().unwrap().len()
    }

    /// Removes the one request so far, and gives its head and body.
    #[track_caller]
    pub fn take_only_request(&self) -> (Parts, String) {
        assert_eq!(self.count(), 1);
        self.requests.lock().unwrap().remove(0)
    }
}
