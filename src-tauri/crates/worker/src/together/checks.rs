//! Running the repository's checks on merged results, in one scratch worktree.

use std::{collections::HashMap, sync::Arc};

use nightjar_git::Worktree;
use nightjar_model::{
    branch::{BranchName, CommitId},
    change::names_dependencies,
    ids::Revision,
    run::FailedCommand,
    text::code_span,
    together::{Order, Probe, Trouble},
};
use tokio_util::sync::CancellationToken;

use super::merges::Merges;
use crate::{
    error::RepoError,
    repo::{OpenRepo, base_results, worktrees},
    run::commands,
};

const BRANCH: &str = "local/together";
/// Enough for four clashes among a dozen results.
const MAX_TRIES: usize = 40;
const OUTPUT_LINES: usize = 20;

pub(super) enum Stopped {
    Cancelled,
    OutOfTries,
    Failed(RepoError),
}

impl<E: Into<RepoError>> From<E> for Stopped {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

pub(super) struct Checks<'a> {
    repo: &'a OpenRepo,
    merges: Merges<'a>,
    cancel: &'a CancellationToken,
    /// It is made when it is first needed.
    worktree: Option<Arc<Worktree>>,
    /// The commit that the worktree was last set up for.
    set_up_for: Option<CommitId>,
    /// How the checks end on each set of files, by its digest.
    known: HashMap<Revision, Option<Trouble>>,
    tries: usize,
    pub last_passed: Option<Revision>,
}

impl<'a> Checks<'a> {
    pub(super) fn new(
        repo: &'a OpenRepo,
        merges: Merges<'a>,
        cancel: &'a CancellationToken,
    ) -> Self {
        Self {
            repo,
            merges,
            cancel,
            worktree: None,
            set_up_for: None,
            known: HashMap::new(),
            tries: 0,
            last_passed: None,
        }
    }

    /// Takes out of `order` what fails. Returns why the checks do not vouch for the rest, if so.
    pub(super) async fn sift(&mut self, order: &mut Order) -> Result<Option<String>, Stopped> {
        if self.repo.settings.verify.is_empty() {
            return Ok(Some("With no checks, only conflicts were looked for.".into()));
        }
        // Merging a result in its turn leaves the whole as it was, and the top of a stack has passed whole.
        let mut passed =
            Vec::from_iter(self.repo.context.store.last_passed(&self.repo.settings.name)?);
        for result in self.merges.results {
            passed.push(self.digest(&result.tip).await?);
        }
        // Not for the search, which would blame the wrong result for what a person has pushed since.
        if let Ok(whole) = self.merges.of(&order.kept).await? {
            let whole = self.digest(&whole).await?;
            self.known.extend(passed.contains(&whole).then_some((whole, None)));
        }
        let of_base = order.sift(self).await?;
        Ok(of_base.map(|it| {
            format!("Only conflicts were looked for, because on the base alone {}.", it.cause)
        }))
    }

    pub(super) async fn clear_away(&mut self) {
        let Some(worktree) = self.worktree.take() else { return };
        worktrees::stop_containers(self.repo, &worktree).await;
        let clearing = async {
            worktree.retire().await?;
            self.repo.clone.set_branch(&BranchName::existing(BRANCH), None).await
        };
        if let Err(error) = clearing.await {
            tracing::warn!("{} could not be removed: {error}", worktree.path().display());
        }
    }

    async fn digest(&self, commit: &CommitId) -> Result<Revision, RepoError> {
        let files = self.repo.clone.tree_of(commit).await?;
        Ok(base_results::digest(self.repo, &files, &self.repo.settings.verify))
    }

    async fn worktree(&mut self) -> Result<Arc<Worktree>, RepoError> {
        if let Some(worktree) = &self.worktree {
            return Ok(worktree.clone());
        }
        let repo = self.repo;
        worktrees::require_room(repo).await?;
        worktrees::note_secrets(repo).await;
        repo.fetch_large_files(self.merges.base).await?;
        let worktree = self
            .worktree
            .insert(worktrees::open(repo, &BranchName::existing(BRANCH)).await?.into());
        worktree.create(self.merges.base).await?;
        worktrees::copy_into(repo, worktree)?;
        // At the base, since the results' own files must not steer the token.
        worktrees::check_out_submodules(repo, worktree).await?;
        Ok(worktree.clone())
    }

    /// Returns the first command that fails on `commit`.
    async fn run_on(
        &mut self,
        worktree: &Worktree,
        commit: &CommitId,
    ) -> Result<Option<Trouble>, Stopped> {
        let OpenRepo { clone, settings, .. } = self.repo;
        self.repo.fetch_large_files(commit).await?;
        worktree.detach_at(commit).await?;
        worktree.remove_untracked().await?;
        let needs_set_up = match self.set_up_for.take() {
            Some(earlier) => {
                clone.deltas(&earlier, commit).await?.iter().any(|it| names_dependencies(&it.path))
            }
            None => true,
        };
        if needs_set_up && !settings.setup.is_empty() {
            if let Some(trouble) = self.run_all(worktree, &settings.setup).await? {
                return Ok(Some(trouble));
            }
            worktree.ignore_new_files().await?;
        }
        self.set_up_for = Some(commit.clone());
        self.run_all(worktree, &settings.verify).await
    }

    /// A command that fails gets a second try, so that a flaky test blames no pull request.
    async fn run_all(
        &self,
        worktree: &Worktree,
        lines: &[String],
    ) -> Result<Option<Trouble>, Stopped> {
        for line in lines {
            if self.run(worktree, line).await?.is_some()
                && let Some(FailedCommand { line, status, tail, .. }) =
                    self.run(worktree, line).await?
            {
                let tail = commands::without_folder(worktree, &tail);
                let lines = Vec::from_iter(tail.trim().lines());
                let output = lines[lines.len().saturating_sub(OUTPUT_LINES)..].join("\n");
                let cause = format!("{} ends with {status}", code_span(&line));
                return Ok(Some(Trouble { cause, output: (!output.is_empty()).then_some(output) }));
            }
        }
        Ok(None)
    }

    async fn run(&self, worktree: &Worktree, line: &str) -> Result<Option<FailedCommand>, Stopped> {
        let OpenRepo { context, config, .. } = self.repo;
        let stopping = async {
            self.cancel
                .run_until_cancelled(context.clock.awake_for(config.worker.agent_timeout / 2))
                .await;
        };
        let failed =
            commands::run_line(self.repo, worktree, &*worktree.workspace, line, stopping, drop)
                .await?;
        if self.cancel.is_cancelled() { Err(Stopped::Cancelled) } else { Ok(failed) }
    }
}

impl Probe for Checks<'_> {
    type Error = Stopped;

    async fn trouble_with(&mut self, results: &[usize]) -> Result<Option<Trouble>, Stopped> {
        let commit = match self.merges.of(results).await? {
            Ok(commit) => commit,
            Err(conflict) => return Ok(Some(conflict)),
        };
        let digest = self.digest(&commit).await?;
        if !self.known.contains_key(&digest) {
            self.tries += 1;
            if self.tries > MAX_TRIES {
                return Err(Stopped::OutOfTries);
            }
            let worktree = self.worktree().await?;
            let trouble = self.run_on(&worktree, &commit).await?;
            self.known.insert(digest.clone(), trouble);
        }
        let trouble = self.known[&digest].clone();
        if trouble.is_none() {
            self.last_passed = Some(digest);
        }
        Ok(trouble)
    }
}
