//! A task's moves and log entries, each a commit on the task's own branch.
//!
//! They skip hooks. The format fixes their subjects, which change only where a commit linter would refuse them.

use nightjar_git::{GitError, Index, Signing, Worktree};
use nightjar_model::{
    Timestamp,
    backlog::{
        Backend, Change, NewTask, Owner, PLACEHOLDER, Task, TaskPath, TaskStage, Verb, is_copy_of,
    },
    branch::{BranchName, CommitId},
    closing::{OwnTicket, without_closing},
    ids::TicketKey,
    run::{FollowUp, Run},
};

use super::{FOLDER, Scope, TaskBrief, in_flight, read::read, task_at};
use crate::{
    error::RepoError,
    repo::{OpenRepo, lease},
};

/// A run's task, as its branch or else the shared backend has it.
pub(crate) struct InHand {
    pub path: TaskPath,
    pub task: Task,
    is_tracked: bool,
}

/// Whether any commit since the claim changes the task's own file.
pub(crate) async fn touches_task(
    repo: &OpenRepo,
    run: &Run,
    tip: &CommitId,
) -> Result<bool, GitError> {
    let touches = repo
        .clone
        .log()
        .touches(&["--full-history", tip.as_str(), "--not", run.claim.commit.as_str()], FOLDER)
        .await?;
    Ok(touches.iter().any(|touch| is_copy_of(&touch.path, &run.task_key)))
}

/// Makes `file` the only copy of the task in `index`, or with `None` leaves none.
pub(crate) async fn place(
    index: &Index<'_>,
    key: &TicketKey,
    file: Option<(&TaskPath, &Task)>,
) -> Result<(), GitError> {
    let files = index.files_below(FOLDER).await?;
    let edits = edits_to_place(files.iter().map(|(path, _)| path.as_str()), key, file);
    index.edit_where_other(&edits, &files).await
}

/// The same as edits, for a backlog that has `paths`.
fn edits_to_place<'a>(
    paths: impl Iterator<Item = &'a str>,
    key: &TicketKey,
    file: Option<(&'a TaskPath, &'a Task)>,
) -> Vec<(&'a str, Option<&'a str>)> {
    let (mut copies, others): (Vec<_>, Vec<_>) = paths.partition(|path| is_copy_of(path, key));
    copies.retain(|copy| file.is_none_or(|(path, _)| path.as_str() != *copy));
    let mut edits: Vec<_> = copies.into_iter().map(|copy| (copy, None)).collect();
    edits.extend(file.map(|(path, task)| (path.as_str(), Some(task.text()))));
    if file.is_none_or(|(path, _)| path.stage != TaskStage::Todo)
        && !others.iter().any(|path| path.starts_with("backlog/todo/"))
    {
        edits.push((PLACEHOLDER, Some("")));
    }
    edits
}

/// In a merge of `theirs` that has begun, keeps only the branch's copy of the task that `opener` has
/// done. A stacked branch may be older than that task's text, and git then sees two files or a conflict.
pub(crate) async fn keep_done_task(
    repo: &OpenRepo,
    opener: &Run,
    worktree: &Worktree,
    theirs: &CommitId,
) -> Result<(), GitError> {
    let (clone, key) = (&repo.clone, &opener.task_key);
    let Some((_, Ok(task))) = task_at(clone, theirs, key).await? else { return Ok(()) };
    if task.revision() != opener.claim.revision || !worktree.is_merging() {
        return Ok(());
    }
    let own = task_at(clone, &clone.tip(&opener.branch).await?, key).await?;
    let own = own.and_then(|(path, task)| Some((path, task.ok()?)));
    place(&worktree.index(), key, own.as_ref().map(|(path, task)| (path, task))).await?;
    worktree.write_staged(&Vec::from_iter(own.iter().map(|(path, _)| path.as_str()))).await?;
    worktree.remove_untracked().await
}

/// Makes one of maintenance's changes in `index`.
pub(super) async fn apply(
    index: &Index<'_>,
    change: &Change,
    now: Timestamp,
) -> Result<(), GitError> {
    if change.from.is_loose() {
        index.edit(&[(change.from.as_str(), None)]).await?;
    }
    place(index, &change.to.key, Some((&change.to, &change.outcome(now)))).await
}

/// Claims or rescues the task, on top of `branch`.
pub(crate) async fn claim(
    repo: &OpenRepo,
    branch: &BranchName,
    brief: &TaskBrief,
) -> Result<CommitId, RepoError> {
    let key = &brief.path.key;
    let mut task = brief.logged.clone();
    let on_branch = task_at(&repo.clone, &repo.clone.tip(branch).await?, key).await?;
    on_branch
        .into_iter()
        .chain(in_flight::own_folder(repo).find(key))
        .flat_map(|(_, earlier)| earlier)
        .for_each(|earlier| task.keep_log_of(&earlier));
    let owner = Owner { claimer: lease::holder(repo), branch: branch.clone() };
    let (stage, verb) = match brief.rescued_in.clone() {
        Some(stage) => (stage, Verb::Rescue(owner)),
        None => {
            (brief.conventions.claimed(), Verb::Claim { to: brief.conventions.claimed(), owner })
        }
    };
    if let Some(entry) = verb.entry(repo.context.clock.now()) {
        task.append(&entry);
    }
    let path = brief.path.moved_to(stage);
    let is_tracked = brief.conventions.backend == Backend::Git;
    if !is_tracked {
        in_flight::take(repo, &path, &task).await?;
    }
    let message = lease::as_claim(&verb.commit_subject(key));
    commit(repo, branch, key, is_tracked.then_some((&path, &task)), &message, Signing::AsConfigured)
        .await
}

/// A task goes through each stage of its pipeline on its way to `done/`.
pub(crate) async fn finish(repo: &OpenRepo, run: &Run) -> Result<(), RepoError> {
    let guidance =
        read(&repo.clone, run.claim.base.as_ref().unwrap_or(&run.claim.commit), Scope::Guidance);
    let (reading, mut held) = tokio::try_join!(guidance, in_hand(repo, run))?;
    if let Some(conventions) = reading.map(|it| it.backlog.conventions) {
        while let Some(next) = conventions.after(&held.path.stage).filter(TaskStage::is_in_flight) {
            write_once(repo, run, held, &Verb::Hop(next)).await?;
            held = in_hand(repo, run).await?;
        }
    }
    write_once(repo, run, held, &Verb::Finish { pull_request: run.pr_url.clone() }).await
}

/// Logs `note` on a task that is to be taken up later. The shared folder lets go of such a task, so
/// its log goes back to `todo/` on its branch.
pub(crate) async fn put_back(repo: &OpenRepo, run: &Run, note: String) -> Result<(), RepoError> {
    let verb = Verb::Progress(note);
    record(repo, run, &verb).await?;
    if let InHand { path, task, is_tracked: false } = in_hand(repo, run).await? {
        let path = path.moved_to(TaskStage::Todo);
        commit(
            repo,
            &run.branch,
            &path.key,
            Some((&path, &task)),
            &verb.commit_subject(&path.key),
            Signing::Never,
        )
        .await?;
    }
    Ok(())
}

/// Logs `verb` and moves the task. Doing so twice logs it once.
pub(crate) async fn record(repo: &OpenRepo, run: &Run, verb: &Verb) -> Result<(), RepoError> {
    write_once(repo, run, in_hand(repo, run).await?, verb).await
}

async fn write_once(
    repo: &OpenRepo,
    run: &Run,
    held: InHand,
    verb: &Verb,
) -> Result<(), RepoError> {
    let is_logged = match verb.stage() {
        Some(stage) => held.path.stage == stage,
        None => held.task.entries().next_back().is_some_and(|last| last.says(verb)),
    };
    if is_logged { Ok(()) } else { write(repo, run, held, verb, repo.context.clock.now()).await }
}

/// Logs those of the agent's notes that are not in the log yet. With `at_once` it does so only
/// where that takes no commit, which would move the branch under the agent.
pub(crate) async fn log_notes(repo: &OpenRepo, run: &Run, at_once: bool) -> Result<(), RepoError> {
    for (at, note) in repo.context.store.notes(run.id)? {
        let held = in_hand(repo, run).await?;
        let verb = Verb::Progress(note);
        if !(at_once && held.is_tracked)
            && verb.entry(at).is_some_and(|entry| !held.task.has_line(&entry))
        {
            write(repo, run, held, &verb, at).await?;
        }
    }
    Ok(())
}

async fn write(
    repo: &OpenRepo,
    run: &Run,
    held: InHand,
    verb: &Verb,
    at: Timestamp,
) -> Result<(), RepoError> {
    let InHand { path, mut task, is_tracked } = held;
    if let Some(entry) = verb.entry(at) {
        task.append(&entry);
    }
    let path = verb.stage().map_or(path.clone(), |stage| path.moved_to(stage));
    if !is_tracked && path.stage.is_in_flight() {
        return in_flight::update(repo, &path, &task).await;
    }
    // They are read once, and the work must not decide them.
    repo.conventions(run.claim.base.as_ref().unwrap_or(&run.claim.commit)).await?;
    // A failure has to be recorded even when signing is what failed.
    let signing = if run.status.has_no_result() { Signing::Never } else { Signing::AsConfigured };
    commit(
        repo,
        &run.branch,
        &path.key,
        Some((&path, &task)),
        &verb.commit_subject(&path.key),
        signing,
    )
    .await
    .map(drop)
}

async fn commit(
    repo: &OpenRepo,
    branch: &BranchName,
    key: &TicketKey,
    file: Option<(&TaskPath, &Task)>,
    message: &str,
    signing: Signing,
) -> Result<CommitId, RepoError> {
    let tip = repo.clone.tip(branch).await?;
    let files = repo.clone.files_below(&tip, FOLDER).await?;
    let edits = edits_to_place(files.iter().map(|it| it.path.as_str()), key, file);
    // The subject may hold an agent's note, or its reason for failing.
    let message = without_closing(message, &OwnTicket::default());
    let message = repo.conventions(&tip).await?.commits.backlog_message(&message);
    let commit = repo.clone.commit_edits(&tip, &edits, &message, signing).await?;
    repo.clone.set_branch(branch, Some(&commit)).await?;
    Ok(commit)
}

/// Commits what is left of a task as a new one in the same arc, and points the original at it.
pub(crate) async fn add_follow_up(
    repo: &OpenRepo,
    run: &Run,
    rest: &FollowUp,
) -> Result<TaskPath, RepoError> {
    let key = &run.task_key;
    let held = in_hand(repo, run).await?;
    let existing = repo.clone.files_below(&repo.clone.tip(&run.branch).await?, FOLDER).await?;
    let mut slug = TicketKey::new(format!("{key}-followup"));
    while existing.iter().any(|file| is_copy_of(&file.path, &slug)) {
        slug = TicketKey::new(format!("{slug}-followup"));
    }
    let title = rest.title.clone();
    let description = rest.body.clone();
    let new = NewTask {
        title,
        description,
        arc: held.task.arc().map(Into::into),
        priority: held.task.priority(),
        dependencies: vec![key.to_string()],
        ..NewTask::default()
    };
    let path = TaskPath::new(TaskStage::Todo, &slug);
    let damaged = |cause| RepoError::TaskDamaged(run.branch.clone(), cause);
    let task = Task::parse(new.text()?.into()).map_err(damaged)?;
    log_notes(repo, run, false).await?;
    commit(
        repo,
        &run.branch,
        &slug,
        Some((&path, &task)),
        &format!("add({slug})"),
        Signing::AsConfigured,
    )
    .await?;
    record(repo, run, &Verb::Progress(format!("see: {path}"))).await?;
    Ok(path)
}

pub(crate) async fn in_hand(repo: &OpenRepo, run: &Run) -> Result<InHand, RepoError> {
    let tracked = task_at(&repo.clone, &repo.clone.tip(&run.branch).await?, &run.task_key).await?;
    let is_tracked = tracked.is_some();
    let (path, task) = tracked
        .or_else(|| in_flight::own_folder(repo).find(&run.task_key))
        .ok_or_else(|| RepoError::TaskGone(run.branch.clone()))?;
    Ok(InHand {
        path,
        task: task.map_err(|cause| RepoError::TaskDamaged(run.branch.clone(), cause))?,
        is_tracked,
    })
}
