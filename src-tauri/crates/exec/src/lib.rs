//! Where commands run, and the supervision of every child process that Nightjar starts.
//!
//! An [`Executor`] opens a [`Workspace`], which starts a [`CommandSpec`] as a [`process::Child`].
//! [`Executors`] chooses the executor that the settings ask for.

mod choice;
mod clock;
mod command;
pub mod compose;
mod environment;
mod local;
mod login_shell;
mod network;
mod no_sandbox;
#[cfg_attr(not(unix), allow(dead_code, unused_imports, reason = "only a sandbox has caches"))]
mod packages;
pub mod process;
mod proxy;
#[cfg(unix)]
mod reaper;
#[cfg(unix)]
mod sandbox;
mod variables;
mod workspace;

pub use choice::{ExecutorChoice, Executors};
pub use clock::{Clock, SystemClock};
pub use command::{Access, CommandSpec, PathRule};
pub use environment::Environment;
pub use local::Local;
pub use login_shell::{refreshed, with_login_shell};
pub use network::Network;
pub use no_sandbox::NoSandbox;
pub use packages::{CACHE_VARIABLES, PackageFiles};
pub use proxy::WayOut;
pub use workspace::{
    ClosedWorkspace, Confinement, Executor, SandboxFolders, Workspace, WorkspaceSpec,
};

/// Lets this program serve as the reaper of its own commands, and as the first process of their
/// sandbox. Call it first in `main`: in a process that was started as either, it does not return.
pub fn enable_helpers() {
    #[cfg(unix)]
    {
        reaper::enable();
        sandbox::enable();
    }
}

/// Whether a sandboxed command would find `path`, as part of the system or a toolchain or by `rules`.
#[cfg_attr(not(unix), expect(unused_variables, reason = "there is no sandbox"))]
pub fn sandbox_admits(user: &Environment, rules: &[PathRule], path: &std::path::Path) -> bool {
    #[cfg(unix)]
    return sandbox::admits(user, rules, path);
    #[cfg(not(unix))]
    true
}
