//! The processes that a real agent leaves running end with it.

use nightjar_tests::{agents::ScriptedModel, json, process::is_alive, repository::write_script};

use crate::core::stopping::{ESCAPE, with_slow_agent};

#[test]
fn what_claude_code_leaves_running_ends_with_it() {
    let mut workspace = with_slow_agent();
    write_script(&workspace.path("serve"), ESCAPE);
    let steps = json!([{"shell": r#"touch new; sh "$MARKS/../serve""#}, {"text": "Done."}]);
    let model = ScriptedModel::start(&workspace, "ok", &steps);
    model.serve_claude(&mut workspace);
    workspace.work_once();
    workspace.only_run("shipped");
    assert!(!is_alive(&workspace.mark("child")));
}
