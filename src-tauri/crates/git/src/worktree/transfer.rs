//! Carrying a worktree to a container and back, as git bundles.
//!
//! A bundle holds a [`Snapshot`]: the commits that the worktree is at, its index as a tree, and a tree
//! of its files byte for byte, ignored ones too. That last tree is kept in a repository of its own, so
//! that no copied secret gets into the clone. Git writes what comes back, and so refuses any path that
//! leads out of the worktree or into a `.git`.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    io::{BufRead, BufReader, Read, Seek, Write},
    path::{Path, PathBuf},
};

use nightjar_files::{AtPath, replace_file};
use nightjar_model::branch::{BranchName, CommitId};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::{Git, GitError, ManagedClone, WorktreePaths, settings::entry};

const SIGNATURE: &str = "# v2 git bundle";
const PREFIX: &str = "refs/nightjar/";
const TIP: &str = "tip";
/// Where `HEAD` is, if that is not on the branch.
const DETACHED: &str = "detached";
const MERGE: &str = "merge";
const INDEX: &str = "index";
const FILES: &str = "files";
/// Begins the name of each stash, and of each branch that an agent has made.
const SIDE: &str = "side/";
const MAX_HEADER_BYTES: u64 = 64 * 1024;
const NO_CONVERSIONS: &str = "* -text -eol -filter -ident -working-tree-encoding\n";

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    /// Object ids, by the names above.
    refs: BTreeMap<String, String>,
    /// The entries of the index that have conflicts, which no tree can hold.
    pub unmerged: Vec<String>,
}

impl Snapshot {
    /// What a side that has it need not be sent again.
    pub fn object_ids(&self) -> impl Iterator<Item = &str> {
        self.refs.values().map(String::as_str)
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.refs.get(name).map(String::as_str)
    }

    /// Those that belong in the clone.
    fn git_state(&self) -> BTreeSet<&str> {
        self.refs.iter().filter(|(name, _)| *name != FILES).map(|(_, id)| id.as_str()).collect()
    }

    /// From the header of a bundle that cannot be trusted.
    fn read(bundle: impl Read) -> Option<Self> {
        let mut lines = BufReader::new(bundle.take(MAX_HEADER_BYTES)).lines().map_while(Result::ok);
        lines.next().filter(|line| line == SIGNATURE)?;
        let read = |line: String| {
            let (id, name) = line.split_once(' ')?;
            let is_id = id.len() >= 40 && id.bytes().all(|it| it.is_ascii_hexdigit());
            Some((name.strip_prefix(PREFIX).filter(|_| is_id)?.to_owned(), id.to_owned()))
        };
        let refs = lines.take_while(|line| !line.is_empty()).map(read).collect::<Option<_>>()?;
        Some(Self { refs, unmerged: Vec::new() }).filter(|it| it.get(FILES).is_some())
    }
}

#[derive(Clone)]
pub struct Transfer {
    clone: ManagedClone,
    pub paths: WorktreePaths,
    pub branch: BranchName,
    /// Git in the worktree's own record.
    worktree: Git,
    /// Git in the repository for its files, with none of the user's settings.
    files: Git,
}

impl Transfer {
    pub fn new(clone: &ManagedClone, paths: WorktreePaths, branch: BranchName) -> Self {
        let git =
            Git { folder: paths.files.clone(), ..clone.plain.with("GIT_WORK_TREE", &paths.files) };
        let files = git.with("GIT_CONFIG_GLOBAL", "/dev/null").with("GIT_CONFIG_NOSYSTEM", "1");
        Self {
            worktree: git.with("GIT_DIR", &paths.record),
            files: files.with("GIT_DIR", repository_in(&paths)),
            clone: clone.clone(),
            paths,
            branch,
        }
    }

    /// The commits at which the clone's history is cut off, a line for each.
    pub fn shallow_commits(&self) -> String {
        fs::read_to_string(self.clone.path().join("shallow")).unwrap_or_default()
    }

    /// Where Git LFS keeps content. The folder may not exist.
    pub fn large_files(&self) -> PathBuf {
        self.clone.path().join("lfs/objects")
    }

    /// The text of git's settings for a container, and the folder of hooks that it names.
    pub fn settings(&self) -> (String, Option<PathBuf>) {
        let mut text = fs::read_to_string(self.paths.git_settings()).unwrap_or_default();
        let hooks = self.clone.own_hooks();
        text.extend(hooks.iter().flat_map(|it| entry("core.hooksPath", &it.to_string_lossy())));
        (text, hooks)
    }

    /// The worktree as it is now.
    pub async fn snapshot(&self) -> Result<Snapshot, GitError> {
        let name = self.branch_ref();
        let places =
            self.worktree.call("rev-parse", [&name, "HEAD", "--symbolic-full-name", "HEAD"]);
        let (places, (index, unmerged)) = tokio::try_join!(places.text(), self.index_tree())?;
        let mut places = places.lines().map(str::to_owned);
        let (tip, head) = (places.next(), places.next());
        let merge = fs::read_to_string(self.paths.record.join("MERGE_HEAD")).ok();
        let refs = [
            (TIP, tip),
            (DETACHED, head.filter(|_| places.next() != Some(name))),
            (MERGE, merge.and_then(|it| it.lines().next().map(str::to_owned))),
            (FILES, Some(self.files_tree(&index).await?)),
            (INDEX, Some(index)),
        ];
        let refs = refs.into_iter().filter_map(|(name, id)| Some((name.to_owned(), id?)));
        Ok(Snapshot { refs: refs.collect(), unmerged })
    }

    /// A bundle of `snapshot`, for a side that has `known`. One that has nothing also gets the
    /// remote's branches and tags.
    pub async fn bundle(
        &self,
        snapshot: &Snapshot,
        known: Option<&Snapshot>,
    ) -> Result<fs::File, GitError> {
        let mut refs: String =
            snapshot.refs.iter().map(|(name, id)| format!("{id} {PREFIX}{name}\n")).collect();
        if known.is_none() {
            let args = ["--format=%(objectname) %(refname)", "refs/remotes/origin", "refs/tags"];
            refs +=
                &String::from_utf8_lossy(&self.clone.git.call("for-each-ref", args).bytes().await?);
        }
        let wanted = refs.lines().filter_map(|line| line.split(' ').next());
        let known = known.into_iter().flat_map(Snapshot::object_ids);
        self.pack(&format!("{SIGNATURE}\n{refs}\n"), wanted, known).await
    }

    /// Makes the worktree what `bundle` holds, where that differs from `known`. Returns what the
    /// two sides agree on now.
    pub async fn apply(&self, bundle: &Path, known: &Snapshot) -> Result<Snapshot, GitError> {
        let unreadable =
            || GitError::Other { subcommand: "bundle", said: "it is not a worktree's".into() };
        let mut new = Snapshot::read(fs::File::open(bundle).at(bundle)?).ok_or_else(unreadable)?;
        if new.get(INDEX).is_none() {
            new.unmerged.clone_from(&known.unmerged);
        }
        // An index with conflicts is not sent, and nor is a branch that has been deleted.
        for name in [INDEX, TIP] {
            new.refs.extend(new.get(name).or(known.get(name)).map(|id| (name.into(), id.into())));
        }
        if new == *known {
            return Ok(new);
        }
        let changed = |name| new.get(name).filter(|id| known.get(name) != Some(id));
        self.files.call("bundle", ["unbundle".as_ref(), bundle.as_os_str()]).run().await?;
        if let Some(tree) = changed(FILES) {
            self.files.call("read-tree", ["--reset", "-u", tree]).run().await?;
        }
        if !new.git_state().is_subset(&known.git_state()) {
            let pack = self.pack("", new.git_state(), known.git_state()).await?;
            let unpack = self.clone.git.call("unpack-objects", ["-q"]);
            unpack.pipe(tokio::fs::File::from_std(pack), tokio::io::sink()).await?;
        }
        if let Some(tip) = changed(TIP) {
            self.clone.set_branch(&self.branch, Some(&CommitId::new(tip))).await?;
        }
        if let Some(head) = changed(DETACHED) {
            self.worktree.call("update-ref", ["--no-deref", "HEAD", head]).run().await?;
        } else if new.get(DETACHED) != known.get(DETACHED) {
            self.worktree.call("symbolic-ref", ["HEAD", &self.branch_ref()]).run().await?;
        }
        if let Some(tree) =
            new.get(INDEX).filter(|_| new.unmerged != known.unmerged).or(changed(INDEX))
        {
            self.worktree.call("read-tree", ["--reset", tree]).run().await?;
        }
        let merge_head = self.paths.record.join("MERGE_HEAD");
        match new.get(MERGE) {
            Some(commit) => replace_file(&merge_head, &format!("{commit}\n"))?,
            None => drop(fs::remove_file(merge_head)),
        }
        let side = new.refs.iter().filter(|(name, _)| name.starts_with(SIDE));
        let list = self.paths.side_work();
        fs::write(&list, side.map(|(_, id)| format!("{id}\n")).collect::<String>()).at(&list)?;
        Ok(new)
    }

    fn branch_ref(&self) -> String {
        format!("refs/heads/{}", self.branch)
    }

    /// The index as a tree, and beside that its entries with conflicts.
    async fn index_tree(&self) -> Result<(String, Vec<String>), GitError> {
        if let Ok(tree) = self.worktree.call("write-tree", [""; 0]).text().await {
            return Ok((tree, Vec::new()));
        }
        let listing = self.worktree.call("ls-files", ["-z", "--unmerged"]).text().await?;
        let unmerged = Vec::from_iter(listing.split_terminator('\0').map(str::to_owned));
        let paths = unmerged.iter().filter_map(|it| Some(it.split_once('\t')?.1.as_bytes()));
        let copy = self.paths.meta_dir.join("merged-index");
        fs::copy(self.paths.record.join("index"), &copy).at(&copy)?;
        let git = self.worktree.with("GIT_INDEX_FILE", copy);
        update_index(&git, &["--force-remove"], paths).await?;
        Ok((git.call("write-tree", [""; 0]).text().await?, unmerged))
    }

    async fn files_tree(&self, index_tree: &str) -> Result<String, GitError> {
        if !repository_in(&self.paths).join("index").exists() {
            self.make_repository(index_tree).await?;
        }
        let folder = self.paths.files.clone();
        let walking = tokio::task::spawn_blocking(move || files_in(&folder));
        let before = self.files.call("ls-files", ["-z"]).bytes().await?;
        let present = walking.await.unwrap_or_else(|it| std::panic::resume_unwind(it.into_panic()));
        let gone =
            before.split(|it| *it == 0).filter(|it| !it.is_empty() && !present.contains(*it));
        update_index(&self.files, &["--force-remove"], gone).await?;
        update_index(&self.files, &["--add", "--replace"], present.iter().map(Vec::as_slice))
            .await?;
        self.files.call("write-tree", [""; 0]).text().await
    }

    async fn make_repository(&self, index_tree: &str) -> Result<(), GitError> {
        let folder = repository_in(&self.paths);
        self.files.call("init", ["--quiet", "--template="]).run().await?;
        let borrowed = format!("{}\n", self.clone.path().join("objects").display());
        let write = || {
            fs::create_dir_all(folder.join("info"))?;
            fs::write(folder.join("info/attributes"), NO_CONVERSIONS)?;
            fs::write(folder.join("objects/info/alternates"), borrowed)?;
            match self.shallow_commits() {
                none if none.is_empty() => Ok(()),
                commits => fs::write(folder.join("shallow"), commits),
            }
        };
        write().at(&folder)?;
        // On Windows only an index knows which files are programs or links.
        self.files.call("read-tree", [index_tree]).run().await
    }

    /// A file with `header`, and then a pack of all that `wanted` leads to and `known` does not.
    async fn pack<'a>(
        &self,
        header: &str,
        wanted: impl IntoIterator<Item = &'a str>,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Result<fs::File, GitError> {
        let wanted = wanted.into_iter().map(|id| format!("{id}\n"));
        let list: String = wanted.chain(known.into_iter().map(|id| format!("^{id}\n"))).collect();
        let folder = &self.paths.meta_dir;
        let mut file = tempfile::tempfile_in(folder).at(folder)?;
        file.write_all(header.as_bytes()).at(folder)?;
        let mut file = tokio::fs::File::from_std(file);
        let args = ["--revs", "--stdout", "--quiet", "--delta-base-offset"];
        self.files.call("pack-objects", args).pipe(list.as_bytes(), &mut file).await?;
        let mut file = file.into_std().await;
        Ok(file.rewind().map(|()| file).at(folder)?)
    }
}

fn repository_in(paths: &WorktreePaths) -> PathBuf {
    paths.meta_dir.join("transfer.git")
}

async fn update_index<'a>(
    git: &Git,
    flags: &[&str],
    paths: impl Iterator<Item = &'a [u8]>,
) -> Result<(), GitError> {
    let list: Vec<u8> = paths.flat_map(|path| path.iter().copied().chain([0])).collect();
    if list.is_empty() {
        return Ok(());
    }
    git.call("update-index", flags.iter().chain(&["-z", "--stdin"])).input(&list).run().await
}

/// Every file and link below `folder`, as git spells its path. Those of submodules are among them.
fn files_in(folder: &Path) -> BTreeSet<Vec<u8>> {
    let entries = WalkDir::new(folder).into_iter().filter_entry(|it| it.file_name() != ".git");
    let files = entries.flatten().filter(|it| it.file_type().is_file() || it.path_is_symlink());
    let spell = |file: walkdir::DirEntry| {
        let parts = file.path().strip_prefix(folder).ok()?.iter().map(|it| it.as_encoded_bytes());
        Some(Vec::from_iter(parts).join(&b'/'))
    };
    files.filter_map(spell).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_object_ids_are_taken_from_a_bundle() {
        let id = "0123456789abcdef0123456789abcdef01234567";
        let read = |refs: &str| Snapshot::read(format!("{SIGNATURE}\n{refs}\nPACK").as_bytes());
        let files = format!("{id} refs/nightjar/files\n");
        assert_eq!(read(&files).unwrap().get(FILES), Some(id));
        for other in [
            "--index-output=/etc/passwd-and-more-than-forty-letters refs/nightjar/index\n".into(),
            format!("{id} refs/heads/main\n"),
            "main refs/nightjar/tip\n".into(),
        ] {
            assert_eq!(read(&format!("{files}{other}")), None, "{other}");
        }
        assert_eq!(read(""), None);
    }
}
