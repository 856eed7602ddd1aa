//! How the runs that are no ticket's are claimed and closed. Their middle is a ticket's.

mod automation;
mod estimate;
mod replies;
mod round;
mod round_prompt;

use std::sync::Arc;

use nightjar_model::{
    branch::{BranchName, CommitId},
    claim::Attempt,
    config::{Config, Job},
    retry::LastRun,
    run::{Run, RunKind, RunStatus},
    team::{Charge, Hand},
    ticket::Revision,
};

use super::{
    Claimed, Start, Target, agent, claim::rehearse_commit, close::Telling, pull_request, stop,
    work::Work,
};
use crate::{
    Context, StoreError, disk,
    errands::{Errand, Subject, Unestimated},
    error::WorkError,
    git::{ClaimRef, GitError, RemoteState},
    outbox::Effect,
    project::Project,
    store::NewRun,
    transcript::Transcript,
};

#[derive(Default)]
pub(crate) struct Begun {
    /// `None` if there has turned out to be nothing to do.
    pub claimed: Option<Box<Claimed>>,
    pub rest: Unestimated,
}

/// A run that has been decided on.
struct Commission {
    subject: Subject,
    /// The subject's claim when that was decided.
    judged: Option<ClaimRef>,
    new: NewRun,
    target: Target,
    prompt: String,
    charge: Option<Box<Charge>>,
}

/// An error leaves the errand as it was.
pub(crate) async fn begin_errand(
    context: &Arc<Context>,
    config: &Arc<Config>,
    errand: &Errand,
    rest: Unestimated,
) -> Result<Begun, WorkError> {
    let claimed = match errand {
        Errand::Round(repo, number) => {
            round::begin(Project::open(context, config, repo).await?, *number).await?
        }
        Errand::Workflow(name) => automation::begin_workflow(context, config, name).await?,
        Errand::Routine(id) => {
            let Some(routine) = config.routine(id.as_str()) else { return Ok(Begun::default()) };
            let project = Project::for_routine(context, config, routine).await?;
            match &routine.job {
                Job::Automation { prompt, workflow } => {
                    automation::fire(project, routine, prompt, workflow.as_ref()).await?
                }
                Job::Estimation { .. } => return estimate::begin(project, routine, rest).await,
            }
        }
    };
    Ok(Begun { claimed, ..Begun::default() })
}

impl Subject {
    /// On a branch that is never pushed, unless it is given another.
    fn new_run(
        &self,
        project: &Project,
        kind: RunKind,
        title: String,
        last: Option<&LastRun>,
        start: &CommitId,
    ) -> NewRun {
        let branch =
            BranchName::existing(format!("local/read-{}", Revision::of(&self.claim.0).short()));
        let number = last.map_or(1, |last| last.attempt.number.saturating_add(1));
        NewRun {
            kind,
            title,
            repo: project.repo.name.clone(),
            board: self.board.clone(),
            key: self.key.clone(),
            ticket_url: None,
            attempt: Attempt::begun(number, branch, start.clone(), Revision::of("")),
            base: start.clone(),
            base_branch: None,
            parent: None,
            routine: None,
            pull: None,
            is_read_only: true,
        }
    }
}

impl NewRun {
    fn writing_on(mut self, branch: BranchName) -> Self {
        (self.attempt.branch, self.is_read_only) = (branch, false);
        self
    }
}

impl Target {
    fn default_branch(remote: RemoteState, has_forge: bool) -> Self {
        Self {
            base: remote.default_branch,
            base_tip: remote.default_tip,
            has_forge,
            threads: Vec::new(),
        }
    }
}

impl Commission {
    /// `None` if another machine got there first.
    async fn claim(self, project: Project) -> Result<Option<Box<Claimed>>, WorkError> {
        let Self { subject, judged, new, target, prompt, charge } = self;
        let (context, clone, Attempt { branch, start, .. }) =
            (project.context.clone(), &project.clone, &new.attempt);
        if let Some(rest) =
            agent::readiest(&project, charge.as_ref().map_or(&Hand::Usual, |it| &it.hand))?.rest
        {
            return Err(rest.refusal(project.config.schedule(|| context.clock.zone()).zone).into());
        }
        project.require_sandbox(None).await?;
        stop::worktrees_fit(&project).await?;
        project.fetch_large_files(start).await?;
        disk::keep_reserve(&context.home);
        if let Ok(own) = clone.tip(branch).await
            && !clone.is_ancestor(&own, start).await?
        {
            clone
                .set_branch(
                    &BranchName::existing(format!("local/kept-{:.8}", own.as_str())),
                    Some(&own),
                )
                .await?;
        }
        let (worktree, judged) = (project.worktree(branch).await?, judged.map(|it| it.tip));
        let staking = async {
            if new.is_read_only {
                worktree.create_for_a_look(start).await?;
            } else {
                worktree.create(start).await?;
                worktree
                    .reset(&rehearse_commit(&project, branch, &new.title, &new.key).await?)
                    .await?;
                project.copy_into(&worktree)?;
            }
            project.stake(&new, &subject.claim, judged.as_ref()).await
        };
        if let Err(error) = staking.await {
            worktree.remove().await?;
            let is_lost = matches!(error, WorkError::Git(GitError::PushRefused(_)))
                && project.fetch().await.is_ok()
                && clone.claim(&subject.claim).await?.map(|it| it.tip) != judged;
            return if is_lost { Ok(None) } else { Err(error) };
        }
        let run = context.store.start_run(
            &new,
            worktree.workspace.is_sandboxed(),
            context.clock.now(),
        )?;
        tracing::info!("Run {} begins for {}: {}", run.id, run.task_key.label(), run.title);
        let manner = if run.is_read_only {
            "It may only read".into()
        } else {
            format!("It works on {branch}")
        };
        Transcript::open(&context, run.id)
            .note(format!("{}. {manner}", run.title.trim_end_matches('.')));
        Ok(Some(
            Claimed { run, project, worktree, target, start: Start::Errand { prompt, charge } }
                .into(),
        ))
    }
}

pub(super) fn effects(
    claimed: &Claimed,
    work: &Work,
) -> Result<(RunStatus, Vec<Effect>), StoreError> {
    let Claimed { run, target, .. } = claimed;
    let is_changed = run.kind == RunKind::Conflict || !work.changes.is_empty();
    let status = if is_changed { RunStatus::Shipped } else { RunStatus::Reported };
    let mut effects = Vec::from_iter(is_changed.then_some(Effect::Push));
    match run.kind {
        RunKind::Estimate => effects.extend(work.finished.estimate.clone().map(Effect::Estimate)),
        RunKind::Automation if is_changed && target.has_forge => {
            effects.push(Effect::OpenPull(pull_request::describe(claimed, work)?));
        }
        _ => effects.extend(replies::to(&target.threads, &work.finished)),
    }
    effects.extend([Effect::Release { status }, Effect::Tidy]);
    Ok((status, effects))
}

/// Unfinished work does not belong on an open pull request, so a round's stays here.
pub(super) fn after_shortfall(run: &Run, status: RunStatus, telling: Telling) -> Vec<Effect> {
    let mut effects = match run.kind {
        _ if run.is_read_only => Vec::new(),
        RunKind::Automation if telling != Telling::Nothing => vec![Effect::Screen, Effect::Push],
        _ => vec![Effect::KeepHere],
    };
    if telling != Telling::Nothing {
        effects.extend(
            (run.kind.is_round() && status != RunStatus::Deferred).then_some(Effect::Apologise),
        );
        effects.push(Effect::Release { status });
    }
    effects.push(Effect::Tidy);
    effects
}
