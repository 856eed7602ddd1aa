//! Posting to an address that is itself a secret.

use std::time::Duration;

use chrono::Utc;
use reqwest::header::CONTENT_TYPE;
use url::Url;

use super::{Http, HttpError, host_of, limits, reply::Reply};

const TIME_LIMIT: Duration = Duration::from_secs(15);
const MAX_REPLY_BYTES: usize = 1 << 20;

impl Http {
    /// Posts `json`, and never tries again by itself: a first try may have arrived unheard.
    pub(crate) async fn post_once(
        &self,
        url: Url,
        headers: &[(&str, String)],
        json: String,
    ) -> Result<(), HttpError> {
        let host = host_of(&url);
        let request = self.client.post(url).header(CONTENT_TYPE, "application/json");
        let request = headers.iter().fold(request, |all, (name, value)| all.header(*name, value));
        let request = request.body(json).timeout(TIME_LIMIT);
        let reply = Reply::to(request, host.clone(), MAX_REPLY_BYTES).await?;
        if reply.status.is_success() {
            return Ok(());
        }
        if let Some(until) = limits::end_of(&reply, Utc::now()) {
            return Err(HttpError::RateLimited { host, until });
        }
        // The reply's own words may repeat the address.
        let message = "the message was not taken".into();
        Err(HttpError::Status { host, status: reply.status, message })
    }
}
