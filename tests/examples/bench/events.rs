//! Measures how quickly a webhook gets through the relay to a worker.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpStream,
    path::Path,
    time::{Duration, Instant, SystemTime},
};

use nightjar_tests::{
    forge_fixture::ForgeFixture,
    gitea::Gitea,
    json,
    relay::{Relay, deliver},
    wait_until,
};
use nix::sys::resource::{Resource::RLIMIT_NOFILE, getrlimit, setrlimit};

use crate::{median, ms, row, start_worker, until_agent_started, wait_for_rest};

const WORKERS: usize = 1000;

pub(crate) fn measure(build: &Path) {
    let relay = Relay::of(&build.join("nightjar-relay"));
    row(
        "Comment in Gitea to agent started, through the relay",
        ms(event_to_agent(build, &relay)),
        "1 s",
    );
    row(
        format_args!("An event to each of {WORKERS} workers on one relay, in all"),
        ms(many_workers(&relay)),
        "all arrive",
    );
}

/// From Gitea's answer to the comment, so its own delay in sending the hook is part of it.
fn event_to_agent(build: &Path, relay: &Relay) -> Duration {
    let (gitea, mut workspace) = Gitea::as_tracker();
    workspace.configure_repo(json!({"relay": relay.url}));
    workspace.configure(json!({"pull_requests": {"max_review_rounds": 10}}));
    gitea.open_issue("Job", &["nightjar"]);
    let worker = start_worker(build, &workspace);
    worker.wait_for_log("arrive through");
    workspace.wait_for_run(1, "shipped");
    workspace.agent("true");
    median(7, |round| {
        // Gitea's queues, and the allowance for hooks, come to rest.
        std::thread::sleep(Duration::from_secs(10));
        wait_for_rest(&workspace);
        gitea.comment_on(2, "member", "Why?");
        let said = SystemTime::now();
        wait_until("the agent", || workspace.starts().len() == round + 2);
        until_agent_started(&workspace, said)
    })
}

fn many_workers(relay: &Relay) -> Duration {
    let (_, most) = getrlimit(RLIMIT_NOFILE).unwrap();
    setrlimit(RLIMIT_NOFILE, most, most).unwrap();
    let connect = |number: usize| {
        let (key, mut socket) =
            (format!("{number:032}"), TcpStream::connect(&relay.url["http://".len()..]).unwrap());
        write!(socket, "GET /events HTTP/1.1\r\nauthorization: Bearer {key}\r\n\r\n").unwrap();
        (relay.pair(&key), BufReader::new(socket))
    };
    let mut workers: Vec<_> = (0..WORKERS).map(connect).collect();
    relay.wait_for_workers(WORKERS);
    let start = Instant::now();
    for (number, ((hook, secret), events)) in workers.iter_mut().enumerate() {
        deliver(hook, secret, &json!({"pull_request": {"number": number}}).to_string());
        let heard =
            events.lines().map(Result::unwrap).find(|line| line.starts_with("data:")).unwrap();
        assert!(heard.ends_with(&format!(":{number}}}")));
    }
    start.elapsed()
}
