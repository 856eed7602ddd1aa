//! A repository's `backlog/` as a source of tickets.

mod branches;
mod checkout;
mod in_flight;
mod propose;
mod queue;
mod read;
mod shared;
mod write;

pub use checkout::Checkout;
pub(crate) use in_flight::{hand_over, is_taken_away, let_go, let_go_of_leftovers};
pub(crate) use propose::{maintain, propose_task};
pub(crate) use queue::{ReadyTask, TaskBrief, board, queue, ready_task};
pub(crate) use read::{Reading, Scope, read, task_at};
pub use shared::SharedFolder;
pub(crate) use write::{
    add_follow_up, claim, finish, in_hand, keep_done_task, log_notes, place, put_back, record,
    touches_task,
};

pub(crate) const FOLDER: &str = "backlog/";
const TODO: &str = "backlog/todo";
