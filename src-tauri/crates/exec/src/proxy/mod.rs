//! The one way out of a sandbox or a container: an HTTP proxy that admits hosts by name, and the
//! allowed ports of this machine's own loopback.

mod dial;
#[cfg(unix)]
mod listeners;
mod requests;
pub(crate) mod variables;

use std::sync::Arc;

use nightjar_model::network::{AllowedHost, Endpoint};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
};

use crate::{environment::Environment, network::Network};
use dial::Dialer;
#[cfg(unix)]
pub(crate) use listeners::Proxy;

/// The proxy's port inside, unless the user has allowed that port of their own loopback.
const PROXY_PORT: u16 = 31280;
/// Enough for one stream to fill a fast link with few system calls.
const BUFFER_BYTES: usize = 256 * 1024;

/// What one command may reach.
pub struct WayOut {
    dialer: Dialer,
    /// Where the command finds the proxy.
    pub proxy_port: u16,
    /// Those of the machine's own loopback that it may reach.
    pub ports: Vec<u16>,
}

impl WayOut {
    /// For a command that may reach its own `hosts` beside those of `network`.
    pub fn new(network: &Arc<Network>, hosts: &[AllowedHost], user: &Environment) -> Self {
        let list = network.list_with(hosts);
        let ports = list.localhost_ports();
        let proxy_port = (PROXY_PORT..).find(|it| !ports.contains(it)).unwrap_or(PROXY_PORT);
        Self { dialer: Dialer::new(list, user, network.clone()), proxy_port, ports }
    }

    /// `environment` with the variables that send requests to the proxy.
    pub fn with_proxy(&self, environment: Environment) -> Environment {
        variables::with_proxy(environment, self.proxy_port)
    }

    /// Serves a connection that the command has made to `port` of its own loopback.
    pub async fn serve<Client>(&self, port: u16, client: Client)
    where
        Client: AsyncRead + AsyncWrite + Unpin + Send + 'static,
    {
        if port == self.proxy_port {
            requests::serve(client, &self.dialer).await;
        } else if let Ok(server) = self.dialer.tunnel(&Endpoint::on_localhost(port)).await {
            join(client, server).await;
        }
    }
}

/// Passes bytes both ways until both sides have finished, or one has failed.
async fn join(mut client: impl AsyncRead + AsyncWrite + Unpin, mut server: TcpStream) {
    let size = BUFFER_BYTES;
    tokio::io::copy_bidirectional_with_sizes(&mut client, &mut server, size, size).await.ok();
}
