//! Files in a worktree that are nobody's work: copies, and what set-up commands and checks leave.

use std::{collections::HashSet, ffi::OsString, fs, io::Write, path::PathBuf};

use nightjar_files::AtPath;

use crate::{GitError, Worktree};

/// An ignore pattern for `path` and nothing else.
pub(crate) fn pattern_of(path: &str) -> String {
    let literal = |c: char| ["\\*?[ ".contains(c).then_some('\\'), Some(c)].into_iter().flatten();
    format!("/{}", path.chars().flat_map(literal).collect::<String>())
}

impl Worktree {
    /// Keeps `paths` out of every commit, whatever becomes of `.gitignore`.
    pub fn ignore<'a>(&self, paths: impl IntoIterator<Item = &'a str>) -> Result<(), GitError> {
        let patterns: String =
            paths.into_iter().map(|it| format!("\n{}", pattern_of(it))).collect();
        let path = self.paths.excludes();
        let file = fs::File::options().append(true).open(&path);
        Ok(file.and_then(|mut file| file.write_all(patterns.as_bytes())).at(&path)?)
    }

    /// Keeps what git does not track so far out of every commit, for as long as nobody changes it.
    pub async fn ignore_new_files(&self) -> Result<(), GitError> {
        let lasting = self.paths.lasting_excludes();
        if !lasting.exists() {
            fs::copy(self.paths.excludes(), &lasting).at(&lasting)?;
        }
        // By the folder, because git is slow with a pattern for each file of a `node_modules`.
        let args = ["-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory"];
        self.ignore(self.git.call("ls-files", args).text().await?.split_terminator('\0'))?;
        self.note_generated_files().await
    }

    /// Takes all that `ignore_new_files` covers, as it is now, for nobody's work.
    pub async fn note_generated_files(&self) -> Result<(), GitError> {
        let stamps: Vec<_> = self.untracked().await?.iter().map(|path| self.stamp(path)).collect();
        Ok(fs::write(self.generated_files_list(), stamps.join("\0"))
            .at(&self.generated_files_list())?)
    }

    /// Stages what an agent has added to the folders of generated files, or has changed in them.
    pub(crate) async fn stage_changed_generated_files(&self) -> Result<(), GitError> {
        let Ok(noted) = fs::read_to_string(self.generated_files_list()) else { return Ok(()) };
        let noted: HashSet<_> = noted.split('\0').collect();
        let mut changed = self.untracked().await?;
        changed.retain(|path| !noted.contains(self.stamp(path).as_str()));
        self.stage(&changed).await
    }

    /// What would be new to git, were it not for `ignore_new_files`.
    async fn untracked(&self) -> Result<Vec<String>, GitError> {
        if !self.paths.lasting_excludes().exists() {
            return Ok(Vec::new());
        }
        let args = ["-z", "--others", "--exclude-per-directory=.gitignore", "--exclude-from"];
        let args =
            args.map(OsString::from).into_iter().chain([self.paths.lasting_excludes().into()]);
        let listing = self.git.call("ls-files", args).text().await?;
        Ok(listing.split_terminator('\0').map(str::to_owned).collect())
    }

    fn stamp(&self, path: &str) -> String {
        let facts = self.path().join(path).symlink_metadata().ok();
        format!("{:?} {path}", facts.map(|it| (it.len(), it.modified().ok())))
    }

    /// The file keeps the name that it has in the worktrees of 0.1.0.
    fn generated_files_list(&self) -> PathBuf {
        self.paths.meta_dir.join("litter")
    }
}
