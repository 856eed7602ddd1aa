//! Changing a person's checkout. A change is committed whole, or else undone.

use std::{env, fs, path::PathBuf, process::Command};

use anyhow::{Context, Result, bail, ensure};
use nightjar_exec::Environment;
use nightjar_model::{
    Timestamp,
    backlog::{Backend, Backlog, Change, Conventions, Owner, Place, VerbError},
    branch::BranchName,
    ids::TicketKey,
    queue::Queue,
    text::one_line,
};
use nightjar_worker::{Checkout, Clock, SystemClock, user_at_host};
use serde::Serialize;

pub(super) struct CheckoutEditor {
    checkout: Checkout,
    pub top: PathBuf,
    pub owner: Owner,
    /// Commands in one worktree take turns.
    _turn: fs::File,
}

#[derive(Serialize)]
pub(super) struct Done {
    pub key: Option<TicketKey>,
    pub path: String,
    pub entry: Option<String>,
    /// The subject, if there was a commit.
    pub commit: Option<String>,
}

/// A path from the top of the checkout, and its new text. `None` removes it.
pub(super) type Edit<'a> = (&'a str, Option<&'a str>);

impl CheckoutEditor {
    pub(super) async fn open(claimer: Option<String>) -> Result<Self> {
        let environment = Environment::inherited();
        let checkout = Checkout::at(&env::current_dir()?, environment.clone()).await?;
        let top =
            checkout.top.clone().context("this repository is bare. Run this in a working tree")?;
        let turn = fs::File::create(checkout.git_folder().await?.join("nightjar-backlog-turn"))?;
        turn.lock()?;
        let branch = checkout.branch().await?.unwrap_or_else(|| BranchName::existing("HEAD"));
        let claimer =
            claimer.map(|name| one_line(&name).replace(' ', "-")).filter(|it| !it.is_empty());
        Ok(Self {
            owner: Owner { claimer: claimer.unwrap_or_else(|| user_at_host(&environment)), branch },
            checkout,
            top,
            _turn: turn,
        })
    }

    pub(super) fn now(&self) -> Timestamp {
        SystemClock.now()
    }

    pub(super) async fn backlog(&self) -> Result<Backlog> {
        let backlog = self.checkout.backlog().await?;
        self.link_shared_stages(&backlog.conventions);
        Ok(backlog)
    }

    pub(super) fn queue(&self, backlog: &Backlog) -> Result<Queue> {
        Ok(backlog.queue(&"here".to_owned().try_into().map_err(anyhow::Error::msg)?, self.now()))
    }

    /// The links are only for people to look through. A real folder in their place is left alone.
    fn link_shared_stages(&self, conventions: &Conventions) {
        for stage in conventions
            .pipeline
            .iter()
            .filter(|it| it.is_in_flight() && conventions.backend == Backend::Shared)
        {
            let link = self.top.join("backlog").join(stage.folder());
            let target = self.checkout.shared.of_stage(stage);
            fs::create_dir_all(&target).ok();
            if link.is_symlink() && !link.exists() {
                fs::remove_file(&link).ok();
            }
            #[cfg(unix)]
            if std::os::unix::fs::symlink(&target, &link).is_ok() {
                self.checkout.shared.ignore_link(stage).ok();
            }
        }
    }

    pub(super) fn apply(&self, backlog: &Backlog, change: &Change) -> Result<Done> {
        let now = self.now();
        let key = &change.to.key;
        let shared = &self.checkout.shared;
        let task = change.outcome(now);
        let subject = change.verb.commit_subject(key);
        let tracked = backlog.get(key.as_str()).and_then(|it| it.file.as_ref()).map(|it| &it.path);
        let was_shared = matches!(change.place, Some(Place::Shared { .. }));
        let is_shared = backlog.conventions.backend == Backend::Shared
            && change.to.stage.is_in_flight()
            && !tracked.is_some_and(|it| it.stage.is_in_flight());
        let mut edits: Vec<Edit<'_>> = tracked
            .filter(|old| **old != change.to)
            .map(|old| (old.as_str(), None))
            .into_iter()
            .collect();
        match (was_shared, is_shared) {
            (true, true) => shared.replace(&change.to, &task)?,
            (false, true) if !shared.create(&change.to, &task)? => bail!(VerbError::Taken {
                claimer: "someone".into(),
                branch: "another branch".into()
            }),
            (false, true) => {
                self.commit(&edits, &subject).inspect_err(|_| drop(shared.remove(key)))?
            }
            (_, false) => {
                edits.push((change.to.as_str(), Some(task.text())));
                self.commit(&edits, &subject)?;
                was_shared.then(|| shared.remove(key)).transpose()?;
            }
        }
        Ok(Done {
            key: Some(key.clone()),
            path: change.to.to_string(),
            entry: change.verb.entry(now),
            commit: (!(was_shared && is_shared)).then_some(subject),
        })
    }

    /// Commits these files and no others, with the person's own hooks and signature.
    pub(super) fn commit(&self, edits: &[Edit<'_>], subject: &str) -> Result<()> {
        for (path, _) in edits {
            let linked = self
                .top
                .join(path)
                .ancestors()
                .take(path.split('/').count())
                .any(|it| it.is_symlink());
            ensure!(
                !linked,
                "there is a symbolic link on the way to {path}, which is not followed. Make it a folder"
            );
        }
        let before: Vec<_> =
            edits.iter().map(|(path, _)| fs::read(self.top.join(path)).ok()).collect();
        let known = self.git(&["ls-files", "-z"], edits.iter().map(|it| it.0))?;
        // Git refuses to hear of the removal of a file that it never had.
        let paths = || {
            edits
                .iter()
                .filter(|(path, text)| text.is_some() || known.split('\0').any(|it| it == *path))
                .map(|it| it.0)
        };
        let committed = (|| {
            edits.iter().try_for_each(|(path, text)| self.write(path, text.map(str::as_bytes)))?;
            self.git(
                &["add", "--force", "--intent-to-add"],
                edits.iter().filter(|it| it.1.is_some()).map(|it| it.0),
            )?;
            self.git(
                &["commit", "--quiet", "--only", "--allow-empty", "--message", subject],
                paths(),
            )
        })();
        if committed.is_err() {
            edits
                .iter()
                .zip(&before)
                .try_for_each(|((path, _), old)| self.write(path, old.as_deref()))?;
            self.git(
                &["rm", "--cached", "--quiet", "--ignore-unmatch"],
                paths().filter(|path| known.split('\0').all(|it| it != *path)),
            )
            .ok();
        }
        committed.map(drop).context("nothing was changed")
    }

    fn write(&self, path: &str, content: Option<&[u8]>) -> Result<()> {
        let file = self.top.join(path);
        match content {
            Some(content) => fs::create_dir_all(file.parent().unwrap_or(&file))
                .and_then(|()| fs::write(&file, content)),
            None if file.exists() => fs::remove_file(&file),
            None => Ok(()),
        }
        .with_context(|| format!("{path} cannot be written"))
    }

    /// With no paths it does nothing, where git would act on all.
    fn git<'a>(&self, arguments: &[&str], paths: impl Iterator<Item = &'a str>) -> Result<String> {
        let paths: Vec<_> = paths.map(|path| format!(":(literal){path}")).collect();
        if paths.is_empty() {
            return Ok(String::new());
        }
        let output = Command::new("git")
            .current_dir(&self.top)
            .args(arguments)
            .arg("--")
            .args(paths)
            .output()
            .context("git could not be run")?;
        ensure!(
            output.status.success(),
            "git {} failed: {}",
            arguments[0],
            one_line(&String::from_utf8_lossy(&[output.stderr, output.stdout].concat()))
        );
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}
