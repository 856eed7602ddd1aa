//! Running a repository's own commands on its untouched base, to learn which hosts they need.
//!
//! No agent has changed that code, so it may reach any public host, and set-up may have the logins
//! of package managers. For the same reason it starts from nothing that an agent has been in: the
//! files, the home and the caches are all new. They are the run's afterwards, so little is done twice.

mod install;

use std::collections::BTreeSet;

use nightjar_exec::Workspace;
use nightjar_files::Lock;
use nightjar_model::{
    backlog::is_bookkeeping,
    branch::CommitId,
    evidence::{CheckResult, Checked},
    ids::Revision,
    network::{AllowReason, HostPattern},
    packages::{Logins, is_lock_file},
    run::{FailedCommand, Target},
};
use nightjar_store::BaseHosts;

use super::{
    RunEnd, blocked_hosts,
    checks::{self, Subject},
    commands,
    stages::StageContext,
};
use crate::repo::{
    base_results, hosts, runner,
    sandbox::{self, Trust},
};
use install::Installed;

pub(super) struct Base {
    commit: CommitId,
    /// Of all that decides which hosts it needs.
    digest: Revision,
}

/// How set-up has gone on the base.
pub(super) struct BaseSetUp {
    pub failed: Option<FailedCommand>,
    /// Whether it had the logins of package managers, which it gets on no other branch.
    pub logins: Logins,
}

/// How a run's branch differs from the base.
pub(super) enum Difference {
    None,
    InCode,
    InLockFiles,
}

impl Base {
    /// `None` if there is nothing to learn from it.
    pub(super) async fn of(cx: &StageContext<'_>) -> Result<Option<Self>, RunEnd> {
        let StageContext { run, repo, worktree, .. } = *cx;
        let settings = &repo.settings;
        if !worktree.workspace.is_sandboxed() {
            return Ok(None);
        }
        let Target { base_tip, is_stacked, .. } = repo.context.store.run_state(run.id)?.target;
        let has_hooks_to_fetch = repo.conventions(&base_tip).await?.hooks.install.is_some();
        if settings.setup.is_empty() && settings.verify.is_empty() && !has_hooks_to_fetch {
            repo.context.store.forget_base_hosts(&settings.name)?;
            return Ok(None);
        }
        // The base of a pull request can be any branch, even one that an agent has written.
        let commit = if is_stacked || run.works_on_open_pull() || run.is_subtask() {
            repo.fetch().await?.default_tip
        } else {
            base_tip
        };
        let files = repo.clone.files_below(&commit, ".").await?;
        let locks = files.iter().filter(|file| is_lock_file(&file.path));
        let locks: Vec<_> = locks.map(|file| (&file.path, &file.blob)).collect();
        let deciding = (settings.remote.to_string(), &settings.setup, &settings.verify, locks);
        let image = runner::ran_on(repo).await?.map(|it| it.image.to_string()).unwrap_or_default();
        Ok(Some(Self { commit, digest: Revision::of(&format!("{deciding:?}{image}")) }))
    }

    /// The turn to find its hosts, if they are needed and no other run has found them meanwhile.
    pub(super) async fn turn_if_hosts_are_unknown(
        &self,
        cx: &StageContext<'_>,
    ) -> Result<Option<Lock>, RunEnd> {
        let StageContext { repo, worktree, .. } = *cx;
        let Some(network) = worktree.workspace.network() else { return Ok(None) };
        if self.known_hosts(cx)?.is_none() {
            let turn = wait_for_turn(cx).await?;
            if self.known_hosts(cx)?.is_none() {
                return Ok(Some(turn));
            }
        }
        network.allow(hosts::recorded(&repo.context.store, &repo.settings)?);
        Ok(None)
    }

    fn known_hosts(&self, cx: &StageContext<'_>) -> Result<Option<Vec<HostPattern>>, RunEnd> {
        let recorded = cx.repo.context.store.base_hosts(&cx.repo.settings.name)?;
        Ok(recorded.filter(|it| it.digest == self.digest).map(|it| it.hosts))
    }

    pub(super) async fn difference(&self, cx: &StageContext<'_>) -> Result<Difference, RunEnd> {
        let StageContext { run, repo, .. } = *cx;
        let tip = repo.clone.tip(&run.branch).await?;
        let both = tokio::try_join!(
            repo.clone.changes(&self.commit, &tip),
            repo.clone.changes(&tip, &self.commit)
        );
        // A pull request's branch need have no history in common with it.
        let Ok((own, lacked)) = both else { return Ok(Difference::InLockFiles) };
        let paths = own.iter().chain(&lacked).map(|file| file.path.as_str());
        let paths: Vec<_> = paths.filter(|path| !is_bookkeeping(path, &run.task_key)).collect();
        Ok(match &paths[..] {
            [] => Difference::None,
            _ if paths.iter().any(|path| is_lock_file(path)) => Difference::InLockFiles,
            _ => Difference::InCode,
        })
    }

    /// Sets the worktree up at the base, learns the hosts, and puts it back on the run's branch.
    pub(super) async fn set_up(
        &self,
        cx: &mut StageContext<'_>,
        _turn: Lock,
    ) -> Result<BaseSetUp, RunEnd> {
        let StageContext { run, repo, worktree, stop, .. } = *cx;
        let start = repo.clone.tip(&run.branch).await?;
        cx.transcript.note(
            "Starting from the untouched base and empty caches, to learn which hosts it needs",
        );
        let mut installed = install::from_nothing(cx, &self.commit).await?;
        worktree.ignore_new_files().await?;

        // This is work for all runs, so this one has its whole time afterwards.
        let _held = stop.hold_clock();
        if let Some(network) = worktree.workspace.network() {
            if installed.failed.is_none() {
                self.learn_hosts(cx, &mut installed).await?;
            }
            network.allow(
                installed.reached.iter().map(|host| AllowReason::Base.allowing(host.clone())),
            );
        }
        worktree.reset(&start).await?;
        worktree.note_generated_files().await?;
        let Installed { packages, failed, logins, .. } = installed;
        // A container has its own.
        if failed.is_none() && repo.settings.runner.is_none() {
            repo.caches().await?.replace_packages(packages)?;
        }
        Ok(BaseSetUp { failed, logins })
    }

    /// Adds the hosts of the checks to those of set-up, and stores them all.
    async fn learn_hosts(
        &self,
        cx: &mut StageContext<'_>,
        installed: &mut Installed,
    ) -> Result<(), RunEnd> {
        let StageContext { repo, worktree, .. } = *cx;
        if let Some(known) = self.known_hosts(cx)? {
            installed.reached.extend(known);
        } else {
            let trust =
                Trust::Base { packages: installed.packages.path(), logins: Logins::Withheld };
            let workspace = sandbox::open(repo, &worktree.paths, &worktree.branch, trust).await?;
            let have_passed = run_checks(cx, &*workspace, &self.commit).await?;
            installed.reached.extend(reached_from(&*workspace));
            if !have_passed && workspace.network().is_some_and(|it| it.had_outage()) {
                cx.transcript
                    .note("A host could not be reached, so the next run looks at the base again");
                return Ok(());
            }
        }
        let hosts = Vec::from_iter(installed.reached.iter().cloned());
        Ok(repo.context.store.set_base_hosts(
            &repo.settings.name,
            &BaseHosts { digest: self.digest.clone(), hosts },
        )?)
    }
}

/// Ends when no other run of the repository is at its base.
pub(super) async fn wait_for_turn(cx: &StageContext<'_>) -> Result<Lock, RunEnd> {
    let _held = cx.stop.hold_clock();
    Ok(cx.stop.unless_wanted(cx.repo.caches().await?.wait_for_turn()).await??)
}

/// Runs every check, and returns whether all have passed. Also has the hooks fetch what they need.
async fn run_checks(
    cx: &mut StageContext<'_>,
    workspace: &dyn Workspace,
    base: &CommitId,
) -> Result<bool, RunEnd> {
    let StageContext { run, repo, .. } = *cx;
    let subject = Subject::other(cx, Checked::Base, base);
    let mut results = Vec::new();
    for check in &repo.settings.verify {
        let running = checks::run_once(cx, workspace, check, subject);
        let ran = blocked_hosts::while_noting(repo, run, workspace, running).await?;
        if let Some(failed) = ran.failure {
            cx.transcript.note(format!("On the base, that check ends with {}", failed.status));
        }
        results.push(ran.result);
    }
    if let Some(install) = &repo.conventions(base).await?.hooks.install {
        let deadline = repo.context.clock.awake_for(repo.config.worker.agent_timeout / 2);
        commands::run_one(cx, workspace, install, "Installing the hooks", deadline, |_| {}).await?;
    }
    // A failure may be a flake, so it counts only once it has had a second try.
    let have_passed = !results.iter().any(CheckResult::has_failed);
    if have_passed {
        base_results::remember(repo, base, &repo.settings.verify, &results)?;
    }
    Ok(have_passed)
}

/// The public hosts that its commands have reached.
fn reached_from(workspace: &dyn Workspace) -> BTreeSet<HostPattern> {
    workspace.network().into_iter().flat_map(|it| it.unlisted_reached()).collect()
}
