//! The HTTP client, which forge each host has turned out to run, and the latest lists of open pull
//! requests.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, OnceLock, PoisonError},
    time::{Duration, Instant},
};

use nightjar_model::{Timestamp, config::Repo, ids::RepoName, open_pulls::OpenPull};
use nightjar_services::{
    forges::{self, Forge, ForgeError, ForgeKind},
    http::{Http, HttpError},
};
use url::Url;

/// Long enough for the claims that follow a reading of the queue at once to share its list.
const LIST_LASTS: Duration = Duration::from_secs(30);

pub(crate) type OpenPulls = Arc<[OpenPull]>;

/// The client is made on first use.
#[derive(Default)]
pub(crate) struct ForgeCache {
    http: OnceLock<Http>,
    kinds: Mutex<HashMap<Url, &'static ForgeKind>>,
    open_pulls: Mutex<HashMap<RepoName, (Instant, OpenPulls)>>,
}

impl ForgeCache {
    pub(crate) fn http(&self) -> Result<Http, HttpError> {
        let http = self.http.get().cloned().map_or_else(Http::new, Ok)?;
        Ok(self.http.get_or_init(|| http).clone())
    }

    pub(crate) async fn open_pulls(
        &self,
        repo: &RepoName,
        forge: &dyn Forge,
    ) -> Result<OpenPulls, ForgeError> {
        let lists = || self.open_pulls.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, known)) = lists().get(repo).filter(|(at, _)| at.elapsed() < LIST_LASTS) {
            return Ok(known.clone());
        }
        let began = Instant::now();
        let pulls = forge.open_pulls(Timestamp::UNIX_EPOCH).await?;
        let pulls: OpenPulls = pulls.into_iter().map(OpenPull::from).collect();
        lists().insert(repo.clone(), (began, pulls.clone()));
        Ok(pulls)
    }

    pub(crate) fn forget_open_pulls(&self) {
        self.open_pulls.lock().unwrap_or_else(PoisonError::into_inner).clear();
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
