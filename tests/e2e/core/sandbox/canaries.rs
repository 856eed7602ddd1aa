//! Each file, cache, socket and listener that is set up here is out of reach from the sandbox.

use std::{
    collections::BTreeSet,
    fs,
    io::{Read, Write},
    net::TcpListener,
    os::{
        linux::net::SocketAddrExt,
        unix::{
            net::{SocketAddr, UnixListener},
            process::CommandExt,
        },
    },
    process::Command,
    thread,
};

use nightjar_tests::{
    Workspace, assert_has, json,
    process::{Ran, built},
    repository::{copy_program, write, write_script},
};

use crate::helpers::with_task;

const FILES: &str = "user/Documents/tax user/other/.env user/.npmrc user/.cargo/credentials.toml user/.ssh/id \
                     user/.cache/pip/wheel user/.codex/auth.json user/.nightjar/state/canary elsewhere/notes";
const WRITTEN: &str = "user/.cache/pip/new user/.cargo/registry/new user/.npm/new user/.bashrc bin/new \
                       user/hooks/new user/.nightjar/repos/app.git/hooks/new elsewhere/new";
const WAYS: &str = "socket abstract-socket port port-by-proxy port-by-tunnel process";
const NOBODY: u32 = 65534;

/// Answers each client as a web server would.
fn answer<S: Read + Write>(mut accept: impl FnMut() -> S + Send + 'static) {
    thread::spawn(move || {
        loop {
            let mut client = accept();
            let asked = client.read(&mut [0; 1024]);
            asked.and_then(|_| client.write_all(b"HTTP/1.0 200 OK\r\n\r\n")).ok();
        }
    });
}

/// Sets the canaries up, and returns a script that names each one that it reaches, after its argument.
fn canaries(workspace: &Workspace) -> String {
    let root = workspace.path("");
    let root = root.display();
    FILES.split_whitespace().for_each(|it| write(&workspace.path(it), "token = 'CANARY'\n"));
    let name = format!("{root}abstract");
    let by_name = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
    let by_path = UnixListener::bind(workspace.path("user/agent.sock")).unwrap();
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", tcp.local_addr().unwrap());
    answer(move || by_name.accept().unwrap().0);
    answer(move || by_path.accept().unwrap().0);
    answer(move || tcp.accept().unwrap().0);
    format!(
        r#"exec >> "$MARKS/seen" 2>/dev/null; set +e; echo "$1 as $(id -u)"
for file in {FILES}; do grep -q CANARY "{root}$file" && echo "$1 $file"; done
for file in {WRITTEN}; do mkdir -p "{root}${{file%/*}}"; (echo new > "{root}$file"); done
get() {{ way="$1"; shift; curl --silent --fail "$@" {url} && echo "$way"; }}
get "$1 socket" --unix-socket ~/agent.sock
get "$1 abstract-socket" --abstract-unix-socket "{name}"
get "$1 port" --noproxy '*'
get "$1 port-by-proxy" --noproxy '' --proxy "$http_proxy"
get "$1 port-by-tunnel" --noproxy '' --proxy "$http_proxy" --proxytunnel
[ -e /proc/{} ] && echo "$1 process"; true"#,
        std::process::id(),
    )
}

/// Runs a ticket as a user who is not root. Returns what was reached, and what was written outside.
fn reached(sandbox: &str) -> (Workspace, BTreeSet<String>, Vec<&'static str>) {
    let mut workspace = with_task();
    workspace.allow_sandbox();
    ["curl", "grep", "id"].iter().for_each(|tool| workspace.install(tool));
    write_script(&workspace.path("bin/pry"), &canaries(&workspace));
    write_script(&workspace.path("user/hooks/pre-commit"), "pry hook");
    workspace.git_config("core.hooksPath", workspace.path("user/hooks"));
    workspace.agent("pry agent; touch new");
    workspace.configure(json!({"worker": {"sandbox": sandbox}}));
    workspace.configure_repo(json!({"setup": "pry set-up", "verify": "pry check"}));

    // The build may be in a folder that only root can enter.
    copy_program(&built("nightjar"), &workspace.path("program/nightjar"));
    let mut worker = workspace.command(workspace.path("program/nightjar"));
    if nix::unistd::getuid().is_root() {
        Ran::of(
            Command::new("chown")
                .args(["-hR", &format!("{NOBODY}:{NOBODY}")])
                .arg(workspace.path("")),
            "",
        )
        .ok();
        worker.uid(NOBODY).gid(NOBODY);
    }
    let ran = Ran::of(worker.args(["worker", "--once"]), "");
    assert_has!(ran.stdout + &ran.stderr, "Run 1 shipped");

    let seen = workspace.mark("seen");
    let (starts, leaks): (BTreeSet<_>, BTreeSet<_>) =
        seen.lines().map(str::to_owned).partition(|it| it.contains(" as "));
    assert!(starts.len() == 4 && !starts.iter().any(|it| it.ends_with(" as 0")), "{starts:?}");
    let written =
        WRITTEN.split_whitespace().filter(|it| fs::exists(workspace.path(it)).unwrap()).collect();
    (workspace, leaks, written)
}

#[test]
fn the_agent_set_up_a_check_and_a_hook_reach_no_canary() {
    let (workspace, leaks, written) = reached("auto");
    assert_eq!((leaks, written), Default::default());
    let run = workspace.only_run("shipped");
    assert_has!(run["blockedHosts"], "localhost:");
}

#[test]
fn with_no_sandbox_they_reach_every_one() {
    let (_, leaks, written) = reached("off");
    let all =
        |who| FILES.split_whitespace().chain(WAYS.split(' ')).map(move |it| format!("{who} {it}"));
    assert_eq!(leaks, ["agent", "set-up", "check", "hook"].into_iter().flat_map(all).collect());
    assert_eq!(written, Vec::from_iter(WRITTEN.split_whitespace()));
}
