//! The sandbox on macOS. Seatbelt can refuse a path but cannot move one, so a command gets another
//! `HOME`, whose links lead to what the layout puts in the user's.
//!
//! It shares the machine's loopback. The ports that listen when it starts are closed to it, and the
//! rest are open so that its own servers work.

use std::{
    collections::BTreeSet,
    ffi::OsString,
    fs,
    future::ready,
    io,
    net::{Ipv4Addr, TcpListener},
    ops::Range,
    path::{Path, PathBuf},
    process::Command,
};

use super::{
    Launch, Wrapped,
    layout::{Entry, Layout, follow_links, make_link},
};
use crate::{command::CommandSpec, environment::Environment, proxy::Proxy};

pub(super) const PROGRAM: &str = "/usr/bin/sandbox-exec";
const BASE_PROFILE: &str = include_str!("seatbelt.sb");
/// Every proxy listens on one of these. All but its own are closed to a command.
const PROXY_PORTS: Range<u16> = 31280..31344;

/// What a command may do on the network.
enum Reach {
    Nothing,
    /// Loopback, less these ports.
    Loopback(BTreeSet<u16>),
    Everything,
}

pub(super) fn wrap(program: &Path, launch: Launch<'_>) -> io::Result<Wrapped> {
    let Launch { command, layout, temporary, confinement, way_out, .. } = launch;
    link_into_private_folders(&layout)?;
    let scratch = temporary.join("tmp");
    fs::create_dir(&scratch)?;
    let mut environment = redirected(command.environment.clone(), &layout).with("TMPDIR", scratch);
    let mut reach = if confinement.network.is_some() { Reach::Nothing } else { Reach::Everything };
    let mut proxy = None;
    if let Some(mut way_out) = way_out {
        let open = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).ok();
        let listener = PROXY_PORTS.into_iter().find_map(open).ok_or(io::ErrorKind::AddrInUse)?;
        let port = listener.local_addr()?.port();
        way_out.proxy_port = port;
        environment = way_out.with_proxy(environment);
        let taken = listening_ports()?.into_iter().chain(PROXY_PORTS);
        let closed = taken.filter(|it| *it != port && !way_out.ports.contains(it));
        reach = Reach::Loopback(closed.collect());
        proxy = Some(Proxy::start(way_out, ready(Ok(vec![listener])))?);
    }
    let (profile, paths) = profile(&layout, &reach);
    let mut args: Vec<OsString> = vec!["-p".into(), profile.into()];
    for (number, path) in paths.iter().enumerate() {
        args.extend(["-D".into(), format!("PATH{number}={}", path.display()).into()]);
    }
    args.extend(["--".into(), command.program.clone()].into_iter().chain(command.args));
    Ok((CommandSpec { program: program.into(), args, environment, ..command }, proxy))
}

fn link_into_private_folders(layout: &Layout) -> io::Result<()> {
    for (path, entry) in &layout.0 {
        let target = match entry {
            Entry::Private(source) => source.clone(),
            Entry::Link(_) => where_it_is(path, layout),
            Entry::Read | Entry::Write | Entry::Moved { .. } => path.clone(),
            Entry::Empty => continue,
        };
        if let Some(place) = layout.clear_way_to(path)? {
            make_link(&place, &target)?;
        }
    }
    Ok(())
}

/// Points each variable that names a private folder, or a path in one, at where that really is.
fn redirected(environment: Environment, layout: &Layout) -> Environment {
    let paths = environment
        .variables()
        .filter(|(name, value)| *name != "PATH" && Path::new(value).is_absolute());
    let moved: Vec<_> = paths
        .map(|(name, value)| (name.to_owned(), Path::new(value)))
        .map(|(name, path)| (name, follow_links(path).0, where_it_is(path, layout)))
        .filter(|(_, real, place)| real != place)
        .collect();
    moved.into_iter().fold(environment, |all, (name, _, place)| all.with(name, place))
}

fn where_it_is(path: &Path, layout: &Layout) -> PathBuf {
    let real = follow_links(path).0;
    match layout.0.get_key_value(&real).or_else(|| layout.around(&real)) {
        Some((above, Entry::Private(source))) => {
            source.join(real.strip_prefix(above).unwrap_or(&real)).components().collect()
        }
        _ => real,
    }
}

fn listening_ports() -> io::Result<BTreeSet<u16>> {
    let listing = Command::new("/usr/sbin/netstat").args(["-an", "-p", "tcp"]).output()?;
    Ok(ports_in(&String::from_utf8_lossy(&listing.stdout)))
}

/// The fourth column is the local address, which ends in a dot and the port.
fn ports_in(netstat: &str) -> BTreeSet<u16> {
    let listening = netstat.lines().filter(|line| line.trim_end().ends_with("LISTEN"));
    let port = |line: &str| line.split_whitespace().nth(3)?.rsplit('.').next()?.parse().ok();
    listening.filter_map(port).collect()
}

/// The profile, and the paths that it calls `PATH0`, `PATH1` and so on, so that none needs quoting.
/// Of two rules that match, the later wins.
fn profile(layout: &Layout, reach: &Reach) -> (String, Vec<PathBuf>) {
    const READ: &[&str] = &["deny file-write*", "allow file-read*"];
    const WRITE: &[&str] = &["allow file-read* file-write*"];
    let real = layout.0.iter().map(|(path, entry)| match entry {
        Entry::Read => (path, READ),
        Entry::Write => (path, WRITE),
        Entry::Private(source) | Entry::Moved { from: source, .. } => (source, WRITE),
        Entry::Empty => (path, &["deny file-read* file-write*"][..]),
        Entry::Link(_) => (path, &[][..]),
    });
    let mut paths = Vec::new();
    let mut lines = vec![BASE_PROFILE.to_owned()];
    for (number, (path, rules)) in BTreeSet::from_iter(real).into_iter().enumerate() {
        let name = format!("(param \"PATH{number}\")");
        lines.extend(rules.iter().map(|rule| format!("({rule} (subpath {name}))")));
        if rules != ["deny file-read* file-write*"] {
            lines.push(format!(
                "(allow file-read-metadata (literal {name}) (path-ancestors {name}))"
            ));
        }
        if rules == WRITE {
            lines.push(format!("(allow network-bind network-outbound (subpath {name}))"));
        }
        paths.push(path.clone());
    }
    match reach {
        Reach::Nothing => {}
        Reach::Loopback(closed) => {
            lines.push("(allow network-bind network-inbound (local ip \"localhost:*\"))".into());
            lines.push("(allow network-outbound (remote tcp \"localhost:*\"))".into());
            let close = |port| format!("(deny network-outbound (remote tcp \"localhost:{port}\"))");
            lines.extend(closed.iter().map(close));
        }
        Reach::Everything => lines.extend(
            [
                "(allow network-bind network-inbound (local ip \"*:*\"))",
                "(allow network-outbound (remote ip \"*:*\"))",
                "(allow network-outbound (literal \"/private/var/run/mDNSResponder\"))",
            ]
            .map(String::from),
        ),
    }
    (lines.join("\n"), paths)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layout() -> Layout {
        let entries = [
            ("/System/Library", Entry::Read),
            ("/Users/me", Entry::Private("/Users/me/.nightjar/run/home".into())),
            ("/Users/me/.npm", Entry::Private("/Users/me/.nightjar/caches/npm".into())),
            ("/Users/me/.nightjar", Entry::Empty),
            ("/Users/me/.nightjar/work", Entry::Write),
            ("/Users/me/.nightjar/work/.git", Entry::Read),
            ("/Users/me/.rustup", Entry::Read),
            ("/private-link", Entry::Link("private/etc".into())),
        ];
        Layout(entries.map(|(path, entry)| (path.into(), entry)).into())
    }

    #[test]
    fn the_profile_allows_the_layout_and_loopback_and_nothing_else() {
        let (profile, paths) = profile(&layout(), &Reach::Loopback([5432, 31281].into()));
        let paths = paths.iter().zip(0..).map(|(it, n)| format!("\nPATH{n}={}", it.display()));
        insta::assert_snapshot!(profile + "\n" + &paths.collect::<String>());
    }

    #[test]
    fn variables_lead_to_the_private_home() {
        let user = Environment::default()
            .with("HOME", "/Users/me")
            .with("XDG_CONFIG_HOME", "/Users/me/.config")
            .with("RUSTUP_HOME", "/Users/me/.rustup")
            .with("PATH", "/Users/me/bin:/usr/bin");
        let inside = redirected(user, &layout());
        let values: Vec<_> = inside.variables().map(|(_, value)| value).collect();
        let home = "/Users/me/.nightjar/run/home";
        let config = format!("{home}/.config");
        assert_eq!(values, [home, "/Users/me/bin:/usr/bin", "/Users/me/.rustup", &config]);
    }

    #[test]
    fn listening_ports_are_read_from_netstat() {
        let listing = "Proto Recv-Q Send-Q  Local Address    Foreign Address  (state)\n\
                       tcp4       0      0  127.0.0.1.5432   *.*              LISTEN     \n\
                       tcp46      0      0  *.8080           *.*              LISTEN\n\
                       tcp4       0      0  10.0.0.2.50000   1.1.1.1.443      ESTABLISHED";
        assert_eq!(ports_in(listing), [5432, 8080].into());
    }
}
