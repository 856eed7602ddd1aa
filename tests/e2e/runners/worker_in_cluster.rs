//! The image and the manifest of the worker itself, used as the manual says.

use std::{fs, path::Path, process::Command};

use nightjar_tests::{
    Workspace, assert_has, json,
    places::{IMAGE, Place},
    process::{Ran, built, on_path, tool},
    repository::write,
    wait_until,
};

use crate::helpers::with_task;

const WORKER_IMAGE: &str = "localhost/worker:1";
const POD: &str = "nightjar-worker-0";

#[test]
#[ignore = "it is a part of ./dev release-check runners"]
fn a_worker_in_the_cluster_ships_a_ticket_and_keeps_its_history() {
    let (workspace, cluster) = (with_task(), Place::Kubernetes);
    let shipped = tool("../../packaging/containers");
    build_image(&workspace, &shipped.join("worker.Dockerfile"));
    let settings = format!(
        r#"defaults.agent = "mine"
agents.mine = {{ command = ["sh", "-c", "echo $MODEL_KEY | wc -c > length.txt; env > all.txt; grep -c FORGE all.txt > tokens.txt; rm all.txt"], pass_env = ["MODEL_KEY"] }}
worker.schedule.active = ["00:00-24:00"]
runners.cluster = {{ kind = "kubernetes", image = "{IMAGE}", cpus = 0.15 }}
repos = [{{ name = "app", remote = "~/remote.git", runner = "cluster" }}]"#
    );
    let file = |name: &str, text: &str| {
        write(&workspace.path(name), text);
        workspace.path(name).display().to_string()
    };
    let settings = file("cluster/workspace.toml", &settings);
    let tokens = file("tokens.env", "MODEL_KEY=key-of-the-model\nFORGE_TOKEN=token-of-the-forge\n");
    let manifest = fs::read_to_string(shipped.join("worker.yaml")).unwrap();
    let manifest =
        file("worker.yaml", &manifest.replace("registry.example.com/nightjar:1", WORKER_IMAGE));
    cluster.ask(&["create", "--filename", &file("disk.json", &disk(&workspace))]);
    cluster.ask(&["create", "configmap", "nightjar-settings", "--from-file", &settings]);
    cluster.ask(&["create", "secret", "generic", "nightjar-tokens", "--from-env-file", &tokens]);
    cluster.ask(&["apply", "--filename", &manifest]);

    let runs = || {
        let arguments = ["--namespace=nightjar", "exec", POD, "--", "nightjar", "runs"];
        Ran::of(Command::new(on_path("kubectl")).args(arguments), "").stdout
    };
    wait_until("the run", || runs().contains("shipped"));
    let show = "git -C ~/remote.git show feature/greet:length.txt feature/greet:tokens.txt";
    assert_eq!(cluster.ask(&["exec", POD, "--", "sh", "-c", show]), "17\n0\n");
    assert_has!(cluster.ask(&["exec", POD, "--", "nightjar", "doctor"]), "starts a container");
    cluster.ask(&["delete", "pod", POD]);
    wait_until("the history in the next pod", || runs().contains("shipped"));
    cluster.ask(&["delete", "--filename", &manifest]);
}

fn build_image(workspace: &Workspace, dockerfile: &Path) {
    let folder = workspace.path("image");
    fs::create_dir(&folder).unwrap();
    fs::copy(on_path("kubectl"), folder.join("kubectl")).unwrap();
    let script = format!(
        r#"strip -o nightjar "$0"
docker build --quiet --network none --build-arg BASE={IMAGE} --tag {WORKER_IMAGE} --file "$1" .
docker save {WORKER_IMAGE} | ctr --address /run/cri.sock --namespace k8s.io images import -"#
    );
    let mut shell = Command::new("sh");
    shell.current_dir(folder).args(["-ec", &script]).arg(built("nightjar")).arg(dockerfile);
    Ran::of(&mut shell, "").ok();
}

/// The tests' cluster makes no volumes by itself. This one has the remote on it.
fn disk(workspace: &Workspace) -> String {
    let script = "mkdir disk; cp -r remote.git disk; chown -R 1000 disk/remote.git";
    Ran::of(Command::new("sh").current_dir(workspace.path("")).args(["-ec", script]), "").ok();
    let any_node = json!({"matchExpressions": [{"key": "kubernetes.io/os", "operator": "Exists"}]});
    let spec = json!({
        "capacity": {"storage": "20Gi"},
        "accessModes": ["ReadWriteOnce"],
        "local": {"path": workspace.path("disk")},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [any_node]}},
    });
    json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "disk"}, "spec": spec})
        .to_string()
}
