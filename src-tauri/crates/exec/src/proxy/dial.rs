//! Deciding whether a host may be reached, and reaching it, directly or by the user's own proxy.

use std::{
    io,
    net::{IpAddr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use futures_util::{FutureExt, future::select_ok};
use hyper::{Uri, header::HeaderValue};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use nightjar_model::network::{AddressScope, AllowList, Endpoint};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpStream, lookup_host},
    time::{sleep, timeout},
};

use crate::{environment::Environment, network::Network};

const CONNECT_TIME_LIMIT: Duration = Duration::from_secs(30);
/// Behind a company's proxy, the machine's own name server may never answer for a public name.
const LOOKUP_TIME_LIMIT_BEHIND_PROXY: Duration = Duration::from_secs(2);
/// How long one address gets before the next is tried beside it.
const HEAD_START: Duration = Duration::from_millis(250);
const MAX_ANSWER_BYTES: usize = 16 * 1024;

#[derive(Debug, thiserror::Error)]
pub(super) enum DialError {
    #[error("Nightjar's sandbox does not allow {0}")]
    NotListed(String),
    #[error("Nightjar's sandbox does not allow {0}, which is a private or local address")]
    NotPublic(String),
    #[error("{0} cannot be reached: {1}")]
    Unreachable(String, io::Error),
}

/// A connection for one plain HTTP request.
pub(super) enum Connection {
    Direct(TcpStream),
    /// To the user's own proxy, with the login that it wants.
    Upstream(TcpStream, Option<HeaderValue>),
}

enum Route {
    /// To the very addresses that were checked, so that a second lookup cannot lead elsewhere.
    Direct(Vec<IpAddr>),
    Upstream(Intercept),
}

pub(crate) struct Dialer {
    list: AllowList,
    upstream: Matcher,
    network: Arc<Network>,
}

impl Dialer {
    /// The proxy that `user` has set, if any, is used for the hosts that `list` allows.
    pub(crate) fn new(list: AllowList, user: &Environment, network: Arc<Network>) -> Self {
        let [all, http, https, no] = ["ALL", "HTTP", "HTTPS", "NO"].map(|kind| {
            let names = [format!("{kind}_PROXY"), format!("{}_proxy", kind.to_lowercase())];
            let value = names.iter().find_map(|name| user.get_or_from_profile(name)?.to_str());
            value.unwrap_or_default().to_owned()
        });
        let upstream = Matcher::builder().all(all).http(http).https(https).no(no).build();
        Self { list, upstream, network }
    }

    /// A stream of bytes to `endpoint`.
    pub(super) async fn tunnel(&self, endpoint: &Endpoint) -> Result<TcpStream, DialError> {
        let route = self.route("https", endpoint).await?;
        self.reach(endpoint, async {
            match route {
                Route::Direct(addresses) => connect(&addresses, endpoint.port).await,
                Route::Upstream(proxy) => tunnel_through(&proxy, endpoint).await,
            }
        })
        .await
    }

    pub(super) async fn plain(&self, endpoint: &Endpoint) -> Result<Connection, DialError> {
        let route = self.route("http", endpoint).await?;
        self.reach(endpoint, async {
            Ok(match route {
                Route::Direct(addresses) => {
                    Connection::Direct(connect(&addresses, endpoint.port).await?)
                }
                Route::Upstream(proxy) => {
                    Connection::Upstream(connect_to(&proxy).await?, proxy.basic_auth().cloned())
                }
            })
        })
        .await
    }

    /// A name that is not allowed is never looked up, because a lookup alone can carry a message.
    async fn route(&self, scheme: &str, endpoint: &Endpoint) -> Result<Route, DialError> {
        let refuse = |error: fn(String) -> DialError| {
            self.network.note_blocked(endpoint.pattern());
            error(endpoint.pattern().to_string())
        };
        let scope = self.list.scope_of(endpoint).ok_or_else(|| refuse(DialError::NotListed))?;
        let literal = endpoint.literal_addresses();
        let is_loopback = literal.iter().flatten().any(IpAddr::is_loopback);
        let address = format!("{scheme}://{endpoint}").parse::<Uri>().ok();
        let upstream = address.filter(|_| !is_loopback).and_then(|it| self.upstream.intercept(&it));
        let found = match (literal, &upstream) {
            (Some(addresses), _) => addresses,
            (None, Some(_)) => {
                let found = timeout(LOOKUP_TIME_LIMIT_BEHIND_PROXY, look_up(endpoint)).await;
                found.ok().and_then(Result::ok).unwrap_or_default()
            }
            (None, None) => {
                look_up(endpoint).await.map_err(|cause| self.unreachable(endpoint, cause))?
            }
        };
        if found.iter().any(|address| scope_here(*address) > scope) {
            return Err(refuse(DialError::NotPublic));
        }
        Ok(upstream.map_or(Route::Direct(found), Route::Upstream))
    }

    async fn reach<T>(
        &self,
        endpoint: &Endpoint,
        connecting: impl Future<Output = io::Result<T>>,
    ) -> Result<T, DialError> {
        let connected = timeout(CONNECT_TIME_LIMIT, connecting).await;
        let connected = connected.unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into()));
        if connected.is_ok() && !self.list.hosts.iter().any(|it| it.host.matches(endpoint)) {
            self.network.note_unlisted_reached(endpoint.pattern());
        }
        connected.map_err(|cause| self.unreachable(endpoint, cause))
    }

    fn unreachable(&self, endpoint: &Endpoint, cause: io::Error) -> DialError {
        self.network.note_outage();
        DialError::Unreachable(endpoint.to_string(), cause)
    }
}

/// This machine's own addresses are local, even if they are public too.
fn scope_here(address: IpAddr) -> AddressScope {
    if is_own(address.to_canonical()) { AddressScope::Local } else { AddressScope::of(address) }
}

#[cfg(unix)]
fn is_own(address: IpAddr) -> bool {
    let interfaces = nix::ifaddrs::getifaddrs().into_iter().flatten();
    let mut own = interfaces.filter_map(|interface| {
        let socket = interface.address?;
        let old = socket.as_sockaddr_in().map(|it| IpAddr::from(it.ip()));
        old.or(socket.as_sockaddr_in6().map(|it| it.ip().into()))
    });
    own.any(|it| it == address)
}

#[cfg(not(unix))]
fn is_own(address: IpAddr) -> bool {
    std::net::UdpSocket::bind((address, 0)).is_ok()
}

async fn look_up(endpoint: &Endpoint) -> io::Result<Vec<IpAddr>> {
    Ok(lookup_host((endpoint.host(), endpoint.port)).await?.map(|it| it.ip()).collect())
}

async fn connect(addresses: &[IpAddr], port: u16) -> io::Result<TcpStream> {
    if addresses.is_empty() {
        return Err(io::Error::other("it has no address"));
    }
    let attempts = addresses.iter().zip(0..).map(|(address, place)| {
        let address = SocketAddr::new(*address, port);
        async move {
            if place > 0 && !address.ip().is_loopback() {
                sleep(HEAD_START * place).await;
            }
            TcpStream::connect(address).await
        }
        .boxed()
    });
    let (stream, _) = select_ok(attempts).await?;
    stream.set_nodelay(true).map(|()| stream)
}

async fn connect_to(proxy: &Intercept) -> io::Result<TcpStream> {
    let address = proxy.uri();
    if address.scheme_str() != Some("http") {
        return Err(io::Error::other(
            "Nightjar can use only a proxy whose address begins with http://. Set HTTPS_PROXY to one",
        ));
    }
    let host = address.host().unwrap_or_default().trim_matches(['[', ']']);
    let connected = TcpStream::connect((host, address.port_u16().unwrap_or(80))).await;
    connected.map_err(|cause| io::Error::other(format!("your proxy does not answer ({cause})")))
}

async fn tunnel_through(proxy: &Intercept, endpoint: &Endpoint) -> io::Result<TcpStream> {
    let mut stream = connect_to(proxy).await?;
    let login = proxy.basic_auth().and_then(|login| login.to_str().ok());
    let login = login.map(|it| format!("Proxy-Authorization: {it}\r\n")).unwrap_or_default();
    let request = format!("CONNECT {endpoint} HTTP/1.1\r\nHost: {endpoint}\r\n{login}\r\n");
    stream.write_all(request.as_bytes()).await?;
    // Byte by byte, because what follows the answer belongs to the tunnel.
    let mut answer = Vec::new();
    while !answer.ends_with(b"\r\n\r\n") && answer.len() < MAX_ANSWER_BYTES {
        answer.push(stream.read_u8().await?);
    }
    let answer = String::from_utf8_lossy(&answer);
    match answer.split_whitespace().nth(1).unwrap_or_default() {
        "200" => Ok(stream),
        status => Err(io::Error::other(format!("your proxy answered {status:.3}"))),
    }
}
