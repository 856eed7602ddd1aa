//! The one HTTP client: time-outs, paging, conditional requests, rate limits and back-off.

mod api;
mod cache;
mod limits;
mod post;
mod reply;
mod stream;

use std::{error::Error, sync::Arc, time::Duration};

use nightjar_model::{Timestamp, config::Host};
pub use reqwest::{Method, StatusCode};
use url::Url;

pub use api::Api;
pub(crate) use api::Auth;
use cache::Cache;
use limits::Limits;
pub(crate) use reply::read;

/// The most items that are read of one list.
pub(crate) const MAX_ITEMS: usize = 20_000;

#[derive(Debug, thiserror::Error)]
pub enum HttpError {
    #[error("HTTPS cannot be set up: {0}. Check that the system's root certificates are installed")]
    Setup(String),
    #[error("{host} cannot be reached: {cause}")]
    Unreachable { host: String, cause: String },
    #[error("{host} is limiting requests. Nightjar goes on by itself when that ends")]
    RateLimited { host: String, until: Timestamp },
    #[error("{host} answered {status}: {message}")]
    Status { host: String, status: StatusCode, message: String },
    /// GraphQL tells of a server's own failure in a reply that has the status 200.
    #[error("{host} has trouble of its own: {message}")]
    ServerFailed { host: String, message: String },
    #[error("{host} gave an answer that is not understood: {cause}")]
    BadReply { host: String, cause: String },
    #[error("{host} has more than {MAX_ITEMS} of what was asked for. Narrow task_query")]
    TooMany { host: String },
    #[error("{host} sends more than {} MiB", .limit >> 20)]
    TooLarge { host: String, limit: usize },
}

impl HttpError {
    pub fn status(&self) -> Option<StatusCode> {
        match self {
            Self::Status { status, .. } => Some(*status),
            _ => None,
        }
    }

    /// Whether the service has read the request and rejects it, so that waiting will not help.
    pub fn is_permanent(&self) -> bool {
        const TEMPORARY: [StatusCode; 5] = [
            StatusCode::PROXY_AUTHENTICATION_REQUIRED,
            StatusCode::REQUEST_TIMEOUT,
            StatusCode::MISDIRECTED_REQUEST,
            StatusCode::TOO_EARLY,
            StatusCode::TOO_MANY_REQUESTS,
        ];
        self.status().is_some_and(|it| it.is_client_error() && !TEMPORARY.contains(&it))
    }
}

/// The HTTP client, with its cache and rate limits. It uses the system's proxies and root
/// certificates.
#[derive(Clone)]
pub struct Http {
    client: reqwest::Client,
    cache: Arc<Cache>,
    limits: Arc<Limits>,
}

impl Http {
    pub fn new() -> Result<Self, HttpError> {
        let client = reqwest::Client::builder()
            .user_agent(concat!("nightjar/", env!("CARGO_PKG_VERSION")))
            // A token goes to the host that it is for, and no further.
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(Duration::from_secs(10))
            .timeout(Duration::from_secs(60));
        let client = client.build().map_err(|error| HttpError::Setup(root_cause(&error)))?;
        Ok(Self { client, cache: Arc::default(), limits: Arc::default() })
    }
}

/// Turns the error for what does not exist, or is hidden from this token, into `None`.
pub(crate) fn if_allowed<T>(reply: Result<T, HttpError>) -> Result<Option<T>, HttpError> {
    match reply {
        Err(HttpError::Status {
            status: StatusCode::FORBIDDEN | StatusCode::NOT_FOUND | StatusCode::GONE,
            ..
        }) => Ok(None),
        other => other.map(Some),
    }
}

/// `base` with more path segments, each escaped so that it stays one segment.
pub(crate) fn join<'a>(base: &Url, segments: impl IntoIterator<Item = &'a str>) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}

/// `url` with more parameters, each escaped.
pub(crate) fn with_query<'a>(
    mut url: Url,
    parameters: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Url {
    url.query_pairs_mut().extend_pairs(parameters);
    url
}

fn host_of(url: &Url) -> String {
    Host::of(url).map(|host| host.to_string()).unwrap_or_default()
}

fn root_cause(error: &(dyn Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
