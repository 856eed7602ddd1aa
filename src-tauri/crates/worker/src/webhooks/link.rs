//! The outbound connection to one repository's relay.

use std::{convert::Infallible, pin::pin, sync::Arc, time::Duration};

use futures_util::StreamExt;
use nightjar_model::{
    backoff::Backoff,
    config::{Config, Repo},
    hint::Hint,
};
use url::Url;

use super::{
    Inbox,
    pairing::{PairError, is_paired, pair, relay_at},
};
use crate::{context::Context, repo::OpenRepo};

const LONGEST_WAIT: Duration = Duration::from_mins(1);
const RECONNECT: Backoff = Backoff::new(Duration::from_millis(500), LONGEST_WAIT);
/// Each try makes and removes a hook.
const WAIT_TO_PAIR_AGAIN: Duration = Duration::from_mins(30);

pub(crate) async fn stay_connected(
    context: Arc<Context>,
    config: Arc<Config>,
    inbox: Arc<Inbox>,
    repo: Repo,
    address: Url,
) -> Infallible {
    let mut failures = 0;
    let mut told = String::new();
    loop {
        let began = tokio::time::Instant::now();
        let trouble = listen(&context, &config, &inbox, &repo, &address).await.err();
        failures = if began.elapsed() > LONGEST_WAIT { 0 } else { failures + 1 };
        let words = trouble.as_ref().map_or("the connection has ended".into(), ToString::to_string);
        if std::mem::replace(&mut told, words) != told {
            tracing::warn!("{} is only polled for now: {told}", repo.name);
        }
        let wait = match trouble {
            Some(PairError::Unheard(_) | PairError::Forge(_)) if failures > 2 => WAIT_TO_PAIR_AGAIN,
            _ => RECONNECT.delay(failures + 1),
        };
        tokio::time::sleep(wait.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
    }
}

async fn listen(
    context: &Arc<Context>,
    config: &Arc<Config>,
    inbox: &Inbox,
    repo: &Repo,
    address: &Url,
) -> Result<(), PairError> {
    let relay = relay_at(context, repo, address)?;
    if !is_paired(context, repo, &relay).await? {
        pair(&OpenRepo::open(context, config, &repo.name).await?, &relay).await?;
    }
    let mut hints = pin!(relay.hints().await?);
    tracing::info!(
        "Events of {} arrive through {}",
        repo.name,
        address.origin().ascii_serialization()
    );
    // The relay keeps nothing for a worker that is away.
    inbox.add(&repo.name, Hint::Anything);
    while let Some(hint) = hints.next().await {
        inbox.add(&repo.name, hint);
    }
    Ok(())
}
