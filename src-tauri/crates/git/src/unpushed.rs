//! The commits that a run has made and that the remote has not seen.

use std::{
    collections::{BTreeSet, HashMap},
    fs,
};

use nightjar_files::AtPath;
use nightjar_model::branch::{BranchName, CommitId};

use crate::{GitError, ManagedClone, Signing};

pub struct Unpushed<'a> {
    clone: &'a ManagedClone,
    branch: &'a BranchName,
    range: [String; 5],
}

/// The commits, folders and files that a push would send.
pub struct Objects {
    ids: Vec<String>,
    pub count: usize,
    pub bytes: u64,
}

impl ManagedClone {
    /// What `branch` has gained since `pushed`.
    pub fn unpushed<'a>(&'a self, branch: &'a BranchName, pushed: &CommitId) -> Unpushed<'a> {
        let tip = format!("refs/heads/{branch}");
        let range = [&tip, "--not", pushed.as_str(), "--remotes=origin", "--"].map(str::to_owned);
        Unpushed { clone: self, branch, range }
    }

    /// The text goes on standard input, since it may be a secret.
    pub async fn holds_text(&self, commit: &CommitId, text: &str) -> Result<bool, GitError> {
        let grep =
            self.git.call("grep", ["--quiet", "--fixed-strings", "-f", "-", commit.as_str()]);
        Ok(grep.input(text.as_bytes()).answer().await?.is_some())
    }
}

impl Unpushed<'_> {
    async fn list(&self, subcommand: &'static str, flags: &str) -> Result<String, GitError> {
        let args = flags.split(' ').chain(self.range.iter().map(String::as_str));
        self.clone.git.call(subcommand, args).text().await
    }

    /// Those that a later commit has removed again are among them.
    pub async fn added_files(&self) -> Result<Vec<String>, GitError> {
        let flags = "-z --format= --name-only --no-renames --no-show-signature --diff-filter=A -c";
        Ok(self.list("log", flags).await?.split_terminator('\0').map(str::to_owned).collect())
    }

    pub async fn objects(&self) -> Result<Objects, GitError> {
        let ids = self.list("rev-list", "--objects --no-object-names").await?;
        let ids = Vec::from_iter(ids.lines().map(str::to_owned));
        let facts = self.clone.plumbing().facts(&ids).await?;
        let bytes = facts.into_iter().flatten().map(|it| it.size).sum();
        Ok(Objects { count: ids.len(), bytes, ids })
    }

    /// With the files that Git LFS would send. `None` if those take it past `limit` bytes.
    pub async fn content(
        &self,
        objects: &Objects,
        limit: u64,
    ) -> Result<Option<Vec<u8>>, GitError> {
        let mut content = self.clone.plumbing().contents(&objects.ids).await?.join(&b'\n');
        let ids = content
            .split(|byte| *byte == b'\n')
            .filter_map(|line| str::from_utf8(line.strip_prefix(b"oid sha256:")?).ok());
        let ids = ids.filter(|id| id.len() == 64 && id.bytes().all(|it| it.is_ascii_hexdigit()));
        let store = self.clone.path().join("lfs/objects");
        let files: BTreeSet<_> = ids
            .map(|id| store.join(&id[..2]).join(&id[2..4]).join(id))
            .filter(|it| it.is_file())
            .collect();
        if objects.bytes
            + files.iter().filter_map(|it| it.metadata().ok()).map(|it| it.len()).sum::<u64>()
            > limit
        {
            return Ok(None);
        }
        for file in files {
            content.extend(fs::read(&file).at(&file)?);
        }
        Ok(Some(content))
    }

    /// Makes each commit anew with the user's signature, if they sign: no key is in a worktree's reach.
    pub async fn sign(&self) -> Result<(), GitError> {
        if !self.clone.signs() {
            return Ok(());
        }
        self.remake(Signing::AsConfigured, |message| Some(message.to_owned())).await
    }

    /// Changes messages, and leaves alone the commits before the first that changes.
    pub async fn reword(&self, change: impl Fn(&str) -> String) -> Result<(), GitError> {
        self.remake(Signing::Never, |old| Some(change(old)).filter(|new| new != old)).await
    }

    /// Makes anew each commit that `message_for` gives a message, and each that descends from one.
    async fn remake(
        &self,
        signing: Signing,
        message_for: impl Fn(&str) -> Option<String>,
    ) -> Result<(), GitError> {
        let flags =
            "-z --reverse --topo-order --no-show-signature --format=%H%n%P%n%T%n%an%n%ae%n%aI%n%B";
        let mut remade = HashMap::<&str, CommitId>::new();
        let mut tip = None;
        let log = self.list("log", flags).await?;
        for record in log.split('\0') {
            let fields: Vec<_> = record.splitn(7, '\n').collect();
            let [id, parents, tree, name, email, date, old] = fields[..] else { continue };
            let has_new_parent = parents.split_whitespace().any(|it| remade.contains_key(it));
            let Some(message) = message_for(old).or_else(|| has_new_parent.then(|| old.to_owned()))
            else {
                continue;
            };
            let new = |old: &str| remade.get(old).cloned().unwrap_or_else(|| CommitId::new(old));
            let parents: Vec<_> = parents.split_whitespace().map(new).collect();
            let mut author = self.clone.clone();
            author.git = author.git.with("GIT_AUTHOR_NAME", name).with("GIT_AUTHOR_EMAIL", email);
            author.git = author.git.with("GIT_AUTHOR_DATE", date);
            let parents: Vec<_> = parents.iter().collect();
            let commit = author.commit_tree(tree, &parents, message.trim_end(), signing).await?;
            remade.insert(id, tip.insert(commit).clone());
        }
        match &tip {
            Some(_) => self.clone.set_branch(self.branch, tip.as_ref()).await,
            None => Ok(()),
        }
    }
}
