//! With no keychain, a token is never written to a file.

use nightjar_tests::{Workspace, assert_has, doubles::TOKEN};

#[test]
fn with_no_keychain_a_token_is_refused_rather_than_written_down() {
    let workspace = Workspace::local();
    let refusal = workspace.nightjar_reading(TOKEN, &["auth", "set", "github.com"]).fails();
    assert_has!(refusal, "no keychain is available", "[tokens]");
    assert_eq!(workspace.files_holding(TOKEN), "");
}
