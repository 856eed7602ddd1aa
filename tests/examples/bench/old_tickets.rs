//! Whether tickets that are long done still cost memory or time.

use std::{fmt::Write, ops::Range, path::Path, thread::sleep};

use nightjar_model::{branch::ClaimName, ids::TicketKey};
use nightjar_tests::{
    Workspace,
    http::Method,
    json,
    process::Ran,
    repository::{DEFAULT_BRANCH, git},
};

use crate::{UNTIL_IDLE, add_tasks, history, median, ms, row, start_worker, timed, usage::Memory};

const TRIES: usize = 21;
const AT_A_TIME: usize = 200;

pub(crate) fn measure(build: &Path) {
    let workspaces = [100, 10_000].map(|count| after_tickets(build, count));
    let workers = workspaces.each_ref().map(|workspace| start_worker(build, workspace));
    fetches(
        "Fetching a new commit and reading the queue: after 100 tickets, after 10,000",
        &workspaces,
    );
    for workspace in &workspaces {
        for repository in [workspace.path("remote.git"), workspace.home().join("repos/app.git")] {
            Ran::of(git(&repository).args(["gc", "--quiet"]), "").ok();
        }
    }
    fetches("The same after `git gc`", &workspaces);
    sleep(UNTIL_IDLE);
    let [few, many] = workers.each_ref().map(|worker| Memory::of(worker.pid()));
    row(
        "The worker's memory then",
        format_args!("{few}, {many}, {:.2} ×", many.mebibytes() / few.mebibytes()),
        "1.1 ×",
    );
}

fn fetches(what: &str, workspaces: &[Workspace; 2]) {
    // They take turns, so that both meet the same noise.
    let times = [(); TRIES].map(|()| {
        workspaces.each_ref().map(|workspace| {
            workspace.repo.commit(&[]);
            timed(|| assert_eq!(workspace.call(Method::GET, "queue", json!({})).0, 200))
        })
    });
    let [few, many] = [0, 1].map(|which| median(TRIES, |place| times[place][which]));
    row(
        what,
        format_args!("{}, {}, {:.2} ×", ms(few), ms(many), many.div_duration_f64(few)),
        "1.1 ×",
    );
}

/// One ticket really runs. Its claim, branch, commit and record are copied for the others, which are
/// all merged, and the worker is left to clear up after them.
fn after_tickets(build: &Path, count: usize) -> Workspace {
    let mut workspace = Workspace::local();
    let work_once = |workspace: &Workspace| {
        Ran::of(workspace.command(build.join("nightjar")).args(["worker", "--once"]), "").ok()
    };
    let remote = workspace.path("remote.git");
    let on_remote = |args: &[&str], input: &str| Ran::of(git(&remote).args(args), input).ok();
    add_tasks(&workspace, 0..1);
    work_once(&workspace);
    workspace.repo.merge("feature/task-0");
    let claim = on_remote(&["for-each-ref", "--format=%(contents)", "refs/nightjar/"], "");
    history::copy_first_run(&workspace, count);
    for first in (1..count).step_by(AT_A_TIME) {
        let numbers = first..count.min(first + AT_A_TIME);
        on_remote(&["fast-import", "--quiet"], &merged_tickets(&claim, numbers));
        work_once(&workspace);
    }
    workspace.repo.git(&["pull", "--quiet", &workspace.repo.address, DEFAULT_BRANCH]);
    assert_eq!(on_remote(&["for-each-ref"], "").lines().count(), 1);
    workspace.be_quiet();
    workspace
}

/// In the language of `git fast-import`.
fn merged_tickets(claim: &str, numbers: Range<usize>) -> String {
    let trunk = format!("refs/heads/{DEFAULT_BRANCH}");
    let mut script = format!("reset {trunk}\nfrom {trunk}^0\n");
    let commit = |name: &str, message: &str| {
        format!(
            "commit {name}\ncommitter A <a@example.com> 1700000000 +0000\ndata {}\n{message}\n",
            message.len()
        )
    };
    for key in numbers.map(|number| format!("task-{number}")) {
        let name = ClaimName::of("backlog", "", &TicketKey::new(&key)).0;
        script += &commit(&format!("refs/nightjar/claims/{name}"), &claim.replace("task-0", &key));
        script += &commit(&trunk, &key);
        writeln!(script, "M 644 inline work.txt\ndata {}\n{key}", key.len()).unwrap();
        writeln!(script, "reset refs/heads/feature/{key}\nfrom {trunk}").unwrap();
    }
    script
}
