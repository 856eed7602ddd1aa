//! The login item that `worker init` writes.

use std::fs;

use nightjar_tests::{
    Workspace, assert_has,
    process::{Ran, built},
    repository::write,
};

#[test]
fn the_login_item_of_an_appimage_names_the_image() {
    let mut workspace = Workspace::local();
    let image = workspace.path("Nightjar 1.AppImage");
    write(&image, "");
    workspace.set_variable("APPIMAGE", &image);
    workspace.set_variable("APPDIR", built(""));
    let init = ["worker", "init", "--yes", "--start-at-login"];
    Ran::of(
        workspace.command(built("nightjar")).current_dir(&workspace.repo.checkout).args(init),
        "",
    )
    .ok();
    let item =
        fs::read_dir(workspace.path("user/.config/autostart")).unwrap().next().unwrap().unwrap();
    assert_has!(fs::read_to_string(item.path()).unwrap(), format!("Exec={image:?} \"--hidden\""));
}
