//! The HTTP API: what its routes answer, and who may call them.

use std::{fs, net::TcpListener, os::unix::fs::PermissionsExt};

use nightjar_tests::{
    Workspace, assert_has,
    http::{Method, answer, get, request},
    json,
    process::free_port,
    wait_until,
};

#[test]
fn the_open_routes_show_the_schedule_and_no_ticket_text() {
    let mut workspace = Workspace::local();
    workspace.configure(json!({"worker": {"schedule": {"active": ["00:00-24:00"]}}}));
    workspace.repo.task("secret-plan", "# Secret plan");
    workspace.agent("hold");
    let _worker = workspace.start_worker();
    workspace.mark("held");
    let api = workspace.api();
    assert_eq!(answer(get(&format!("{api}/api/health"))).1["status"], "ok");
    let (_, worker) = answer(get(&format!("{api}/api/worker")));
    assert_eq!(worker["state"], "working");
    assert_eq!(worker["schedule"], workspace.nightjar(&["schedule", "--json"]).json());
    assert!(!worker.to_string().to_lowercase().contains("secret"));
    assert_eq!(answer(get(&format!("{api}/api/runs"))).0, 401);
}

/// Read from the router's source, so that a new route cannot be left out.
fn owners_routes() -> Vec<String> {
    let source = include_str!("../../../src-tauri/crates/api/src/routes/mod.rs");
    let paths = source.split(".route(").skip(1).map(|rest| rest.split('"').nth(1).unwrap());
    let paths = paths.filter(|path| !path.starts_with("/api/") && *path != "/sign-in");
    paths.map(|path| path[1..].replace("{id}", "1").replace("{host}", "example.com")).collect()
}

#[test]
fn every_route_refuses_a_foreign_host_or_origin_and_all_but_two_need_the_token() {
    let workspace = Workspace::local();
    let _worker = workspace.start_worker();
    let (api, routes) = (workspace.api(), owners_routes());
    assert!(routes.len() > 25);
    for method in [Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE] {
        for route in routes.iter().map(String::as_str).chain(["health", "worker", "unknown", "../"])
        {
            for (header, value) in
                [("host", "evil.example"), ("origin", "https://evil.example"), ("origin", "null")]
            {
                let (status, error) =
                    answer(workspace.request(method.clone(), route).header(header, value));
                assert_eq!(
                    (status, &error["code"]),
                    (403, &json!("foreign_request")),
                    "{route} {value}"
                );
            }
        }
        for route in routes.iter().map(String::as_str).chain(["unknown"]) {
            let bare = || request(method.clone(), &format!("{api}/api/{route}"));
            for attempt in [bare(), bare().bearer_auth(""), bare().bearer_auth("0".repeat(32))] {
                let (status, error) = answer(attempt);
                assert_eq!(
                    (status, &error["code"]),
                    (401, &json!("unauthorized")),
                    "{method} {route}"
                );
            }
        }
    }
    assert_eq!(answer(workspace.request(Method::GET, "runs").header("origin", &api)).0, 200);
}

#[test]
fn the_token_is_private_and_new_at_each_start_and_a_code_works_once() {
    let workspace = Workspace::local();
    assert_has!(workspace.nightjar(&["dashboard"]).fails(), "no worker is running");
    let (worker, file) = (workspace.start_worker(), workspace.home().join("state/token"));
    let (api, token) = (workspace.api(), fs::read_to_string(&file).unwrap());
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    workspace.nightjar(&["dashboard"]).ok();
    let link = workspace.mark("browsed");
    let code = link.trim().strip_prefix(&format!("{api}/#/?code=")).unwrap();
    let redeem =
        || answer(request(Method::POST, &format!("{api}/sign-in")).json(&json!({"code": code})));
    assert_eq!(redeem(), (200, json!(token)));
    assert_eq!(redeem().0, 401);
    assert!(!worker.log().contains(&token));

    drop(worker);
    let _worker = workspace.start_worker();
    workspace.api();
    assert_ne!(fs::read_to_string(&file).unwrap(), token);
}

#[test]
fn errors_carry_a_code() {
    let workspace = Workspace::local();
    let _worker = workspace.start_worker();
    workspace.call(Method::POST, "pause", json!({}));
    for (method, route, body, code) in [
        (Method::GET, "runs/9", json!({}), "not_found"),
        (Method::GET, "runs/nine", json!({}), "bad_request"),
        (Method::POST, "run-now", json!({}), "refused"),
        (Method::POST, "setup/locate", json!([]), "bad_request"),
        (Method::POST, "setup/locate", json!({"source": "/"}), "invalid"),
        // Barely too large, or the answer may come while the rest is still being sent.
        (Method::POST, "setup/locate", json!({"source": "x".repeat(2 << 20)}), "bad_request"),
        (Method::PATCH, "settings", json!({"revision": "old", "edits": []}), "conflict"),
    ] {
        assert_eq!(workspace.call(method, route, body).1["code"], code, "{route}");
    }
}

#[test]
fn history_is_paged_and_searched_and_a_long_transcript_is_read_in_stretches() {
    let workspace = Workspace::local();
    workspace.repo.commit(&[("backlog/todo/a.md", "# Café 100%"), ("backlog/todo/b.md", "# Tea")]);
    workspace
        .agent(r#"touch new; i=0; while [ $i -lt 9000 ]; do i=$((i+1)); echo "line $i"; done"#);
    let _worker = workspace.start_worker();
    workspace.wait_for_run(2, "shipped");
    let read = |route: &str| workspace.call(Method::GET, route, json!({})).1;
    for (query, key, total) in
        [("limit=1", "b", 2), ("offset=1", "a", 2), ("search=CAFE", "a", 1), ("search=%25", "a", 1)]
    {
        let list = read(&format!("runs?{query}"));
        assert_eq!(
            [&list["runs"][0]["taskKey"], &list["total"]],
            [&json!(key), &json!(total)],
            "{query}"
        );
    }
    assert_eq!(["runs?offset=9", "runs?limit=0"].map(|it| read(it)["total"].clone()), [2, 2]);

    let mut pages = vec![read("runs/1/transcript")];
    while pages[0]["start"] != 0 {
        pages.insert(0, read(&format!("runs/1/transcript?before={}", pages[0]["start"])));
    }
    let entries = pages.iter().flat_map(|page| page["entries"].as_array().unwrap());
    let lines = entries
        .filter_map(|entry| entry["text"].as_str()?.strip_prefix("line ")?.parse::<u32>().ok());
    assert!(pages.len() > 2 && lines.eq(1..=9000));
    let onward = read(&format!("runs/1/transcript?after={}", pages[0]["end"]));
    assert_eq!((&onward["entries"][0], &onward["more"]), (&pages[1]["entries"][0], &json!(true)));
}

#[test]
fn saving_keeps_a_link_and_its_files_mode() {
    let workspace = Workspace::local();
    let dotfile = workspace.path("dotfile.toml");
    fs::rename(workspace.settings_file(), &dotfile).unwrap();
    std::os::unix::fs::symlink(&dotfile, workspace.settings_file()).unwrap();
    let mode = dotfile.metadata().unwrap().permissions();
    let _worker = workspace.start_worker();
    let revision = workspace.call(Method::GET, "settings", json!({})).1["revision"].clone();
    let edits = json!([{"path": ["worker", "max_concurrency"], "value": 3}]);
    assert_eq!(
        workspace.call(Method::PATCH, "settings", json!({"revision": revision, "edits": edits})).0,
        200
    );
    assert_has!(fs::read_to_string(&dotfile).unwrap(), "max_concurrency = 3");
    assert!(
        workspace.settings_file().is_symlink() && dotfile.metadata().unwrap().permissions() == mode
    );
}

#[test]
fn a_busy_port_gives_way_to_a_free_one_and_a_new_port_is_taken_on_save() {
    let mut workspace = Workspace::local();
    let busy = TcpListener::bind("127.0.0.1:0").unwrap();
    workspace
        .configure(json!({"workspace": {"dashboard_port": busy.local_addr().unwrap().port()}}));
    let worker = workspace.start_worker();
    assert_eq!(answer(get(&format!("{}/api/health", workspace.api()))).0, 200);

    let port = free_port();
    workspace.configure(json!({"workspace": {"dashboard_port": port}}));
    wait_until("the new port", || workspace.api() == format!("http://127.0.0.1:{port}"));
    drop(worker);
    assert!(!workspace.home().join("state/endpoint.json").exists());
}

#[test]
fn refreshing_the_queue_releases_a_repository_that_has_been_mended() {
    let mut workspace = Workspace::local();
    workspace.repo.git(&["rm", "-r", "backlog"]);
    workspace.repo.commit(&[]);
    let worker = workspace.start_worker();
    worker.wait_for_log("there is no backlog");
    workspace.be_quiet();
    worker.wait_for_log("window closed");
    workspace.repo.task("first", "# First");
    assert_eq!(workspace.queue()["held"], json!([]));
    assert_eq!(workspace.call(Method::GET, "queue", json!({})).1["held"], json!([]));
    let problems = || workspace.call(Method::GET, "worker", json!({})).1["problems"].clone();
    assert_eq!(problems(), 1, "reading alone changes nothing");

    assert_eq!(workspace.call(Method::POST, "queue/refresh", json!({})).1["held"], json!([]));
    worker.wait_for_log("app is no longer held");
    wait_until("the problem to go", || problems() == 0);
}
