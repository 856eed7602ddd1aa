//! Trouble that a real agent reports with its vendor is never the ticket's failure.

use std::fs;

use nightjar_tests::{
    agents::{ScriptedModel, Serve},
    assert_has, json,
    repository::write,
};

use crate::helpers::with_task;

#[test]
fn an_empty_balance_or_an_outage_defers_the_run() {
    let [claude, codex, gemini, opencode]: [Serve; 4] = nightjar_tests::agents::EVERY_AGENT;
    for (serve, mode, reason, notices) in [
        (claude, "no-credit", "has no credit left", 1),
        (codex, "no-credit", "has no credit left", 1),
        (opencode, "no-credit", "has no credit left", 1),
        (claude, "500", "is down", 0),
        (codex, "500", "is down", 0),
        (gemini, "500", "is down", 0),
    ] {
        let mut workspace = with_task();
        workspace.repo.task("more", "# More");
        let model = ScriptedModel::start(&workspace, mode, &json!([]));
        serve(&model, &mut workspace);
        workspace.work_once();
        assert_has!(workspace.only_run("deferred")["reason"], reason);
        assert_eq!(workspace.notices().len(), notices);
    }
}

#[test]
fn gemini_cli_works_on_the_key_when_its_personal_login_is_no_longer_served() {
    let mut workspace = with_task();
    let model = ScriptedModel::greeting(&workspace);
    model.serve_gemini(&mut workspace);
    let file = workspace.path("user/.gemini/settings.json");
    let settings = fs::read_to_string(&file).unwrap().replace("gemini-api-key", "oauth-personal");
    write(&file, &settings);
    workspace.work_once();
    assert_eq!(workspace.only_run("shipped")["billing"], "metered");
    assert_eq!(fs::read_to_string(&file).unwrap(), settings);

    // Its login is judged from its settings, so a stand-in that starts at once will do.
    workspace.configure(json!({"agents": {"gemini": {"command": ["true"]}}}));
    workspace.install("true");
    workspace.set_variable("GOOGLE_CLOUD_PROJECT", "a-licensed-project");
    assert_has!(workspace.nightjar(&["doctor"]).stdout, "on a subscription");
    workspace
        .variables
        .retain(|name, _| !["GOOGLE_CLOUD_PROJECT", "GEMINI_API_KEY"].contains(&&**name));
    assert_has!(workspace.nightjar(&["doctor"]).stdout, "no longer serves");
}
