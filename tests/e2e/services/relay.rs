//! Instant events: the real relay, a listener of the worker's own, and a GitHub App.

use std::{
    fs,
    io::{BufRead, BufReader},
};

use nightjar_tests::{
    assert_has,
    forge_fixture::ForgeFixture,
    gitea::Gitea,
    http::{self, Method},
    json,
    process::free_port,
    relay::{Relay, deliver},
    wait_until,
};

use crate::helpers::{github, kinds, ship_job};

#[test]
fn a_real_webhook_starts_a_run_and_an_outage_of_the_relay_loses_and_doubles_nothing() {
    let ((gitea, mut workspace), mut relay) = (Gitea::as_tracker(), Relay::start());
    workspace.configure(json!({"defaults": {"poll_interval": 3600}}));
    workspace.configure_repo(json!({"relay": relay.url}));
    let worker = workspace.start_worker();
    worker.wait_for_log("arrive through");
    let is_idle = || workspace.call(Method::GET, "overview", json!({})).1["looking"] == false;
    wait_until("the first looks to end", is_idle);

    gitea.open_issue("Job", &["nightjar"]);
    workspace.wait_for_run(1, "shipped");
    gitea.comment_on(2, "member", "First");
    workspace.wait_for_run(2, "shipped");

    relay.process = None;
    gitea.comment_on(2, "member", "Second");
    relay.restart();
    workspace.wait_for_run(3, "shipped");

    // A relay with a new key is paired with again.
    fs::remove_file(relay.folder.path().join("relay.key")).unwrap();
    relay.restart();
    wait_until("a third connection", || worker.log().matches("arrive through").count() == 3);
    gitea.set_check(&workspace.repo.fetched("feature/1"), "test", false, "");
    workspace.wait_for_run(4, "shipped");
    wait_until("the last look to end", is_idle);
    assert_eq!(
        kinds(&workspace),
        ["ticket shipped", "review shipped", "review shipped", "ci shipped"]
    );
    assert_eq!((gitea.answers(2).len(), gitea.hooks()), (3, 1));
}

#[test]
fn a_pairing_hears_only_its_own_signed_events_and_none_of_their_text() {
    let (relay, keys) = (Relay::start(), ["a", "b"].map(|letter| letter.repeat(32)));
    let [(ours, secret), (theirs, their_secret)] = keys.each_ref().map(|key| relay.pair(key));
    let listen =
        |key: &str| http::get(&format!("{}/events", relay.url)).bearer_auth(key).send().unwrap();
    let (events, event) = (listen(&keys[0]), |number| {
        json!({"issue": {"number": number, "body": "PRIVATE"}}).to_string()
    });
    let post = || http::request(Method::POST, &ours).body(event(1));

    assert_eq!(
        [deliver(&ours, "guess", &event(1)), deliver(&ours, &their_secret, &event(1))],
        [401; 2]
    );
    assert_eq!(
        [post(), post().header("x-gitlab-token", "guess")].map(|it| http::answer(it).0),
        [401; 2]
    );
    assert_eq!(
        [deliver(&theirs, &their_secret, &event(2)), deliver(&ours, &secret, &event(3))],
        [202; 2]
    );
    assert_eq!(
        BufReader::new(events).lines().next().unwrap().unwrap(),
        r#"data: {"kind":"issue","number":3}"#
    );
    assert_eq!(listen("short").status(), 401);
    relay.wait_for_workers(0);
    assert_eq!(fs::read_dir(relay.folder.path()).unwrap().count(), 1);
}

#[test]
fn bodies_and_rates_are_limited() {
    let relay = Relay::start();
    let (hook, secret) = relay.pair(&"a".repeat(32));
    let mut socket = std::net::TcpStream::connect(&relay.url["http://".len()..]).unwrap();
    let head = format!(
        "POST {} HTTP/1.1\r\nx-gitlab-token: {secret}\r\ncontent-length: {}\r\n\r\n",
        &hook[relay.url.len()..],
        26 << 20
    );
    std::io::Write::write_all(&mut socket, head.as_bytes()).unwrap();
    assert_has!(BufReader::new(socket).lines().next().unwrap().unwrap(), "413");

    assert!((0..5000).any(|_| deliver(&hook, &secret, "{}") == 429));
    let (other, secret) = relay.pair(&"b".repeat(32));
    assert_eq!(deliver(&other, &secret, "{}"), 202);
}

#[test]
fn init_pairs_and_a_pairing_that_is_skipped_or_fails_leaves_polling_on() {
    let relay = Relay::start();
    for (address, words) in [
        ("", "Saved"),
        ("http://127.0.0.1:1", "Pairing failed"),
        (&relay.url, "is paired: the forge's test"),
    ] {
        let (github, workspace) = github();
        let settings = workspace.settings_text();
        let tokens = &settings[settings.find("[tokens").unwrap()..];
        fs::write(workspace.settings_file(), tokens).unwrap();
        let remote = format!("http://{}/acme/app.git", github.host);
        let said = workspace
            .nightjar(&["worker", "init", "--repo", &remote, "--force", "--relay", address])
            .ok();

        assert_has!(said, words);
        assert_eq!(
            [said.contains("is polled every"), github.hooks() == 0],
            [words == "Pairing failed", address != relay.url]
        );
    }
}

#[test]
fn the_workers_own_listener_checks_signatures_and_a_repeat_is_harmless() {
    let ((github, mut workspace), address) = (github(), format!("127.0.0.1:{}", free_port()));
    ship_job(&mut workspace);
    workspace.configure(json!({"hooks": {"listen": address}}));
    let (worker, url) = (workspace.start_worker(), format!("http://{address}/"));
    wait_until("the first look", || workspace.runs()[0]["pull"].is_object());
    worker.wait_for_log("Webhooks are received");
    github.comment_on(1, "member", "Why?");
    let (secret, event) =
        (workspace.nightjar(&["relay", "secret"]).ok(), r#"{"pull_request": {"number": 1}}"#);

    assert_eq!(
        [deliver(&url, "guess", event), http::answer(http::get(&format!("{url}api/health"))).0],
        [401, 405]
    );
    for _ in 0..2 {
        assert_eq!(deliver(&url, secret.trim(), event), 202);
        workspace.wait_for_run(2, "reported");
    }
    drop(worker);
    workspace.work_once();
    assert_eq!(github.answers(1).len(), 1);
}
