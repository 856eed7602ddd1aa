//! Writing to a run that is at work.

use nightjar_model::{
    ids::RunId,
    run::{Run, Stage},
    text::{clip, one_line},
};
use nightjar_store::StoreError;

use super::{Control, ControlError};
use crate::{context::Context, run::steering::MAX_MESSAGES, transcript::Transcript};

impl Control {
    /// Has the agent of a run that has no team read `text` before the run is published.
    pub(super) fn steer(&self, id: RunId, text: &str) -> Result<(), ControlError> {
        let run = self.run(id)?;
        let text = self.checked(text)?;
        if !takes_messages(&self.context, &run)? || !self.context.store.add_message(id, &text)? {
            return Err(ControlError::TakesNoMessages(id));
        }
        let note = format!("A message from the operator: {}", clip(&one_line(&text), 2000));
        Transcript::open(&self.context, id).note(note);
        self.wake()
    }
}

/// Whether `Control::steer` would be accepted now.
pub(super) fn takes_messages(context: &Context, run: &Run) -> Result<bool, StoreError> {
    let is_open =
        run.is_under_way() && run.stage != Stage::Publish && run.policy().can_be_steered();
    Ok(is_open && context.store.steering(run.id)?.len() < MAX_MESSAGES)
}
