//! The `backlog/` folder: one Markdown file a task, one folder a state.

mod board;
mod bookkeeping;
mod conventions;
mod draft;
mod drift;
mod front_matter;
mod log;
mod loose;
mod maintain;
mod overlay;
mod path;
mod prose;
mod ranking;
mod readiness;
mod roadmap;
mod task;
mod timeout;
mod verbs;

pub use board::{BacklogBoard, Card};
pub use bookkeeping::{PLACEHOLDER, is_bookkeeping, is_copy_of};
pub use conventions::{Backend, Conventions, ForeignBackend};
pub use draft::{Draft, DraftError, NewTask, scaffold};
pub use front_matter::Mark;
pub use log::{Entry, Verb};
pub use maintain::Finding;
pub use overlay::{Backlog, Copy, File, Place, Record};
pub use path::{TaskPath, TaskStage, folded};
pub use roadmap::Roadmap;
pub use task::{MAX_TASK_BYTES, Task, TaskError};
pub use timeout::Timeout;
pub use verbs::{Change, Owner, Request, VerbError};
