//! Running a new repository's set-up and checks once, as its first run will, in a clone that is
//! thrown away.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use nightjar_exec::Workspace;
use nightjar_git::Worktree;
use nightjar_model::{
    branch::{BranchName, CommitId},
    ci_log,
    config::edit::Edit,
    packages::Logins,
    run::FailedCommand,
    text::{clip, one_line},
};
use serde::Serialize;
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

use super::{NewTokens, Proposed, RepoDraft, Setup, SetupError, propose};
use crate::{
    error::RepoError,
    repo::{
        OpenRepo, problems,
        sandbox::{self, Trust},
        worktrees,
    },
    run::{blocked_hosts, commands},
};

const MAX_LINE_CHARS: usize = 200;
/// However fast a command prints.
const LINE_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Debug, Clone, Serialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum TrialEvent {
    Began {
        role: CommandRole,
        command: String,
    },
    /// A recent line of the command that began last.
    Printed {
        text: String,
    },
    /// That command has ended.
    Ended {
        failure: Option<TrialFailure>,
    },
    /// No command could be run. It is the last event.
    Broke {
        reason: String,
    },
    /// Every command that could be tried has been. It is the last event.
    Finished,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum CommandRole {
    Setup,
    Check,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct TrialFailure {
    /// How it ended, and what the sandbox may have to do with that.
    pub reason: String,
    /// The telling part of what it printed.
    pub output: String,
}

/// A trial whose settings are valid.
pub struct Trial {
    setup: Setup,
    proposed: Proposed,
}

impl Setup {
    /// `edits` are the other settings that were chosen.
    pub fn trial(
        &self,
        draft: &RepoDraft,
        tokens: NewTokens,
        edits: &[Edit],
    ) -> Result<Trial, SetupError> {
        Ok(Trial { setup: self.clone(), proposed: propose(&self.file()?, draft, tokens, edits)? })
    }
}

impl Trial {
    /// A command may be reported twice, because set-up that fails is tried again with the logins of
    /// the user's package managers.
    pub async fn run(self, cancel: &CancellationToken, mut report: impl FnMut(TrialEvent) + Send) {
        let Self { setup, proposed: Proposed { config, repo, tokens, .. } } = self;
        let (offered, _) = setup.read_tokens(&config, &tokens).await;
        let tried = async {
            let repo = OpenRepo::for_trial(&setup.0, &config, &repo.name, offered).await?;
            let tried = try_base(&repo, cancel, &mut report).await;
            repo.throw_away().await;
            tried
        };
        let last = match tried.await {
            Ok(()) => TrialEvent::Finished,
            Err(error) => TrialEvent::Broke { reason: problems::describe(&setup.0, &error) },
        };
        report(last);
    }
}

async fn try_base(
    repo: &OpenRepo,
    cancel: &CancellationToken,
    report: &mut (dyn FnMut(TrialEvent) + Send),
) -> Result<(), RepoError> {
    let Some(checked_out) = cancel.run_until_cancelled(check_out(repo)).await else {
        return Ok(());
    };
    let (worktree, base) = checked_out?;
    let packages = repo.caches().await?.new_packages()?;
    let open = async |logins| {
        let trust = Trust::Base { packages: packages.path(), logins };
        sandbox::open(repo, &worktree.paths, &worktree.branch, trust).await
    };
    let mut trial = Commands { repo, worktree: &worktree, cancel, report };
    let trying = async {
        let mut is_set_up = trial.set_up(&base, open(Logins::Withheld).await?).await?;
        if !is_set_up && !cancel.is_cancelled() && sandbox::has_logins_to_give(repo) {
            is_set_up = trial.set_up(&base, open(Logins::Given).await?).await?;
        }
        let workspace = open(Logins::Withheld).await?;
        for check in repo.settings.verify.iter().filter(|_| is_set_up) {
            trial.passes(&*workspace, CommandRole::Check, check).await?;
        }
        Ok(())
    };
    let tried = trying.await;
    worktrees::stop_containers(repo, &worktree).await;
    tried
}

async fn check_out(repo: &OpenRepo) -> Result<(Worktree, CommitId), RepoError> {
    let base = repo.fetch().await?.default_tip;
    repo.fetch_large_files(&base).await?;
    worktrees::note_secrets(repo).await;
    // The name keeps its Compose project apart from that of any other trial.
    let branch = BranchName::existing(format!("local/trial-{}", uuid::Uuid::new_v4().simple()));
    let worktree = worktrees::open(repo, &branch).await?;
    worktree.create_read_only(&base).await?;
    Ok((worktree, base))
}

struct Commands<'a> {
    repo: &'a OpenRepo,
    worktree: &'a Worktree,
    cancel: &'a CancellationToken,
    report: &'a mut (dyn FnMut(TrialEvent) + Send),
}

impl Commands<'_> {
    /// Starts from the files of `base` alone. Returns whether every command has passed.
    async fn set_up(
        &mut self,
        base: &CommitId,
        workspace: Arc<dyn Workspace>,
    ) -> Result<bool, RepoError> {
        let Self { repo, worktree, .. } = *self;
        worktree.show_only(base).await?;
        worktrees::copy_into(repo, worktree)?;
        worktrees::check_out_submodules(repo, worktree).await?;
        for command in &repo.settings.setup {
            if !self.passes(&*workspace, CommandRole::Setup, command).await? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    async fn passes(
        &mut self,
        workspace: &dyn Workspace,
        role: CommandRole,
        command: &str,
    ) -> Result<bool, RepoError> {
        let Self { repo, worktree, cancel, .. } = *self;
        if cancel.is_cancelled() {
            return Ok(false);
        }
        (self.report)(TrialEvent::Began { role, command: command.into() });
        let stopping = async {
            let deadline = repo.context.clock.awake_for(repo.config.worker.agent_timeout / 2);
            cancel.run_until_cancelled(deadline).await;
        };
        let mut quiet_until = Instant::now();
        let on_line = |line: String| {
            if Instant::now() >= quiet_until && !line.trim().is_empty() {
                quiet_until = Instant::now() + LINE_INTERVAL;
                (self.report)(TrialEvent::Printed { text: one_line(&clip(&line, MAX_LINE_CHARS)) });
            }
        };
        let failed =
            commands::run_line(repo, worktree, workspace, command, stopping, on_line).await?;
        let blocked =
            Vec::from_iter(workspace.network().into_iter().flat_map(|it| it.take_blocked()));
        let failure =
            failed.as_ref().map(|failed @ FailedCommand { status, tail, .. }| TrialFailure {
                reason: format!(
                    "it ended with {status}{}{}",
                    commands::sandbox_advice(repo, worktree, failed),
                    blocked_hosts::advice(&blocked)
                ),
                output: ci_log::excerpt(&commands::without_folder(worktree, tail)),
            });
        if !cancel.is_cancelled() {
            (self.report)(TrialEvent::Ended { failure });
        }
        Ok(failed.is_none())
    }
}
