//! The tables of delegation: who works for whom, their mail, their Todos and their approvals.

mod approvals;
mod mail;
pub(crate) mod members;
mod todos;
pub(crate) mod turns;

pub use approvals::Question;
pub use mail::StoredMail;
pub use members::NewSubtask;
pub use todos::{Delegation, Replay};
pub use turns::SubtaskResult;
