//! Reading and writing objects and refs with as few starts of git as can be. Starting it takes longer
//! than most of what it is asked.

mod batch;
mod memory;
mod trees;

use std::{io::Write, path::Path, sync::Arc};

use nightjar_files::AtPath;
use nightjar_model::branch::CommitId;

use crate::{Git, GitError};
use batch::{Answer, Batch, Pool};
pub(crate) use memory::MAX_ANSWER_BYTES;
use memory::Memory;

/// What is kept for one repository, from one use to the next.
#[derive(Default, Clone)]
pub(crate) struct Kept {
    pool: Arc<Pool>,
    memory: Arc<Memory>,
}

#[derive(Clone, Copy)]
pub(crate) struct Plumbing<'a> {
    pub git: &'a Git,
    pub kept: &'a Kept,
}

pub(crate) struct Facts {
    pub id: String,
    pub kind: String,
    pub size: u64,
}

pub(crate) struct Object {
    pub id: String,
    pub content: Vec<u8>,
}

impl Plumbing<'_> {
    /// Each of `names` is an id, a ref or `<commit>:<path>`. `None` is one that does not exist.
    pub(crate) async fn facts(
        self,
        names: &[impl AsRef<str>],
    ) -> Result<Vec<Option<Facts>>, GitError> {
        let answers =
            self.kept.pool.ask(self.git, Batch::Facts, &lines(names), names.len()).await?;
        Ok(answers.iter().map(|it| Facts::read(&it.line)).collect())
    }

    pub(crate) async fn id_of(self, name: &str) -> Result<Option<String>, GitError> {
        Ok(self.facts(&[name]).await?.pop().flatten().map(|it| it.id))
    }

    /// The caller must know that they fit in memory.
    pub(crate) async fn objects(
        self,
        names: &[impl AsRef<str>],
    ) -> Result<Vec<Option<Object>>, GitError> {
        let answers =
            self.kept.pool.ask(self.git, Batch::Contents, &lines(names), names.len()).await?;
        let read = |Answer { line, content }| Some(Object { id: Facts::read(&line)?.id, content });
        Ok(answers.into_iter().map(read).collect())
    }

    pub(crate) async fn object(self, name: &str) -> Result<Option<Object>, GitError> {
        Ok(self.objects(&[name]).await?.pop().flatten())
    }

    /// Like `objects`, for ids that must exist.
    pub(crate) async fn contents(self, ids: &[impl AsRef<str>]) -> Result<Vec<Vec<u8>>, GitError> {
        let objects = self.objects(ids).await?.into_iter().zip(ids);
        objects.map(|(it, id)| it.map(|it| it.content).ok_or_else(|| lost(id.as_ref()))).collect()
    }

    /// Stores `content` as it is, by way of a file in `folder`. Returns its id.
    pub(crate) async fn write_blob(
        self,
        content: &[u8],
        folder: &Path,
    ) -> Result<String, GitError> {
        let mut file = tempfile::NamedTempFile::new_in(folder).at(folder)?;
        file.write_all(content).at(folder)?;
        let path = [file.path().as_os_str().as_encoded_bytes(), b"\n"].concat();
        self.write(Batch::Blobs, &path).await
    }

    /// Points each ref at its commit, or with `None` deletes it: all of them, or none.
    pub(crate) async fn set_refs(self, refs: &[(&str, Option<&CommitId>)]) -> Result<(), GitError> {
        let change = |(name, commit): &(&str, Option<&CommitId>)| match commit {
            Some(commit) => format!("update {name}\0{}\0\0", commit.as_str()),
            None => format!("delete {name}\0\0"),
        };
        let request = format!("start\0{}commit\0", refs.iter().map(change).collect::<String>());
        // It confirms the start, and then the commit.
        self.kept.pool.ask(self.git, Batch::Refs, request.as_bytes(), 2).await.map(drop)
    }

    /// What git prints, for `args` that name nothing but ids, so that it is the same each time.
    pub(crate) async fn lasting(
        self,
        subcommand: &'static str,
        args: &[&str],
    ) -> Result<Arc<[u8]>, GitError> {
        self.remembered(String::new(), subcommand, args).await
    }

    /// The same for an answer that lasts as long as `version` is the same.
    pub(crate) async fn remembered(
        self,
        version: String,
        subcommand: &'static str,
        args: &[&str],
    ) -> Result<Arc<[u8]>, GitError> {
        if let Some(known) = self.recall(&version, subcommand, args) {
            return Ok(known);
        }
        let answer = self.git.call(subcommand, args).bytes().await?.into();
        self.remember(version, subcommand, args, &answer);
        Ok(answer)
    }

    pub(crate) fn recall(
        self,
        version: &str,
        subcommand: &str,
        args: &[&str],
    ) -> Option<Arc<[u8]>> {
        self.kept.memory.get(&question(subcommand, args), version)
    }

    pub(crate) fn remember(
        self,
        version: String,
        subcommand: &str,
        args: &[&str],
        answer: &Arc<[u8]>,
    ) {
        self.kept.memory.note(question(subcommand, args), version, answer);
    }

    /// Returns the id of what has been written.
    async fn write(self, batch: Batch, request: &[u8]) -> Result<String, GitError> {
        let answers = self.kept.pool.ask(self.git, batch, request, 1).await?;
        Ok(answers.into_iter().map(|it| it.line).collect())
    }
}

impl Facts {
    /// A name that leads nowhere is answered with itself and a word, such as `missing`.
    fn read(line: &str) -> Option<Self> {
        let [id, kind, size] = line.split(' ').collect::<Vec<_>>()[..] else { return None };
        Some(Self { id: id.into(), kind: kind.into(), size: size.parse().ok()? })
    }
}

impl Object {
    /// Of a commit.
    pub(crate) fn parents(&self) -> Vec<CommitId> {
        let text = String::from_utf8_lossy(&self.content);
        let headers = text.lines().take_while(|line| !line.is_empty());
        headers.filter_map(|line| line.strip_prefix("parent ")).map(CommitId::new).collect()
    }
}

/// A name with a line end in it would be taken for two, and is asked for as one that cannot exist.
fn lines(names: &[impl AsRef<str>]) -> Vec<u8> {
    let line = |name: &str| format!("{}\n", if name.contains('\n') { "-" } else { name });
    names.iter().map(|name| line(name.as_ref())).collect::<String>().into_bytes()
}

fn question(subcommand: &str, args: &[&str]) -> String {
    [&[subcommand], args].concat().join("\0")
}

pub(crate) fn lost(name: &str) -> GitError {
    GitError::Other { subcommand: "cat-file", said: format!("the clone has no {name}") }
}

#[cfg(test)]
mod tests {
    use nightjar_exec::Environment;

    use super::*;

    #[tokio::test]
    async fn processes_that_stay_open_see_what_has_been_packed_since_they_started() {
        let folder = tempfile::tempdir().unwrap();
        let environment = Environment::inherited()
            .with("GIT_CONFIG_GLOBAL", folder.path().join("none"))
            .with("GIT_DIR", folder.path());
        let git = &Git::new(environment, folder.path()).unwrap();
        git.call("init", ["--bare", "--quiet"]).run().await.unwrap();
        let plumbing = Plumbing { git, kept: &Kept::default() };
        let mut tree = plumbing.empty_tree().await.unwrap();

        for name in ["a", "b", "c"] {
            let blob = plumbing.write_blob(name.as_bytes(), folder.path()).await.unwrap();
            tree = plumbing.edited_tree(&tree, &[(name, Some(blob))]).await.unwrap();
            let tag = format!("refs/tags/{name}");
            plumbing.set_refs(&[(&tag, Some(&CommitId::new(&tree)))]).await.unwrap();
            git.call("gc", ["--quiet"]).run().await.unwrap();

            assert_eq!(plumbing.id_of(&tag).await.unwrap().as_ref(), Some(&tree));
            assert_eq!(plumbing.contents(&[format!("{tag}:a")]).await.unwrap(), [b"a"]);
            let copy = format!("{tag}-again");
            plumbing.set_refs(&[(&copy, Some(&CommitId::new(&tree)))]).await.unwrap();
        }
    }
}
