//! Listening on `workspace.dashboard_port`, and saying where in `state/endpoint.json`.

use std::{convert::Infallible, error::Error, fs, future, net::Ipv4Addr, sync::Arc};

use nightjar_worker::{Home, replace_file};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::{mcp, routes, state::Api, threads::ApiThreads};

/// The worker goes on without an API if there can be none.
pub(crate) async fn serve(api: &Arc<Api>) -> Infallible {
    let threads = match ApiThreads::start() {
        Ok(threads) => threads,
        Err(error) => {
            tracing::error!("The dashboard cannot be served: {error}");
            return future::pending().await;
        }
    };
    let mut config = api.worker.config.clone();
    loop {
        let port = config.borrow().workspace.dashboard_port;
        let _listening = Listening::on(port, api, &threads)
            .await
            .inspect_err(|error| {
                tracing::error!("The dashboard cannot be served: {error}");
            })
            .ok();
        if config.wait_for(|config| config.workspace.dashboard_port != port).await.is_err() {
            return future::pending().await;
        }
    }
}

/// The address answers, and the files name it, until this is dropped.
struct Listening {
    home: Home,
    closing: CancellationToken,
}

impl Listening {
    async fn on(
        wanted: u16,
        api: &Arc<Api>,
        threads: &ApiThreads,
    ) -> Result<Self, Box<dyn Error + Send + Sync>> {
        let listener = match TcpListener::bind((Ipv4Addr::LOCALHOST, wanted)).await {
            Ok(listener) => listener,
            Err(error) => {
                tracing::warn!("Port {wanted} cannot be used ({error}), so a free one is taken");
                TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?
            }
        };
        let address = listener.local_addr()?;
        let home = api.worker.home().clone();
        let url = format!("http://{address}");
        replace_file(&home.owner_token_file(), api.owner.token())?;
        replace_file(&home.endpoint_file(), &serde_json::json!({"url": url}).to_string())?;
        api.worker.tools.set_url(format!("{url}{}", mcp::PATH));
        tracing::info!("The dashboard is at {url}. `nightjar dashboard` opens it");

        let closing = CancellationToken::new();
        let router = routes::router(api, address.port(), closing.clone());
        let closed = closing.clone().cancelled_owned();
        let listener = listener.into_std()?;
        threads.spawn(async move {
            axum::serve(TcpListener::from_std(listener)?, router)
                .with_graceful_shutdown(closed)
                .await
        });
        api.url.send_replace(url);
        Ok(Self { home, closing })
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        self.closing.cancel();
        fs::remove_file(self.home.endpoint_file()).ok();
        fs::remove_file(self.home.owner_token_file()).ok();
    }
}
