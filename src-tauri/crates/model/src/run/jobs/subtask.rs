//! Work that another run has delegated, or a review of that run's work. The result goes to the
//! parent by mail, and nothing of it leaves the machine.

use super::{Destination, IfUnchanged, Job, Policy};

pub(super) enum Subtask {
    Work,
    Review,
}

impl Job for Subtask {
    fn policy(&self) -> Policy {
        let usual = Policy { if_unchanged: IfUnchanged::Check, ..Policy::to(Destination::Parent) };
        match self {
            Self::Work => usual,
            Self::Review => Policy { agent_stage: "review", is_review: true, ..usual },
        }
    }
}
