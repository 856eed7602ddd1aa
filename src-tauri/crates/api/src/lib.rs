//! The loopback HTTP API, its embedded UI and its client. The app and the CLI both run their
//! worker through [`work`].

mod app_request;
mod assets;
mod client;
mod demo;
mod error;
mod events;
mod guard;
mod listener;
pub mod manual;
mod mcp;
mod overview;
mod owner;
mod problems;
mod routes;
mod server;
mod state;
mod threads;
#[cfg(test)]
mod typescript;

use std::sync::Arc;

use nightjar_worker::{FatalError, Worker};

pub use app_request::{AppRequest, Quit};
pub use client::{Client, ClientError};
pub use events::Event;
pub use overview::{Overview, RunLine};
pub use problems::{ProblemKind, ProblemLine};
use state::Api;

/// Runs `worker` to its end, and serves the API for as long.
pub async fn work(worker: Worker) -> Result<(), FatalError> {
    let api = Arc::new(Api::new(worker.handle()));
    let outcome = tokio::select! {
        biased;
        never = server::serve(&api) => match never {},
        never = listener::serve(&api.worker) => match never {},
        outcome = worker.run() => outcome,
    };
    api.demo.stop().await;
    outcome
}
