//! How the tray and `nightjar dashboard` reach whichever worker holds a home.

use std::{fs, time::Duration};

use eventsource_stream::Eventsource;
use futures_util::{Stream, StreamExt, future};
use nightjar_worker::{Holder, Home};
use reqwest::{Method, RequestBuilder};
use serde::Deserialize;

use crate::{AppRequest, Event, Overview, routes::SignInCode};

const TIME_LIMIT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    url: String,
    token: String,
}

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error("no worker is running. Start the app, or `nightjar worker`")]
    NoWorker,
    #[error("the worker does not answer: {0}")]
    Http(#[from] reqwest::Error),
}

impl Client {
    pub fn of(home: &Home) -> Result<Self, ClientError> {
        #[derive(Deserialize)]
        struct Endpoint {
            url: String,
        }
        let read = || {
            // A worker that was killed leaves its files, and anything may have its port by now.
            Holder::of(home)?;
            let endpoint: Endpoint =
                serde_json::from_slice(&fs::read(home.endpoint_file()).ok()?).ok()?;
            Some((endpoint.url, fs::read_to_string(home.owner_token_file()).ok()?))
        };
        let (url, token) = read().ok_or(ClientError::NoWorker)?;
        // Loopback needs no proxy and no root certificates.
        Ok(Self {
            http: reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?,
            url,
            token,
        })
    }

    /// An address that signs a browser in, once, and then shows `route`, such as `/runs/7`.
    pub async fn sign_in_url(&self, route: &str) -> Result<String, ClientError> {
        let answer = self.request(Method::POST, "sign-in-codes").timeout(TIME_LIMIT).send().await?;
        let SignInCode { code } = answer.error_for_status()?.json().await?;
        let joint = if route.contains('?') { '&' } else { '?' };
        Ok(format!("{}/#{route}{joint}code={code}", self.url))
    }

    pub async fn overview(&self) -> Result<Overview, ClientError> {
        let answer = self.request(Method::GET, "overview").timeout(TIME_LIMIT).send().await?;
        Ok(answer.error_for_status()?.json().await?)
    }

    pub async fn ask_app(&self, request: AppRequest) -> Result<(), ClientError> {
        let asking = self.request(Method::POST, "app").json(&request).timeout(TIME_LIMIT);
        Ok(asking.send().await?.error_for_status().map(drop)?)
    }

    /// The stream ends when the worker does.
    pub async fn events(&self) -> Result<impl Stream<Item = Event> + use<>, ClientError> {
        let answer = self.request(Method::GET, "events").send().await?.error_for_status()?;
        let messages =
            answer.bytes_stream().eventsource().take_while(|it| future::ready(it.is_ok()));
        // A newer worker may send events that this program does not know.
        Ok(messages.filter_map(|it| {
            future::ready(it.ok().and_then(|it| serde_json::from_str(&it.data).ok()))
        }))
    }

    fn request(&self, method: Method, route: &str) -> RequestBuilder {
        self.http.request(method, format!("{}/api/{route}", self.url)).bearer_auth(&self.token)
    }
}
