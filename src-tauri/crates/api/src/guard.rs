//! Any web page can send a request to loopback, and can point a name of its own at it.

use std::sync::Arc;

use axum::{
    extract::{Request, State},
    http::{
        HeaderValue,
        header::{AUTHORIZATION, HOST, ORIGIN},
    },
    middleware::Next,
    response::Response,
};

use crate::{
    error::{ApiError, Code},
    state::Api,
};

/// Only the UI's own files run, and they talk only to this server and to the window's shell.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self' blob:; connect-src 'self' ipc: http://ipc.localhost; base-uri 'none'; \
    form-action 'none'; frame-ancestors 'none'";

pub(crate) async fn same_origin(
    State(port): State<u16>,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    let is_ours = |value: &[u8], scheme: &str| {
        let spellings = ["127.0.0.1", "localhost"].map(|name| format!("{scheme}{name}:{port}"));
        spellings.iter().any(|ours| value.eq_ignore_ascii_case(ours.as_bytes()))
    };
    let headers = request.headers();
    if headers.get(HOST).is_some_and(|host| is_ours(host.as_bytes(), ""))
        && headers.get(ORIGIN).is_none_or(|origin| is_ours(origin.as_bytes(), "http://"))
    {
        return Ok(next.run(request).await);
    }
    Err(Code::ForeignRequest.saying(format!("Nightjar answers only at http://127.0.0.1:{port}")))
}

pub(crate) async fn owner_only(
    State(api): State<Arc<Api>>,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    let offered =
        request.headers().get(AUTHORIZATION).and_then(|it| it.as_bytes().strip_prefix(b"Bearer "));
    if offered.is_some_and(|token| api.owner.accepts(token)) {
        return Ok(next.run(request).await);
    }
    Err(Code::Unauthorized
        .saying("this needs the owner's token. `nightjar dashboard` signs a browser in"))
}

pub(crate) async fn with_policy(mut response: Response) -> Response {
    for (name, value) in [
        ("content-security-policy", CONTENT_SECURITY_POLICY),
        ("x-content-type-options", "nosniff"),
        ("referrer-policy", "no-referrer"),
        ("cache-control", "no-store"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
