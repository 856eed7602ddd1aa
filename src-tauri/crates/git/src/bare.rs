//! A bare repository on this machine, in which the demo's forge does what a real forge does.

use std::path::Path;

use nightjar_exec::Environment;
use nightjar_model::branch::{BranchName, CommitId};

use crate::{Git, GitError, unattended};

pub struct BareRepository(Git);

impl BareRepository {
    pub fn at(folder: &Path, environment: Environment) -> Result<Self, GitError> {
        let git = Git::new(unattended(environment), folder)?.with("GIT_DIR", folder);
        Ok(Self(git.setting("user.name", "Nightjar demo").setting("user.email", "demo@localhost")))
    }

    pub async fn tip(&self, branch: &BranchName) -> Result<CommitId, GitError> {
        let name = format!("refs/heads/{branch}");
        self.0.call("rev-parse", ["--verify", &name]).text().await.map(CommitId::new)
    }

    /// The files of the two merged. `None` if they conflict.
    pub async fn merged_tree(
        &self,
        one: &CommitId,
        other: &CommitId,
    ) -> Result<Option<String>, GitError> {
        self.0.call("merge-tree", ["--write-tree", one.as_str(), other.as_str()]).answer().await
    }

    /// Commits `tree` on `branch`, whose tip has to be the first of `parents` still.
    pub async fn commit_on(
        &self,
        branch: &BranchName,
        tree: &str,
        parents: &[&CommitId],
        message: &str,
    ) -> Result<(), GitError> {
        let args = [tree, "--no-gpg-sign", "-m", message].into_iter();
        let args = args.chain(parents.iter().flat_map(|parent| ["-p", parent.as_str()]));
        let commit = self.0.call("commit-tree", args).text().await?;
        let (name, old) = (format!("refs/heads/{branch}"), parents.first().map(|it| it.as_str()));
        self.0.call("update-ref", [&*name, &commit].into_iter().chain(old)).run().await
    }
}
