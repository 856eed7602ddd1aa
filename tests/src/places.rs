//! The places in which a run's commands can be: the sandbox, and the engines of `tools/with-engines`.

use std::{env, fs, os::unix::fs::symlink, process::Command};

use serde_json::{Value, json};

use crate::{
    Workspace,
    process::{Ran, on_path, tool},
    wait_until,
};

/// It is made from the manual's Dockerfile, and has Claude Code.
pub const IMAGE: &str = "localhost/agent:1";
/// Debian with nothing added, so without git.
pub const BARE_IMAGE: &str = "localhost/base:1";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Sandbox,
    /// A runner whose `docker` is `tools/bwrap-as-docker`, which needs no root.
    StandIn,
    Docker,
    Podman,
    Kubernetes,
}

impl Place {
    /// The `kind` of its runner.
    pub fn kind(self) -> &'static str {
        match self {
            Self::Sandbox => panic!("the sandbox is no runner"),
            Self::StandIn | Self::Docker => "docker",
            Self::Podman => "podman",
            Self::Kubernetes => "kubernetes",
        }
    }

    /// Has the commands of the first repository run here. With a runner, the machine has no sandbox.
    pub fn serve(self, workspace: &mut Workspace) {
        workspace.configure(json!({"worker": {"sandbox": "auto"}}));
        workspace.configure_repo(json!({"pass_env": []}));
        workspace.variables.remove("MARKS");
        if self == Self::Sandbox {
            ["bwrap", "grep", "ln", "chmod", "head", "id"]
                .iter()
                .for_each(|it| workspace.install(it));
            return;
        }
        self.install_client(workspace);
        let runner = json!({"kind": self.kind(), "image": IMAGE, "cpus": 1, "memory_mb": 1024});
        workspace.configure(json!({"runners": {"far": runner}}));
        workspace.configure_repo(json!({"runner": "far"}));
        if self == Self::Kubernetes {
            // The node has room for only as many pods as it has processors.
            workspace.configure(json!({"runners": {"far": {"context": "nightjar", "cpus": 0.15}}}));
        }
    }

    pub fn install_client(self, workspace: &mut Workspace) {
        match self {
            Self::Sandbox => {}
            Self::StandIn => {
                symlink(tool("bwrap-as-docker"), workspace.path("bin/docker")).unwrap();
                fs::create_dir(workspace.path("containers")).unwrap();
                workspace.set_variable("CONTAINERS", workspace.path("containers"));
            }
            Self::Docker | Self::Podman | Self::Kubernetes => {
                let cluster = env::var_os("ENGINES").and(env::var_os("KUBECONFIG"));
                workspace.set_variable(
                    "KUBECONFIG",
                    cluster.expect("run it with ./dev release-check runners"),
                );
                workspace.install(self.client());
                // Podman makes a container's network itself.
                ["iptables", "ip6tables"].iter().for_each(|it| workspace.install(it));
            }
        }
    }

    /// Runs the engine's client, with all rights.
    #[track_caller]
    pub fn ask(self, arguments: &[&str]) -> String {
        let mut client = Command::new(on_path(self.client()));
        client.args((self == Self::Kubernetes).then_some("--namespace=nightjar"));
        Ran::of(client.args(arguments), "").ok()
    }

    /// The names of the workspace's containers, or of its Jobs, pods and Secrets.
    pub fn objects(self, workspace: &Workspace) -> Vec<String> {
        let machine: String = workspace
            .database()
            .query_row("SELECT machine FROM worker", [], |row| row.get(0))
            .unwrap();
        let of_owner = |owner: String| {
            let label = format!("nightjar-owner={owner}");
            match self {
                Self::Sandbox => String::new(),
                Self::StandIn => {
                    let mut client = workspace.command(tool("bwrap-as-docker"));
                    Ran::of(client.args(["ps", &format!("--filter=label={label}")]), "").ok()
                }
                Self::Docker | Self::Podman => self.ask(&[
                    "ps",
                    "--all",
                    "--format={{.Names}}",
                    &format!("--filter=label={label}"),
                ]),
                Self::Kubernetes => {
                    self.ask(&["get", "jobs,pods,secrets", "--output=name", "--selector", &label])
                }
            }
        };
        let listings = [machine.clone(), format!("{machine}-dry-run")].map(of_owner);
        listings.iter().flat_map(|it| it.lines()).map(Into::into).collect()
    }

    /// The container or the pod of the one run that is at work.
    #[track_caller]
    pub fn container_of(self, workspace: &Workspace, run: u64) -> String {
        let log = workspace.nightjar(&["logs", &run.to_string()]).ok();
        let line = log.lines().rfind(|it| it.contains("commands go to")).unwrap();
        line.split(' ').find(|word| word.starts_with("nightjar-")).unwrap().into()
    }

    /// As an administrator or a failing node would.
    pub fn take_away(self, container: &str) {
        match self {
            Self::Kubernetes => self.ask(&["delete", "pod", "--wait=false", container]),
            _ => self.ask(&["rm", "--force", container]),
        };
    }

    #[track_caller]
    pub fn assert_nothing_is_left(self, workspace: &Workspace) {
        wait_until("the containers to go", || self.objects(workspace).is_empty());
    }

    /// What `runs --json` says of a run here.
    pub fn as_shown(self) -> Value {
        match self {
            Self::Sandbox => Value::Null,
            _ => json!({"name": "far", "kind": self.kind(), "image": IMAGE}),
        }
    }

    fn client(self) -> &'static str {
        if self == Self::Kubernetes { "kubectl" } else { self.kind() }
    }
}
