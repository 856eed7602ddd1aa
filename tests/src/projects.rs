//! Small real projects. Each depends on a package called `greeting`, from a registry on the test's `Internet`.

use std::{env, fs, os::unix::fs::symlink, path::Path, process::Command};

use aws_lc_rs::digest::{SHA256, digest};
use serde_json::json;

use crate::{
    Workspace,
    internet::Internet,
    process::Ran,
    repository::{write, write_script},
};

const PYTHON: &str = "/usr/bin/python3";

/// Its registry is named only in the repository, and has its downloads on another host.
pub fn node(workspace: &mut Workspace, internet: &Internet) {
    ["node", "npm"].iter().for_each(|tool| workspace.install(tool));
    let files = [
        ("package/package.json", r#"{"name": "greeting", "version": "1.0.0"}"#),
        ("package/index.js", "module.exports = 'hello'"),
    ];
    pack(&internet.folder.join("files.npm.test/greeting.tgz"), &files);
    let version = json!({"name": "greeting", "version": "1.0.0", "dist": {"tarball": "http://files.npm.test/greeting.tgz"}});
    let listing = json!({"name": "greeting", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}});
    write(&internet.folder.join("npm.test/greeting"), &listing.to_string());
    let test = r#"node -e "assert.equal(require('greeting'), 'hello')""#;
    workspace.repo.commit(&[
        (
            "package.json",
            &json!({"scripts": {"test": test}, "dependencies": {"greeting": "1"}}).to_string(),
        ),
        (".npmrc", "registry=http://npm.test/\nreplace-registry-host=never\n"),
        (".gitignore", "node_modules\n"),
    ]);
}

/// Its registry is named in the user's settings. The `pytest` there only runs `test_app.py`.
pub fn python(workspace: &mut Workspace, internet: &Internet) {
    symlink(PYTHON, workspace.path("bin/python3")).unwrap();
    let backend = r#"import zipfile
def wheel(folder, name, code, more="", scripts=""):
    file, info = f"{name}-1.0-py3-none-any.whl", f"{name}-1.0.dist-info"
    with zipfile.ZipFile(f"{folder}/{file}", "w") as zip:
        zip.writestr(f"{name}.py", code)
        zip.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n{more}")
        zip.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        zip.writestr(f"{info}/entry_points.txt", f"[console_scripts]\n{scripts}")
        zip.writestr(f"{info}/RECORD", "")
    return file
def build_editable(folder, *_, **__):
    return wheel(folder, "app", "from greeting import WORD", "Requires-Dist: greeting\n")
"#;
    workspace.repo.commit(&[
        (
            "pyproject.toml",
            "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n",
        ),
        ("backend.py", backend),
        ("test_app.py", "import app\nassert app.WORD == 'hello'\n"),
        (".gitignore", ".venv\n__pycache__\n"),
    ]);
    for (name, arguments) in [
        ("greeting", r#""WORD = 'hello'""#),
        (
            "pytest",
            r#""def main(): exec(open('test_app.py').read())", scripts="pytest = pytest:main""#,
        ),
    ] {
        let folder = internet.folder.join("pypi.test").join(name);
        write(
            &folder.join("index.html"),
            &format!("<!DOCTYPE html><a href='{name}-1.0-py3-none-any.whl'>a</a>"),
        );
        let build = format!("{backend}wheel('.', '{name}', {arguments})");
        Ran::of(Command::new(PYTHON).args(["-c", &build]).current_dir(folder), "").ok();
    }
    let settings = "[global]\nindex-url = http://pypi.test/\ntrusted-host = pypi.test\n";
    write(&workspace.path("user/.config/pip/pip.conf"), settings);
}

/// Its dependency has `functions` that take time to compile. Cargo is the machine's, by way of rustup if that is.
pub fn rust(workspace: &mut Workspace, internet: &Internet, functions: usize) {
    ["cargo", "rustc", "rustdoc", "cc", "ld"].iter().for_each(|tool| workspace.install(tool));
    use_the_machines_rust(workspace);
    let function = |n| {
        format!(
            "pub fn f{n}(a: &[u32]) -> String {{ format!(\"{{:?}}\", a.iter().map(|it| it + {n}).collect::<Vec<_>>()) }}\n"
        )
    };
    let code = format!(
        "pub const WORD: &str = \"hello\";\n{}",
        String::from_iter((0..functions).map(function))
    );
    let manifest =
        |name| format!("[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2021'\n");
    let archive = internet.folder.join("files.crates.test/greeting/1.0.0/download");
    pack(
        &archive,
        &[
            ("greeting-1.0.0/Cargo.toml", &manifest("greeting")),
            ("greeting-1.0.0/src/lib.rs", &code),
        ],
    );
    let sum = String::from_iter(
        digest(&SHA256, &fs::read(archive).unwrap()).as_ref().iter().map(|it| format!("{it:02x}")),
    );
    let entry =
        json!({"name": "greeting", "vers": "1.0.0", "deps": [], "cksum": sum, "features": {}});
    write(&internet.folder.join("crates.test/gr/ee/greeting"), &entry.to_string());
    write(
        &internet.folder.join("crates.test/config.json"),
        r#"{"dl": "http://files.crates.test"}"#,
    );
    workspace.repo.commit(&[
        ("Cargo.toml", &(manifest("app") + "[lib]\ndoctest = false\n[dependencies]\ngreeting = '1'\n")),
        ("src/lib.rs", "#[test]\nfn greets() { assert_eq!(greeting::WORD, \"hello\") }\n"),
        (".cargo/config.toml", "source.crates-io.replace-with = 'own'\nsource.own.registry = 'sparse+http://crates.test/'\n"),
        (".gitignore", "target\nCargo.lock\n"),
    ]);
}

/// Lets rustup find its toolchains from the test's own home.
pub fn use_the_machines_rust(workspace: &mut Workspace) {
    let usual = env::home_dir().unwrap().join(".rustup");
    workspace.set_variable("RUSTUP_HOME", env::var_os("RUSTUP_HOME").unwrap_or(usual.into()));
}

/// Adds the project as a new user would, taking all that `worker init` suggests. Its agent runs `script`.
pub fn set_up_by_wizard(workspace: &Workspace, script: &str) {
    workspace.install("bwrap");
    write_script(&workspace.path("bin/own-agent"), script);
    let machine = "workspace.dashboard_port = 0\nagents.own.command = ['own-agent']\n\
                   [worker]\nmin_battery_percent = 0\nmin_free_disk_mb = 0\n";
    write(&workspace.settings_file(), machine);
    let remote = workspace.path("remote.git");
    let choices = [
        "--name",
        "app",
        "--agent",
        "own",
        "--hours",
        "always",
        "--repo",
        remote.to_str().unwrap(),
    ];
    workspace.nightjar(&[&["worker", "init", "--yes", "--no-trial"][..], &choices].concat()).ok();
}

fn pack(archive: &Path, files: &[(&str, &str)]) {
    let folder = archive.with_file_name("source");
    files.iter().for_each(|(path, text)| write(&folder.join(path), text));
    let mut tar = Command::new("tar");
    Ran::of(tar.current_dir(folder).arg("-czf").arg(archive).args(files.iter().map(|it| it.0)), "")
        .ok();
}
