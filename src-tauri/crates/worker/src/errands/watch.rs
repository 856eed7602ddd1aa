//! Watching one repository's pull requests, and asking its forge as little as that takes.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use chrono::TimeDelta;
use nightjar_model::{
    Timestamp,
    config::{Config, RepoName},
    notice::{self, Notice, NoticeKind},
    pull::{Pull, PullState, Remark},
    retry::Place,
    round::{self, Plan},
    run::Run,
};
use nightjar_services::forges::{Forge, ForgeError};

use super::{Assessor, Subject, Trust, assess::OLDEST_MENTION, say_once};
use crate::{
    Context, error::WorkError, git::RemoteState, project::Project, store::Baseline, tickets,
};

/// Checks and conflicts show in no list, so this many of our own are asked about at each look, in turn.
const IN_TURN: usize = 10;
/// For a forge whose clock is behind, or whose lists are.
const CLOCK_MARGIN: TimeDelta = TimeDelta::minutes(5);
/// How long what is known of people and of remarks is relied on.
const MEMORY_LASTS: TimeDelta = TimeDelta::hours(1);

/// What webhooks have said since the last look.
#[derive(Default)]
pub(crate) struct Heard {
    pub pulls: BTreeSet<u32>,
    /// Whether a branch may have moved.
    pub of_pushes: bool,
}

#[derive(Default)]
pub(crate) struct Watch {
    project: Option<Arc<Project>>,
    remembers_since: Timestamp,
    listed_until: Timestamp,
    trust: Trust,
    seen: HashMap<u32, Seen>,
    /// Those that need a round, or could not be read.
    unsettled: BTreeSet<u32>,
    acknowledged: HashSet<String>,
}

struct Seen {
    at: Timestamp,
    updated_at: Timestamp,
    /// Whether it was read twice with that time, which a second change in one second leaves as it is.
    is_settled: bool,
    remarks: Vec<Remark>,
}

impl Watch {
    /// Returns the pull requests that need a round, and what went wrong, if anything did.
    pub(crate) async fn look(
        &mut self,
        context: &Arc<Context>,
        config: &Arc<Config>,
        repo: &RepoName,
        heard: Heard,
    ) -> (Vec<u32>, Option<WorkError>) {
        let (mut wanted, mut trouble) = (Vec::new(), None);
        let looking = async {
            let project = self.project(context, config, repo).await?;
            let openers = context.store.runs_with_open_pulls(repo)?;
            let forge = match project.forge().await {
                Ok(Some(forge)) => forge,
                // The repository is held for it, as soon as it has a ticket.
                Err(WorkError::Credentials(_) | WorkError::UnknownForge { .. })
                    if openers.is_empty() =>
                {
                    return Ok(());
                }
                other => return other.map(drop),
            };
            let remote = tokio::sync::OnceCell::new();
            for (number, listed) in self.candidates(&project, &*forge, &openers, &heard).await? {
                let opener = openers.iter().find(|run| run.pr_number == Some(number));
                let one = async {
                    let reopened = match opener {
                        None => tickets::reopen_pull(&project, &*forge, number).await?,
                        Some(_) => None,
                    };
                    let opener = opener.or(reopened.as_ref());
                    let pull = match listed.filter(|_| opener.is_none()) {
                        Some(pull) => pull,
                        None => forge.pull(number).await?,
                    };
                    let asks_git =
                        pull.may_conflict || heard.of_pushes || !self.seen.contains_key(&number);
                    let remote = match opener.filter(|_| asks_git && pull.is_open()) {
                        Some(_) => Some(remote.get_or_try_init(|| project.fetch()).await?),
                        None => None,
                    };
                    self.examine(
                        Assessor { project: &project, forge: &*forge, pull: &pull, opener },
                        remote,
                    )
                    .await
                };
                match one.await {
                    Ok(needs_round) => wanted.extend(needs_round.then_some(number)),
                    // A hook that serves many repositories does not say which.
                    Err(WorkError::Forge(ForgeError::NotFound { .. })) if opener.is_none() => {
                        self.unsettled.retain(|it| *it != number)
                    }
                    Err(WorkError::Forge(ForgeError::NotFound { .. })) => {
                        trouble = Some(WorkError::PullHidden(number))
                    }
                    Err(error) if error.is_objection() || matches!(error, WorkError::Waits(_)) => {
                        trouble = Some(error)
                    }
                    Err(outage) => return Err(outage),
                }
            }
            Ok(())
        };
        let failure = looking.await.err();
        (wanted, failure.or(trouble))
    }

    async fn project(
        &mut self,
        context: &Arc<Context>,
        config: &Arc<Config>,
        repo: &RepoName,
    ) -> Result<Arc<Project>, WorkError> {
        let now = context.clock.now();
        match self.project.clone().filter(|it| Arc::ptr_eq(&it.config, config)) {
            Some(known) if (now - self.remembers_since).abs() < MEMORY_LASTS => return Ok(known),
            Some(_) => (self.trust, self.seen, self.acknowledged) = Default::default(),
            None => *self = Self::default(),
        }
        self.remembers_since = now;
        Ok(self.project.insert(Project::open(context, config, repo).await?.into()).clone())
    }

    /// Each with its record, if the list had that.
    async fn candidates(
        &mut self,
        project: &Project,
        forge: &dyn Forge,
        openers: &[Run],
        heard: &Heard,
    ) -> Result<BTreeMap<u32, Option<Pull>>, WorkError> {
        let mut ours: Vec<_> = openers.iter().filter_map(|run| run.pr_number).collect();
        ours.sort_by_key(|number| self.seen.get(number).map(|seen| seen.at));
        let (baseline, takes_mentions) =
            (baseline(project, forge).await?, !project.config.pull_requests.mention.is_empty());
        self.seen
            .retain(|number, seen| ours.contains(number) || seen.updated_at >= self.listed_until);
        let mut changed = Vec::new();
        if takes_mentions || ours.len() > IN_TURN {
            let since = self
                .listed_until
                .max(baseline.since)
                .max(project.context.clock.now() - OLDEST_MENTION);
            changed = forge.open_pulls(since).await?;
            self.listed_until =
                changed.iter().map(|pull| pull.updated_at - CLOCK_MARGIN).fold(since, Ord::max);
            changed.retain(|pull| pull.updated_at >= since && self.remembered(pull).is_none());
        }
        for seen in self.seen.iter_mut().filter(|(number, _)| heard.pulls.contains(number)) {
            seen.1.is_settled = false;
        }
        self.unsettled
            .extend(changed.iter().map(|pull| pull.number).chain(heard.pulls.iter().copied()));
        self.unsettled.retain(|number| takes_mentions || ours.contains(number));
        let unseen = ours.iter().filter(|number| !self.seen.contains_key(number)).count();
        let asked =
            ours.into_iter().take(unseen.max(IN_TURN)).chain(self.unsettled.iter().copied());
        Ok(asked
            .map(|number| (number, None))
            .chain(changed.into_iter().map(|pull| (pull.number, Some(pull))))
            .filter(|(number, _)| {
                takes_mentions || openers.iter().any(|run| run.pr_number == Some(*number))
            })
            .collect())
    }

    fn remembered(&self, pull: &Pull) -> Option<&Seen> {
        self.seen
            .get(&pull.number)
            .filter(|seen| seen.is_settled && seen.updated_at == pull.updated_at)
    }

    /// Returns whether it needs a round now.
    async fn examine(
        &mut self,
        assessor: Assessor<'_>,
        remote: Option<&RemoteState>,
    ) -> Result<bool, WorkError> {
        let Assessor { project, pull, opener, .. } = assessor;
        if !pull.is_open() {
            self.unsettled.remove(&pull.number);
            return Ok(opener
                .iter()
                .try_for_each(|run| tickets::end_pull(&project.context, run, pull))
                .map(|()| false)?);
        }
        let remarks = match self.remembered(pull) {
            Some(seen) => seen.remarks.clone(),
            None => assessor.remarks(&mut self.trust).await?,
        };
        let found = assessor.findings(remarks, remote).await?;
        let is_settled =
            self.seen.get(&pull.number).is_some_and(|seen| seen.updated_at == pull.updated_at);
        let seen = Seen {
            at: project.context.clock.now(),
            updated_at: pull.updated_at,
            is_settled,
            remarks: found.remarks.clone(),
        };
        self.seen.insert(pull.number, seen);

        let subject = Subject::pull(project, pull.number, opener);
        let mut last = project.last_run_on(&subject.board, &subject.key, None)?;
        // What other machines have done costs a call to git, and mostly changes nothing.
        if assessor.plan(&found, last.as_ref()).round.is_some() {
            last = subject.history(project).await?.0;
        }
        if last.iter().any(|last| matches!(last.place, Place::Held(_))) {
            project.fetch().await?;
            last = subject.history(project).await?.0;
        }
        let (plan, is_busy) =
            (assessor.plan(&found, last.as_ref()), last.iter().any(|last| last.is_under_way()));
        self.acknowledge(&assessor, &plan).await;
        if !is_busy {
            announce(&assessor, &plan, &found.state(&plan)).await?;
        }
        // A round that is under way may yet be deferred, and one that has failed retried.
        if plan.round.is_some()
            || last.iter().any(|last| is_busy || last.attempt.status.fell_short())
        {
            self.unsettled.insert(pull.number);
        } else {
            self.unsettled.remove(&pull.number);
        }
        Ok(plan.round.is_some() && !is_busy)
    }

    async fn acknowledge(
        &mut self,
        Assessor { project, forge, pull, .. }: &Assessor<'_>,
        plan: &Plan,
    ) {
        for remark in plan.round.iter().flat_map(|round| &round.remarks) {
            if round::mentions(&remark.body, &project.config.pull_requests.mention)
                && !project.context.skips_comments()
                && self.acknowledged.insert(remark.id.clone())
                && let Err(error) = forge.acknowledge(pull.number, remark).await
            {
                tracing::warn!("A mention on {} was not acknowledged: {error}", pull.url);
            }
        }
    }
}

/// Records how our own pull request stands, and says what is new and left to a person.
async fn announce(
    Assessor { project, pull, opener, .. }: &Assessor<'_>,
    plan: &Plan,
    state: &PullState,
) -> Result<(), WorkError> {
    let (context, known) = (&project.context, opener.and_then(|run| run.pull.as_ref()));
    if let Some(stuck) =
        state.stuck.as_ref().filter(|stuck| known.and_then(|it| it.stuck.as_ref()) != Some(stuck))
    {
        for impasse in &plan.impasses {
            say_once(project, pull.number, None, &impasse.words, &impasse.marker).await?;
        }
        if let Some(run) = opener {
            tracing::info!("{}: {stuck}", pull.url);
            let title = notice::headline(run, "has a pull request that needs you");
            context
                .post(&Notice { run: Some(run.id), ..NoticeKind::Hold.saying(&title, stuck) })?;
        }
    }
    Ok(opener
        .iter()
        .filter(|_| known != Some(state))
        .try_for_each(|run| context.store.set_pull_state(run.id, state))?)
}

/// Taken at the first look, and again under another name or address.
async fn baseline(project: &Project, forge: &dyn Forge) -> Result<Baseline, WorkError> {
    let Project { context, repo, config, .. } = project;
    let subject =
        format!("{} @{}", repo.project().unwrap_or_default(), config.pull_requests.mention);
    if let Some(known) = context.store.baseline(&repo.name)?.filter(|it| it.subject == subject) {
        return Ok(known);
    }
    let mut new =
        Baseline { subject, since: context.clock.now() - CLOCK_MARGIN, remarks: Vec::new() };
    for pull in
        forge.open_pulls(new.since).await?.iter().filter(|pull| pull.updated_at >= new.since)
    {
        new.remarks.extend(
            forge
                .comments(pull.number)
                .await?
                .into_iter()
                .filter(|it| it.at >= new.since)
                .map(|it| it.id),
        );
    }
    context.store.set_baseline(&repo.name, &new)?;
    Ok(new)
}
