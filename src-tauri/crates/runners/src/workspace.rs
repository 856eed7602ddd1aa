//! The workspace that sends the user's commands to a container, and keeps Nightjar's own git here.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use async_trait::async_trait;
use nightjar_exec::{
    Access, CommandSpec, Confinement, Environment, Network, PathRule, WayOut, Workspace,
    process::{Child, Process, ProcessError},
};
use nightjar_model::{
    config::RunnerKind,
    network::{AllowList, AllowReason},
    runner::RunnerError,
};

use crate::{
    command::Command,
    engine::Launch,
    files,
    link::{Request, Started},
    request,
    session::{Running, Session},
};

/// What the commands of a container's workspace get.
pub struct WorkspaceSpec {
    /// Where Nightjar's own git runs. Its variables are also those that commands start from.
    pub home: Arc<dyn Workspace>,
    /// The files outside the worktree.
    pub rules: Vec<PathRule>,
    /// With an open network, only the ports of this machine's own loopback count.
    pub network: Arc<Network>,
    pub is_network_open: bool,
    /// For the agents' own folders, with their conversations.
    pub agents_folder: PathBuf,
}

pub(crate) struct ContainerWorkspace {
    session: Arc<Session>,
    spec: WorkspaceSpec,
    confinement: Confinement,
}

impl ContainerWorkspace {
    pub(crate) fn new(session: Arc<Session>, spec: WorkspaceSpec) -> Self {
        let confinement = Confinement {
            worktree: session.places.worktree.clone(),
            worktree_inside: session.places.worktree_inside.clone().into(),
            agents_folder: spec.agents_folder.clone(),
            network: (!spec.is_network_open).then(|| spec.network.clone()),
        };
        Self { session, spec, confinement }
    }

    async fn spawn_in_container(&self, command: CommandSpec) -> Result<Child, RunnerError> {
        let mut state = self.session.turn().await;
        let running = self.session.running(&mut state).await?;
        let launch = self.session.launch.as_ref().map_err(Clone::clone)?;
        let way_out = WayOut::new(&self.spec.network, &command.hosts, &self.session.user);
        let tools = command.hosts.iter().filter(|it| it.reason == AllowReason::Tools).cloned();
        let tool_ports =
            AllowList { hosts: tools.collect(), allows_public: false }.localhost_ports();
        let Started { stdin, stdout, stderr, connections, ending } =
            match self.start(running, launch, command, &way_out).await {
                Ok(started) => started,
                Err(error) => return Err(state.fail(error, false).await),
            };
        let (settings, way_out) = (launch.settings.clone(), Arc::new(way_out));
        let command = Command { state, settings, ending, connections, way_out, tool_ports };
        Ok(Child {
            stdin: Box::new(stdin),
            stdout: Box::new(stdout),
            stderr: Box::new(stderr),
            process: Process::remote(|stop| command.supervise(stop)),
        })
    }

    async fn start(
        &self,
        Running { container, copies, has_run_a_command }: &mut Running,
        launch: &Launch,
        mut command: CommandSpec,
        way_out: &WayOut,
    ) -> Result<Started, RunnerError> {
        let (places, link) = (&self.session.places, &container.link);
        let mut rules = [&self.spec.rules[..], &command.rules].concat();
        rules.extend(request::certificates(&command.environment));
        let (settings, hooks) = self.session.transfer.settings();
        rules.push((places.home.join(".gitconfig"), Access::Text(settings)));
        rules.extend(hooks.map(|folder| (folder, Access::Read)));
        if !command.scripts.is_empty() {
            let scripts = Vec::from_iter(command.scripts.iter().map(|it| it.display().to_string()));
            let lacking = container.lacks(&scripts).await?;
            let is_lacking = |script: &&String| lacking.contains(script);
            rules.extend(scripts.iter().filter(is_lacking).map(|it| (it.into(), Access::Read)));
        }
        copies.record.files = files::copies_for(&rules, places);
        copies.record.files.push(files::Copied::large_files(&self.session.transfer));
        copies.send_files(link).await?;
        copies.send_worktree(link).await?;
        copies.store_record()?;

        let mut ports = way_out.ports.clone();
        if !self.spec.is_network_open {
            command.environment = way_out.with_proxy(command.environment);
            ports.push(way_out.proxy_port);
        }
        let copied = rules.iter().filter(|(_, access)| *access != Access::Hidden);
        let copied: Vec<&Path> = copied.map(|(path, _)| path.as_path()).collect();
        let has_secret = launch.settings.kind() == RunnerKind::Kubernetes;
        let keys = if has_secret { &launch.keys } else { &BTreeMap::new() };
        let request = request::of(&command, places, &copied, keys);
        *has_run_a_command = true;
        Ok(link.start_command(Request { ports, ..request }).await)
    }
}

#[async_trait]
impl Workspace for ContainerWorkspace {
    fn environment(&self) -> &Environment {
        self.spec.home.environment()
    }

    fn confinement(&self) -> Option<&Confinement> {
        Some(&self.confinement)
    }

    fn translate(&self, text: &str) -> String {
        self.session.places.translate(text, &[])
    }

    async fn spawn(&self, command: CommandSpec) -> Result<Child, ProcessError> {
        if command.runs_users_code {
            return Ok(self.spawn_in_container(command).await?);
        }
        drop(self.session.turn().await);
        self.spec.home.spawn(command).await
    }
}
