//! A repository with real husky and commitlint, a template and a sign-off rule, on a real Gitea.

use std::{os::unix::fs::symlink, process::Command};

use nightjar_tests::{
    Workspace, assert_has,
    forge_fixture::ForgeFixture,
    gitea::Gitea,
    json,
    process::{Ran, tool},
    repository::DEFAULT_BRANCH,
};

use crate::helpers::kinds;

const COMMITLINT: &str = r#"{
  "extends": ["@commitlint/config-conventional"],
  "rules": {"scope-enum": [2, "always", ["shop", "docs"]], "scope-empty": [2, "never"], "signed-off-by": [2, "always", "Signed-off-by:"]}
}"#;
const TEMPLATE: &str = "## Summary\n\n<!-- What does it do? -->\n\n## Checklist\n\n- [ ] The tests pass\n- [ ] I tried it in a browser\n";
/// It takes the spaces off the ends of staged lines, as a formatter would.
const PRE_COMMIT: &str = "git diff --cached --name-only --diff-filter=AM | while read -r file; do sed -i 's/ *$//' \"$file\"; done\n";

/// The maintainer's own commitlint, on every commit that the branch adds and on the title.
fn assert_commitlint_passes(workspace: &Workspace, gitea: &Gitea, branch: &str) {
    let lint = |args: &[&str], input: &str| {
        let mut commitlint = Command::new(tool("node_modules/.bin/commitlint"));
        Ran::of(commitlint.current_dir(&workspace.repo.checkout).args(args), input).ok()
    };
    let [base, tip] = [DEFAULT_BRANCH, branch].map(|it| workspace.repo.fetched(it));
    lint(&["--from", &base, "--to", &tip], "");
    lint(
        &[],
        &format!(
            "{}\n\nSigned-off-by: A <a@example.com>",
            gitea.pulls()[0]["title"].as_str().unwrap()
        ),
    );
    let trailers = workspace
        .repo
        .log(branch, "%(trailers:key=Signed-off-by,valueonly,separator=%x2C)|%an <%ae>");
    assert!(
        trailers
            .iter()
            .all(|it| it.split_once('|').is_some_and(|(signer, author)| signer == author)),
        "{trailers:?}"
    );
}

#[test]
fn a_pull_request_keeps_the_repositorys_rules_through_a_review_and_a_conflict() {
    let (gitea, mut workspace) = Gitea::as_tracker();
    workspace.allow_sandbox();
    ["node", "sed", "ln"].iter().for_each(|name| workspace.install(name));
    let packages = tool("node_modules");
    workspace.repo.commit(&[
        (".gitignore", "node_modules\n"),
        (".commitlintrc.json", COMMITLINT),
        (".husky/pre-commit", PRE_COMMIT),
        (".husky/commit-msg", "commitlint --edit $1\n"),
        (".gitea/pull_request_template.md", TEMPLATE),
        ("tests/shop_test.sh", "[ -e README.md ]\n"),
    ]);
    symlink(&packages, workspace.repo.checkout.join("node_modules")).unwrap();
    workspace.configure(json!({"worker": {"sandbox_readable": [packages]}}));
    workspace.configure_repo(json!({
        "setup": [format!("ln -s {packages:?} node_modules"), "node_modules/.bin/husky"],
        "verify": "sh tests/shop_test.sh",
        "sign_off": true,
        "branch": "{type}/{key}-{title}",
    }));
    gitea.open_issue("Fix the Shop's total.", &["nightjar"]);
    let description = "## Summary\\n\\nIt adds up.\\n\\n## Checklist\\n\\n- [x] The tests pass\\n- [x] I tried it in a browser";
    workspace.agent(&format!(
        r#"cat > "$MARKS/prompt"; echo 'total  ' > shop.txt; printf '%s' '{{"description": "{description}"}}' > "$NIGHTJAR_OUTCOME""#
    ));
    workspace.work_once();

    let branch = "fix/1-fix-the-shop-s-total";
    assert_has!(
        workspace.mark("prompt"),
        "The scope is one of shop, docs",
        "I tried it in a browser"
    );
    assert_eq!(workspace.repo.log(branch, "%s"), ["fix(shop): fix the Shop's total"]);
    assert_eq!(workspace.repo.file(branch, "shop.txt"), "total\n");
    assert_eq!(workspace.only_run("shipped")["findings"], json!([]));
    assert_commitlint_passes(&workspace, &gitea, branch);

    gitea.comment_on(2, "member", "Say more");
    workspace.agent("echo 'more  ' >> shop.txt; git commit -qam 'WIP, by the agent itself'");
    workspace.work_once();
    assert_commitlint_passes(&workspace, &gitea, branch);

    workspace.repo.commit(&[("shop.txt", "theirs\n")]);
    workspace.agent("echo 'both  ' > shop.txt");
    workspace.work_once();
    assert_commitlint_passes(&workspace, &gitea, branch);

    assert_eq!(kinds(&workspace), ["ticket shipped", "review shipped", "conflict shipped"]);
    assert_eq!(workspace.repo.file(branch, "shop.txt"), "both\n");
    let pull = &gitea.pulls()[0];
    assert_eq!(pull["draft"], false);
    assert_has!(
        pull["body"].as_str().unwrap(),
        "## Summary\n\n> It adds up.",
        "- [x] The tests pass\n- [ ] I tried it",
        "Closes #1"
    );
    assert_has!(pull["body"], &workspace.repo.fetched(branch)[..10]);
}
