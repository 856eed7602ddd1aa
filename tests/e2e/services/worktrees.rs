//! Private submodules and large files reach a worktree from a real server.

use nightjar_tests::{
    assert_has,
    gitea::Gitea,
    process::{Ran, on_path},
};

#[test]
fn private_submodules_and_large_files_are_there_inside_the_sandbox() {
    let (library, its_people) = Gitea::with_workspace();
    let (gitea, mut workspace) = Gitea::as_tracker();
    workspace.allow_sandbox();
    ["basename", "sed", "uname"].iter().for_each(|tool| workspace.install(tool));
    Ran::of(workspace.command(on_path("git")).args(["lfs", "install", "--skip-repo"]), "").ok();
    let (repo, name) = (&workspace.repo, library.project.rsplit('/').next().unwrap());
    let pinned = format!("160000,{},lib", its_people.repo.git(&["rev-parse", "HEAD"]).trim());
    repo.git(&["lfs", "install", "--local"]);
    repo.git(&["lfs", "track", "*.bin"]);
    repo.commit(&[
        ("model.bin", "weights"),
        (".gitmodules", &format!("[submodule \"lib\"]\npath = lib\nurl = ../{name}.git\n")),
    ]);
    repo.git(&["update-index", "--add", "--cacheinfo", &pinned]);
    repo.git(&["commit", "--message=Add a library"]);
    repo.push("HEAD");

    gitea.open_issue("Use both", &["nightjar"]);
    workspace.agent("cat lib/README.md model.bin > seen; echo more > new.bin; mkdir lib/__pycache__; touch lib/__pycache__/a");
    workspace.work_once();
    workspace.only_run("shipped");
    assert_eq!(workspace.repo.file("feature/1", "seen"), "# App\nweights");
    assert_has!(workspace.repo.file("feature/1", "new.bin"), "oid sha256:");
}
