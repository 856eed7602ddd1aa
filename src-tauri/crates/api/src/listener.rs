//! `hooks.listen`: webhooks straight from a forge. It has a port of its own, and no other route.

use std::{convert::Infallible, error::Error, future, net::SocketAddr, sync::Arc};

use axum::{Router, extract::Request, http::StatusCode, routing::post};
use nightjar_model::alert::AlertKind;
use nightjar_relay::WebhookVerifier;
use nightjar_worker::{Handle, Webhooks};
use tokio::net::TcpListener;

/// Polling goes on if there can be no listener.
pub(crate) async fn serve(worker: &Handle) -> Infallible {
    let mut config = worker.config.clone();
    loop {
        let address = config.borrow().hooks.listen;
        let serving = async {
            if let Some(address) = address
                && let Err(error) = listen(worker, address).await
            {
                let cause =
                    format!("{address} cannot be listened on: {error}. Correct hooks.listen");
                tracing::error!("{cause}");
                worker
                    .context()
                    .post(&AlertKind::Hold.saying("Webhooks are not received", &cause))
                    .ok();
            }
            future::pending::<Infallible>().await
        };
        let is_changed =
            async { config.wait_for(|config| config.hooks.listen != address).await.is_ok() };
        tokio::select! {
            never = serving => return never,
            true = is_changed => {}
        }
    }
}

async fn listen(worker: &Handle, address: SocketAddr) -> Result<(), Box<dyn Error + Send + Sync>> {
    let hooks = Webhooks::new(worker.context().clone());
    let worker = worker.clone();
    let secret = hooks.secret()?;
    let verifier = Arc::new(WebhookVerifier::default());
    let listener = TcpListener::bind(address).await?;
    tracing::info!("Webhooks are received at http://{}/", listener.local_addr()?);
    let deliver = async move |request: Request| {
        let hint = verifier.verify("forge", &secret, request).await?;
        worker.add_hint(hint);
        Ok::<_, nightjar_relay::Rejection>(StatusCode::ACCEPTED)
    };
    Ok(axum::serve(listener, Router::new().fallback(post(deliver))).await?)
}
