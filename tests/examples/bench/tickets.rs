//! What Nightjar adds to a ticket whose agent takes no time.

use std::{
    path::Path,
    time::{Duration, SystemTime},
};

use nightjar_tests::{
    Workspace,
    http::Method,
    json,
    process::Ran,
    repository::{DEFAULT_BRANCH, git, write},
    wait_until,
};

use crate::{add_tasks, median, ms, row, start_worker, timed, until_agent_started, wait_for_rest};

const TRIES: usize = 9;

pub(crate) fn measure(build: &Path) {
    for (files, target) in [(2_000, "0.8 ×"), (20_000, "")] {
        let mut workspace = with_files(files);
        workspace.be_quiet();
        let worker = start_worker(build, &workspace);
        let run_now = |last: usize| {
            let asked = SystemTime::now();
            workspace.call(Method::POST, "run-now", json!({}));
            wait_until("the runs", || worker.log().contains(&format!("Run {last} shipped")));
            wait_for_rest(&workspace);
            until_agent_started(&workspace, asked)
        };
        add_tasks(&workspace, 0..TRIES + 2);
        run_now(TRIES + 2);
        let own = from_start_to_start(&workspace, TRIES);
        let plain = plain_git(&workspace);
        let measured =
            format!("{}, {:.2} × plain git's {}", ms(own), own.div_duration_f64(plain), ms(plain));
        row(format_args!("Time per ticket, {files} files"), measured, target);
        if !target.is_empty() {
            let wait = median(TRIES, |place| {
                let number = TRIES + 2 + place;
                add_tasks(&workspace, number..number + 1);
                run_now(number + 1)
            });
            row("Run now to agent started, with a new task to fetch", ms(wait), "300 ms");
        }
    }
    let [quick, slow] =
        ["touch new", "sleep 3; touch new"].map(|agent| git_processes(build, agent));
    row("Git processes for a ticket", format_args!("{quick:.0}"), "35");
    row("The same, with an agent that takes three seconds", format_args!("{slow:.0}"), "35");
}

/// The time from one run's start to the next one's, in a pickup pass. The first run has made the clone.
pub(crate) fn from_start_to_start(workspace: &Workspace, tries: usize) -> Duration {
    let starts: Vec<_> =
        workspace.runs().iter().map(|run| run["startedAt"].as_u64().unwrap()).collect();
    median(tries, |place| Duration::from_millis(starts[place + 2] - starts[place + 1]))
}

/// Those that Nightjar itself starts, from one start of the agent to the next.
fn git_processes(build: &Path, agent: &str) -> f64 {
    let workspace = with_files(2_000);
    workspace.record_git_arguments();
    workspace.agent(&format!(r#"echo AGENT >> "$MARKS/arguments"; {agent}"#));
    add_tasks(&workspace, 0..TRIES + 2);
    Ran::of(workspace.command(build.join("nightjar")).args(["worker", "--once"]), "").ok();
    let calls = workspace.mark("arguments");
    let between = calls.split("AGENT\n").skip(2).take(TRIES);
    between.map(|calls| calls.lines().count()).sum::<usize>() as f64 / TRIES as f64
}

/// Of 4 KiB each, twenty to a folder.
fn with_files(count: usize) -> Workspace {
    let workspace = Workspace::local();
    let mut dice = fastrand::Rng::with_seed(1);
    for number in 0..count {
        let text: String =
            (0..128).map(|_| format!("let value = {:018};\n", dice.u32(..))).collect();
        write(
            &workspace.repo.checkout.join(format!("src/part-{}/file-{number}.rs", number / 20)),
            &text,
        );
    }
    workspace.repo.commit(&[]);
    workspace
}

fn plain_git(workspace: &Workspace) -> Duration {
    let run = |folder: &str, args: &str| {
        drop(Ran::of(git(&workspace.path(folder)).args(args.split(' ')), "").ok())
    };
    run("", "clone --quiet --no-local --no-checkout remote.git plain");
    median(TRIES, |number| {
        timed(|| {
            run("plain", "fetch --quiet");
            run(
                "plain",
                &format!("worktree add --quiet -b plain-{number} ../tree origin/{DEFAULT_BRANCH}"),
            );
            write(&workspace.path("tree/work.txt"), &number.to_string());
            run("tree", "add --all");
            run("tree", "commit --quiet --message Work");
            run("tree", "push --quiet origin HEAD");
            run("plain", "worktree remove ../tree");
        })
    })
}
