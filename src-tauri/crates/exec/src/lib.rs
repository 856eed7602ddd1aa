//! Where commands run, and the supervision of every child process that Nightjar starts.

mod clock;
pub mod compose;
mod environment;
mod login_shell;
mod package_managers;
pub mod process;
#[cfg(unix)]
mod reaper;
pub mod sandbox;
mod variables;

pub use clock::{Clock, SystemClock};
pub use environment::Environment;
pub use login_shell::{refreshed, with_login_shell};
pub use package_managers::PackageSetting;

/// Call first in `main`. The program is then also its own reaper, and may not return here.
pub fn enable_reaper() {
    #[cfg(unix)]
    reaper::enable();
}
