//! How the API saves settings, and refuses bad ones.

use nightjar_tests::{
    Value, Workspace, assert_has,
    http::{self, Method},
    json,
    process::free_port,
};

#[test]
fn a_refusal_names_its_field_and_a_new_port_comes_with_a_way_in() {
    let workspace = Workspace::local();
    let _worker = workspace.start_worker();
    let save = |path: Value, value: Value| {
        let revision = workspace.call(Method::GET, "settings", json!({})).1["revision"].take();
        let change = json!({"revision": revision, "edits": [{"path": path, "value": value}]});
        workspace.call(Method::PATCH, "settings", change).1
    };
    let refusal = save(json!(["repos", 0, "employee"]), json!("nobody"));
    assert_eq!(refusal["field"]["path"], "repos.0.employee");
    assert_has!(refusal["field"]["advice"], "there is no employee");
    let (status, refusal) = workspace.call(Method::DELETE, "settings", json!({}));
    assert_eq!(status, 405);
    assert_has!(refusal["message"], "cannot be done at this address");

    let port = free_port();
    let saved = save(json!(["workspace", "dashboard_port"]), json!(port));
    let (address, code) =
        saved["movedTo"].as_str().unwrap().split_once("/#/settings?code=").unwrap();
    assert_eq!(address, format!("http://127.0.0.1:{port}"));
    let sign_in = http::request(Method::POST, &format!("{address}/sign-in"));
    assert_eq!(http::answer(sign_in.json(&json!({"code": code}))).0, 200);
}
