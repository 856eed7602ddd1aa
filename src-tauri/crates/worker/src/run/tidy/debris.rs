//! Leaving debris out of a commit, and keeping it with the run.

use std::{collections::BTreeSet, fs};

use nightjar_files::{AtPath, PathError, folder, read_within};
use nightjar_git::{Delta, Moment};
use nightjar_model::{
    branch::CommitId,
    change::debris::{Debris, Ignored, is_among_tests},
    evidence::FindingKind,
    text::listed,
};

use super::Tidying;
use crate::{error::RepoError, transcript::Transcript};

/// Installed packages can be far larger, and can be installed again.
const MAX_KEPT_BYTES: u64 = 20 * 1024 * 1024;
const MAX_KEPT_FILES: usize = 1000;

impl Tidying<'_> {
    pub(super) async fn leave_debris_out(
        &self,
        deltas: &[Delta],
        before: &CommitId,
    ) -> Result<Vec<String>, RepoError> {
        let new = deltas.iter().filter(|delta| delta.old.is_none());
        let mut found: Vec<_> =
            new.filter_map(|delta| Some((Debris::of(&delta.path)?, delta))).collect();
        found.retain(|(debris, _)| !self.is_named(debris.path()));
        if found.is_empty() {
            return Ok(Vec::new());
        }
        let tracked = self.repo.clone.files_below(before, ".").await?;
        let mut kinds: Vec<_> = found.iter().map(|(debris, _)| debris).collect();
        kinds.dedup();
        kinds.retain(|debris| !tracked.iter().any(|file| debris.is_like(&file.path)));
        let names = BTreeSet::from_iter(kinds.iter().map(|debris| debris.path()));
        let packages = kinds.iter().filter(|it| matches!(it, Debris::Dependencies(_)));
        // These stay in the worktree, since the checks may need them.
        self.worktree.ignore(packages.map(|debris| debris.path()))?;

        found.retain(|(debris, _)| names.contains(debris.path()));
        found.sort_by_key(|(debris, _)| matches!(debris, Debris::Dependencies(_)));
        let left_out: Vec<_> = found.into_iter().map(|(_, delta)| delta).collect();
        let paths: Vec<_> = left_out.iter().map(|delta| delta.path.clone()).collect();
        if !paths.is_empty() {
            self.keep_with_run(&paths)?;
            self.worktree.index().revert(&left_out).await?;
            self.worktree.remove_untracked().await?;
            let text = format!(
                "The commit leaves out {}, which Nightjar keeps with the run.",
                listed(&Vec::from_iter(names))
            );
            self.remark(FindingKind::DebrisLeftOut.saying(text))?;
        }
        Ok(paths)
    }

    /// The checks would read a new file that git ignores, and no reviewer would see it.
    pub(super) async fn look_at_ignored_files(&self) -> Result<(), RepoError> {
        let new = self.worktree.loose_files_since(Moment::BeforeTurn).await?.into_iter();
        // A folder that is ignored as a whole is a build's output, unless the tests are found there.
        let new: Vec<_> = new
            .filter(|it| !it.is_in_loose_folder || is_among_tests(&it.path))
            .map(|it| it.path)
            .collect();
        let of_kind = |kind| {
            Vec::from_iter(
                new.iter().filter(move |it| Ignored::of(it).as_ref() == Some(kind)).cloned(),
            )
        };
        let (settings, source) = (of_kind(&Ignored::Settings), of_kind(&Ignored::Source));
        if !settings.is_empty() {
            self.keep_with_run(&settings)?;
            for path in settings.iter().map(|path| self.worktree.path().join(path)) {
                fs::remove_file(&path).at(&path)?;
            }
            let text = format!(
                "Git ignores {}, which could change what the checks do. They ran without it.",
                listed(&settings)
            );
            self.remark(FindingKind::IgnoredFile.saying(text))?;
        }
        if !source.is_empty() {
            let text = format!("The checks ran with {}, which is in no commit.", listed(&source));
            self.remark(FindingKind::IgnoredFile.saying(text))?;
        }
        Ok(())
    }

    /// Copies those of `paths` that fit.
    fn keep_with_run(&self, paths: &[String]) -> Result<(), PathError> {
        let context = &self.repo.context;
        let kept = context.home.kept_with(self.run.id).join("left-out");
        let mut room = MAX_KEPT_BYTES.saturating_sub(folder::bytes_in(&kept));
        for path in paths.iter().take(MAX_KEPT_FILES) {
            let content = read_within(self.worktree.path(), path.as_ref(), room + 1);
            let Some(content) = content.ok().filter(|it| it.len() as u64 <= room) else { continue };
            room -= content.len() as u64;
            let holds_secret = !context.credentials.secrets().found_in(&content).is_empty();
            let content = if holds_secret {
                context.credentials.mask(&String::from_utf8_lossy(&content)).into()
            } else {
                content
            };
            let copy = kept.join(path);
            let parent = fs::create_dir_all(copy.parent().unwrap_or(&kept));
            parent.and_then(|()| fs::write(&copy, content)).at(&copy)?;
        }
        Transcript::open(context, self.run.id)
            .note(format!("What is left out is kept in {}", kept.display()));
        Ok(())
    }
}
