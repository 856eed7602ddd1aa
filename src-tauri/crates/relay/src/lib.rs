//! The event relay, and the checking of webhooks that a worker's own listener shares with it.

mod delivery;
mod hint;
mod server;

pub use delivery::{Rejection, WebhookVerifier, derive};
pub use server::router;
