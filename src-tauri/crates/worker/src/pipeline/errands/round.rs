//! Claiming a round on a pull request.

use nightjar_model::{
    ci_log,
    pull::{Pull, Remark, Thread},
    retry::LastRun,
    round::Round,
    run::RunKind,
    text::{clip, one_line},
};
use nightjar_services::forges::Forge;

use super::{
    Claimed, Commission, Target,
    round_prompt::{Briefing, Reach},
};
use crate::{
    errands::{Assessor, Subject, Trust},
    error::WorkError,
    git::RemoteState,
    project::Project,
};

const MAX_LOGS: usize = 5;

pub(super) async fn begin(
    project: Project,
    number: u32,
) -> Result<Option<Box<Claimed>>, WorkError> {
    match commission(&project, number).await? {
        Some(commission) => commission.claim(project).await,
        None => Ok(None),
    }
}

async fn commission(project: &Project, number: u32) -> Result<Option<Commission>, WorkError> {
    let (store, Some(forge)) = (&project.context.store, project.forge().await?) else {
        return Ok(None);
    };
    let (remote, pull) = tokio::join!(project.fetch(), forge.pull(number));
    let (remote, mut pull) = (remote?, pull?);
    let opener = store
        .runs_with_open_pulls(&project.repo.name)?
        .into_iter()
        .find(|run| run.pr_number == Some(number));
    let subject = Subject::pull(project, number, opener.as_ref());
    let (last, judged) = subject.history(project).await?;
    let is_in_use = !pull.is_from_fork
        && store
            .unfinished_runs()?
            .iter()
            .any(|run| run.repo == project.repo.name && run.branch == pull.head);
    if !pull.is_open() || is_in_use || last.iter().any(LastRun::is_under_way) {
        return Ok(None);
    }
    let tip_of = |branch| {
        remote.branches.get(branch).cloned().ok_or_else(|| WorkError::BranchGone(branch.clone()))
    };
    let base_tip = tip_of(&pull.base)?;
    if !pull.is_from_fork {
        // The forge's own record of it may lag behind a push.
        pull.head_tip = tip_of(&pull.head)?;
    }
    let assessor = Assessor { project, forge: &*forge, pull: &pull, opener: opener.as_ref() };
    let found =
        assessor.findings(assessor.remarks(&mut Trust::default()).await?, Some(&remote)).await?;
    let Some(round) = assessor.plan(&found, last.as_ref()).round else { return Ok(None) };

    let reach = reach(project, &*forge, &pull, &remote).await?;
    let title = format!("{}: {}", errand_of(round.handled.kind), clip(&one_line(&pull.title), 150));
    let start = if pull.is_from_fork { &base_tip } else { &pull.head_tip };
    let mut new = subject.new_run(project, round.handled.kind, title, last.as_ref(), start);
    match reach {
        Reach::Commit => new = new.writing_on(pull.head.clone()),
        _ if round.remarks.is_empty() => return Ok(None),
        _ => {}
    }
    if new.kind == RunKind::Conflict {
        // It merges the base in, and what that brings is other people's work.
        new.base = base_tip.clone();
    }
    new.attempt.ledger =
        last.iter().flat_map(LastRun::ledger).chain([round.handled.clone()]).collect();
    (new.parent, new.pull) = (opener.map(|run| run.id), Some((number, pull.url.clone())));
    let (threads, logs) = (threads(&round.remarks), logs(&*forge, &pull, &round).await);
    let prompt = Briefing {
        project,
        pull: &pull,
        reach,
        round: &round,
        threads: &threads,
        remarks: &found.remarks,
        logs,
    }
    .prompt();
    let target = Target { base: pull.base, base_tip, has_forge: true, threads };
    Ok(Some(Commission { subject, judged, new, target, prompt, charge: None }))
}

fn errand_of(kind: RunKind) -> &'static str {
    match kind {
        RunKind::Mention => "Answer a mention",
        RunKind::Ci => "Mend a failed check",
        RunKind::Conflict => "Resolve a conflict",
        _ => "Address a review",
    }
}

async fn reach(
    project: &Project,
    forge: &dyn Forge,
    pull: &Pull,
    remote: &RemoteState,
) -> Result<Reach, WorkError> {
    if pull.is_from_fork {
        project.origin().await?.fetch_ref(&forge.head_ref(pull.number)).await?;
        return Ok(Reach::Fork {
            diff: project.clone.patch(&remote.branches[&pull.base], &pull.head_tip, ".").await?,
        });
    }
    let is_guarded =
        pull.head == remote.default_branch || forge.branch(&pull.head).await?.is_protected;
    Ok(if is_guarded { Reach::Guarded } else { Reach::Commit })
}

/// Each once, in order. With no remarks, it is the conversation that hears the outcome.
fn threads(remarks: &[Remark]) -> Vec<Option<Thread>> {
    let mut threads = Vec::from_iter(remarks.is_empty().then_some(None));
    for thread in remarks.iter().map(Remark::thread) {
        threads.extend(
            Some(thread.cloned())
                .filter(|_| !threads.iter().any(|known| Thread::is_same(known.as_ref(), thread))),
        );
    }
    threads
}

/// One for each check. A log that cannot be had does not stop the round.
async fn logs(forge: &dyn Forge, pull: &Pull, round: &Round) -> Vec<String> {
    let mut logs = Vec::new();
    for check in round.checks.iter().take(MAX_LOGS) {
        logs.push(match forge.log(&pull.head_tip, check).await {
            Ok(log) => ci_log::excerpt(&log.unwrap_or_default()),
            Err(error) => format!("The log could not be fetched: {error}"),
        });
    }
    logs
}
