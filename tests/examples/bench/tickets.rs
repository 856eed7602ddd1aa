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
    for (files, target) in [(2_000, "1.0 ×"), (20_000, "")] {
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
        let starts: Vec<_> =
            workspace.runs().iter().map(|run| run["startedAt"].as_u64().unwrap()).collect();
        // From one start to the next in a pickup pass. The first made the clone.
        let own =
            median(TRIES, |place| Duration::from_millis(starts[place + 2] - starts[place + 1]));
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
