//! Serving the ports of a sandbox.
//!
//! Each command has a proxy of its own, on a thread that ends with it. So a download never holds up
//! the worker, and an idle worker has no proxy at all.

use std::{io, net, sync::Arc, thread, time::Duration};

use futures_util::future::join_all;
use tokio::{
    net::TcpListener,
    sync::{Semaphore, oneshot},
};

use super::WayOut;

/// For each port. More wait their turn, because each takes up to six of the worker's file descriptors.
const MAX_CONNECTIONS: usize = 128;
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(100);

/// It serves until it is dropped.
pub(crate) struct Proxy {
    _stop: oneshot::Sender<()>,
}

impl Proxy {
    /// Serves the `listeners`, once they are there.
    pub(crate) fn start(
        way_out: WayOut,
        listeners: impl Future<Output = io::Result<Vec<net::TcpListener>>> + Send + 'static,
    ) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (stop, stopped) = oneshot::channel();
        let serving = async move {
            let way_out = Arc::new(way_out);
            let listeners = listeners.await?.into_iter();
            let ends = join_all(listeners.map(|it| accept(it, &way_out))).await;
            ends.into_iter().collect::<io::Result<()>>()
        };
        thread::Builder::new().name("proxy".into()).spawn(move || {
            runtime.block_on(async {
                tokio::select! {
                    _ = stopped => {}
                    Err(error) = serving => tracing::warn!("The sandbox's proxy failed: {error}"),
                }
            });
            runtime.shutdown_background();
        })?;
        Ok(Self { _stop: stop })
    }
}

async fn accept(listener: net::TcpListener, way_out: &Arc<WayOut>) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let listener = TcpListener::from_std(listener)?;
    let port = listener.local_addr()?.port();
    let room = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    loop {
        let Ok((client, _)) = listener.accept().await else {
            tokio::time::sleep(PAUSE_AFTER_ERROR).await;
            continue;
        };
        let place = room.clone().acquire_owned().await.map_err(io::Error::other)?;
        client.set_nodelay(true).ok();
        let way_out = way_out.clone();
        tokio::spawn(async move {
            way_out.serve(port, client).await;
            drop(place);
        });
    }
}
