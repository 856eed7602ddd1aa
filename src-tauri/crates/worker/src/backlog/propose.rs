//! Changes to a backlog that are no run's. They go on a branch, and reach the default branch only
//! when a person merges it.

use nightjar_git::{Index, RemoteState, Signing};
use nightjar_model::{
    backlog::{Backend, Backlog, Change, Finding, NewTask, Place, TaskStage, scaffold},
    branch::{BranchName, CommitId},
    closing::{OwnTicket, without_closing},
    ids::Revision,
    queue::{Bucket, Queue},
    text::{clip, code_span, one_line},
};
use nightjar_store::Fix;

use super::{
    Scope, in_flight,
    queue::{overlaid, queue_of},
    write,
};
use crate::{
    error::RepoError,
    pulls::ends::PullEnds,
    repo::{
        OpenRepo,
        proposals::{BRANCH_FOLDER, Proposal, publish},
    },
};

/// Of the tasks that a pull request mends.
const MAX_LISTED: usize = 100;

/// Makes the fixes that need nobody's judgement, and returns the queue as it is then.
pub(crate) async fn maintain(repo: &OpenRepo, remote: &RemoteState) -> Result<Queue, RepoError> {
    let backlog = overlaid(repo, remote, Scope::OpenTasks, None).await?.backlog;
    if backlog.conventions.backend == Backend::Shared {
        in_flight::clear_merged_claims(repo, &remote.default_tip).await?;
    }
    match make_fixes(repo, remote, &backlog).await {
        Ok(true) => super::queue(repo, &repo.fetch().await?, &PullEnds::new()).await,
        unfixed => {
            unfixed
                .inspect_err(|error| {
                    tracing::warn!("The backlog of {} was not mended: {error}", repo.settings.name)
                })
                .ok();
            Ok(queue_of(repo, &backlog))
        }
    }
}

/// Returns whether it has delivered any fix. Each is made once, so one that was turned down stays so.
async fn make_fixes(
    repo: &OpenRepo,
    remote: &RemoteState,
    backlog: &Backlog,
) -> Result<bool, RepoError> {
    let store = &repo.context.store;
    let name = &repo.settings.name;
    let now = repo.context.clock.now();
    let known = store.fixes(name)?;
    // Its owner may go on logging progress, and it is the same fault still.
    let fault_of =
        |change: &Change| Revision::of(&format!("{} {:?}", change.to, change.task.claimed_at()));
    let mut changes: Vec<_> = backlog.findings(now).into_iter().filter_map(|it| it.fix).collect();
    changes.retain(|change| known.iter().all(|fix| fix.fault != fault_of(change)));
    if !changes.is_empty() {
        // Another machine that sees the same faults comes to the same name.
        let digest = Revision::of(&changes.iter().map(|it| it.task.text()).collect::<String>());
        let branch = BranchName::existing(format!("{BRANCH_FOLDER}maintain-{}", digest.short()));
        let index = Index::of_commit(&repo.clone, &remote.default_tip).await?;
        let mut tip = remote.default_tip.clone();
        for change in &changes {
            write::apply(&index, change, now).await?;
            let style = &repo.conventions(&remote.default_tip).await?.commits;
            let message = style.backlog_message(&change.verb.commit_subject(&change.to.key));
            tip = index.commit(&[&tip], &message, Signing::AsConfigured).await?;
        }
        repo.clone.set_branch(&branch, Some(&tip)).await?;
        let fix = |change: &Change| Fix {
            key: change.to.key.clone(),
            fault: fault_of(change),
            branch: branch.clone(),
            is_delivered: false,
        };
        store.add_fixes(name, &changes.iter().map(fix).collect::<Vec<_>>())?;
    }
    let owed: Vec<_> = store.fixes(name)?.into_iter().filter(|fix| !fix.is_delivered).collect();
    for fixes in owed.chunk_by(|a, b| a.branch == b.branch) {
        deliver_fixes(repo, remote, fixes).await?;
    }
    Ok(!owed.is_empty())
}

async fn deliver_fixes(
    repo: &OpenRepo,
    remote: &RemoteState,
    fixes: &[Fix],
) -> Result<(), RepoError> {
    let tasks: String = fixes
        .iter()
        .take(MAX_LISTED)
        .map(|fix| format!("\n- {}", code_span(fix.key.as_str())))
        .collect();
    let more = match fixes.len().saturating_sub(MAX_LISTED) {
        0 => String::new(),
        more => format!("\n- and {more} more"),
    };
    let body = format!(
        "These tasks were in no stage's folder, were finished but not moved, or have outlasted the time-out that their author set:\n{tasks}{more}"
    );
    let Proposal { branch, .. } =
        publish(repo, remote, fixes[0].branch.clone(), "Tidy the backlog", body).await?;
    tracing::info!("Fixes to the backlog of {} are on {branch}", repo.settings.name);
    Ok(repo.context.store.fixes_delivered(&repo.settings.name, &branch)?)
}

/// Adds `task`, if there is one, and before it a backlog if the repository has none.
pub(crate) async fn propose_task(
    repo: &OpenRepo,
    task: Option<&NewTask>,
) -> Result<Proposal, RepoError> {
    let remote = repo.fetch().await?;
    let existing = match overlaid(repo, &remote, Scope::Guidance, None).await {
        Err(RepoError::NoBacklog(_)) => None,
        other => Some(other?.backlog),
    };
    let index = Index::of_commit(&repo.clone, &remote.default_tip).await?;
    let mut tip = remote.default_tip.clone();
    let mut commit = async |files: &[(&str, String)], subject: String| {
        let edits: Vec<_> = files.iter().map(|(path, text)| (*path, Some(text.as_str()))).collect();
        index.edit(&edits).await?;
        let message =
            repo.conventions(&remote.default_tip).await?.commits.backlog_message(&subject);
        tip = index.commit(&[&tip], &message, Signing::AsConfigured).await?;
        Ok::<CommitId, RepoError>(tip.clone())
    };
    let mut made = None;
    let branch_for = |name: &str| BranchName::existing(format!("{BRANCH_FOLDER}{name}"));
    if existing.is_none() {
        let tip =
            commit(&scaffold(Backend::Git), format!("setup backlog ({})", Backend::Git)).await?;
        made = Some((
            branch_for(&format!("backlog-{:.8}", tip.as_str())),
            "Set up a backlog".to_owned(),
            tip,
        ));
    }
    if let Some(task) = task {
        task.check_dependencies(|slug| existing.iter().any(|it| it.get(slug).is_some()))?;
        let is_free = |slug: &str| {
            existing.iter().all(|it| it.get(slug).is_none())
                && !remote.branches.contains_key(&branch_for(&format!("add-{slug}")))
        };
        let draft = task.draft(
            &task.title,
            existing.as_ref().map_or(TaskStage::Todo, |it| it.conventions.pipeline[0].clone()),
            is_free,
        )?;
        let tip = commit(
            &[(draft.path.as_str(), draft.text.clone())],
            format!("add({})", draft.path.key),
        )
        .await?;
        made = Some((
            branch_for(&format!("add-{}", draft.path.key)),
            format!("Add a task: {}", without_closing(task.title.trim(), &OwnTicket::default())),
            tip,
        ));
    }
    let (branch, title, tip) = made.ok_or(RepoError::HasBacklog)?;
    repo.clone.set_branch(&branch, Some(&tip)).await?;
    publish(
        repo,
        &remote,
        branch,
        &clip(&one_line(&title), 200),
        "Merging this puts it in the backlog.".into(),
    )
    .await
}

/// The tasks whose latest state is on one of these branches.
pub(super) fn unmerged(backlog: &Backlog) -> impl Iterator<Item = Finding> {
    backlog.records.values().filter(|record| !record.copies.is_empty()).filter_map(|record| {
        let current = record.current()?;
        let Some(Place::Branch(branch)) = current.place else { return None };
        let detail = format!(
            "{branch} puts it in {}/. Merge that branch, or delete it",
            current.path.stage.folder()
        );
        branch.as_str().starts_with(BRANCH_FOLDER).then(|| Finding {
            bucket: Bucket::Unmerged,
            key: record.key.clone(),
            detail,
            fix: None,
        })
    })
}
