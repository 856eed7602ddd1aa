//! Where commands run, and the supervision of every child process that Nightjar starts.
//!
//! An [`Executor`] opens a [`Workspace`], which starts a [`CommandSpec`] as a [`process::Child`].
//! [`Executors`] chooses the executor that the settings ask for.

mod bubblewrap;
mod choice;
mod clock;
mod command;
pub mod compose;
mod environment;
mod local;
mod login_shell;
mod package_managers;
pub mod process;
#[cfg(unix)]
mod reaper;
mod variables;
mod workspace;

pub use bubblewrap::NoSandbox;
pub use choice::{ExecutorChoice, Executors};
pub use clock::{Clock, SystemClock};
pub use command::{Access, CommandSpec, PathRule};
pub use environment::Environment;
pub use local::Local;
pub use login_shell::{refreshed, with_login_shell};
pub use package_managers::{PackageSetting, files_with_tokens};
pub use workspace::{ClosedWorkspace, Executor, Workspace, WorkspaceSpec};

/// Lets this program serve as the reaper of its own commands. Call it first in `main`: in a process
/// that was started as a reaper, it does not return.
pub fn enable_reaper() {
    #[cfg(unix)]
    reaper::enable();
}
