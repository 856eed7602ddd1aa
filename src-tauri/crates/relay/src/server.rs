//! The relay's routes: pairing, taking webhooks, and streaming hints to workers.
//!
//! The relay stores nothing. A pairing's id follows from its worker's key, and its hook's secret
//! from that id and the relay's own key. A worker that connects looks at everything anyway.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use axum::{
    Json, Router,
    extract::{Path, Request, State},
    http::{HeaderMap, StatusCode},
    response::{
        IntoResponse, Sse,
        sse::{Event, KeepAlive},
    },
    routing::{get, post},
};
use futures_util::stream;
use nightjar_model::hint::Hint;
use serde_json::{Value, json};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, broadcast};

use crate::delivery::{Rejection, WebhookVerifier, derive, header};

const MAX_WORKERS: usize = 10_000;
/// A connection that has died may linger for a while beside its successor.
const MAX_WORKERS_OF_A_PAIRING: usize = 16;
const UNREAD_HINTS: usize = 32;
/// Proxies usually cut a connection that is silent for a minute.
const KEEP_ALIVE: Duration = Duration::from_secs(50);
const FULL: Rejection = (StatusCode::SERVICE_UNAVAILABLE, "too many workers are connected");

struct Relay {
    key: String,
    verifier: WebhookVerifier,
    connections: Arc<Semaphore>,
    pairings: Mutex<HashMap<String, broadcast::Sender<Hint>>>,
}

/// One connected worker.
struct Subscriber {
    relay: Arc<Relay>,
    id: String,
    hints: broadcast::Receiver<Hint>,
    _permit: OwnedSemaphorePermit,
}

pub fn router(key: String) -> Router {
    let relay = Relay {
        key,
        verifier: WebhookVerifier::default(),
        connections: Semaphore::new(MAX_WORKERS).into(),
        pairings: Mutex::default(),
    };
    Router::new()
        .route("/health", get(health))
        .route("/pairings", post(pair))
        .route("/events", get(events))
        .route("/hooks/{id}", post(deliver))
        .with_state(Arc::new(relay))
}

async fn health(State(relay): State<Arc<Relay>>) -> Json<Value> {
    Json(json!({"status": "ok", "workers": MAX_WORKERS - relay.connections.available_permits()}))
}

async fn pair(
    State(relay): State<Arc<Relay>>,
    headers: HeaderMap,
) -> Result<Json<Value>, Rejection> {
    let id = relay.pairing_of(&headers)?;
    Ok(Json(json!({"secret": derive(&relay.key, &id), "id": id})))
}

async fn deliver(
    State(relay): State<Arc<Relay>>,
    Path(id): Path<String>,
    request: Request,
) -> Result<StatusCode, Rejection> {
    let hint = relay.verifier.verify(&id, &derive(&relay.key, &id), request).await?;
    if let Some(workers) = relay.pairings().get(&id) {
        workers.send(hint).ok();
    }
    Ok(StatusCode::ACCEPTED)
}

async fn events(
    State(relay): State<Arc<Relay>>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Rejection> {
    let id = relay.pairing_of(&headers)?;
    let permit = relay.connections.clone().try_acquire_owned().map_err(|_| FULL)?;
    let hints = match relay
        .pairings()
        .entry(id.clone())
        .or_insert_with(|| broadcast::Sender::new(UNREAD_HINTS))
    {
        workers if workers.receiver_count() < MAX_WORKERS_OF_A_PAIRING => workers.subscribe(),
        _ => return Err(FULL),
    };
    let events =
        stream::unfold(Subscriber { relay, id, hints, _permit: permit }, async |mut subscriber| {
            let hint = subscriber.hints.recv().await.unwrap_or(Hint::Anything);
            Some((Event::default().json_data(hint), subscriber))
        });
    // The header keeps nginx from holding events back.
    Ok((
        [("x-accel-buffering", "no")],
        Sse::new(events).keep_alive(KeepAlive::new().interval(KEEP_ALIVE)),
    ))
}

impl Relay {
    fn pairing_of(&self, headers: &HeaderMap) -> Result<String, Rejection> {
        let key =
            header(headers, "authorization").strip_prefix("Bearer ").filter(|key| key.len() >= 32);
        let id = derive(
            key.ok_or((StatusCode::UNAUTHORIZED, "a worker's key has at least 32 characters"))?,
            "pairing",
        );
        self.verifier.count(&id).map(|()| id)
    }

    fn pairings(&self) -> MutexGuard<'_, HashMap<String, broadcast::Sender<Hint>>> {
        self.pairings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Subscriber {
    fn drop(&mut self) {
        let mut pairings = self.relay.pairings();
        // Gives up its own subscription under the lock, so that the last to leave knows it.
        self.hints = broadcast::channel(1).1;
        if pairings.get(&self.id).is_some_and(|workers| workers.receiver_count() == 0) {
            pairings.remove(&self.id);
        }
    }
}
