//! Asking for results to be merged.

use std::{sync::Arc, time::Duration};

use nightjar_model::{
    config::Config,
    ids::{RepoName, RunId},
    merge::{Merge, MergeChoice, MergeMethod},
    pull::{PullEnd, PullState},
    run::Run,
    verdict::Verdict,
};
use nightjar_store::StoreError;

use super::{ControlError, History, reviews::require_commit};
use crate::{
    context::Context,
    error::RepoError,
    home::Holder,
    merges, morning,
    repo::{OpenRepo, problems},
    run::finish,
};

const MAX_AT_ONCE: usize = 200;

#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error("name between 1 and {MAX_AT_ONCE} results, each of them once")]
    BadChoice,
    #[error("run {0} has been merged already")]
    MergedAlready(RunId),
    #[error(
        "one of them is being merged already. Wait for that, or cancel it in the app, or with `nightjar cancel RUN`"
    )]
    UnderWay,
    #[error("run {0} has no pull request, so Nightjar cannot merge it. Merge its branch with git")]
    NoPull(RunId),
    #[error("{above} builds on {below}. Merge that first, or choose both")]
    BelowIsOpen { above: String, below: String },
    #[error("{name} is blocked. {reason} If you want it all the same, merge it anyway")]
    Blocked { name: String, reason: String },
}

#[derive(Clone)]
pub struct Merges {
    context: Arc<Context>,
    config: Arc<Config>,
}

impl Merges {
    pub fn new(context: Arc<Context>, config: Arc<Config>) -> Self {
        Self { context, config }
    }

    /// Those that the repository allows. The first is used if none is named.
    pub async fn methods(&self, name: &RepoName) -> Result<Vec<MergeMethod>, ControlError> {
        let reading = async {
            let repo = OpenRepo::open(&self.context, &self.config, name).await?;
            let forge = repo.forge().await?.ok_or(RepoError::ForgeRemoved)?;
            merges::allowed_methods(&repo, &*forge).await
        };
        reading.await.map_err(|it| ControlError::Review(problems::report(&self.context, name, &it)))
    }

    /// Stores a person's request, or refuses the whole of it. The results are merged in the order of
    /// the report, which is how they are returned.
    pub fn request(&self, choices: &[MergeChoice]) -> Result<Vec<Merge>, ControlError> {
        let store = &self.context.store;
        let is_repeated =
            |it: &MergeChoice| choices.iter().filter(|other| other.run == it.run).count() > 1;
        if !(1..=MAX_AT_ONCE).contains(&choices.len()) || choices.iter().any(is_repeated) {
            return Err(MergeError::BadChoice.into());
        }
        let runs =
            choices.iter().map(|it| self.mergeable_run(it)).collect::<Result<Vec<_>, _>>()?;
        let all = morning::results(store, &runs)?;
        let mut ordered = Vec::new();
        for (place, judged) in all.iter().enumerate() {
            let Some(choice) = choices.iter().find(|it| it.run == judged.run.id) else { continue };
            let name = |run: &Run| run.task_key.label_in(&run.repo);
            let below = all[..place].iter().rfind(|it| it.depth + 1 == judged.depth);
            if let Some(below) = below.filter(|it| runs.iter().all(|run| run.id != it.run.id)) {
                let (above, below) = (name(&judged.run), name(&below.run));
                return Err(MergeError::BelowIsOpen { above, below }.into());
            }
            if let Some(Verdict { reason, .. }) =
                judged.verdict.clone().filter(|it| it.is_blocked() && !choice.anyway)
            {
                return Err(MergeError::Blocked { name: name(&judged.run), reason }.into());
            }
            ordered.push(choice.clone());
        }
        if !store.add_merges(&ordered, self.context.clock.now())? {
            return Err(MergeError::UnderWay.into());
        }
        self.context.wake_worker()?;
        Ok(self.latest(&Vec::from_iter(ordered.iter().map(|it| it.run)))?)
    }

    /// Without what the forge has said of it, which may be out of date. The merge asks about that itself.
    fn mergeable_run(&self, choice: &MergeChoice) -> Result<Run, ControlError> {
        require_commit(&choice.commit)?;
        let mut run = History::new(self.context.clone()).run(choice.run)?;
        if run.delivered.pull_end == Some(PullEnd::Merged) {
            return Err(MergeError::MergedAlready(run.id).into());
        } else if !run.has_open_result() {
            return Err(ControlError::NoOpenResult(run.id));
        } else if run.delivered.pr_number.is_none() {
            return Err(MergeError::NoPull(run.id).into());
        }
        if let Some(pull) = &mut run.pull {
            *pull = PullState::default();
        }
        Ok(run)
    }

    /// The latest merge of each of `runs`, in the order in which they are made.
    pub fn latest(&self, runs: &[RunId]) -> Result<Vec<Merge>, StoreError> {
        self.context.store.latest_merges(runs)
    }

    /// Ends the waiting merge of `run`, and those that were to follow it.
    pub fn cancel(&self, run: RunId) -> Result<(), ControlError> {
        self.context.store.cancel_merges_from(run)?;
        self.context.store.request_look()?;
        Ok(self.context.wake_worker()?)
    }

    /// Tries the next merge of `runs` once, as a worker would. Returns how long to pause before the next try.
    pub async fn advance(&self, runs: &[RunId]) -> Result<Duration, StoreError> {
        let is_own = |merge: &Merge| runs.contains(&merge.choice.run);
        let pause = merges::advance(&self.context, &self.config, is_own).await?;
        Ok(pause.and_then(|it| it.to_std().ok()).unwrap_or_default())
    }

    /// With no worker to do it, does what follows from the end of `run`'s pull request, such as closing its ticket.
    pub async fn deliver_if_no_worker(&self, run: RunId) -> Result<(), ControlError> {
        if let Some(_alone) = Holder::keep_out(&self.context.home)? {
            finish::deliver(&self.context, &self.config, run).await?;
        }
        Ok(())
    }
}
