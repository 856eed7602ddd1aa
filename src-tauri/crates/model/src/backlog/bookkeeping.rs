//! Which of the files that a task's branch changes are Nightjar's own doing.

use super::{TaskPath, folded};
use crate::ids::TicketKey;

/// Without it, git takes an emptied `todo/` for a renamed folder, and a task that someone adds
/// meanwhile becomes a merge conflict.
pub const PLACEHOLDER: &str = "backlog/todo/.gitkeep";

/// Whether a change to `path` is Nightjar's own, rather than work on the task.
pub fn is_bookkeeping(path: &str, key: &TicketKey) -> bool {
    path == PLACEHOLDER || is_copy_of(path, key)
}

/// Whether `path` is the file of the task `key`, in any stage.
pub fn is_copy_of(path: &str, key: &TicketKey) -> bool {
    TaskPath::parse(path).is_some_and(|task| folded(task.key.as_str()) == folded(key.as_str()))
}
