//! Turns a command and its path rules into bubblewrap's arguments.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf},
};

use crate::command::{Access, CommandSpec, PathRule};

const FIXED: &str = "--unshare-pid --unshare-ipc --die-with-parent --cap-drop ALL --ro-bind / / --dev /dev --proc /proc";

enum Mount {
    Read,
    /// From this place outside.
    Write(PathBuf),
    Empty,
    Link(PathBuf),
}

/// The arguments with which bubblewrap runs `command`, under the workspace's `rules` and its own.
pub(super) fn arguments(
    command: &CommandSpec,
    rules: &[PathRule],
    scratch: &Path,
) -> Vec<OsString> {
    let mut mounts = mounts(rules.iter().chain(&command.rules), scratch);
    let program = Path::new(&command.program);
    if program.is_absolute()
        && let Ok(program) = program.canonicalize()
    {
        mounts.entry(program).or_insert(Mount::Read);
    }
    let mut words: Vec<_> = FIXED.split(' ').map(OsString::from).collect();
    for (path, mount) in mounts {
        let (flag, source) = match mount {
            Mount::Link(target) => ("--symlink", Some(target)),
            Mount::Read => ("--ro-bind-try", Some(path.clone())),
            Mount::Write(source) => ("--bind-try", Some(source)),
            Mount::Empty if path.is_dir() => ("--tmpfs", None),
            Mount::Empty => ("--dev-bind", Some("/dev/null".into())),
        };
        words.push(flag.into());
        words.extend(source.map(OsString::from));
        words.push(path.into());
    }
    let folder = command.folder.canonicalize().unwrap_or_else(|_| command.folder.clone());
    words.extend(["--chdir".into(), folder.into(), "--".into(), command.program.clone()]);
    words.extend(command.args.iter().cloned());
    words
}

/// The mounts that enforce `rules`, sorted by path so that a deeper one lies over a shallower one.
fn mounts<'a>(
    rules: impl Iterator<Item = &'a PathRule>,
    scratch: &Path,
) -> BTreeMap<PathBuf, Mount> {
    let rules: BTreeMap<_, _> = rules
        .filter_map(|(path, access)| Some((path.canonicalize().ok()?, *access)))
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
                for entry in entries.filter(|it| it.extension().is_none_or(|it| it != "sample")) {
                    let mount = fs::read_link(&entry).map_or(Mount::Read, Mount::Link);
                    mounts.insert(entry, mount);
                }
                Mount::Empty
            }
            Access::Throwaway => {
                match (copy_into(scratch, &path), path.parent().and_then(|it| mounts.get(it))) {
                    // Git replaces a file by renaming, which a mount would not allow.
                    (Ok(copy), Some(Mount::Empty)) => Mount::Link(copy),
                    (Ok(copy), _) => Mount::Write(copy),
                    (Err(_), _) => Mount::Read,
                }
            }
        };
        mounts.insert(path, mount);
    }
    mounts
}

/// Copies `file` into `scratch`. The copy is renamed into place, which follows no link that an
/// agent has put there.
fn copy_into(scratch: &Path, file: &Path) -> io::Result<PathBuf> {
    let scratch = scratch.canonicalize()?;
    let mut copy = tempfile::NamedTempFile::new_in(&scratch)?;
    io::copy(&mut fs::File::open(file)?, &mut copy)?;
    let path = scratch.join(file.file_name().unwrap_or_default());
    copy.persist(&path)?;
    Ok(path)
}
