//! What only a cluster can do wrong, and a whole night on one.

use std::collections::BTreeMap;

use nightjar_tests::{
    Value, assert_has,
    gate::{Gate, WAIT, Waiting},
    json,
    places::Place,
    wait_for, wait_until,
};
use nix::sys::signal::Signal;

use super::{engines::configure_runner, tests_in, with_task};
use crate::helpers::github;

tests_in!(
    cluster,
    Kubernetes,
    needs_root,
    a_pod_that_cannot_start_or_is_not_closed_holds_the_repository,
    the_key_is_in_a_secret_and_the_pod_is_as_the_runner_says,
    twenty_tickets_outlast_a_deleted_pod_and_a_killed_worker
);

fn a_pod_that_cannot_start_or_is_not_closed_holds_the_repository(place: Place) {
    for (changes, reason) in [
        (
            json!({"cpus": 900, "start_timeout": "5s"}),
            "cannot be scheduled: 0/1 nodes are available: 1 Insufficient cpu",
        ),
        (
            json!({"node_selector": {"disk": "none"}, "start_timeout": "5s"}),
            "didn't match Pod's node affinity/selector",
        ),
        (json!({"service_account": "nobody"}), r#"serviceaccount "nobody" not found"#),
        (json!({"namespace": "default"}), "cannot create resource"),
        (json!({"namespace": "default", "context": "admin"}), "does not close the pod's network"),
    ] {
        let mut workspace = with_task(place);
        configure_runner(&mut workspace, changes);
        assert_has!(workspace.work_once(), reason);
        assert!(workspace.runs().is_empty());
        place.assert_nothing_is_left(&workspace);
    }
    wait_until("the other namespace to be empty", || {
        place.ask(&["get", "jobs,pods", "--namespace=default", "--output=name"]).is_empty()
    });
}

fn the_key_is_in_a_secret_and_the_pod_is_as_the_runner_says(place: Place) {
    let mut workspace = with_task(place);
    let gate = Gate::open(&mut workspace);
    configure_runner(
        &mut workspace,
        json!({"service_account": "nightjar", "node_selector": {"kubernetes.io/os": "linux"}}),
    );
    workspace.set_variable("MODEL_KEY", "key-of-the-model");
    workspace.configure(json!({"agents": {"scripted": {"pass_env": ["MODEL_KEY"]}}}));
    workspace.agent(&format!(r#"echo "${{#MODEL_KEY}}" > length.txt; {WAIT}"#));
    let _worker = workspace.start_worker();
    let waiting = gate.next();

    let name = place.container_of(&workspace, 1);
    let pod: Value =
        serde_json::from_str(&place.ask(&["get", "pod", &name, "--output=json"])).unwrap();
    assert!(
        !pod.to_string().contains("key-of-the-model")
            && !pod.to_string().contains("kube-api-access")
    );
    assert_eq!(
        (&pod["spec"]["serviceAccountName"], &pod["spec"]["nodeSelector"]),
        (&json!("nightjar"), &json!({"kubernetes.io/os": "linux"}))
    );
    let secret = pod["spec"]["containers"][0]["envFrom"][0]["secretRef"]["name"].as_str().unwrap();
    let data = place.ask(&[
        "get",
        "secret",
        secret,
        "--output=go-template={{range .data}}{{base64decode .}}{{end}}",
    ]);
    assert_eq!(data, "key-of-the-model");
    waiting.release();
    workspace.wait_for_run(1, "shipped");
    assert_eq!(workspace.repo.file("feature/greet", "length.txt"), "16\n");
    place.assert_nothing_is_left(&workspace);
}

fn twenty_tickets_outlast_a_deleted_pod_and_a_killed_worker(place: Place) {
    let (github, mut workspace) = github();
    place.serve(&mut workspace);
    let gate = Gate::open(&mut workspace);
    configure_runner(&mut workspace, json!({"save_interval": "2s"}));
    workspace.configure(json!({"worker": {"max_concurrency": 5, "max_usd_per_day": 1000}, "defaults": {"poll_interval": 1}}));
    let slugs = Vec::from_iter((1..=20).map(|number| format!("job-{number:02}")));
    slugs.iter().for_each(|slug| workspace.repo.task(slug, "# Job\n"));
    workspace.agent(&format!(
        r#"echo begun >> "$NIGHTJAR_TASK.txt"; {WAIT}; echo ended >> "$NIGHTJAR_TASK.txt""#
    ));
    let run_of = |Waiting { task, .. }: &Waiting| {
        let runs = workspace.runs();
        runs.iter().rfind(|run| run["taskKey"] == *task).unwrap()["id"].as_u64().unwrap()
    };

    let mut worker = workspace.start_worker();
    let [evicted, others @ ..] = [(); 5].map(|()| gate.next());
    assert_eq!(place.objects(&workspace).iter().filter(|it| it.starts_with("job")).count(), 5);
    let saved = workspace.home().join(format!("worktrees/app/feature-{0}/{0}.txt", evicted.task));
    wait_until("an interval to pass", || saved.exists());
    place.take_away(&place.container_of(&workspace, run_of(&evicted)));
    workspace.wait_for_run(run_of(&evicted) as u32, "deferred");
    others.into_iter().for_each(Waiting::release);

    let interrupted = [(); 5].map(|()| gate.next());
    worker.signal(Signal::SIGKILL);
    worker.wait();
    let _worker = workspace.start_worker();
    let mut starts = BTreeMap::from([(evicted.task.clone(), 1)]);
    for waiting in &interrupted {
        let run = run_of(waiting);
        workspace.wait_for_run(run as u32, "failed");
        workspace.nightjar(&["retry", &run.to_string()]).ok();
        *starts.entry(waiting.task.clone()).or_default() += 1;
    }
    for count in 5..=20 {
        wait_for("a pull request", || {
            gate.try_next().into_iter().for_each(Waiting::release);
            (github.world().pulls.len() >= count).then_some(())
        });
    }

    wait_until("the last run to end", || {
        workspace.statuses().iter().filter(|it| *it == "shipped").count() == 20
    });
    assert_eq!((workspace.runs().len(), github.world().pulls.len()), (26, 20));
    for slug in slugs {
        let expected = "begun\n".repeat(1 + starts.get(&slug).unwrap_or(&0)) + "ended\n";
        assert_eq!(
            workspace.repo.file(&format!("feature/{slug}"), &format!("{slug}.txt")),
            expected,
            "{slug}"
        );
    }
    place.assert_nothing_is_left(&workspace);
}
