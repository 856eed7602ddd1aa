//! One service's API, with the token that belongs to it.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use chrono::{TimeDelta, Utc};
use nightjar_model::text::clip;
use reqwest::{
    Method, RequestBuilder, StatusCode,
    header::{HeaderMap, HeaderValue},
    multipart::{Form, Part},
};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use url::Url;

use super::{Http, HttpError, MAX_ITEMS, host_of, join, limits, read, reply::Reply, with_query};
use crate::Token;

const MAX_BODY_BYTES: usize = 32 << 20;
const MAX_TRIES: u32 = 3;
const FIRST_BACK_OFF: Duration = Duration::from_millis(200);
const MAX_REDIRECTS: usize = 5;

/// How a service wants to be shown the token.
pub(crate) enum Auth<'a> {
    Bearer,
    /// As the whole of this header.
    Header(&'static str),
    /// As this user's password.
    Basic(&'a str),
}

#[derive(Clone)]
pub struct Api {
    http: Http,
    root: Url,
    /// The front page, which the token also belongs to.
    site: Url,
    token: Option<Token>,
    headers: HeaderMap,
    /// How long the service wants to be left alone after a write.
    write_gap: TimeDelta,
    /// Whether it may answer a bad token with a page on which to sign in.
    has_sign_in_page: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Read,
    /// It is not repeated after an error, since it may have been carried out.
    Write,
}

impl Api {
    pub(crate) fn new(http: Http, site: &Url, root: Url) -> Self {
        Self {
            http,
            root,
            site: site.clone(),
            token: None,
            headers: HeaderMap::new(),
            write_gap: TimeDelta::zero(),
            has_sign_in_page: false,
        }
    }

    pub(crate) fn with_token(self, auth: Auth<'_>, token: Token) -> Self {
        let secret = token.expose();
        let (name, value) = match auth {
            Auth::Bearer => ("authorization", format!("Bearer {secret}")),
            Auth::Header(name) => (name, secret.to_owned()),
            Auth::Basic(user) => (
                "authorization",
                format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{secret}"))),
            ),
        };
        Self { token: Some(token), ..self.with_header(name, &value) }
    }

    pub(crate) fn with_header(mut self, name: &'static str, value: &str) -> Self {
        if let Ok(mut value) = HeaderValue::from_str(value) {
            value.set_sensitive(true);
            self.headers.insert(name, value);
        }
        self
    }

    pub(crate) fn with_write_gap(self, write_gap: TimeDelta) -> Self {
        Self { write_gap, ..self }
    }

    pub(crate) fn with_sign_in_page(self) -> Self {
        Self { has_sign_in_page: true, ..self }
    }

    /// The service's front page.
    pub(crate) fn site(&self) -> &Url {
        &self.site
    }

    pub(crate) fn url<'a>(&self, segments: impl IntoIterator<Item = &'a str>) -> Url {
        join(&self.root, segments)
    }

    pub(crate) async fn get<T: DeserializeOwned>(&self, url: Url) -> Result<T, HttpError> {
        self.fetch(&url).await?.json()
    }

    /// Every page of a list that tells of the next in `Link`.
    pub(crate) async fn list<T: DeserializeOwned>(&self, url: Url) -> Result<Vec<T>, HttpError> {
        self.list_while(url, |_| true).await
    }

    /// Every page of a list that has no `Link`. The list is in `field`, or else is the whole page.
    /// A server may allow fewer a page than is asked for, so only an empty one is the last.
    pub(crate) async fn numbered_pages<T: DeserializeOwned>(
        &self,
        url: Url,
        field: &str,
    ) -> Result<Vec<T>, HttpError> {
        self.pages_until(url, field, |_, _| false).await
    }

    /// Like `numbered_pages`, for a list whose pages tell its length in `total_count`.
    pub(crate) async fn counted_pages<T: DeserializeOwned>(
        &self,
        url: Url,
        field: &str,
    ) -> Result<Vec<T>, HttpError> {
        let is_last =
            |page: &Value, seen| read(page, "total_count").is_ok_and(|total: usize| total <= seen);
        self.pages_until(url, field, is_last).await
    }

    async fn pages_until<T: DeserializeOwned>(
        &self,
        url: Url,
        field: &str,
        is_last: impl Fn(&Value, usize) -> bool,
    ) -> Result<Vec<T>, HttpError> {
        let mut all = Vec::new();
        let mut number = 1;
        while all.len() <= MAX_ITEMS {
            let page: Value =
                self.get(with_query(url.clone(), [("page", &*number.to_string())])).await?;
            // Gitea writes an empty list as `null`.
            match self.read::<Option<Vec<T>>>(&page, field)? {
                Some(more) if !more.is_empty() => all.extend(more),
                _ => return Ok(all),
            }
            if is_last(&page, all.len()) {
                return Ok(all);
            }
            number += 1;
        }
        Err(HttpError::TooMany { host: host_of(&url) })
    }

    /// Reads the part of a reply at `path`, such as `issue.comments`.
    pub(crate) fn read<T: DeserializeOwned>(
        &self,
        reply: &Value,
        path: &str,
    ) -> Result<T, HttpError> {
        read(reply, path).map_err(|cause| HttpError::BadReply { host: host_of(&self.root), cause })
    }

    /// The pages up to one whose last item is not wanted.
    pub(crate) async fn list_while<T: DeserializeOwned>(
        &self,
        mut url: Url,
        is_wanted: impl Fn(&T) -> bool,
    ) -> Result<Vec<T>, HttpError> {
        let mut items = Vec::new();
        loop {
            let reply = self.fetch(&url).await?;
            let before = items.len();
            items.extend(reply.json::<Option<Vec<T>>>()?.unwrap_or_default());
            if items.len() > MAX_ITEMS {
                return Err(HttpError::TooMany { host: reply.host });
            }
            // Only the parameters are taken: behind a proxy, a server may name another host.
            match reply.next_query() {
                Some(query) if items[before..].last().is_some_and(&is_wanted) => {
                    url.set_query(Some(query))
                }
                _ => return Ok(items),
            }
        }
    }

    /// A `POST` that only reads.
    pub(crate) async fn post_query<T: DeserializeOwned>(
        &self,
        url: Url,
        body: &Value,
    ) -> Result<T, HttpError> {
        self.send_with_retries(&url, Purpose::Read, || self.request(Method::POST, &url).json(body))
            .await?
            .json()
    }

    /// Like `post_query`, for a reply that is not JSON.
    pub(crate) async fn post_query_for_text(
        &self,
        url: Url,
        body: &Value,
    ) -> Result<String, HttpError> {
        let request = || self.request(Method::POST, &url).json(body);
        let reply = self.send_with_retries(&url, Purpose::Read, request).await?;
        Ok(String::from_utf8_lossy(&reply.body).into_owned())
    }

    /// Sends a request that changes something. A `null` body is left out.
    pub(crate) async fn write<T: DeserializeOwned>(
        &self,
        method: Method,
        url: Url,
        body: &Value,
    ) -> Result<T, HttpError> {
        self.send_change(method, url, body).await?.json()
    }

    /// Like `write`, where the answer may be empty even with the status 200.
    pub(crate) async fn write_unanswered(
        &self,
        method: Method,
        url: Url,
        body: &Value,
    ) -> Result<(), HttpError> {
        self.send_change(method, url, body).await.map(drop)
    }

    async fn send_change(
        &self,
        method: Method,
        url: Url,
        body: &Value,
    ) -> Result<Reply, HttpError> {
        let request = || {
            let request = self.request(method.clone(), &url);
            if body.is_null() { request } else { request.json(body) }
        };
        self.send_write(&url, request).await
    }

    /// Sends a write with any body, and then leaves the service alone for as long as it wants.
    async fn send_write(
        &self,
        url: &Url,
        request: impl Fn() -> RequestBuilder,
    ) -> Result<Reply, HttpError> {
        let reply = self.send_with_retries(url, Purpose::Write, request).await;
        self.http.limits.pause_until(&host_of(url), Utc::now() + self.write_gap);
        reply
    }

    /// Like `write`, for a body that is not plain JSON.
    pub(crate) async fn write_as<T: DeserializeOwned>(
        &self,
        method: Method,
        url: Url,
        content_type: &'static str,
        body: &[u8],
    ) -> Result<T, HttpError> {
        let request = || {
            let request = self.request(method.clone(), &url);
            request.header("content-type", content_type).body(body.to_vec())
        };
        self.send_write(&url, request).await?.json()
    }

    /// Posts a file as the form's `field`.
    pub(crate) async fn upload<T: DeserializeOwned>(
        &self,
        url: Url,
        field: &'static str,
        name: &str,
        content: &[u8],
    ) -> Result<T, HttpError> {
        let request = || {
            let file = Part::bytes(content.to_vec()).file_name(name.to_owned());
            self.request(Method::POST, &url).multipart(Form::new().part(field, file))
        };
        self.send_write(&url, request).await?.json()
    }

    /// Finds out, creating nothing, whether the token may post to `url`. Services check the token
    /// before the body, so an empty request that is called invalid has been let in. GitLab checks
    /// the account's role only after the body, so there this proves no more than the token's scope.
    pub(crate) async fn probe(&self, url: Url) -> Result<(), HttpError> {
        match self.post_query::<IgnoredAny>(url, &json!({})).await {
            Err(HttpError::Status {
                status: StatusCode::BAD_REQUEST | StatusCode::UNPROCESSABLE_ENTITY,
                ..
            }) => Ok(()),
            other => other.map(drop),
        }
    }

    /// Sends a GraphQL document, and returns its `data`. Errors may come with any status.
    pub(crate) async fn graphql<T: DeserializeOwned>(
        &self,
        url: Url,
        document: &str,
        variables: Value,
    ) -> Result<T, HttpError> {
        let body = json!({"query": document, "variables": variables});
        let purpose = if document.starts_with("mutation") { Purpose::Write } else { Purpose::Read };
        let reply = self
            .send_with_retries(&url, purpose, || self.request(Method::POST, &url).json(&body))
            .await?;
        let body: Value = reply.json()?;
        if let Some(error) = body["errors"].get(0) {
            return Err(match status_of_graphql_error(error) {
                Some(status) => self.status_error(&Reply { status, ..reply }),
                None => HttpError::ServerFailed {
                    message: self.error_message(&reply),
                    host: reply.host,
                },
            });
        }
        self.read(&body, "data")
    }

    /// Fetches a file, following redirects. Once one has left the service, the token stays behind.
    pub(crate) async fn download(&self, mut url: Url, limit: usize) -> Result<Vec<u8>, HttpError> {
        let mut is_own_host = true;
        for _ in 0..=MAX_REDIRECTS {
            is_own_host &= self.owns(&url);
            let headers = if is_own_host { self.headers.clone() } else { HeaderMap::new() };
            let reply =
                Reply::to(self.http.client.get(url.clone()).headers(headers), host_of(&url), limit)
                    .await?;
            let reply = if is_own_host { self.unless_signed_out(reply)? } else { reply };
            match reply.header("location").and_then(|next| url.join(next).ok()) {
                _ if reply.status.is_success() => return Ok(reply.body),
                Some(next) if reply.status.is_redirection() => url = next,
                _ => return Err(self.status_error(&reply)),
            }
        }
        Err(HttpError::BadReply { host: host_of(&url), cause: "it redirects without end".into() })
    }

    /// Whether `url` is the service's own, and so may be sent the token.
    pub(crate) fn owns(&self, url: &Url) -> bool {
        [&self.root, &self.site].iter().any(|own| own.origin() == url.origin())
    }

    /// Sends a `GET`, as a conditional request if its last reply is cached.
    async fn fetch(&self, url: &Url) -> Result<Reply, HttpError> {
        let known = self.http.cache.get(url);
        let request = || match known.as_ref().and_then(|known| known.header("etag")) {
            Some(tag) => self.request(Method::GET, url).header("if-none-match", tag),
            None => self.request(Method::GET, url),
        };
        let reply = self.send_with_retries(url, Purpose::Read, request).await?;
        self.http.cache.put(url, &reply);
        // A page may be unchanged, and yet no longer the last.
        let link = reply.headers.get("link").cloned();
        let mut reply = known.filter(|_| reply.status == StatusCode::NOT_MODIFIED).unwrap_or(reply);
        reply.headers.extend(link.map(|link| (reqwest::header::LINK, link)));
        Ok(reply)
    }

    fn request(&self, method: Method, url: &Url) -> RequestBuilder {
        self.http
            .client
            .request(method, url.clone())
            .header("accept", "application/json")
            .headers(self.headers.clone())
    }

    async fn send_with_retries(
        &self,
        url: &Url,
        purpose: Purpose,
        request: impl Fn() -> RequestBuilder,
    ) -> Result<Reply, HttpError> {
        let mut tries = 1;
        loop {
            self.http.limits.wait_for(&host_of(url)).await?;
            let error = match self.send(url, request()).await {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            let may_repeat = match &error {
                HttpError::RateLimited { .. } => true,
                HttpError::Unreachable { .. } => purpose == Purpose::Read,
                other => {
                    purpose == Purpose::Read
                        && other.status().is_some_and(|it| it.is_server_error())
                }
            };
            if !may_repeat || tries == MAX_TRIES {
                return Err(error);
            }
            tokio::time::sleep((FIRST_BACK_OFF * tries.pow(2)).mul_f64(0.5 + fastrand::f64()))
                .await;
            tries += 1;
        }
    }

    async fn send(&self, url: &Url, request: RequestBuilder) -> Result<Reply, HttpError> {
        let reply = Reply::to(request, host_of(url), MAX_BODY_BYTES).await?;
        if let Some(until) = limits::end_of(&reply, Utc::now()) {
            self.http.limits.pause_until(&reply.host, until);
            return Err(HttpError::RateLimited { host: reply.host, until });
        }
        if let Some(until) = limits::pause_after(&reply, Utc::now()) {
            self.http.limits.pause_until(&reply.host, until);
        }
        let reply = self.unless_signed_out(reply)?;
        let is_good = reply.status.is_success() || reply.status == StatusCode::NOT_MODIFIED;
        if is_good { Ok(reply) } else { Err(self.status_error(&reply)) }
    }

    fn unless_signed_out(&self, reply: Reply) -> Result<Reply, HttpError> {
        if self.has_sign_in_page && reply.is_sign_in_page() {
            return Err(self.status_error(&Reply { status: StatusCode::UNAUTHORIZED, ..reply }));
        }
        Ok(reply)
    }

    fn status_error(&self, reply: &Reply) -> HttpError {
        HttpError::Status {
            host: reply.host.clone(),
            status: reply.status,
            message: self.error_message(reply),
        }
    }

    /// The message of an error reply, with the token masked: Gitea repeats one that it does not
    /// know.
    fn error_message(&self, reply: &Reply) -> String {
        let mut message = reply.explanation();
        if let Some(token) = &self.token {
            message = message.replace(token.expose(), "…");
        }
        clip(&message, 300)
    }
}

/// The status that REST would have given, or `None` for a failure of the server's own.
fn status_of_graphql_error(error: &Value) -> Option<StatusCode> {
    let kind = error["type"].as_str().or(error["extensions"]["code"].as_str()).unwrap_or_default();
    let message = error["message"].as_str().unwrap_or_default();
    match kind {
        "FORBIDDEN" | "INSUFFICIENT_SCOPES" => Some(StatusCode::FORBIDDEN),
        "SERVICE_UNAVAILABLE" => None,
        _ if kind.starts_with("INTERNAL") || message.starts_with("Something went wrong") => None,
        _ => Some(StatusCode::BAD_REQUEST),
    }
}
