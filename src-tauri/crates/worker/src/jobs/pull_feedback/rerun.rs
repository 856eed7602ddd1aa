//! Having the forge run a failed job once more, before a round is paid for.

use chrono::TimeDelta;
use nightjar_model::pull::{CheckRun, Pull};
use nightjar_services::forges::{Forge, RerunAnswer};
use nightjar_store::Rerun;

use crate::{error::RepoError, repo::OpenRepo};

/// For this long, a forge may still list the job that it was asked to replace.
const LISTING_LAG: TimeDelta = TimeDelta::minutes(10);

/// Asks for each of `failed` that has not had its second try. Returns whether the round has to wait
/// for one.
pub(super) async fn is_awaited(
    repo: &OpenRepo,
    forge: &dyn Forge,
    pull: &Pull,
    failed: &[CheckRun],
) -> Result<bool, RepoError> {
    let (store, now) = (&repo.context.store, repo.context.clock.now());
    let (name, commit) = (&repo.settings.name, &pull.head_tip);
    let mut is_awaited = false;
    for (check, job) in failed.iter().filter_map(|check| Some((check, check.job?))) {
        if let Some(earlier) = store.rerun(name, commit, &check.name)? {
            is_awaited |= earlier.job == job && now - earlier.at < LISTING_LAG;
            continue;
        }
        match forge.rerun(check).await {
            Ok(RerunAnswer::Started) => {
                tracing::info!("{} failed on {}, and is run once more", check.name, pull.url);
                store.note_rerun(name, commit, &check.name, &Rerun { job, at: now })?;
                is_awaited = true;
            }
            Ok(RerunAnswer::NotYet) => is_awaited = true,
            Ok(RerunAnswer::Impossible) => {}
            // The token need not have that right.
            Err(error) => {
                tracing::warn!("{} of {} was not run again: {error}", check.name, pull.url)
            }
        }
    }
    Ok(is_awaited)
}
