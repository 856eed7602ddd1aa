//! The sandbox on Linux. Bubblewrap gives a command an empty file system, into which its layout is
//! mounted, and a network that has nothing but a loopback of its own.

use std::{ffi::OsString, io, path::Path};

use super::{
    Launch, Wrapped,
    init::{self, Handover},
    layout::{Entry, Layout, follow_links, make_file, make_folder, make_link},
};
use crate::{command::CommandSpec, proxy::Proxy};

const FIXED: &str = "--unshare-pid --unshare-ipc --die-with-parent --cap-drop ALL \
                     --dev /dev --proc /proc --tmpfs /tmp --tmpfs /var/tmp";

pub(super) fn wrap(bwrap: &Path, launch: Launch<'_>) -> io::Result<Wrapped> {
    let Launch { mut command, mut layout, temporary, confinement, way_out, helper } = launch;
    let mut args: Vec<_> = FIXED.split_whitespace().map(OsString::from).collect();
    let mut start = Vec::new();
    let mut proxy = None;
    if confinement.network.is_some() {
        args.push("--unshare-net".into());
    }
    if command.runs_users_code {
        args.push("--as-pid-1".into());
        let mut ports = Vec::new();
        if let Some(way_out) = way_out {
            command.environment = way_out.with_proxy(command.environment);
            ports = [&[way_out.proxy_port], &way_out.ports[..]].concat();
            proxy = Some(Proxy::start(way_out, Handover::open(temporary)?.receive())?);
        }
        start = init::prefix(helper, temporary, &ports);
    }

    let [worktree, inside] =
        [&confinement.worktree, &confinement.worktree_inside].map(|it| follow_links(it).0);
    show_also_at(&mut layout, &worktree, &inside);
    args.extend(mounts(&layout)?);
    let folder = follow_links(&command.folder).0;
    let folder = folder.strip_prefix(&worktree).map_or(folder.clone(), |it| inside.join(it));
    args.extend(["--chdir".into(), folder.components().as_path().into(), "--".into()]);
    args.extend(start.into_iter().chain([command.program.clone()]).chain(command.args));
    let environment = command.environment.without(["TMPDIR"]);
    let folder = temporary.to_owned();
    Ok((CommandSpec { program: bwrap.into(), args, environment, folder, ..command }, proxy))
}

/// Repeats all that is at and below `path` at `other`. Git knows a worktree by its real path, so that stays.
fn show_also_at(layout: &mut Layout, path: &Path, other: &Path) {
    let below = layout.0.iter().filter(|(it, _)| it.starts_with(path) && path != other);
    let repeated = below.map(|(it, entry)| {
        let place = other.join(it.strip_prefix(path).unwrap_or(it));
        let entry = match entry {
            Entry::Read | Entry::Write => {
                Entry::Moved { from: it.clone(), is_writable: *entry == Entry::Write }
            }
            other => other.clone(),
        };
        (place.components().collect(), entry)
    });
    layout.0.extend(Vec::from_iter(repeated));
}

fn mounts(layout: &Layout) -> io::Result<Vec<OsString>> {
    let mut words = Vec::new();
    for (path, entry) in &layout.0 {
        let place = layout.clear_way_to(path)?;
        let (flag, source) = match entry {
            Entry::Link(target) if let Some(place) = &place => {
                make_link(place, target)?;
                continue;
            }
            Entry::Link(target) => ("--symlink", Some(target.as_path())),
            Entry::Read => ("--ro-bind", Some(path.as_path())),
            Entry::Write => ("--bind", Some(path.as_path())),
            Entry::Moved { from, is_writable: false } => ("--ro-bind", Some(from.as_path())),
            Entry::Moved { from, .. } | Entry::Private(from) => ("--bind", Some(from.as_path())),
            Entry::Empty if path.is_dir() => ("--tmpfs", None),
            Entry::Empty => ("--dev-bind", Some(Path::new("/dev/null"))),
        };
        match place {
            Some(place) if source.is_none_or(Path::is_dir) => make_folder(&place)?,
            Some(place) => make_file(&place)?,
            None => {}
        }
        words.push(flag.into());
        words.extend(source.map(OsString::from));
        words.push(path.into());
    }
    Ok(words)
}
