//! A relay in front of a server's API, which a test can cut off or hold up.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use axum::{
    Router,
    body::Bytes,
    http::{HeaderMap, Method, StatusCode, Uri},
};
use tokio::task::spawn_blocking;

use crate::{
    http,
    server::{Port, Server},
};

pub struct Proxy {
    pub host: String,
    is_down: Arc<AtomicBool>,
    _server: Server,
}

impl Proxy {
    /// `after_write` runs once the server has carried out a change, and before the client hears of it.
    pub fn to(server: &str, after_write: impl Fn(&str) + Send + Sync + 'static) -> Self {
        let is_down = Arc::new(AtomicBool::new(false));
        let shared = Arc::new((server.to_owned(), is_down.clone(), after_write));
        let relay = move |method: Method, uri: Uri, mut headers: HeaderMap, body: Bytes| async move {
            let forward = move || {
                let (server, is_down, after_write) = &*shared;
                if is_down.load(Ordering::SeqCst) {
                    return (StatusCode::BAD_GATEWAY, Bytes::new());
                }
                headers.remove("host");
                let request = http::request(method.clone(), &format!("http://{server}{uri}"));
                let response = request.headers(headers).body(body).send().unwrap();
                if method != Method::GET && response.status().is_success() {
                    after_write(&format!("{method} {uri}"));
                }
                (response.status(), response.bytes().unwrap())
            };
            spawn_blocking(forward).await.unwrap()
        };
        let port = Port::open();
        Self {
            host: port.host.clone(),
            is_down,
            _server: port.serve(Router::new().fallback(relay)),
        }
    }

    pub fn set_down(&self, is_down: bool) {
        self.is_down.store(is_down, Ordering::SeqCst);
    }
}
