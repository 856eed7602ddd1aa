//! Tokens for an installation of a customer's own GitHub App. Each lasts an hour.

use aws_lc_rs::{
    rand::SystemRandom,
    signature::{RSA_PKCS1_SHA256, RsaKeyPair},
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use chrono::{TimeDelta, Utc};
use nightjar_model::{Timestamp, config::App, text::without_bom};
use rustls_pki_types::{PrivateKeyDer, pem::PemObject};
use secrecy::{ExposeSecret, SecretSlice};
use serde::Deserialize;
use serde_json::json;
use url::Url;

use crate::{
    Token,
    forges::github,
    http::{self, Api, Http, HttpError},
};

/// An App's private key. It is kept in DER, which fits Windows' keychain where PEM does not.
pub struct AppKey(SecretSlice<u8>);

#[derive(Debug, thiserror::Error)]
pub enum AppError {
    #[error(
        "that is not an App's private key. Generate one on the App's page, and give the whole .pem file"
    )]
    BadKey,
    #[error("the App is not installed on {0}. Install it on the account that has the repositories")]
    NotInstalled(String),
    #[error("the App is installed on {0}. Choose one with --account")]
    Ambiguous(String),
    #[error("{0}. Check the App's id and key, and this machine's clock")]
    Http(#[from] HttpError),
}

#[derive(Deserialize)]
struct Installation {
    id: u64,
    account: Option<Account>,
}

#[derive(Deserialize)]
struct Account {
    /// An enterprise has none.
    login: Option<String>,
}

#[derive(Deserialize)]
struct AccessToken {
    token: String,
    expires_at: Timestamp,
}

impl Installation {
    fn owner(&self) -> &str {
        self.account.as_ref().and_then(|account| account.login.as_deref()).unwrap_or_default()
    }
}

impl AppKey {
    pub fn from_pem(pem: &str) -> Result<Self, AppError> {
        let der = PrivateKeyDer::from_pem_slice(without_bom(pem).trim().as_bytes())
            .map_err(|_| AppError::BadKey)?;
        let key = Self::from_der(der.secret_der().into());
        key.pair().map(|_| key)
    }

    pub(crate) fn from_der(der: Vec<u8>) -> Self {
        Self(der.into())
    }

    pub(crate) fn der(&self) -> &[u8] {
        self.0.expose_secret()
    }

    /// Finds the App's installation on `account`, or else its only one.
    pub async fn installation(
        &self,
        http: Http,
        site: &Url,
        id: u64,
        account: Option<&str>,
    ) -> Result<App, AppError> {
        let api = self.api(http, site, id)?;
        let url = http::with_query(api.url(["app", "installations"]), [github::PAGE_SIZE]);
        let mut all: Vec<Installation> = api.list(url).await?;
        all.retain(|it| account.is_none_or(|name| name.eq_ignore_ascii_case(it.owner())));
        match &all[..] {
            [] => Err(AppError::NotInstalled(account.unwrap_or("any account").into())),
            [only] => Ok(App { id, installation: only.id }),
            several => Err(AppError::Ambiguous(
                several.iter().map(Installation::owner).collect::<Vec<_>>().join(", "),
            )),
        }
    }

    /// Makes a token for an installation, and returns it with the time at which it expires.
    pub async fn token(
        &self,
        http: Http,
        site: &Url,
        app: App,
    ) -> Result<(Token, Timestamp), AppError> {
        let api = self.api(http, site, app.id)?;
        let url = api.url(["app", "installations", &app.installation.to_string(), "access_tokens"]);
        let made: AccessToken = api.post_query(url, &json!({})).await?;
        let bad_reply = |cause: crate::TokenError| HttpError::BadReply {
            host: site.to_string(),
            cause: cause.to_string(),
        };
        Ok((Token::new(&made.token).map_err(bad_reply)?, made.expires_at))
    }

    fn pair(&self) -> Result<RsaKeyPair, AppError> {
        RsaKeyPair::from_der(self.der())
            .or_else(|_| RsaKeyPair::from_pkcs8(self.der()))
            .map_err(|_| AppError::BadKey)
    }

    /// The API, signed in as the App itself. GitHub allows its JWT ten minutes, and advises dating
    /// it back.
    fn api(&self, http: Http, site: &Url, id: u64) -> Result<Api, AppError> {
        let at = |minutes| (Utc::now() + TimeDelta::minutes(minutes)).timestamp();
        let parts = [
            json!({"alg": "RS256", "typ": "JWT"}),
            json!({"iat": at(-1), "exp": at(5), "iss": id.to_string()}),
        ];
        let claims = parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let pair = self.pair()?;
        let mut signature = vec![0; pair.public_modulus_len()];
        pair.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), claims.as_bytes(), &mut signature)
            .map_err(|_| AppError::BadKey)?;
        let jwt = Token::new(&format!("{claims}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
            .map_err(|_| AppError::BadKey)?;
        Ok(github::api(http, site, jwt))
    }
}
