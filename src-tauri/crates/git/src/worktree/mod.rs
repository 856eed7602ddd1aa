//! The folder that one run works in.

mod cache;
mod gather;
mod generated_files;
mod loose_files;
mod other_commits;
mod side_work;
mod transfer;

use std::{
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use nightjar_exec::{ClosedWorkspace, Workspace};
use nightjar_files::{AtPath, folder};
use nightjar_model::{
    branch::{BranchName, CommitId},
    ids::Revision,
};

use crate::{Git, GitError, Index, ManagedClone};
pub use cache::{Caches, cached_worktree_of, drop_cached_worktrees};
pub use gather::Gathered;
pub use loose_files::{LooseFile, Moment, SetAside};
pub use transfer::{Snapshot, Transfer};

/// A checkout of one branch, in which one run works.
pub struct Worktree {
    pub(crate) clone: ManagedClone,
    /// It has no more than an agent has, because what is in the worktree can make it run commands.
    pub(crate) git: Git,
    pub branch: BranchName,
    pub paths: WorktreePaths,
    /// For all that runs in it.
    pub workspace: Arc<dyn Workspace>,
    pub(crate) caches: Caches,
}

#[derive(Debug, Clone, Copy)]
pub struct CommitOptions {
    /// Whether it takes the place of the last commit.
    pub amends: bool,
    /// Whether the hooks that git itself knows of run.
    pub runs_hooks: bool,
}

/// Where the parts of a worktree are.
#[derive(Clone)]
pub struct WorktreePaths {
    pub files: PathBuf,
    /// Git's own record of it, in the clone.
    pub record: PathBuf,
    /// What Nightjar keeps beside it.
    pub meta_dir: PathBuf,
}

impl WorktreePaths {
    pub fn of(clone: &ManagedClone, folder: &Path, branch: &BranchName) -> Self {
        Self::named(clone, folder, &folder_name(branch))
    }

    pub fn named(clone: &ManagedClone, folder: &Path, name: &str) -> Self {
        Self {
            files: folder.join(name),
            record: clone.path().join("worktrees").join(name),
            meta_dir: folder.join(format!(".{name}")),
        }
    }

    pub fn scratch(&self) -> PathBuf {
        self.meta_dir.join("scratch")
    }

    pub fn git_settings(&self) -> PathBuf {
        self.meta_dir.join("gitconfig")
    }

    /// Lists the commits that an agent has left aside in a container.
    fn side_work(&self) -> PathBuf {
        self.meta_dir.join("side-work")
    }

    pub fn excludes(&self) -> PathBuf {
        self.meta_dir.join("excludes")
    }

    pub(crate) fn lasting_excludes(&self) -> PathBuf {
        self.meta_dir.join("lasting-excludes")
    }

    /// The lists of ignored files, which git in the worktree reads.
    pub fn ignore_lists(&self) -> [PathBuf; 2] {
        [self.excludes(), self.lasting_excludes()]
    }

    /// Exists until it has been set up, and so shows that there is no work to lose.
    fn unused_mark(&self) -> PathBuf {
        self.meta_dir.join("unused")
    }
}

/// No two branches have the same. One that Nightjar could not have named gets a digest, since
/// `fix/login` and `fix-login` would otherwise share a folder.
fn folder_name(branch: &BranchName) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    match branch.as_str().split_once('/') {
        Some((prefix @ ("feature" | "local"), rest)) if rest.chars().all(is_plain) => {
            format!("{prefix}-{rest}")
        }
        _ => {
            let readable =
                branch.as_str().chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' });
            let readable: String = readable.take(60).collect();
            format!("branch-{readable}-{}", Revision::of(branch.as_str()).short())
        }
    }
}

impl Worktree {
    /// Ends the name of a folder that was set aside. No branch of ours has this character.
    pub const KEPT: &str = "+kept";

    /// The worktree that `branch` has, or would have.
    pub fn of(
        clone: &ManagedClone,
        paths: WorktreePaths,
        branch: &BranchName,
        workspace: Arc<dyn Workspace>,
        caches: Caches,
    ) -> Self {
        let program = clone.plain.program.clone();
        let folder = paths.files.clone();
        let environment = workspace.environment().clone().with("LANGUAGE", "en");
        let mut git = Git { workspace: workspace.clone(), program, folder, environment };
        if workspace.is_sandboxed() {
            // Git LFS would otherwise ask whichever server an agent has written into `.lfsconfig`.
            git = git.setting("lfs.url", "file:///nightjar-fetches-large-files-itself");
        }
        Self { clone: clone.clone(), git, branch: branch.clone(), paths, workspace, caches }
    }

    /// One that can be moved or removed, but in which nothing runs.
    pub fn closed(clone: &ManagedClone, paths: WorktreePaths, branch: &BranchName) -> Self {
        Self::of(clone, paths, branch, Arc::new(ClosedWorkspace::default()), Caches::default())
    }

    pub fn path(&self) -> &Path {
        &self.paths.files
    }

    /// The same folder, as its commands see it.
    pub fn path_inside(&self) -> &Path {
        self.workspace.confinement().map_or(self.path(), |it| &it.worktree_inside)
    }

    pub fn index(&self) -> Index<'_> {
        Index::of_worktree(&self.clone, self.git.clone())
    }

    /// Creates it, with its branch at `start`.
    pub async fn create(&self, start: &CommitId) -> Result<(), GitError> {
        self.clear_away().await?;
        self.make_meta_dir().at(&self.paths.meta_dir)?;
        if let Some(cached) = self.take_cached(start).await {
            self.add("--no-checkout", start).await?;
            match self.warm_up(cached, start).await {
                Ok(()) => return self.note_pristine(),
                Err(error) => tracing::info!(
                    "The last run's files are of no use, so all are written anew: {error}"
                ),
            }
            self.remove().await?;
            self.make_meta_dir().at(&self.paths.meta_dir)?;
        }
        self.add("--checkout", start).await?;
        self.note_pristine()
    }

    /// For one that will hand nothing on, and so leaves the last run's files to the next.
    pub async fn create_read_only(&self, start: &CommitId) -> Result<(), GitError> {
        self.clear_away().await?;
        self.make_meta_dir().at(&self.paths.meta_dir)?;
        self.add("--checkout", start).await
    }

    async fn add(&self, checkout: &str, start: &CommitId) -> Result<(), GitError> {
        let _turn = self.clone.turn().await?;
        if fs::read_dir(self.clone.path().join("worktrees"))
            .is_ok_and(|mut records| records.next().is_some())
        {
            self.clone.git.call("worktree", ["prune"]).run().await?;
        }
        let args =
            ["add", "--quiet", checkout, "--no-track", "-B", self.branch.as_str()].map(OsStr::new);
        let args = args.into_iter().chain([self.path().as_os_str(), start.as_str().as_ref()]);
        self.clone.git.call("worktree", args).run().await
    }

    fn make_meta_dir(&self) -> std::io::Result<()> {
        let paths = &self.paths;
        let settings = match self.workspace.network() {
            Some(_) => &self.clone.settings.without_proxies(),
            None => &self.clone.settings,
        };
        fs::create_dir_all(paths.scratch())?;
        fs::write(paths.unused_mark(), "")?;
        let excludes = paths.excludes();
        fs::write(
            &excludes,
            fs::read(settings.excludes_file(&self.clone.git)).unwrap_or_default(),
        )?;
        let own = [
            ("core.excludesFile", &*excludes.to_string_lossy()),
            ("credential.helper", ""),
            ("commit.gpgSign", "false"),
            ("tag.gpgSign", "false"),
            // By this log, the branches that an agent has made are told from those of other runs.
            ("core.logAllRefUpdates", "true"),
            ("gc.auto", "0"),
            ("gc.packRefs", "false"),
            ("maintenance.auto", "false"),
        ];
        let added = own.into_iter().chain(self.clone.fallback_identity.iter().copied());
        fs::write(paths.git_settings(), settings.for_worktree(added))?;
        // A sandbox can only share or guard what exists.
        ["logs", "lfs"].iter().try_for_each(|it| fs::create_dir_all(self.clone.path().join(it)))?;
        fs::File::options()
            .create(true)
            .append(true)
            .open(self.clone.path().join("packed-refs"))
            .map(drop)
    }

    /// Whether it has no work in it yet, whatever its files are.
    pub fn is_unused(&self) -> bool {
        self.paths.unused_mark().exists()
    }

    /// From now on it may hold work.
    pub fn begin_use(&self) -> Result<(), GitError> {
        if self.is_unused() {
            fs::remove_file(self.paths.unused_mark()).at(&self.paths.meta_dir)?;
        }
        Ok(())
    }

    /// Leaves exactly the files of `commit`, with none that is ignored. The branch stays where it is.
    ///
    /// An agent can write to the clone's objects, so each is checked against its name.
    pub async fn show_only(&self, commit: &CommitId) -> Result<(), GitError> {
        let args = ["--objects", "--verify-objects", "--quiet", "--max-count=1", commit.as_str()];
        let checked = self.clone.git.call("rev-list", args).output().await?;
        // It succeeds even if it has found a false one.
        if !checked.status.success() || checked.stderr.starts_with(b"error") {
            return Err(GitError::Altered(self.clone.path().to_owned()));
        }
        self.git.call("read-tree", ["--reset", "-u", commit.as_str()]).run().await?;
        self.git.call("clean", ["-ffdxq"]).run().await
    }

    /// Removes all that git does not track, but for the caches.
    pub async fn remove_all_but_caches(&self) -> Result<(), GitError> {
        self.git.call("clean", self.caches.arguments_of_clean()).run().await
    }

    /// Empties each submodule. Git checks them out from outside the sandbox, and would obey the
    /// settings that a command inside has left in one.
    pub async fn forget_submodules(&self) -> Result<(), GitError> {
        let listing = self.git.call("ls-files", ["-z", "--stage"]).text().await?;
        let links = listing.split_terminator('\0').filter(|it| it.starts_with("160000"));
        let root = self.path().canonicalize().at(self.path())?;
        let folders = links.filter_map(|it| root.join(it.split_once('\t')?.1).canonicalize().ok());
        for folder in folders.filter(|it| it.starts_with(&root) && *it != root) {
            folder::remove(folder.clone())
                .await
                .and_then(|()| fs::create_dir(&folder))
                .at(&folder)?;
        }
        let records = self.paths.record.join("modules");
        if records.symlink_metadata().is_ok() {
            folder::remove(records.clone()).await.at(&records)?;
        }
        Ok(())
    }

    /// Moves the branch, the index and the files to `commit`.
    pub async fn reset(&self, commit: &CommitId) -> Result<(), GitError> {
        self.reset_tracked(commit).await?;
        self.remove_untracked().await
    }

    /// The same where nothing can have left a new file.
    pub async fn reset_tracked(&self, commit: &CommitId) -> Result<(), GitError> {
        self.git.call("reset", ["--hard", "--quiet", commit.as_str()]).run().await
    }

    /// Stages those that `is_wanted` of the files that git neither tracks nor ignores.
    pub async fn stage_untracked(&self, is_wanted: impl Fn(&str) -> bool) -> Result<(), GitError> {
        let listing =
            self.git.call("ls-files", ["-z", "--others", "--exclude-standard"]).text().await?;
        let wanted = listing.split_terminator('\0').filter(|path| is_wanted(path));
        self.stage(&Vec::from_iter(wanted.map(str::to_owned))).await
    }

    pub(crate) async fn stage(&self, paths: &[String]) -> Result<(), GitError> {
        let paths: String = paths.iter().map(|path| format!("{path}\0")).collect();
        self.git
            .call("update-index", ["--add", "-z", "--stdin"])
            .input(paths.as_bytes())
            .run()
            .await
    }

    /// Makes the tracked files what the index has.
    pub async fn discard_unstaged(&self) -> Result<(), GitError> {
        self.git.call("checkout-index", ["--force", "--index", "--all"]).run().await
    }

    /// Ignored files stay.
    pub async fn remove_untracked(&self) -> Result<(), GitError> {
        self.git.call("clean", ["-d", "--force", "--quiet"]).run().await
    }

    /// The tracked files that differ from `commit`, staged or not.
    pub async fn changed_since(&self, commit: &CommitId) -> Result<Vec<String>, GitError> {
        // Unlike `--name-only`, this leaves out a file that was only written anew, whatever the user's settings.
        let args =
            ["-z", "--numstat", "--no-renames", "--ignore-submodules=dirty", commit.as_str(), "--"];
        let listing = self.git.call("diff", args).text().await?;
        let paths = listing.split_terminator('\0').filter_map(|it| it.splitn(3, '\t').nth(2));
        Ok(paths.map(str::to_owned).collect())
    }

    /// Merges `commit` into the index. Conflicts are left there.
    pub async fn start_merge(&self, commit: &CommitId) -> Result<(), GitError> {
        let args = [
            "--no-commit",
            "--no-ff",
            "--no-verify-signatures",
            "--allow-unrelated-histories",
            commit.as_str(),
        ];
        self.git.call("merge", args).answer().await.map(drop)
    }

    /// Commits what is staged. The signature is added later, from outside.
    pub async fn commit(&self, message: &str, options: CommitOptions) -> Result<(), GitError> {
        let args =
            ["--quiet", "--allow-empty", "--no-gpg-sign", "--cleanup=whitespace", "--file=-"];
        let message = self.clone.signed_off(message);
        let call =
            self.git.call("commit", args.into_iter().chain(options.amends.then_some("--amend")));
        let call = call.input(message.as_bytes()).within(self.clone.commit_timeout);
        if options.runs_hooks && self.clone.has_hooks() { call.with_hooks() } else { call }
            .run()
            .await
    }

    pub async fn last_message(&self) -> Result<String, GitError> {
        let args = [
            "-1",
            "--no-show-signature",
            "--format=%B",
            &format!("refs/heads/{}", self.branch),
            "--",
        ];
        self.clone.git.call("log", args).text().await
    }

    /// Whether `.gitattributes` decides the line ends of `path`.
    pub async fn has_line_end_rule(&self, path: &str) -> Result<bool, GitError> {
        let listing = self.git.call("check-attr", ["text", "eol", "--", path]).text().await?;
        Ok(listing
            .lines()
            .any(|line| [": set", ": lf", ": crlf"].iter().any(|value| line.ends_with(value))))
    }

    /// Writes these files as the index has them.
    pub async fn write_staged(&self, paths: &[&str]) -> Result<(), GitError> {
        let paths: String = paths.iter().map(|path| format!("{path}\0")).collect();
        let call = self.git.call("checkout-index", ["--force", "--index", "-z", "--stdin"]);
        call.input(paths.as_bytes()).run().await
    }

    /// It is moved first, so that no crash leaves half of it to be taken for an agent's work.
    pub async fn remove(&self) -> Result<(), GitError> {
        let meta_dir = &self.paths.meta_dir;
        if self.path().exists() {
            let bin = fs::create_dir_all(meta_dir)
                .and_then(|()| tempfile::tempdir_in(meta_dir))
                .at(meta_dir)?
                .keep();
            fs::rename(self.path(), bin.join("files")).at(self.path())?;
        }
        let _turn = self.clone.turn().await?;
        for folder in [&self.paths.record, meta_dir].into_iter().filter(|folder| folder.exists()) {
            folder::remove(folder.clone()).await.at(folder)?;
        }
        Ok(())
    }

    /// Keeps the files under another name, for when they cannot be committed. Returns where.
    pub async fn set_aside(&self) -> Result<PathBuf, GitError> {
        let mut kept = self.path().to_owned();
        while kept.exists() {
            kept.as_mut_os_string().push(Self::KEPT);
        }
        fs::rename(self.path(), &kept).at(self.path())?;
        self.remove().await.map(|()| kept)
    }

    /// Removes one that no run accounts for, but keeps its files if they may be work.
    pub async fn clear_away(&self) -> Result<(), GitError> {
        if !self.path().exists() || self.is_unused() {
            return self.remove().await;
        }
        let kept = self.set_aside().await?;
        tracing::warn!("A folder that belongs to no run is kept as {}", kept.display());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn no_two_branches_share_a_folder() {
        let branches = "fix/login fix-login Fix/Login feature/a feature-a feature/a/b feature/a-b feature/a+kept";
        let name = |branch| folder_name(&BranchName::existing(branch));
        let names: BTreeSet<_> = branches.split(' ').map(|it| name(it).to_lowercase()).collect();
        assert_eq!(names.len(), branches.split(' ').count());
        assert!(names.iter().all(|it| !it.ends_with(Worktree::KEPT)));
        assert_eq!(name("feature/a"), "feature-a");
    }
}
