//! The worker's side of `nightjar-relay`.

use futures_util::{Stream, StreamExt};
use nightjar_model::hint::Hint;
use serde::Deserialize;
use serde_json::json;
use url::Url;

use crate::{
    Token,
    forges::Webhook,
    http::{self, Api, Auth, Http, HttpError},
};

/// One pairing. Whoever has its key can hear its events, and nobody else.
pub struct Relay {
    pub http: Http,
    pub address: Url,
    pub key: Token,
}

impl Relay {
    /// The webhook that a forge is to be given. The same key always gets the same one.
    pub async fn hook(&self) -> Result<Webhook, HttpError> {
        #[derive(Deserialize)]
        struct Pairing {
            id: String,
            secret: String,
        }
        let api = Api::new(self.http.clone(), &self.address, self.address.clone())
            .with_token(Auth::Bearer, self.key.clone());
        let Pairing { id, secret } = api.post_query(api.url(["pairings"]), &json!({})).await?;
        Ok(Webhook { url: api.url(["hooks", &id]), secret })
    }

    /// Connects, and yields a hint for each event that the forge sends.
    pub async fn hints(&self) -> Result<impl Stream<Item = Hint> + use<>, HttpError> {
        let events = self.http.events(http::join(&self.address, ["events"]), &self.key).await?;
        Ok(events.map(|data| serde_json::from_str(&data).unwrap_or(Hint::Anything)))
    }
}
