//! The set-up commands on the untouched base: the only ones that may have the logins of package managers.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use nightjar_exec::PackageFiles;
use nightjar_files::{AtPath, PathError};
use nightjar_model::{
    branch::CommitId, network::HostPattern, packages::Logins, run::FailedCommand, secrets::Secrets,
    text::counted,
};
use tempfile::TempDir;
use walkdir::WalkDir;

use super::reached_from;
use crate::{
    repo::{
        sandbox::{self, Trust},
        worktrees,
    },
    run::{RunEnd, blocked_hosts, commands, stages::StageContext},
};

/// A tool that keeps a login keeps it in a log or a settings file, and not in an archive.
const MAX_SEARCHED_BYTES: u64 = 1024 * 1024;

pub(super) struct Installed {
    /// The package caches that set-up has filled.
    pub packages: TempDir,
    pub reached: BTreeSet<HostPattern>,
    pub failed: Option<FailedCommand>,
    pub logins: Logins,
}

/// Runs set-up on `base` without the logins, and if that fails, with them.
pub(super) async fn from_nothing(
    cx: &mut StageContext<'_>,
    base: &CommitId,
) -> Result<Installed, RunEnd> {
    let StageContext { repo, worktree, .. } = *cx;
    let without = attempt(cx, base, Logins::Withheld).await?;
    if without.failed.is_none() || !sandbox::has_logins_to_give(repo) {
        return Ok(without);
    }
    cx.transcript
        .note("Trying again with the logins of your package managers, which no agent gets");
    let with = attempt(cx, base, Logins::Given).await?;

    let mut logins = Secrets::default();
    PackageFiles::read(&repo.user).note_secrets(&mut logins);
    let paths = &worktree.paths;
    let folders =
        [&paths.files, &paths.scratch(), &sandbox::run_folder(paths), with.packages.path()]
            .map(Path::to_owned);
    // The user has chosen to show these to the agent.
    let copies = repo.settings.copy.iter().map(|name| paths.files.join(name)).collect();
    let removing =
        tokio::task::spawn_blocking(move || remove_files_holding(&logins, &folders, &copies));
    let removed = removing.await.unwrap_or_else(|it| std::panic::resume_unwind(it.into_panic()))?;
    if let Some(first) = removed.first() {
        let (files, first) = (counted(removed.len(), "file"), first.display());
        cx.transcript
            .note(format!("Removed {files} into which set-up had copied a login, such as {first}"));
    }
    Ok(with)
}

async fn attempt(
    cx: &mut StageContext<'_>,
    base: &CommitId,
    logins: Logins,
) -> Result<Installed, RunEnd> {
    let StageContext { run, repo, worktree, stop, .. } = *cx;
    worktree.show_only(base).await?;
    worktrees::copy_into(repo, worktree)?;
    stop.unless_wanted(worktrees::check_out_submodules(repo, worktree)).await??;
    sandbox::empty_home(repo, &worktree.paths).await?;
    let packages = repo.caches().await?.new_packages()?;
    let trust = Trust::Base { packages: packages.path(), logins };
    let workspace = sandbox::open(repo, &worktree.paths, &run.branch, trust).await?;
    let running = commands::run_all(cx, &*workspace, &repo.settings.setup, "Setting up");
    let failed = blocked_hosts::while_noting(repo, run, &*workspace, running).await?;
    Ok(Installed { packages, reached: reached_from(&*workspace), failed, logins })
}

/// Package managers copy logins into their logs and records, where the agent would find them.
fn remove_files_holding(
    logins: &Secrets,
    folders: &[PathBuf],
    except: &BTreeSet<PathBuf>,
) -> Result<Vec<PathBuf>, PathError> {
    let files = folders.iter().flat_map(WalkDir::new).flatten();
    let small = files
        .filter(|it| it.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_SEARCHED_BYTES));
    small
        .map(walkdir::DirEntry::into_path)
        .filter(|file| {
            !except.contains(file)
                && fs::read(file).is_ok_and(|it| !logins.found_in(&it).is_empty())
        })
        .map(|file| fs::remove_file(&file).at(&file).map(|()| file))
        .collect()
}
