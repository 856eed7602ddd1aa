//! The cases that every forge passes when a person reviews, closes or merges through Nightjar.

use nightjar_tests::{
    Workspace, assert_has,
    doubles::{Double, Service},
    forge_fixture::Verdict,
    gitea::Gitea,
    http::Method,
    json,
    process::on_path,
    repository::{DEFAULT_BRANCH, write_script},
    wait_for,
};

use super::forges::{Forge, every_forge};
use crate::helpers::{chain, give, kinds, landed, ship, to_review};

every_forge!(
    a_squashed_stack_lands_with_exactly_its_own_files,
    a_push_between_looking_and_merging_is_refused,
    the_forges_own_rules_hold_even_for_an_administrator,
    each_waits_for_its_checks_and_the_first_trouble_stops_the_rest,
    a_review_is_posted_once_and_its_round_answers_in_place,
    a_draft_is_marked_ready_and_a_closed_one_tells_its_retry_why
);

fn a_squashed_stack_lands_with_exactly_its_own_files(forge: &dyn Forge, mut workspace: Workspace) {
    chain(&workspace, &["one", "two"]);
    // After a squash, git's own merge of the second would bring the scaffold back.
    workspace.agent(r#"if [ $NIGHTJAR_TASK = one ]; then touch one.txt scaffold.txt; else rm scaffold.txt; echo 2 > two.txt; fi"#);
    workspace.work_once();
    workspace.be_quiet();
    forge.allow_only_squash();

    assert_has!(workspace.nightjar(&["merge", "2"]).fails(), "app:two builds on app:one");
    assert_has!(
        workspace.nightjar(&["merge", "1", "--method", "merge"]).fails(),
        "allows only `squash`"
    );
    workspace.nightjar(&["diff", "2"]).ok();
    assert_has!(
        workspace.nightjar(&["merge", "2", "1"]).ok(),
        "Run 1 is merged",
        "Run 2 is merged"
    );

    assert_eq!(landed(&workspace), ["one", "two"]);
    assert!(workspace.runs().iter().all(|run| run["mergedAt"].is_number()));
    assert_has!(workspace.nightjar(&["merge", "1"]).fails(), "merged already");
    assert_eq!((to_review(&workspace).len(), workspace.starts().len()), (0, 2));
}

fn a_push_between_looking_and_merging_is_refused(_: &dyn Forge, mut workspace: Workspace) {
    ship(&mut workspace, &["job"]);
    workspace.repo.commit_on("feature/job", &[("unseen.txt", "")]);
    // It makes no difference that the worker has noticed the push.
    workspace.work_once();
    assert_has!(to_review(&workspace)[0]["verdict"]["reason"], "Nightjar has not checked");
    assert_has!(workspace.nightjar(&["merge", "1"]).fails(), "has moved since you looked");
    assert_has!(workspace.nightjar(&["diff", "1"]).ok(), "unseen.txt");

    // This push comes after Nightjar's own last look, so only the forge can notice it.
    let repo = &workspace.repo;
    let tip = repo.fetched("feature/job");
    let late = repo.git(&["commit-tree", &format!("{tip}^{{tree}}"), "-p", &tip, "-m", "Late"]);
    let (git, checkout, address) = (on_path("git"), &repo.checkout, &repo.address);
    let (env, late) = (on_path("env"), late.trim());
    let push = format!(
        "{env:?} -i {git:?} -C {checkout:?} push -q {address} {late}:refs/heads/feature/job"
    );
    std::fs::remove_file(workspace.path("bin/git")).unwrap();
    let script =
        format!("for word; do [ \"$word\" != merge-tree ] || {push}; done\nexec {git:?} \"$@\"");
    write_script(&workspace.path("bin/git"), &script);
    assert_has!(workspace.nightjar(&["merge", "1"]).fails(), "has moved", &late[..10]);
    assert!(landed(&workspace).is_empty());

    workspace.nightjar(&["merge", "1", "--commit", &late[..8]]).ok();
    assert_eq!(landed(&workspace), ["job", "unseen"]);
    assert_eq!(
        workspace.nightjar(&["outcomes", "--json"]).json()[0]["total"]["mergedAfterRounds"],
        1
    );
}

fn the_forges_own_rules_hold_even_for_an_administrator(
    forge: &dyn Forge,
    mut workspace: Workspace,
) {
    ship(&mut workspace, &["job"]);
    forge.review(1, "member", Verdict::RequestChanges, "<!-- no words -->", &[]);
    assert_has!(workspace.nightjar(&["merge", "1"]).fails(), "A reviewer has asked for changes");
    forge.require_approval();
    assert_has!(workspace.nightjar(&["merge", "1", "--anyway"]).fails(), "The forge refuses: ");
    assert_has!(workspace.nightjar(&["review", "1", "--approve"]).fails(), "approve");
    assert_has!(to_review(&workspace)[0]["merge"]["reason"], "The forge refuses: ");
    assert!(landed(&workspace).is_empty() && workspace.notices().is_empty());

    forge.review(1, "member", Verdict::Approve, "", &[]);
    workspace.nightjar(&["merge", "1"]).ok();
    assert_eq!(landed(&workspace), ["job"]);
}

fn each_waits_for_its_checks_and_the_first_trouble_stops_the_rest(
    forge: &dyn Forge,
    mut workspace: Workspace,
) {
    ship(&mut workspace, &["a", "b", "c"]);
    let [a, b] = ["feature/a", "feature/b"].map(|it| workspace.repo.fetched(it));
    forge.start_check(&a, "ci");
    forge.set_check(&b, "ci", false, "");

    // With no worker, the report asks the forge itself.
    assert_eq!(to_review(&workspace)[2]["verdict"]["reason"], "A check fails on the forge.");
    forge.start_check(&b, "ci");
    to_review(&workspace);

    let mut merging = workspace.start(&["merge", "1", "2", "3"]);
    merging.wait_for_log("Run 1 waits for its checks");
    assert!(landed(&workspace).is_empty());
    forge.set_check(&b, "ci", false, "");
    forge.set_check(&a, "ci", true, "");
    assert!(!merging.wait().success());
    assert_has!(merging.log(), "run 2 is not merged. It fails `ci`", "Run 3 is left as it is");
    assert_eq!(landed(&workspace), ["a"]);
}

fn a_review_is_posted_once_and_its_round_answers_in_place(
    forge: &dyn Forge,
    mut workspace: Workspace,
) {
    workspace.repo.commit(&[("job.txt", "old\n")]);
    ship(&mut workspace, &["job"]);
    // What the user asks for in Nightjar is never capped.
    workspace.configure(json!({"pull_requests": {"max_review_rounds": 0}}));
    workspace.agent(r#"cat > "$MARKS/prompt"; echo JOB > job.txt; echo '{"summary": "Shouted"}' > "$NIGHTJAR_OUTCOME""#);
    let lines = ["job.txt:1: Shout it", "job.txt:-1: Why did this go?", "job.txt:90: Far away"];
    let review =
        [&["review", "1", "/merge"][..], &lines.map(|it| ["--line", it]).concat()].concat();
    for _ in 0..2 {
        workspace.nightjar(&review).ok();
    }
    assert_eq!(to_review(&workspace)[0]["verdict"]["level"], "blocked");

    let _worker = workspace.start_worker();
    workspace.wait_for_run(2, "shipped");
    let prompt = workspace.mark("prompt");
    assert_has!(prompt, "`job.txt`, line 1\n", "line 1 of the old file", "line 90: Far away");
    assert_eq!((prompt.matches("Shout it").count(), prompt.matches("<!--").count()), (1, 0));
    assert_eq!(
        (kinds(&workspace), forge.answers(1).len()),
        (vec!["ticket shipped".into(), "review shipped".into()], 3)
    );
    assert_eq!(workspace.repo.file(DEFAULT_BRANCH, "job.txt"), "old\n");

    let screen = workspace.call(Method::GET, "runs/1/review", json!({})).1;
    let thread = screen["threads"].as_array().unwrap().iter().find(|it| it["line"] == -1).unwrap();
    assert_eq!(
        [&thread["comments"][0]["text"], &thread["comments"][1]["author"]],
        ["Why did this go?", "Nightjar"]
    );
    assert_has!(thread["comments"][1]["text"], "Shouted");
    wait_for("the block to end", || {
        to_review(&workspace).pop().filter(|it| it["verdict"]["level"] != "blocked")
    });
}

fn a_draft_is_marked_ready_and_a_closed_one_tells_its_retry_why(
    forge: &dyn Forge,
    workspace: Workspace,
) {
    workspace.repo.task("job", "# Job\n");
    workspace.agent(r#"cat > "$MARKS/prompt"; touch job.txt; echo '{"pullRequest": "draft"}' > "$NIGHTJAR_OUTCOME""#);
    workspace.work_once();
    assert_has!(workspace.nightjar(&["merge", "1", "--anyway"]).fails(), "It is a draft");
    workspace.nightjar(&["ready", "1"]).ok();
    assert_eq!(
        [&forge.all_pulls()[0]["draft"], &to_review(&workspace)[0]["pull"]["isDraft"]],
        [false, false]
    );

    workspace.nightjar(&["close", "1", "Use the old parser"]).ok();
    assert_eq!(forge.all_pulls()[0]["state"], "closed");
    let [(_, said)] = &forge.answers(1)[..] else { panic!("{:#?}", forge.answers(1)) };
    assert_has!(said, "Use the old parser");
    assert!(to_review(&workspace).is_empty() && landed(&workspace).is_empty());

    workspace.nightjar(&["retry", "1"]).ok();
    workspace.work_once();
    assert_eq!(kinds(&workspace), ["ticket shipped"; 2]);
    assert_has!(workspace.mark("prompt"), "closed an earlier pull request", "Use the old parser");
}
