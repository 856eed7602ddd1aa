//! Each engine's trouble has its own plain reason, and fails no ticket. And setting a runner up.

use std::fs;

use nightjar_tests::{
    Workspace, assert_has,
    gate::{Gate, WAIT},
    json,
    places::{BARE_IMAGE, IMAGE, Place},
    wait_for, wait_until,
};
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};

use super::{tests_in, transcript, with_task};

macro_rules! suite {
    ($module:ident, $place:ident) => {
        tests_in!(
            $module,
            $place,
            needs_root,
            a_missing_image_or_program_holds_the_repository,
            running_out_of_memory_defers_the_ticket_and_keeps_its_work,
            a_container_that_is_taken_away_costs_only_the_last_interval,
            a_lost_connection_is_noticed_and_costs_no_work,
            a_start_removes_only_its_own_and_a_deadline_ends_the_rest,
            the_limits_are_the_runners_and_an_open_network_is_a_choice,
            the_wizard_and_the_doctor_try_the_devcontainers_image
        );
    };
}
suite!(docker, Docker);
suite!(podman, Podman);
suite!(kubernetes, Kubernetes);
tests_in!(
    stand_in,
    StandIn,
    quick,
    the_wizard_and_the_doctor_try_the_devcontainers_image,
    a_repository_with_a_runner_works_where_another_lacks_its_sandbox
);

pub(super) fn configure_runner(workspace: &mut Workspace, changes: nightjar_tests::Value) {
    workspace.configure(json!({"runners": {"far": changes}}));
}

fn a_missing_image_or_program_holds_the_repository(place: Place) {
    let mut workspace = with_task(place);
    for (image, agent, reason) in [
        ("localhost/missing:1", "scripted", "the image localhost/missing:1 is missing"),
        (BARE_IMAGE, "scripted", "lacks git"),
        (IMAGE, "codex", "lacks codex"),
    ] {
        configure_runner(&mut workspace, json!({"image": image}));
        workspace.configure(json!({"defaults": {"agent": agent}}));
        assert_has!(workspace.work_once(), reason);
        let doctor = workspace.nightjar(&["doctor"]);
        assert_has!(doctor.stdout, reason);
        doctor.fails();
    }
    assert!(workspace.runs().is_empty());
    place.assert_nothing_is_left(&workspace);
}

fn running_out_of_memory_defers_the_ticket_and_keeps_its_work(place: Place) {
    let mut workspace = with_task(place);
    workspace.repo.task("other", "# Other\n");
    configure_runner(&mut workspace, json!({"memory_mb": 64}));
    workspace.configure(json!({"defaults": {"poll_interval": 1}}));
    workspace.agent(r#"echo half > half.txt; [ $NIGHTJAR_TASK = other ] || perl -e 'push @all, "x" x 1e6 while 1'"#);
    let _worker = workspace.start_worker();

    assert_has!(
        workspace.wait_for_run(1, "deferred")["reason"],
        "ran out of memory",
        "64 MiB",
        "memory_mb"
    );
    assert_eq!(workspace.wait_for_run(2, "shipped")["taskKey"], "other");
    assert_eq!(workspace.git_in_clone(&["show", "feature/greet:half.txt"]), "half\n");
    let queue = workspace.call(nightjar_tests::http::Method::GET, "queue", json!({})).1;
    assert_has!(queue["waiting"], "tried again later", "ran out of memory");
    place.assert_nothing_is_left(&workspace);
}

/// Starts a run that has written a file, and waits. Its second try copies that file.
fn at_the_gate(workspace: &mut Workspace) -> Gate {
    workspace.configure(json!({"defaults": {"poll_interval": 1}}));
    workspace.agent(&format!(
        "if [ -e half.txt ]; then cp half.txt whole.txt; else echo half > half.txt; {WAIT}; fi"
    ));
    Gate::open(workspace)
}

fn a_container_that_is_taken_away_costs_only_the_last_interval(place: Place) {
    let mut workspace = with_task(place);
    configure_runner(&mut workspace, json!({"save_interval": "1s"}));
    let gate = at_the_gate(&mut workspace);
    let _worker = workspace.start_worker();
    let _waiting = gate.next();
    let at_home = workspace.home().join("worktrees/app/feature-greet/half.txt");
    wait_until("the work to come home", || at_home.exists());
    place.take_away(&place.container_of(&workspace, 1));

    assert_has!(workspace.wait_for_run(1, "deferred")["reason"], "the container was taken away");
    workspace.wait_for_run(2, "shipped");
    assert_eq!(workspace.repo.file("feature/greet", "whole.txt"), "half\n");
    place.assert_nothing_is_left(&workspace);
}

fn a_lost_connection_is_noticed_and_costs_no_work(place: Place) {
    let mut workspace = with_task(place);
    configure_runner(&mut workspace, json!({"save_interval": "1h"}));
    let gate = at_the_gate(&mut workspace);
    let worker = workspace.start_worker();
    let _waiting = gate.next();
    let is_client = |pid: &i32| {
        fs::read_to_string(format!("/proc/{pid}/cmdline")).is_ok_and(|it| it.contains("\0exec\0"))
    };
    let threads = fs::read_dir(format!("/proc/{}/task", worker.pid())).unwrap().flatten();
    let children: String =
        threads.flat_map(|it| fs::read_to_string(it.path().join("children"))).collect();
    let client =
        Pid::from_raw(children.split_whitespace().flat_map(str::parse).find(is_client).unwrap());
    kill(client, Signal::SIGSTOP).unwrap();

    assert_has!(
        workspace.wait_for_run(1, "deferred")["reason"],
        "the connection to the container was lost"
    );
    kill(client, Signal::SIGCONT).ok();
    workspace.wait_for_run(2, "shipped");
    assert_eq!(workspace.repo.file("feature/greet", "whole.txt"), "half\n");
    place.assert_nothing_is_left(&workspace);
}

fn a_start_removes_only_its_own_and_a_deadline_ends_the_rest(place: Place) {
    let [mut returning, mut gone] = [(); 2].map(|()| with_task(place));
    gone.configure(json!({"worker": {"claim_lease": "30s"}}));
    let killed = [&mut returning, &mut gone]
        .map(|workspace| (at_the_gate(workspace), workspace.start_worker()));
    let waiting = killed.each_ref().map(|(gate, _)| gate.next());
    for (_, mut worker) in killed {
        worker.signal(Signal::SIGKILL);
        worker.wait();
    }
    drop(waiting);
    let left = place.container_of(&gone, 1);

    returning.work_once();
    assert_has!(transcript(&returning, 1), "Brought the work home from");
    assert!(place.objects(&gone).iter().any(|it| it.ends_with(&left)));
    place.assert_nothing_is_left(&returning);
    if place == Place::Kubernetes {
        wait_until("the pod to end", || place.ask(&["get", "pod", &left]).contains("Completed"));
    }
    place.assert_nothing_is_left(&gone);
}

fn the_limits_are_the_runners_and_an_open_network_is_a_choice(place: Place) {
    let mut workspace = with_task(place);
    let server = std::net::TcpListener::bind("10.99.0.1:0").unwrap();
    configure_runner(&mut workspace, json!({"cpus": 0.25, "memory_mb": 300, "user": 1234}));
    if place != Place::Kubernetes {
        configure_runner(&mut workspace, json!({"max_processes": 77}));
    }
    workspace.agent(&format!(
        r#"exec > seen.txt; set +e; cd /sys/fs/cgroup; cat cpu.max memory.max pids.max cpu/cpu.cfs_quota_us memory/memory.limit_in_bytes pids/pids.max
        grep NoNewPrivs /proc/self/status; id -u; timeout 3 bash -c 'echo > /dev/tcp/10.99.0.1/{}' && echo reached; true"#,
        server.local_addr().unwrap().port()
    ));
    workspace.work_once();
    let seen = workspace.repo.file("feature/greet", "seen.txt");
    assert_has!(seen, "25000", (300 << 20).to_string(), "NoNewPrivs:\t1", "\n1234\n");
    assert!(
        !seen.contains("reached") && (place == Place::Kubernetes || seen.contains("\n77\n")),
        "{seen}"
    );

    configure_runner(&mut workspace, json!({"network": "open"}));
    workspace.repo.task("again", "# Again\n");
    workspace.work_once();
    assert_has!(workspace.repo.file("feature/again", "seen.txt"), "reached");
}

fn the_wizard_and_the_doctor_try_the_devcontainers_image(place: Place) {
    let mut workspace = crate::helpers::with_task();
    place.install_client(&mut workspace);
    workspace.variables.remove("MARKS");
    workspace.be_new();
    let (checkout, agent) = (
        workspace.repo.checkout.display().to_string(),
        format!("'{}'", workspace.path("agent").display()),
    );
    let mut init = vec![
        "worker",
        "init",
        "--repo",
        &checkout,
        "--yes",
        "--agent-command",
        &agent,
        "--runner",
        place.kind(),
    ];
    init.extend(["--verify", "[ $(id -u) = 1000 ]", "--namespace", "nightjar"]);
    let refused = workspace.nightjar(&init);
    assert_has!(refused.stdout, "the repository has no devcontainer.json");
    refused.fails();

    workspace.repo.commit(&[(
        ".devcontainer/devcontainer.json",
        &format!("// Ours\n{{\"image\": \"{IMAGE}\",}}"),
    )]);
    let said = workspace.nightjar(&init).ok();
    assert!(!said.contains("no sandbox"), "{said}");
    let doctor = workspace.nightjar(&["doctor"]).ok();
    assert_has!(doctor, IMAGE, "starts a container", "installed in the runner's container");
    workspace.nightjar(&["run", "greet"]).ok();
    assert_eq!(workspace.only_run("shipped")["runner"]["image"], IMAGE);
    place.assert_nothing_is_left(&workspace);
}

fn a_repository_with_a_runner_works_where_another_lacks_its_sandbox(place: Place) {
    let mut workspace = with_task(place);
    workspace.add_repo("here", json!({})).task("stays", "# Stays\n");
    let _worker = workspace.start_worker();

    assert_eq!(workspace.wait_for_run(1, "shipped")["repo"], "app");
    wait_for("the problem", || workspace.nightjar(&["status"]).stdout.find("sandbox"));
    assert_eq!(workspace.runs().len(), 1);
}
