//! Turns path rules into the file system that one command sees. Bubblewrap and Seatbelt both start
//! from this.

use std::{
    collections::BTreeMap,
    fs, io,
    os::unix::fs::symlink,
    path::{Component, Path, PathBuf},
};

use nightjar_files::folder::entries;

use crate::command::{Access, PathRule};

/// As many as the kernel follows.
const MAX_LINKS: usize = 40;

/// What is at one path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Entry {
    /// The machine's own file or folder.
    Read,
    Write,
    /// This file or folder of Nightjar's, writable.
    Private(PathBuf),
    /// The machine's own file or folder, from another path.
    Moved {
        from: PathBuf,
        is_writable: bool,
    },
    Empty,
    Link(PathBuf),
}

/// Sorted by path, so that a deeper entry comes after the one that it lies over. No path has a link in it.
#[derive(Debug, Default)]
pub(super) struct Layout(pub BTreeMap<PathBuf, Entry>);

impl Layout {
    /// The files that last for this command alone are written to `temporary`.
    pub(super) fn new<'a>(
        rules: impl Iterator<Item = &'a PathRule>,
        temporary: &Path,
    ) -> io::Result<Self> {
        let mut wanted = BTreeMap::new();
        let mut links = BTreeMap::new();
        let rules = rules.filter(|(path, _)| path.is_absolute());
        let rules: Vec<_> = rules.map(|(path, access)| (follow_links(path), access)).collect();
        let written = rules.iter().filter(|(_, access)| **access == Access::Write);
        let written: Vec<_> = written.map(|((real, _), _)| real.clone()).collect();
        for ((real, on_the_way), access) in rules {
            // An earlier command may have made the link, to have its target admitted.
            let is_planted =
                |(link, _): &(PathBuf, _)| written.iter().any(|it| link.starts_with(it));
            if *access == Access::Read && on_the_way.iter().any(is_planted) {
                continue;
            }
            let needs_no_file = matches!(access, Access::Private(_) | Access::Text(_));
            if real.parent().is_some() && (needs_no_file || real.exists()) {
                links.extend(on_the_way.into_iter().filter(|_| *access != Access::Hidden));
                wanted.insert(real, access);
            }
        }
        let mut entries: BTreeMap<_, _> =
            links.into_iter().map(|(link, target)| (link, Entry::Link(target))).collect();
        for (number, (path, access)) in wanted.into_iter().enumerate() {
            let copy = temporary.join(number.to_string());
            let entry = match access {
                Access::Read => Entry::Read,
                Access::Write => Entry::Write,
                Access::Hidden => Entry::Empty,
                Access::Private(source) => Entry::Private(follow_links(source).0),
                Access::Text(text) => fs::write(&copy, text).map(|()| Entry::Private(copy))?,
                Access::Throwaway if cfg!(target_os = "macos") => Entry::Read,
                Access::Throwaway if path.is_dir() => {
                    entries.extend(read_only_entries(&path));
                    Entry::Empty
                }
                // Git replaces a file by renaming, which it can do to a link's target and not to a mount.
                Access::Throwaway => fs::copy(&path, &copy).map(|_| Entry::Link(copy))?,
            };
            entries.insert(path, entry);
        }
        entries.insert(temporary.to_owned(), Entry::Write);
        Ok(Self::without_needless(entries))
    }

    /// Each mount costs time at every start, and one that cannot be made would stop the command.
    fn without_needless(entries: BTreeMap<PathBuf, Entry>) -> Self {
        let paths: Vec<_> = entries.keys().cloned().collect();
        let mut layout = Self::default();
        for (place, (path, entry)) in entries.into_iter().enumerate() {
            let around = layout.around(&path).map(|(_, entry)| entry);
            let is_machines = matches!(around, Some(Entry::Read | Entry::Write));
            let is_needed = match entry {
                Entry::Read | Entry::Write => around != Some(&entry),
                Entry::Link(_) => !is_machines,
                Entry::Private(_) | Entry::Moved { .. } => !is_machines || path.exists(),
                Entry::Empty => {
                    let is_parent = paths.get(place + 1).is_some_and(|it| it.starts_with(&path));
                    is_machines || (is_parent && around != Some(&entry))
                }
            };
            if is_needed {
                layout.0.insert(path, entry);
            }
        }
        layout
    }

    /// The nearest entry above `path`.
    pub(super) fn around(&self, path: &Path) -> Option<(&PathBuf, &Entry)> {
        path.ancestors().skip(1).find_map(|above| self.0.get_key_value(above))
    }

    /// If `path` lies in a private folder, makes the way to it there, and returns its place.
    ///
    /// An earlier command may have left links on that way, which nothing outside may follow.
    pub(super) fn clear_way_to(&self, path: &Path) -> io::Result<Option<PathBuf>> {
        let Some((above, Entry::Private(folder))) = self.around(path) else { return Ok(None) };
        let mut place = folder.clone();
        for part in path.strip_prefix(above).unwrap_or(path) {
            make_folder(&place)?;
            place.push(part);
        }
        Ok(Some(place))
    }
}

/// Makes a real folder at `path`, in place of anything else.
pub(super) fn make_folder(path: &Path) -> io::Result<()> {
    if !path.symlink_metadata().is_ok_and(|it| it.is_dir()) {
        fs::remove_file(path).ok();
        fs::create_dir_all(path)?;
    }
    Ok(())
}

/// Makes a real file at `path`, in place of anything else.
pub(super) fn make_file(path: &Path) -> io::Result<()> {
    if !path.symlink_metadata().is_ok_and(|it| it.is_file()) {
        remove(path);
        unless_there(fs::File::create_new(path).map(drop))?;
    }
    Ok(())
}

/// Makes a link at `path`, in place of anything else.
pub(super) fn make_link(path: &Path, target: &Path) -> io::Result<()> {
    if !fs::read_link(path).is_ok_and(|it| it == target) {
        remove(path);
        unless_there(symlink(target, path))?;
    }
    Ok(())
}

/// Runs at once may make the same thing in a folder that they share.
fn unless_there(made: io::Result<()>) -> io::Result<()> {
    made.or_else(|it| if it.kind() == io::ErrorKind::AlreadyExists { Ok(()) } else { Err(it) })
}

fn remove(path: &Path) {
    fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)).ok();
}

fn read_only_entries(folder: &Path) -> impl Iterator<Item = (PathBuf, Entry)> {
    entries(folder).filter(|it| it.extension().is_none_or(|it| it != "sample")).map(|path| {
        let entry = fs::read_link(&path).map_or(Entry::Read, Entry::Link);
        (path, entry)
    })
}

/// Where `path` really is, and each link on the way there with its target. It need not exist.
pub(super) fn follow_links(path: &Path) -> (PathBuf, Vec<(PathBuf, PathBuf)>) {
    let mut links = Vec::new();
    (follow(PathBuf::new(), path, &mut links), links)
}

fn follow(mut real: PathBuf, path: &Path, links: &mut Vec<(PathBuf, PathBuf)>) -> PathBuf {
    for part in path.components() {
        match part {
            Component::ParentDir => drop(real.pop()),
            Component::CurDir => {}
            part => real.push(part),
        }
        if links.len() < MAX_LINKS
            && let Ok(target) = fs::read_link(&real)
        {
            links.push((real.clone(), target.clone()));
            real.pop();
            real = follow(real, &target, links);
        }
    }
    real
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_come_along_and_only_what_changes_something_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for name in ["store/tool/bin", "store/tool/keys", "home/.ssh", "temporary"] {
            fs::create_dir_all(root.join(name)).unwrap();
        }
        symlink("../store/tool", root.join("home/profile")).unwrap();
        symlink("../home/.ssh", root.join("temporary/planted")).unwrap();
        let rules = [
            ("home", Access::Private(root.join("own"))),
            ("home/.ssh", Access::Hidden),
            ("home/profile", Access::Read),
            ("home/profile/bin", Access::Read),
            ("home/profile/keys", Access::Hidden),
            ("home/profile/cache", Access::Private(root.join("cache"))),
            ("missing", Access::Write),
            ("temporary", Access::Write),
            ("temporary/planted", Access::Read),
        ];
        let rules = rules.map(|(path, access)| (root.join(path), access));
        let layout = Layout::new(rules.iter(), &root.join("temporary")).unwrap();
        let expected = [
            ("home", Entry::Private(root.join("own"))),
            ("home/profile", Entry::Link("../store/tool".into())),
            ("store/tool", Entry::Read),
            ("store/tool/keys", Entry::Empty),
            ("temporary", Entry::Write),
        ];
        assert_eq!(layout.0, expected.map(|(path, entry)| (root.join(path), entry)).into());
    }

    #[test]
    fn a_link_that_a_command_has_left_is_never_followed() {
        let folder = tempfile::tempdir().unwrap();
        let [own, outside] = ["own", "outside"].map(|name| folder.path().join(name));
        [&own, &outside].iter().for_each(|it| fs::create_dir(it).unwrap());
        symlink(&outside, own.join(".local")).unwrap();
        let layout = Layout([("/home/me".into(), Entry::Private(own.clone()))].into());

        let place = layout.clear_way_to(Path::new("/home/me/.local/share/tool")).unwrap();
        assert_eq!(place, Some(own.join(".local/share/tool")));
        assert!(own.join(".local/share").is_dir());
        assert_eq!(fs::read_dir(&outside).unwrap().count(), 0);
    }
}
