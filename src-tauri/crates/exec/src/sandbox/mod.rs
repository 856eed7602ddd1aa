//! The executor that confines commands. They see only the paths that a rule admits, and reach only
//! the hosts that their proxy admits.

mod apparmor;
#[cfg(target_os = "linux")]
mod bubblewrap;
mod default_rules;
#[cfg(target_os = "linux")]
mod init;
#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only bubblewrap mounts"))]
mod layout;
#[cfg_attr(target_os = "linux", expect(dead_code, reason = "it is built here to be tested"))]
mod seatbelt;
mod toolchains;
mod trial;

use std::{
    env, fs, io,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use async_trait::async_trait;
#[cfg(target_os = "linux")]
use bubblewrap::wrap;
#[cfg(not(target_os = "linux"))]
use seatbelt::wrap;

use crate::{
    command::{Access, CommandSpec, PathRule},
    environment::Environment,
    local::Local,
    no_sandbox::NoSandbox,
    packages::CACHE_VARIABLES,
    process::{Child, ProcessError},
    proxy::{Proxy, WayOut, variables},
    workspace::{Confinement, Executor, SandboxFolders, Workspace, WorkspaceSpec},
};
use layout::Layout;

/// This program, which also runs inside. It is noted at the start, before an upgrade can replace it.
static HELPER: OnceLock<PathBuf> = OnceLock::new();

/// Lets a sandbox use this program. If this process was started inside one, does that work and exits.
pub(crate) fn enable() {
    #[cfg(target_os = "linux")]
    init::run_if_asked();
    trial::run_if_asked();
    if let Ok(program) = env::current_exe() {
        HELPER.get_or_init(|| program);
    }
}

/// Whether a command would find `path`, by the system, the toolchains and `rules` alone.
pub(crate) fn admits(user: &Environment, rules: &[PathRule], path: &Path) -> bool {
    let real = layout::follow_links(path).0;
    let rules = default_rules::read_only(user).into_iter().chain(rules.iter().cloned());
    let rules = rules.map(|(path, access)| (layout::follow_links(&path).0, access));
    let nearest = rules.filter(|(it, _)| real.starts_with(it)).max_by_key(|(it, _)| it.clone());
    nearest.is_some_and(|(_, access)| access != Access::Hidden)
}

/// A sandbox that has been seen to work.
#[derive(Clone)]
pub(crate) struct Sandbox {
    /// Bubblewrap, or `sandbox-exec`.
    program: PathBuf,
    helper: PathBuf,
    /// What starts `program`.
    local: Local,
}

impl Sandbox {
    /// Finds this system's sandbox, and proves it with a trial launch in `folder`.
    pub(crate) async fn probe(
        local: Local,
        user: &Environment,
        folder: &Path,
    ) -> Result<Self, NoSandbox> {
        let program = if cfg!(target_os = "linux") { "bwrap" } else { seatbelt::PROGRAM };
        let program = user.locate(program, Path::new("/")).map_err(|_| NoSandbox::NotInstalled)?;
        let helper = HELPER.get().cloned().ok_or(NoSandbox::Unsupported)?;
        // With no reaper, whose lock a worker that is starting would wait for.
        let candidate = Self { program, helper, local: Local::default() };
        match (trial::prove(&candidate, user, folder).await, apparmor::cure()) {
            (Ok(()), _) => Ok(Self { local, ..candidate }),
            (Err(NoSandbox::DoesNotStart(_)), Some(cure)) => Err(NoSandbox::AppArmor { cure }),
            (Err(why), _) => Err(why),
        }
    }
}

#[async_trait]
impl Executor for Sandbox {
    async fn open(&self, spec: &WorkspaceSpec<'_>) -> Result<Arc<dyn Workspace>, ProcessError> {
        let program = self.program.display().to_string();
        if !self.program.is_file() {
            return Err(ProcessError::NotFound(program));
        }
        let mut environment = spec.environment.clone().without(CACHE_VARIABLES);
        if spec.network.is_some() {
            environment = variables::without_users_proxy(environment);
        }
        let own =
            default_rules::prepare(spec).map_err(|cause| ProcessError::Io { program, cause })?;
        Ok(Arc::new(SandboxWorkspace {
            sandbox: self.clone(),
            environment,
            user: spec.user.clone(),
            rules: [own, spec.rules.clone()].concat(),
            folders: spec.folders.clone(),
            confinement: Confinement {
                worktree: spec.worktree.clone(),
                worktree_inside: if cfg!(target_os = "linux") {
                    spec.worktree_inside.clone()
                } else {
                    spec.worktree.clone()
                },
                agents_folder: spec.folders.agents.clone(),
                network: spec.network.clone(),
            },
        }))
    }
}

struct SandboxWorkspace {
    sandbox: Sandbox,
    environment: Environment,
    user: Environment,
    rules: Vec<PathRule>,
    folders: SandboxFolders,
    confinement: Confinement,
}

/// One command, about to be put inside.
struct Launch<'a> {
    command: CommandSpec,
    layout: Layout,
    /// A folder that lasts as long as the command.
    temporary: &'a Path,
    confinement: &'a Confinement,
    /// `None` if it has the whole network, or needs none.
    way_out: Option<WayOut>,
    #[cfg_attr(
        not(target_os = "linux"),
        expect(dead_code, reason = "only bubblewrap has an init")
    )]
    helper: &'a Path,
}

/// The command that starts the sandbox, and the proxy that must last as long as it runs.
type Wrapped = (CommandSpec, Option<Proxy>);

impl SandboxWorkspace {
    fn wrap(&self, command: CommandSpec) -> io::Result<(Wrapped, tempfile::TempDir)> {
        let Sandbox { program, helper, .. } = &self.sandbox;
        fs::create_dir_all(self.folders.home())?;
        let temporary = tempfile::tempdir_in(self.folders.run.canonicalize()?)?;
        let programs =
            [Path::new(&command.program), helper].into_iter().filter(|it| it.is_absolute());
        let programs = programs.flat_map(|it| toolchains::of_program(it, &self.user.home()));
        let scripts =
            command.scripts.iter().flat_map(|it| toolchains::of_program(it, &self.user.home()));
        let programs: Vec<_> = programs.chain(scripts).map(|path| (path, Access::Read)).collect();
        let rules = programs.iter().chain(&self.rules).chain(&command.rules);
        let network = self.confinement.network.as_ref().filter(|_| command.runs_users_code);
        let way_out = network.map(|it| WayOut::new(it, &command.hosts, &self.user));
        let launch = Launch {
            layout: Layout::new(rules, temporary.path())?,
            command,
            temporary: temporary.path(),
            confinement: &self.confinement,
            way_out,
            helper,
        };
        Ok((wrap(program, launch)?, temporary))
    }
}

#[async_trait]
impl Workspace for SandboxWorkspace {
    fn environment(&self) -> &Environment {
        &self.environment
    }

    fn confinement(&self) -> Option<&Confinement> {
        Some(&self.confinement)
    }

    async fn spawn(&self, command: CommandSpec) -> Result<Child, ProcessError> {
        let program = command.program.display().to_string();
        let ((command, proxy), temporary) =
            self.wrap(command).map_err(|cause| ProcessError::Io { program, cause })?;
        // Its reaper also shuts off the sockets that no mount can hide, so every command needs one.
        let command = CommandSpec { needs_reaper: true, ..command };
        Ok(self.sandbox.local.spawn(&command, true)?.keeping((proxy, temporary)))
    }
}
