//! Making, testing and removing the hook between a repository and a relay.

use std::{pin::pin, sync::Arc, time::Duration};

use futures_util::StreamExt;
use nightjar_model::{
    check::{Check, Subject, Verdict},
    config::{Config, Repo, edit::Edit, parse_web_address},
    text::caseless,
    ticket::Revision,
};
use nightjar_services::{Token, forges::Webhook, http::HttpError, relay::Relay};
use url::Url;

use super::Hooks;
use crate::{Context, SaveError, SettingsFile, StoreError, error::WorkError, project::Project};

const TEST_TIME_LIMIT: Duration = Duration::from_secs(20);

#[derive(Debug, thiserror::Error)]
pub enum PairError {
    #[error("{0:?} is not an address. Write one such as https://relay.example.com")]
    Address(String),
    #[error("the workspace has no repository {0:?}")]
    NoSuchRepo(String),
    #[error("the relay cannot be used: {0}. Check its address, and that it runs")]
    Relay(HttpError),
    #[error("{0} answers, but not as a nightjar-relay does. Check the address")]
    NotARelay(String),
    #[error(
        "the forge's test event did not arrive. Check that the forge can reach {0}, and may send webhooks there"
    )]
    Unheard(Url),
    #[error("{0}")]
    Forge(String),
    #[error(transparent)]
    Save(#[from] SaveError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl From<HttpError> for PairError {
    fn from(error: HttpError) -> Self {
        match error {
            HttpError::Status { host, status, .. }
                if matches!(status.as_u16(), 404 | 405 | 501) =>
            {
                Self::NotARelay(host)
            }
            HttpError::BadReply { host, .. } => Self::NotARelay(host),
            other => Self::Relay(other),
        }
    }
}

impl From<WorkError> for PairError {
    fn from(error: WorkError) -> Self {
        Self::Forge(error.to_string())
    }
}

impl Hooks {
    /// With no `relay`, it removes the pairing. The setting changes only if the rest has worked.
    pub async fn pair(&self, repo: &str, relay: Option<&str>) -> Result<(), PairError> {
        let address = relay.map(|typed| {
            let whole = if typed.contains("://") {
                typed.trim().into()
            } else {
                format!("https://{}", typed.trim())
            };
            parse_web_address(&whole).map_err(|_| PairError::Address(typed.into()))
        });
        let (address, (_, config, place)) = (address.transpose()?, self.find(repo)?);
        let project = Project::open(&self.0, &config, &config.repos[place].name).await?;
        match &address {
            Some(address) => pair(&project, &relay_at(&self.0, &project.repo, address)?).await?,
            None => unpair(&project).await?,
        }
        let (file, _, place) = self.find(repo)?;
        Ok(file.save(&[Edit::new(&format!("repos.{place}.relay"), address)])?)
    }

    fn find(&self, repo: &str) -> Result<(SettingsFile, Arc<Config>, usize), PairError> {
        let file = SettingsFile::read(&self.0.home).map_err(SaveError::from)?;
        let config = file.config().map_err(SaveError::from)?;
        let place = config.repos.iter().position(|it| caseless(it.name.as_str()) == caseless(repo));
        Ok((file, config.into(), place.ok_or_else(|| PairError::NoSuchRepo(repo.into()))?))
    }
}

pub(super) fn relay_at(context: &Context, repo: &Repo, address: &Url) -> Result<Relay, PairError> {
    let key = context.hook_key(&format!("{address} {}", repo.project().unwrap_or_default()))?;
    Ok(Relay {
        http: context.forges.http()?,
        address: address.clone(),
        key: Token::new(&key).expect("a digest is one word"),
    })
}

/// `false` too if the relay has another key than it had.
pub(super) async fn is_paired(
    context: &Context,
    repo: &Repo,
    relay: &Relay,
) -> Result<bool, PairError> {
    Ok(context.store.pairing(&repo.name)? == Some(record(&relay.hook().await?)))
}

pub(super) async fn pair(project: &Project, relay: &Relay) -> Result<(), PairError> {
    let (forge, hook) =
        (project.forge().await?.ok_or(WorkError::ForgeRemoved)?, relay.hook().await?);
    let (store, mut hints) = (&project.context.store, pin!(relay.hints().await?));
    let testing = async {
        forge.set_webhook(&hook).await.map_err(WorkError::from)?;
        let heard = tokio::time::timeout(TEST_TIME_LIMIT, hints.next()).await;
        heard.ok().flatten().ok_or_else(|| PairError::Unheard(relay.address.clone()))
    };
    if let Err(error) = testing.await {
        forge.remove_webhook(&hook.url).await.ok();
        return Err(error);
    }
    if store.pairing(&project.repo.name)?.is_some_and(|(old, _)| old != hook.url) {
        unpair(project).await?;
    }
    Ok(store.set_pairing(&project.repo.name, Some(&record(&hook)))?)
}

async fn unpair(project: &Project) -> Result<(), PairError> {
    let (store, repo) = (&project.context.store, &project.repo.name);
    if let Some(((hook, _), forge)) = store.pairing(repo)?.zip(project.forge().await?) {
        forge.remove_webhook(&hook).await.map_err(WorkError::from)?;
    }
    Ok(store.set_pairing(repo, None)?)
}

fn record(hook: &Webhook) -> (Url, Revision) {
    (hook.url.clone(), Revision::of(&hook.secret))
}

/// `None` for a repository that names no relay.
pub(crate) async fn check(Project { context, repo, .. }: &Project) -> Option<Check> {
    let address = repo.relay.as_ref()?;
    let (verdict, detail) = match async {
        is_paired(context, repo, &relay_at(context, repo, address)?).await
    }
    .await
    {
        Ok(true) => (Verdict::Pass, format!("they come through {address}")),
        Ok(false) => (
            Verdict::Warn,
            format!(
                "it is not paired yet, and is polled meanwhile. Run `nightjar relay pair {address}`"
            ),
        ),
        Err(error) => (Verdict::Warn, format!("{error}. It is polled meanwhile")),
    };
    Some(Subject::Events.is(verdict, detail))
}
