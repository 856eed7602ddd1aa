//! The files outside the worktree that a command has: the scratch folder, settings, and an agent's own
//! folders. The container has exactly those that the current command's rules name.
//!
//! They travel as records. Each has a kind, a path and a detail, all ended by a zero byte. The detail
//! is a link's target, or the size of the content that follows.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write},
    path::{Component, Path, PathBuf},
    time::SystemTime,
};

use nightjar_exec::{Access, PathRule};
use nightjar_files::{create_within, remove_within};
use nightjar_git::Transfer;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::{helper::ROOT, paths::Places};

const MAX_FIELD_BYTES: u64 = 8192;
const MAX_ENTRIES: usize = 100_000;

/// A file or a folder that the container has a copy of.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Copied {
    pub inside: String,
    pub source: Source,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Source {
    ReadOnly(PathBuf),
    /// A folder whose changes come home.
    Shared(PathBuf),
    /// It is not stored, since it may hold a login.
    Text(#[serde(skip)] String),
}

/// What the container has been sent, by its paths there.
#[derive(Default)]
pub(crate) struct Sent(BTreeMap<String, Entry>);

#[derive(Clone, PartialEq)]
enum Entry {
    Folder,
    File { path: PathBuf, size: u64, modified: Option<SystemTime>, is_program: bool },
    Text(String),
    Link(String),
}

/// The deepest comes last.
pub(crate) fn copies_for(rules: &[PathRule], places: &Places) -> Vec<Copied> {
    let paths = Vec::from_iter(rules.iter().map(|(path, _)| path.as_path()));
    let copy = |(path, access): &PathRule| {
        let source = match access {
            Access::Read | Access::Throwaway => Source::ReadOnly(path.clone()),
            Access::Write => Source::Shared(path.clone()),
            Access::Private(stand_in) => Source::Shared(stand_in.clone()),
            Access::Text(text) => Source::Text(places.translate(text, &paths)),
            Access::Hidden => return None,
        };
        Some(Copied { inside: places.inside(path), source })
    };
    let mut copies = Vec::from_iter(rules.iter().filter_map(copy));
    copies.sort_by_key(|it| it.inside.len());
    copies
}

impl Copied {
    /// The store of Git LFS. A commit has only pointers into it, so no bundle carries it.
    pub(crate) fn large_files(transfer: &Transfer) -> Self {
        let inside = format!("{ROOT}/repository.git/lfs/objects");
        Self { inside, source: Source::Shared(transfer.large_files()) }
    }

    pub(crate) fn is_shared(&self) -> bool {
        matches!(self.source, Source::Shared(_))
    }

    fn holds<'a>(&self, path: &'a str) -> Option<&'a str> {
        let rest = path.strip_prefix(&self.inside)?;
        rest.strip_prefix('/').or(rest.is_empty().then_some(""))
    }

    fn entries(&self, places: &Places) -> Vec<(String, Entry)> {
        let root = match &self.source {
            Source::Text(text) => return vec![(self.inside.clone(), Entry::Text(text.clone()))],
            Source::ReadOnly(root) | Source::Shared(root) => root,
        };
        // Only the user's own links are followed. An agent may have left one in a shared folder.
        let found = WalkDir::new(root).follow_links(!self.is_shared()).into_iter();
        let read = |found: walkdir::DirEntry| {
            let mut parts = found.path().strip_prefix(root).ok()?.iter();
            let inside =
                parts.try_fold(self.inside.clone(), |all, it| Some(all + "/" + it.to_str()?));
            let entry = match found.file_type() {
                kind if kind.is_dir() => Entry::Folder,
                kind if kind.is_symlink() => {
                    Entry::Link(places.inside(&fs::read_link(found.path()).ok()?))
                }
                _ => Entry::of_file(found.path())?,
            };
            Some((inside?, entry))
        };
        let found = found.filter_entry(|it| it.file_name() != ".git");
        found.flatten().take(MAX_ENTRIES).filter_map(read).collect()
    }
}

impl Entry {
    fn of_file(path: &Path) -> Option<Self> {
        let facts = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        #[cfg(unix)]
        let is_program = std::os::unix::fs::MetadataExt::mode(&facts) & 0o100 != 0;
        #[cfg(not(unix))]
        let is_program = true;
        let (size, modified) = (facts.len(), facts.modified().ok());
        Some(Self::File { path: path.into(), size, modified, is_program })
    }

    fn write(&self, inside: &str, to: &mut impl Write) -> io::Result<()> {
        match self {
            Self::Folder => write!(to, "folder\0{inside}\0\0"),
            Self::Link(target) => write!(to, "link\0{inside}\0{target}\0"),
            Self::Text(text) => write!(to, "file\0{inside}\0{}\0{text}", text.len()),
            Self::File { path, size, is_program, .. } => {
                // One that has gone meanwhile, or is not the user's to read, is left out.
                let Ok(file) = File::open(path) else { return Ok(()) };
                write!(to, "{}\0{inside}\0{size}\0", if *is_program { "program" } else { "file" })?;
                io::copy(&mut file.chain(io::repeat(0)).take(*size), to).map(drop)
            }
        }
    }
}

impl Sent {
    /// The records that give the container `copies` and nothing else, in a file in `folder`. `None` if
    /// it has them. With `only_shared`, the rest is taken to be as it was.
    pub(crate) fn changes(
        &mut self,
        copies: &[Copied],
        only_shared: bool,
        places: &Places,
    ) -> io::Result<Option<File>> {
        let is_looked_at = |path: &str| !only_shared || shared_place(copies, path).is_some();
        let listed = copies.iter().filter(|it| !only_shared || it.is_shared());
        let entries = listed.flat_map(|it| it.entries(places));
        let wanted = BTreeMap::from_iter(entries.filter(|(path, _)| is_looked_at(path)));
        let is_gone = |path: &&String| is_looked_at(path) && !wanted.contains_key(*path);
        let gone = Vec::from_iter(self.0.keys().filter(is_gone).cloned());
        let changed = wanted.into_iter().filter(|(path, it)| self.0.get(path) != Some(it));
        let changed = Vec::from_iter(changed);
        if gone.is_empty() && changed.is_empty() {
            return Ok(None);
        }
        let mut records = BufWriter::new(tempfile::tempfile_in(&places.meta_dir)?);
        for path in gone {
            write!(records, "gone\0{path}\0\0")?;
            self.0.remove(&path);
        }
        for (path, entry) in changed {
            entry.write(&path, &mut records)?;
            self.0.insert(path, entry);
        }
        let mut records = records.into_inner()?;
        records.rewind().map(|()| Some(records))
    }

    /// Takes in the container's `records`. Only plain files in shared folders are ever written.
    pub(crate) fn receive(&mut self, records: impl Read, copies: &[Copied]) -> io::Result<()> {
        let mut records = BufReader::new(records);
        for _ in 0..MAX_ENTRIES {
            if records.fill_buf()?.is_empty() {
                break;
            }
            let [kind, inside, size] = [(); 3].map(|()| field(&mut records));
            let (kind, inside) = (kind?, inside?);
            let mut content = (&mut records).take(size?.parse().unwrap_or(0));
            match shared_place(copies, &inside) {
                Some((folder, path)) if kind == "gone" => {
                    remove_within(folder, path).ok();
                    self.0.remove(&inside);
                }
                Some((folder, path)) => {
                    fs::create_dir_all(folder)?;
                    // A name that this system cannot have is no reason to lose the rest.
                    if let Ok(mut file) = create_within(folder, path) {
                        io::copy(&mut content, &mut file)?;
                        self.note_received(&inside, folder, path);
                    }
                }
                None => {}
            }
            io::copy(&mut content, &mut io::sink())?;
        }
        Ok(())
    }

    fn note_received(&mut self, inside: &str, folder: &Path, path: &Path) {
        self.0.extend(Entry::of_file(&folder.join(path)).map(|it| (inside.to_owned(), it)));
    }
}

/// The shared folder that has the container's `path`, and the way from there.
fn shared_place<'a>(copies: &'a [Copied], path: &'a str) -> Option<(&'a Path, &'a Path)> {
    let (copy, below) =
        copies.iter().rev().find_map(|it| Some((it, Path::new(it.holds(path)?))))?;
    let is_plain = below.components().all(|it| matches!(it, Component::Normal(_)));
    match &copy.source {
        Source::Shared(folder) if is_plain => Some((folder, below)),
        _ => None,
    }
}

fn field(records: &mut impl BufRead) -> io::Result<String> {
    let mut bytes = Vec::new();
    records.take(MAX_FIELD_BYTES).read_until(0, &mut bytes)?;
    match bytes.pop() {
        Some(0) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
        _ => Err(io::ErrorKind::InvalidData.into()),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_container_writes_only_plain_files_in_its_shared_folders() {
        let root = tempfile::tempdir().unwrap();
        let [home, own, outside] = ["home", "own", "outside"].map(|it| root.path().join(it));
        [&own, &outside].iter().for_each(|it| fs::create_dir(it).unwrap());
        std::os::unix::fs::symlink(&outside, own.join("link")).unwrap();
        let places = Places::new(&root.path().join("w/a"), "app", root.path(), home.clone());
        let rules = [
            (home.join(".agent/settings.json"), Access::Read),
            (home.join(".agent"), Access::Private(own.clone())),
        ];
        let copies = copies_for(&rules, &places);
        let folder = places.inside(&home.join(".agent"));
        let records: String =
            ["/talks/1", "/settings.json", "/../outside/a", "/link/b", "-other/c", "//etc/d"]
                .map(|path| format!("file\0{folder}{path}\02\0hi"))
                .concat();

        Sent::default().receive(records.as_bytes(), &copies).unwrap();
        let files =
            WalkDir::new(root.path()).into_iter().flatten().filter(|it| it.file_type().is_file());
        assert_eq!(Vec::from_iter(files.map(|it| it.into_path())), [own.join("talks/1")]);
    }
}
