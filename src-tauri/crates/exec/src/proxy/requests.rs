//! Answering a client of the proxy: a tunnel for `CONNECT`, and plain HTTP passed on.

use std::{convert::Infallible, sync::Mutex};

use http_body_util::{Either, Full};
use hyper::{
    Method, Request, Response, StatusCode,
    body::{Bytes, Incoming},
    ext::ReasonPhrase,
    header::{HOST, HeaderValue, PROXY_AUTHORIZATION},
    server::conn::http1,
    service::service_fn,
    upgrade::{self, OnUpgrade},
};
use hyper_util::rt::TokioIo;
use nightjar_model::network::Endpoint;
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt},
    net::TcpStream,
};

use super::{
    dial::{Connection, DialError, Dialer},
    join,
};

const ADVICE: &str = "Do not try to get around this. If the work needs that host, say so: \
                      the user can allow it for this repository.";

type Answer = Response<Either<Incoming, Full<Bytes>>>;
/// A server that has been reached, and the client that joins it once it has been told so.
type Tunnel = Mutex<Option<(OnUpgrade, TcpStream)>>;

pub(super) async fn serve<Client>(client: Client, dialer: &Dialer)
where
    Client: AsyncRead + AsyncWrite + Unpin + Send + 'static,
{
    let tunnel = Tunnel::default();
    let service = service_fn(|request| async {
        Ok::<_, Infallible>(answer(request, dialer, &tunnel).await.unwrap_or_else(refusal))
    });
    let mut server = http1::Builder::new();
    server.preserve_header_case(true).half_close(true).auto_date_header(false);
    server.serve_connection(TokioIo::new(client), service).with_upgrades().await.ok();

    if let Ok(Some((client, mut server))) = tunnel.into_inner()
        && let Ok(Ok(client)) = client.await.map(|it| it.downcast::<TokioIo<Client>>())
        && server.write_all(&client.read_buf).await.is_ok()
    {
        join(client.io.into_inner(), server).await;
    }
}

async fn answer(
    mut request: Request<Incoming>,
    dialer: &Dialer,
    tunnel: &Tunnel,
) -> Result<Answer, DialError> {
    let address = request.uri();
    let is_tunnel = request.method() == Method::CONNECT;
    let port = address.port_u16().unwrap_or(if is_tunnel { 443 } else { 80 });
    let endpoint = address.host().and_then(|host| Endpoint::new(host, port));
    let Some(endpoint) = endpoint.filter(|_| is_tunnel || address.scheme_str() == Some("http"))
    else {
        let text = "This is Nightjar's proxy. Ask for an http:// address, or use CONNECT";
        return Ok(own_answer(StatusCode::BAD_REQUEST, text, ""));
    };
    if !is_tunnel {
        let connection = dialer.plain(&endpoint).await?;
        let passed = pass_on(request, &endpoint, connection).await;
        return passed.map_err(|cause| {
            DialError::Unreachable(endpoint.to_string(), std::io::Error::other(cause))
        });
    }
    let server = dialer.tunnel(&endpoint).await?;
    if let Ok(mut tunnel) = tunnel.lock() {
        *tunnel = Some((upgrade::on(&mut request), server));
    }
    Ok(Response::new(Either::Right(Full::default())))
}

/// Each request gets a connection of its own, so that none can follow another to a different host.
async fn pass_on(
    mut request: Request<Incoming>,
    endpoint: &Endpoint,
    connection: Connection,
) -> Result<Answer, Box<dyn std::error::Error + Send + Sync>> {
    let authority = request.uri().authority().map_or("", |it| it.as_str());
    let authority = authority.rsplit('@').next().unwrap_or_default().to_owned();
    let path = request.uri().path_and_query().map_or("/", |it| it.as_str()).to_owned();
    let headers = request.headers_mut();
    headers.insert(HOST, HeaderValue::try_from(authority)?);
    headers.remove(PROXY_AUTHORIZATION);
    headers.remove("proxy-connection");
    let (stream, target) = match connection {
        Connection::Direct(stream) => (stream, path),
        Connection::Upstream(stream, login) => {
            headers.extend(login.map(|login| (PROXY_AUTHORIZATION, login)));
            (stream, format!("http://{endpoint}{path}"))
        }
    };
    *request.uri_mut() = target.parse()?;
    let mut client = hyper::client::conn::http1::Builder::new();
    let (mut sender, connection) =
        client.preserve_header_case(true).handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection);
    Ok(sender.send_request(request).await?.map(Either::Left))
}

fn refusal(error: DialError) -> Answer {
    match error {
        DialError::Unreachable(..) => own_answer(StatusCode::BAD_GATEWAY, &error.to_string(), ""),
        _ => own_answer(StatusCode::FORBIDDEN, &error.to_string(), ADVICE),
    }
}

/// The `cause` is in the status line too, which is all that most tools show of a failed tunnel.
fn own_answer(status: StatusCode, cause: &str, advice: &str) -> Answer {
    let mut answer = Response::new(Either::Right(format!("{cause}. {advice}\n").into()));
    *answer.status_mut() = status;
    if let Ok(phrase) = ReasonPhrase::try_from(cause.to_owned()) {
        answer.extensions_mut().insert(phrase);
    }
    answer
}
