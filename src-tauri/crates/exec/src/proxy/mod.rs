//! The one way out of a sandbox: an HTTP proxy that admits hosts by name.
//!
//! Each command has a proxy of its own, on a thread that ends with it. So a download never holds up
//! the worker, and an idle worker has no proxy at all.

mod dial;
mod requests;
pub(crate) mod variables;

use std::{io, net, sync::Arc, thread, time::Duration};

use futures_util::future::join_all;
use nightjar_model::network::Endpoint;
use tokio::{
    net::{TcpListener, TcpStream},
    sync::{Semaphore, oneshot},
};

pub(crate) use dial::Dialer;

/// For each port. More wait their turn, because each takes up to six of the worker's file descriptors.
const MAX_CONNECTIONS: usize = 128;
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(100);
/// Enough for one stream to fill a fast link with few system calls.
const BUFFER_BYTES: usize = 256 * 1024;

/// It serves until it is dropped.
pub(crate) struct Proxy {
    _stop: oneshot::Sender<()>,
}

impl Proxy {
    /// Serves the `listeners`, once they are there. The one on `proxy_port` speaks HTTP. Any other
    /// leads straight to the same port of this machine's own loopback.
    pub(crate) fn start(
        dialer: Dialer,
        proxy_port: u16,
        listeners: impl Future<Output = io::Result<Vec<net::TcpListener>>> + Send + 'static,
    ) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (stop, stopped) = oneshot::channel();
        let serving = async move {
            let dialer = Arc::new(dialer);
            let listeners = listeners.await?.into_iter();
            let ends = join_all(listeners.map(|it| accept(it, proxy_port, &dialer))).await;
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

async fn accept(
    listener: net::TcpListener,
    proxy_port: u16,
    dialer: &Arc<Dialer>,
) -> io::Result<()> {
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
        let dialer = dialer.clone();
        tokio::spawn(async move {
            if port == proxy_port {
                requests::serve(client, &dialer).await;
            } else if let Ok(server) = dialer.tunnel(&Endpoint::on_localhost(port)).await {
                join(client, server).await;
            }
            drop(place);
        });
    }
}

/// Passes bytes both ways until both sides have finished, or one has failed.
async fn join(mut client: TcpStream, mut server: TcpStream) {
    let size = BUFFER_BYTES;
    tokio::io::copy_bidirectional_with_sizes(&mut client, &mut server, size, size).await.ok();
}
