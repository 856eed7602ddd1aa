//! From rules to bubblewrap's arguments.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf},
};

use super::{Access, Walls};

const FIXED: &str = "--unshare-pid --unshare-ipc --die-with-parent --cap-drop ALL --ro-bind / / --dev /dev --proc /proc";

enum Mount {
    Read,
    /// From this place outside.
    Write(PathBuf),
    Empty,
    Link(PathBuf),
}

impl Walls {
    /// The words in front of `program`, which is to run in `folder`.
    pub(crate) fn prefix(&self, program: &Path, folder: &Path) -> Vec<OsString> {
        let mut words = vec![self.bwrap.clone().into()];
        words.extend(FIXED.split(' ').map(OsString::from));
        for (path, mount) in self.mounts(program) {
            let (flag, source) = match mount {
                Mount::Link(target) => ("--symlink", Some(target)),
                Mount::Read => ("--ro-bind-try", Some(path.clone())),
                Mount::Write(source) => ("--bind-try", Some(source)),
                Mount::Empty if path.is_dir() => ("--tmpfs", None),
                Mount::Empty => ("--dev-bind", Some("/dev/null".into())),
            };
            words.push(flag.into());
            words.extend(source.into_iter().chain([path]).map(OsString::from));
        }
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        words.extend(["--chdir".into(), folder.into(), "--".into()]);
        words
    }

    /// In the order of their paths, so that a deeper one lies over a shallower one.
    fn mounts(&self, program: &Path) -> BTreeMap<PathBuf, Mount> {
        let real = |(path, access): &(PathBuf, Access)| Some((path.canonicalize().ok()?, *access));
        let rules: BTreeMap<_, _> = self
            .rules
            .iter()
            .filter_map(real)
            .filter(|(path, _)| path.parent().is_some())
            .collect();
        let mut mounts = BTreeMap::new();
        for (path, access) in rules {
            let mount = match access {
                Access::Read => Mount::Read,
                Access::Write => Mount::Write(path.clone()),
                Access::Hidden => Mount::Empty,
                Access::Throwaway if path.is_dir() => {
                    let entries =
                        fs::read_dir(&path).into_iter().flatten().flatten().map(|it| it.path());
                    for entry in entries.filter(|it| it.extension().is_none_or(|it| it != "sample"))
                    {
                        mounts.insert(
                            entry.clone(),
                            fs::read_link(entry).map_or(Mount::Read, Mount::Link),
                        );
                    }
                    Mount::Empty
                }
                Access::Throwaway => {
                    match (self.copy_of(&path), path.parent().and_then(|it| mounts.get(it))) {
                        // Git replaces a file by renaming, which a mount would not allow.
                        (Ok(copy), Some(Mount::Empty)) => Mount::Link(copy),
                        (Ok(copy), _) => Mount::Write(copy),
                        (Err(_), _) => Mount::Read,
                    }
                }
            };
            mounts.insert(path, mount);
        }
        if let Some(program) = program.is_absolute().then(|| program.canonicalize().ok()).flatten()
        {
            mounts.entry(program).or_insert(Mount::Read);
        }
        mounts
    }

    /// By renaming, which follows no link that an agent has put in its place.
    fn copy_of(&self, file: &Path) -> io::Result<PathBuf> {
        let scratch = self.scratch.canonicalize()?;
        let mut copy = tempfile::NamedTempFile::new_in(&scratch)?;
        io::copy(&mut fs::File::open(file)?, &mut copy)?;
        let place = scratch.join(file.file_name().unwrap_or_default());
        copy.persist(&place)?;
        Ok(place)
    }
}
