//! Telling which forge a repository is on, without showing its host a token.

use nightjar_model::config::Repo;
use serde_json::Value;
use url::Url;

use super::{ForgeKind, KINDS, kind::Probe};
use crate::http::{Api, Http, HttpError};

/// The forge that the repository's settings name, if they name one.
pub fn configured(repo: &Repo) -> Option<&'static ForgeKind> {
    let location = repo.forge?;
    KINDS.iter().copied().find(|kind| kind.settings.contains(&location))
}

/// Asks the repository's host which forge it runs. Returns `None` if it answers as none of them.
pub async fn detect(client: &Http, repo: &Repo) -> Result<Option<&'static ForgeKind>, HttpError> {
    if let Some(host) = repo.site().as_ref().and_then(Url::host_str)
        && let Some(kind) = KINDS.iter().find(|kind| (kind.is_hosted)(host))
    {
        return Ok(Some(kind));
    }
    for kind in KINDS {
        let Some((site, _)) = kind.locate(repo) else { continue };
        let Probe { api_root, route, field, rejection } = kind.probe;
        let api = Api::new(client.clone(), &site, api_root(&site));
        match api.get::<Value>(api.url([route])).await {
            Ok(reply) if reply[field].is_string() => return Ok(Some(kind)),
            Err(HttpError::Status { status, message, .. })
                if status == rejection.0 && message.contains(rejection.1) =>
            {
                return Ok(Some(kind));
            }
            Err(HttpError::Status { status, .. }) if !status.is_server_error() => {}
            Ok(_) | Err(HttpError::BadReply { .. }) => {}
            Err(outage) => return Err(outage),
        }
    }
    Ok(None)
}
