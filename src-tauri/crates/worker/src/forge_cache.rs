//! The HTTP client, and which forge each host has turned out to run.

use std::{
    collections::HashMap,
    sync::{Mutex, OnceLock},
};

use nightjar_model::config::Repo;
use nightjar_services::{
    forges::{self, ForgeKind},
    http::{Http, HttpError},
};
use url::Url;

/// The client is made on first use.
#[derive(Default)]
pub(crate) struct ForgeCache {
    http: OnceLock<Http>,
    kinds: Mutex<HashMap<Url, &'static ForgeKind>>,
}

impl ForgeCache {
    pub(crate) fn http(&self) -> Result<Http, HttpError> {
        let http = self.http.get().cloned().map_or_else(Http::new, Ok)?;
        Ok(self.http.get_or_init(|| http).clone())
    }

    pub(crate) async fn kind_of(
        &self,
        repo: &Repo,
        site: Url,
    ) -> Result<Option<&'static ForgeKind>, HttpError> {
        if let Some(known) = self.kinds.lock().ok().and_then(|known| known.get(&site).copied()) {
            return Ok(Some(known));
        }
        let found = forges::detect(&self.http()?, repo).await?;
        if let (Some(forge_kind), Ok(mut known)) = (found, self.kinds.lock()) {
            known.insert(site, forge_kind);
        }
        Ok(found)
    }
}
