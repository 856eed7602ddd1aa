//! The files of the organisation, and who gets a ticket.

use std::fs;

use nightjar_tests::{
    Workspace, assert_has,
    doubles::{Double, Service},
    http::Method,
    json,
    repository::write,
    tracker_fixture::{TrackerFixture, Who::Member},
};

use super::team;

#[test]
fn a_mistake_names_its_file_and_its_cause() {
    let workspace = team();
    let step = |id: &str, after: &str| {
        format!(
            "[[steps]]\nid = '{id}'\nemployee = 'lead'\nprompt = 'a'\ndependencies = [{after}]\n"
        )
    };
    let employee = |rest: &str| format!("persona = 'a'\nengine = 'scripted'\n{rest}");
    for (file, text, words) in [
        (
            "org/new.toml",
            employee("reports_to = 'nobody'"),
            "org/new.toml, line 3, reports_to: there is no employee \"nobody\"",
        ),
        ("org/new.toml", employee("reports_to = 'New'"), "loop: new → new"),
        ("org/new.toml", employee("rank = 'boss'"), "line 3, rank"),
        ("org/new.toml", employee("model = 'big'"), "chooses its own model"),
        ("org/new.toml", "persona = 'a'\nengine = 'hal'".into(), "no agent is called \"hal\""),
        ("org/new.toml", "engine = 'claude'".into(), "missing key `persona`"),
        ("org/Lead.toml", employee(""), "the same name"),
        (
            "workflows/w.toml",
            step("a", "'b'") + &step("b", "'a'"),
            "workflows/w.toml, line 5, steps[0].dependencies: these lead into a loop",
        ),
        ("workflows/w.toml", step("a", "'z'"), "no step is called \"z\""),
        ("workflows/w.toml", step("a", "").repeat(2), "two steps"),
    ] {
        write(&workspace.home().join(file), &text);
        assert_has!(workspace.nightjar(&["worker", "--once"]).fails(), words);
        fs::remove_file(workspace.home().join(file)).unwrap();
    }
    workspace.hire("lead", json!({"reports_to": "builder"}));
    assert_has!(
        workspace.nightjar(&["org"]).fails(),
        "org/builder.toml",
        "builder → lead → builder"
    );
    fs::remove_dir_all(workspace.home().join("org")).unwrap();
    assert_has!(
        workspace.nightjar(&["org"]).fails(),
        "defaults.employee: there is no employee \"lead\""
    );
}

#[test]
fn files_as_people_save_them_are_read_and_an_edit_keeps_them_so() {
    let mut workspace = team();
    workspace.be_quiet();
    let file = workspace.home().join("org/Rene\u{301}.TOML");
    write(
        &file,
        "\u{feff}# Hired in May\r\npersona = \"\"\"\r\nKind.\r\n\"\"\"\r\nengine = ' Claude'\r\nrank = 'Manager'\r\nreports_to = 'LEAD'\r\n",
    );
    write(&workspace.home().join("org/.#lead.toml"), "An editor's");
    let _worker = workspace.start_worker();
    let call =
        |method, name: &str, keys| workspace.call(method, &format!("employees/{name}"), keys);
    assert_eq!(call(Method::PATCH, "builder", json!({"reports_to": "René"})).0, 200);
    assert_eq!(call(Method::PATCH, "rené", json!({"department": "Docs"})).0, 200);
    assert_has!(
        fs::read_to_string(file).unwrap(),
        "\u{feff}# Hired in May\r\n",
        "department = \"Docs\"\r\n"
    );

    assert_has!(call(Method::PATCH, "lead", json!({"reports_to": "builder"})).1["message"], "loop");
    assert_has!(call(Method::DELETE, "rené", json!({})).1["message"], "still needed");
    assert_eq!(call(Method::PATCH, "..%2Fworkspace", json!({})).0, 400);
    assert_eq!(call(Method::DELETE, "reviewer", json!({})).0, 200);
    let employees = workspace.call(Method::GET, "team", json!({})).1["employees"].take();
    assert_eq!(
        (employees.as_object().unwrap().len(), &employees["rené"]["persona"]),
        (3, &json!("Kind."))
    );
}

#[test]
fn a_rule_goes_before_a_repository_and_that_before_the_default() {
    let (linear, workspace) = Double::as_tracker(Service::Linear);
    let mut workspace = workspace.with_team();
    workspace.configure_repo(json!({"employee": "builder", "routes": [{"label": "docs", "employee": "reviewer"}, {"label": "code"}]}));
    for label in ["docs", "code"] {
        linear.add_label(&linear.open(Member, "Job"), label);
    }
    workspace.team_does("*) touch new;;");
    assert_has!(
        workspace.nightjar(&["run", "--dry-run", &workspace.ready()[0]]).ok(),
        "You are reviewer"
    );
    workspace.work_once();
    assert_eq!(workspace.turns(), ["reviewer implement", "builder implement"]);
}

#[test]
fn the_starter_team_is_added_once() {
    let workspace = Workspace::local();
    assert_has!(
        workspace.nightjar(&["org", "--starter"]).ok(),
        "lead",
        "  builder",
        "  reviewer",
        "None of them gets tickets yet"
    );
    assert_has!(workspace.nightjar(&["org", "--starter"]).fails(), "has employees already");
}
