//! Why agents may not start, and telling the user when that changes.

use std::{collections::BTreeMap, mem};

use nightjar_model::{
    alert::{Alert, AlertKind},
    config::Config,
    ids::RepoName,
    start_conditions::StartRefusal,
};
use nightjar_store::StoreError;

use super::pickup::Pickup;
use crate::{context::Context, start_conditions};

#[derive(Clone)]
pub(super) struct Refusals {
    pub everywhere: Option<StartRefusal>,
    /// What stops some repositories, while others go on.
    pub by_repo: BTreeMap<RepoName, StartRefusal>,
    /// Whether `update` has had a turn, and so has told the user of `everywhere`.
    is_told: bool,
}

impl Refusals {
    pub(super) async fn at_start(context: &Context, config: &Config) -> Result<Self, StoreError> {
        let everywhere = start_conditions::refusal(context, config).await?;
        Ok(Self { everywhere, by_repo: BTreeMap::new(), is_told: false })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.everywhere.is_none() && self.by_repo.is_empty()
    }

    /// Asks again. If something that was stopped may start now, `pickup` is told to look.
    pub(super) async fn update(
        &mut self,
        context: &Context,
        config: &Config,
        is_working_time: bool,
        pickup: &mut Pickup,
    ) -> Result<(), StoreError> {
        let refusal = start_conditions::refusal(context, config).await?;
        if refusal.is_none() {
            self.update_repos(context, config, pickup)?;
        }
        let before = mem::replace(&mut self.everywhere, refusal);
        let was_told = mem::replace(&mut self.is_told, !config.repos.is_empty());
        let is_told_first = self.is_told && !was_told && self.everywhere.is_some();
        match &self.everywhere {
            now if *now == before && !is_told_first => {}
            Some(why) => {
                if self.everywhere != before {
                    tracing::info!("No agent will start: {why}");
                }
                let matters_now = is_working_time || !matches!(why, StartRefusal::LowBattery(_));
                if is_worth_an_alert(why) && matters_now {
                    context.post(
                        &AlertKind::Hold.saying("No more tickets are taken", &why.to_string()),
                    )?;
                }
            }
            None => {
                tracing::info!("Agents may start again");
                // It would go on saying that Run now is refused.
                pickup.forget_answer();
                pickup.poll_soon();
            }
        }
        Ok(())
    }

    fn update_repos(
        &mut self,
        context: &Context,
        config: &Config,
        pickup: &mut Pickup,
    ) -> Result<(), StoreError> {
        let before =
            mem::replace(&mut self.by_repo, start_conditions::stopped_repos(context, config)?);
        for (repo, why) in self.by_repo.iter().filter(|(repo, why)| before.get(repo) != Some(why)) {
            tracing::info!("No agent will start in {repo}: {why}");
            if is_worth_an_alert(why) {
                context.post(&Alert::held(repo, &why.to_string()))?;
            }
        }
        if before.keys().any(|repo| !self.by_repo.contains_key(repo)) {
            pickup.poll_soon();
        }
        Ok(())
    }
}

/// The run that finds an agent logged out, out of credit or too old has sent an alert of its own.
fn is_worth_an_alert(why: &StartRefusal) -> bool {
    why.needs_a_person()
        && !matches!(
            why,
            StartRefusal::LoggedOut(_) | StartRefusal::NoCredit(_) | StartRefusal::TooOld(_)
        )
}
