//! Showing another commit's files in a worktree for a while, so that the checks can run on them.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use nightjar_model::branch::CommitId;

use crate::{GitError, Worktree};

impl Worktree {
    /// Checks `commit` out, and leaves the branch where it is. Ignored files stay.
    pub async fn detach_at(&self, commit: &CommitId) -> Result<(), GitError> {
        self.wait_until_changes_show(commit).await?;
        let args =
            ["--quiet", "--force", "--detach", "--no-recurse-submodules", commit.as_str(), "--"];
        self.git.call("checkout", args).run().await
    }

    /// Like `reset`, wherever `HEAD` is.
    pub async fn return_to(&self, commit: &CommitId) -> Result<(), GitError> {
        self.wait_until_changes_show(commit).await?;
        self.git
            .call("symbolic-ref", ["HEAD", &format!("refs/heads/{}", self.branch)])
            .run()
            .await?;
        self.reset(commit).await
    }

    /// Python, for one, takes a file for unchanged if it has the same size and the same second. So
    /// a file that is about to get another text of its size must first be a second old.
    async fn wait_until_changes_show(&self, commit: &CommitId) -> Result<(), GitError> {
        let since_epoch = |time: SystemTime| time.duration_since(UNIX_EPOCH).unwrap_or_default();
        let now = since_epoch(SystemTime::now());
        let size_if_fresh = |path: String| {
            let facts = self.path().join(&path).symlink_metadata().ok()?;
            let is_fresh = since_epoch(facts.modified().ok()?).as_secs() == now.as_secs();
            (is_fresh && !path.contains('\n'))
                .then(|| (format!("{}:{path}", commit.as_str()), facts.len().to_string()))
        };
        let (names, sizes): (Vec<_>, Vec<_>) =
            self.changed_since(commit).await?.into_iter().filter_map(size_if_fresh).unzip();
        if names.is_empty() {
            return Ok(());
        }
        let measure = self.clone.git.call("cat-file", ["--batch-check=%(objectsize)"]);
        let coming = measure.input(names.join("\n").as_bytes()).text().await?;
        if coming.lines().zip(&sizes).any(|(coming, size)| coming == size) {
            // A file's time comes from a coarser clock, which lags a little.
            let next_second = Duration::from_secs(now.as_secs() + 1) + Duration::from_millis(20);
            tokio::time::sleep(next_second - now).await;
        }
        Ok(())
    }
}
