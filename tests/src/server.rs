//! An HTTP server on loopback, which ends when it is dropped.

use std::net::TcpListener;

use axum::Router;
use tokio::runtime::{Builder, Runtime};

/// Apart from serving, as a router may need to know its own address.
pub struct Port {
    pub host: String,
    listener: TcpListener,
}

pub struct Server {
    _runtime: Runtime,
}

impl Port {
    pub fn open() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self { host: listener.local_addr().unwrap().to_string(), listener }
    }

    pub fn serve(self, router: Router) -> Server {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        runtime.spawn(async move {
            axum::serve(tokio::net::TcpListener::from_std(self.listener).unwrap(), router).await
        });
        Server { _runtime: runtime }
    }
}
