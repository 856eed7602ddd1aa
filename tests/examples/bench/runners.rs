//! What a container adds to a run, and what a run in progress costs the worker.

use std::{env, ops::Range, path::Path, process::Command, thread::sleep, time::Duration};

use nightjar_tests::{
    Workspace,
    gate::{Gate, WAIT},
    http::Method,
    json,
    places::{IMAGE, Place},
    process::{Ran, Running, tool},
    wait_until,
};

use crate::{add_tasks, median, ms, row, tickets, timed, usage::Memory};

const TRIES: usize = 9;
const RUNS_AT_ONCE: usize = 50;

pub(crate) fn measure(build: &Path) {
    if env::var_os("ENGINES").is_none() {
        let mut again = Command::new(tool("with-engines"));
        again.arg(env::current_exe().unwrap()).arg(build).arg("runners");
        let table = Ran::of(&mut again, "").ok();
        table.lines().skip(2).for_each(|row| println!("{row}"));
        return;
    }
    let here = time_per_ticket(build, Workspace::local());
    for place in [Place::Docker, Place::Podman, Place::Kubernetes] {
        let mut workspace = Workspace::local();
        place.serve(&mut workspace);
        workspace.configure(json!({"runners": {"far": {"cpus": 1}}}));
        let (added, bare) = (time_per_ticket(build, workspace) - here, bare_run(place));
        let measured = format!(
            "{}, {:.2} × a bare run's {}",
            ms(added),
            added.div_duration_f64(bare),
            ms(bare)
        );
        row(format_args!("What a container adds to a run, on {}", place.kind()), measured, "1.5 ×");
    }
    runs_at_once(build);
}

fn time_per_ticket(build: &Path, mut workspace: Workspace) -> Duration {
    workspace.agent("touch new");
    workspace.configure_repo(json!({"verify": "true"}));
    add_tasks(&workspace, 0..TRIES + 2);
    Ran::of(workspace.command(build.join("nightjar")).args(["worker", "--once"]), "").ok();
    assert_eq!(workspace.statuses(), ["shipped"; TRIES + 2]);
    tickets::from_start_to_start(&workspace, TRIES)
}

/// Of a program that ends at once, with the engine's default settings.
fn bare_run(place: Place) -> Duration {
    median(TRIES, |number| {
        let line = match place {
            Place::Kubernetes => format!(
                "run bare-{number} --namespace=default --rm --attach --restart=Never --image={IMAGE} -- true"
            ),
            _ => format!("run --rm {IMAGE} true"),
        };
        timed(|| drop(place.ask(&Vec::from_iter(line.split(' ')))))
    })
}

fn runs_at_once(build: &Path) {
    let mut workspace = Workspace::local();
    Place::Kubernetes.serve(&mut workspace);
    let gate = Gate::open(&mut workspace);
    workspace.configure(json!({
        "runners": {"far": {"cpus": 0.035, "memory_mb": 128}},
        "worker": {"max_concurrency": RUNS_AT_ONCE, "max_usd_per_day": 1000},
    }));
    workspace.agent(&format!("touch new; {WAIT}"));
    let worker = Running::start(workspace.command(build.join("nightjar")).arg("worker"));
    wait_until("the API", || workspace.home().join("state/endpoint.json").exists());
    let mut waiting = Vec::new();
    let with_runs = |numbers: Range<usize>| {
        add_tasks(&workspace, numbers.clone());
        workspace.call(Method::POST, "run-now", json!({}));
        waiting.extend(numbers.map(|_| gate.next()));
        sleep(Duration::from_secs(15));
        [Memory::of_one(worker.pid()), Memory::of(worker.pid())].map(Memory::mebibytes)
    };
    let [[own_first, all_first], [own, all]] = [0..1, 1..RUNS_AT_ONCE].map(with_runs);
    let further = (RUNS_AT_ONCE - 1) as f64;
    let each = (own - own_first) / further;
    row(
        format_args!("The worker's memory for each further run, up to {RUNS_AT_ONCE} Jobs"),
        format_args!("{each:.2} MiB, and {own:.0} MiB in all"),
        "1 MiB",
    );
    let clients = (all - all_first) / further - each;
    row("The memory of each run's `kubectl`", format_args!("{clients:.1} MiB"), "");
    for (count, waiting) in waiting.into_iter().enumerate() {
        waiting.release();
        wait_until("a run to ship", || worker.log().matches(" shipped").count() > count);
    }
}
