//! Reading a stream of server-sent events.

use std::time::Duration;

use eventsource_stream::Eventsource;
use futures_util::{Stream, StreamExt, stream};
use url::Url;

use super::{Http, HttpError, host_of, root_cause};
use crate::Token;

/// A connection that is made anew each day needs no other care.
const LONGEST_CONNECTION: Duration = Duration::from_hours(24);
/// The server speaks well within this, so a silence means that the way to it is gone.
const LONGEST_SILENCE: Duration = Duration::from_secs(130);
const MAX_BYTES: usize = 16 << 20;

impl Http {
    /// Connects, and yields the data of each event. The stream ends with the connection, however
    /// that ends.
    pub(crate) async fn events(
        &self,
        url: Url,
        token: &Token,
    ) -> Result<impl Stream<Item = String> + use<>, HttpError> {
        let host = host_of(&url);
        let request = self.client.get(url).bearer_auth(token.expose()).timeout(LONGEST_CONNECTION);
        let response = match tokio::time::timeout(LONGEST_SILENCE, request.send()).await {
            Ok(Ok(response)) if response.status().is_success() => response,
            Ok(Ok(refusal)) => {
                return Err(HttpError::Status {
                    host,
                    status: refusal.status(),
                    message: "no events".into(),
                });
            }
            Ok(Err(error)) => {
                return Err(HttpError::Unreachable { host, cause: root_cause(&error) });
            }
            Err(silence) => {
                return Err(HttpError::Unreachable { host, cause: silence.to_string() });
            }
        };
        let chunks = stream::unfold((response, 0), async |(mut response, read)| {
            let chunk =
                tokio::time::timeout(LONGEST_SILENCE, response.chunk()).await.ok()?.ok()??;
            let read = read + chunk.len();
            (read <= MAX_BYTES).then_some((Ok::<_, HttpError>(chunk), (response, read)))
        });
        Ok(chunks.eventsource().filter_map(async |event| Some(event.ok()?.data)))
    }
}
