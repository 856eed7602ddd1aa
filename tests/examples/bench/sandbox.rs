//! What the sandbox costs, and what its caches save.

use std::{
    io::{Read, Write},
    net::TcpListener,
    path::Path,
    thread::{self, sleep},
    time::{Duration, Instant},
};

use nightjar_tests::{Workspace, internet::Internet, json, process::Ran, projects};

use crate::{UNTIL_IDLE, add_tasks, median, ms, row, start_worker, timed, usage::Memory};

const COMMANDS: u32 = 100;
const MIB: usize = 1 << 20;
const GIGABIT: f64 = 125e6;

pub(crate) fn measure(build: &Path) {
    each_command(build);
    download(build, "A download through the proxy, on a link of 1 Gbit/s", 256, GIGABIT, "0.8 ×");
    download(build, "The same on loopback, as fast as it goes", 2048, f64::INFINITY, "");
    second_ticket(build);
}

fn work_once(build: &Path, workspace: &Workspace) {
    Ran::of(workspace.command(build.join("nightjar")).args(["worker", "--once"]), "").ok();
    assert!(workspace.statuses().iter().all(|it| it == "shipped"), "{:#?}", workspace.runs());
}

/// One with no sandbox and one with, that have each done a ticket with these checks.
fn without_and_with(build: &Path, checks: &[&str]) -> [Workspace; 2] {
    [false, true].map(|is_sandboxed| {
        let mut workspace = Workspace::local();
        workspace.install("curl");
        if is_sandboxed {
            workspace.allow_sandbox();
        }
        workspace.configure_repo(json!({"verify": checks}));
        add_tasks(&workspace, 0..1);
        work_once(build, &workspace);
        workspace
    })
}

fn each_command(build: &Path) {
    let checks = Vec::from_iter((0..COMMANDS).map(|number| format!("true {number}")));
    let workspaces = without_and_with(build, &Vec::from_iter(checks.iter().map(String::as_str)));
    let [without, with] = workspaces.each_ref().map(|workspace| {
        median(5, |place| {
            add_tasks(workspace, place + 1..place + 2);
            timed(|| work_once(build, workspace))
        })
    });
    row("What the sandbox adds to a command", ms((with - without) / COMMANDS), "50 ms");

    let [without, with] = workspaces.map(|workspace| {
        add_tasks(&workspace, 10..11);
        let worker = start_worker(build, &workspace);
        workspace.wait_for_run(7, "shipped");
        sleep(UNTIL_IDLE);
        Memory::of(worker.pid())
    });
    row(
        "The worker, idle after a run without it and with it",
        format_args!("{without}, {with}"),
        "the same",
    );
}

fn download(build: &Path, what: &str, megabytes: usize, bytes_a_second: f64, target: &str) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        let block = vec![7; MIB];
        for mut client in listener.incoming().flatten() {
            assert!(client.read(&mut [0; 1024]).unwrap() > 0);
            write!(client, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", megabytes * MIB)
                .unwrap();
            let start = Instant::now();
            for sent in 0..megabytes {
                sleep(
                    Duration::from_secs_f64((sent * MIB) as f64 / bytes_a_second)
                        .saturating_sub(start.elapsed()),
                );
                client.write_all(&block).unwrap();
            }
        }
    });
    let [direct, by_proxy] = without_and_with(build, &[]).map(|mut workspace| {
        workspace.configure_repo(json!({"allow_hosts": host}));
        // In a tunnel, as for HTTPS. With no sandbox there is no proxy for plain HTTP to ask.
        workspace.agent(&format!(
            r#"touch new; for try in 1 2 3 4 5 6 7; do
curl -sf --noproxy '' --proxytunnel -o /dev/null -w '%{{time_total}}\n' {host} >> "$MARKS/times"; done"#
        ));
        add_tasks(&workspace, 1..2);
        work_once(build, &workspace);
        let times: Vec<f64> = workspace.mark("times").lines().map(|it| it.parse().unwrap()).collect();
        megabytes as f64 / median(times.len(), |place| Duration::from_secs_f64(times[place])).as_secs_f64()
    });
    row(
        what,
        format_args!("{by_proxy:.0} MiB/s, {:.2} × direct's {direct:.0}", by_proxy / direct),
        target,
    );
}

fn second_ticket(build: &Path) {
    let mut workspace = Workspace::local();
    let internet = Internet::start(&mut workspace);
    projects::rust(&mut workspace, &internet, 2000);
    projects::set_up_by_wizard(&workspace, "echo \"// $NIGHTJAR_TASK\" >> src/lib.rs");
    let [first, second] = [0, 1].map(|number| {
        add_tasks(&workspace, number..number + 1);
        timed(|| work_once(build, &workspace))
    });
    let measured = format!(
        "{}, {:.2} × the first's {}",
        ms(second),
        second.div_duration_f64(first),
        ms(first)
    );
    row("The second ticket in a Rust project, with its set-up and checks", measured, "0.25 ×");
}
