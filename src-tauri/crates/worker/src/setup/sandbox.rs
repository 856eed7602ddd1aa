//! Checking the sandbox, and what a repository's commands would miss in it.

use nightjar_exec::ExecutorChoice;
use nightjar_model::{
    check::{Check, Subject, Verdict},
    config::{Config, NetworkSetting, Protocol, Sandbox},
    network::{AllowList, AllowReason, Endpoint},
    start_conditions::StartRefusal,
    status::NO_SANDBOX_NOTICE,
    text::pattern,
};

use super::Setup;
use crate::repo::{OpenRepo, hosts, sandbox, worktrees};

impl Setup {
    /// Tries it afresh, since a person may just have installed it.
    pub async fn sandbox(&self, config: &Config) -> Check {
        if self.0.choose_executor(config).await.executor().is_err() {
            self.0.executors.invalidate();
            self.0.wake.notify_one();
        }
        let (verdict, detail) = match self.0.choose_executor(config).await {
            ExecutorChoice::Sandboxed(_) => {
                let hosts = match config.worker.network {
                    NetworkSetting::Listed => "reach only the hosts that are allowed",
                    NetworkSetting::Open => "reach any host",
                };
                (
                    Verdict::Pass,
                    format!("agents see only their worktree and your toolchains, and {hosts}"),
                )
            }
            ExecutorChoice::Refused(why) => {
                (Verdict::Fail, StartRefusal::NoSandbox(why.to_string()).to_string())
            }
            ExecutorChoice::TurnedOff(_) => (
                Verdict::Warn,
                format!(
                    "{NO_SANDBOX_NOTICE}. Give them only tickets that you trust, or turn the sandbox on"
                ),
            ),
        };
        Subject::Sandbox.is(verdict, detail)
    }
}

/// What the repository's settings name that is not inside, each with the setting that admits it.
pub(super) fn needs(repo: &OpenRepo) -> Vec<Check> {
    let OpenRepo { config, settings, user, .. } = repo;
    if config.worker.sandbox == Sandbox::Off {
        return Vec::new();
    }
    let agents = config.agents_for(settings);
    let variables = settings.pass_env.iter().chain(agents.iter().flat_map(|it| &it.pass_env));
    let values =
        variables.filter_map(|name| Some(user.get_or_from_profile(name)?.display().to_string()));
    let text: Vec<_> =
        settings.setup.iter().chain(&settings.verify).cloned().chain(values).collect();
    let text = text.join("\n");

    let mut needs = Vec::new();
    let mut paths = sandbox::paths_out_of_reach(repo, &text);
    paths.sort();
    paths.dedup();
    if !paths.is_empty() {
        needs.push(format!(
            "it lacks {}. Add what runs need to worker.sandbox_readable or sandbox_writable",
            paths.join(", ")
        ));
    }
    if config.worker.network == NetworkSetting::Listed {
        let mut list = AllowList { hosts: hosts::configured(settings, user), allows_public: false };
        let of_agents =
            agents.iter().map(|it| (it, nightjar_agents::driver_for(it.protocol).hosts(it, user)));
        for (agent, hosts) in of_agents {
            let names_a_host = list.hosts.iter().any(|it| it.reason == AllowReason::Setting);
            if agent.protocol == Protocol::Custom && hosts.is_empty() && !names_a_host {
                needs.push(format!(
                    "Nightjar cannot tell what {} needs. Add its model's host to allow_hosts, and its own folders to worker.sandbox_readable",
                    agent.name
                ));
            }
            list.hosts.extend(hosts);
        }
        needs.extend(list.localhost_ports().into_iter().filter(|port| cfg!(target_os = "linux") && *port < 1024).map(|port| {
            format!("localhost:{port} cannot be opened inside, as it is below 1024. Have that server listen on a higher port")
        }));
        let mut ports =
            local_ports_in(&worktrees::copied_texts(repo).fold(text, |all, it| all + "\n" + &it));
        ports.retain(|port| list.scope_of(&Endpoint::on_localhost(*port)).is_none());
        needs.extend(ports.iter().map(|port| format!("if runs need a server of yours on port {port}, add \"localhost:{port}\" to allow_hosts")));
    }
    needs.into_iter().map(|need| Subject::Sandbox.is(Verdict::Warn, need)).collect()
}

fn local_ports_in(text: &str) -> Vec<u16> {
    let address = pattern(r"(?:localhost|127\.0\.0\.1):(\d+)");
    let mut ports: Vec<_> =
        address.captures_iter(text).filter_map(|it| it[1].parse().ok()).collect();
    ports.sort_unstable();
    ports.dedup();
    ports
}
