//! Delegation.

mod approvals;
mod org;
mod reviews;
mod tools;
mod turns;
pub(crate) mod workflows;

use nightjar_tests::Workspace;

pub(crate) fn team() -> Workspace {
    Workspace::local().with_team()
}
