//! What was asked, answered and said in the earlier runs of the same work, for the next prompt.

use nightjar_model::{
    ids::{RunId, TicketKey, TrackerProject},
    run::{Run, RunStatus, jobs::reading},
    text::fenced,
};
use nightjar_store::{Store, StoreError};

const NO_ANSWER_HERE: &str = "Look for the answer in the text above, which may have changed since, and in its \
comments. If there is none, decide as a careful colleague would, say what you decided, and do not ask again.";

pub(crate) struct EarlierWords {
    /// Empty if there are none.
    pub prompt: String,
    /// The latest of the earlier runs, if it has ended with a question.
    asker: Option<Run>,
}

impl EarlierWords {
    /// Those about the ticket or job `key`, since it last had a result.
    pub(crate) fn read(
        store: &Store,
        of: &TrackerProject,
        key: &TicketKey,
    ) -> Result<Self, StoreError> {
        let readings = store.runs_since_result(&reading::project_of(of), key)?;
        let mut runs = [readings, store.runs_since_result(of, key)?].concat();
        runs.retain(|run| run.status.has_ended());
        let mut prompt = String::new();
        for run in &runs {
            // Comments are in the ticket's own text by now.
            for message in store.steering(run.id)?.iter().filter(|it| it.author.is_none()) {
                prompt += &format!("\n## A message from the owner\n\n{}\n", message.text);
            }
            if let Some(reason) = &run.close_reason {
                prompt +=
                    &format!("\n## Why the owner closed an earlier pull request\n\n{reason}\n");
            }
            if let Some(question) = &run.question {
                let answer = match &run.answer {
                    Some(answer) => format!("The owner has answered:\n\n{answer}"),
                    None => NO_ANSWER_HERE.into(),
                };
                prompt += &format!("\n## You asked\n\n{}\n\n{answer}\n", fenced(question));
            }
        }
        if !prompt.is_empty() {
            prompt.insert_str(0, "\n\n# What has been said so far\n");
        }
        Ok(Self { prompt, asker: runs.pop().filter(|run| run.status == RunStatus::Asked) })
    }

    /// The run whose conversation `run` goes on with. On another branch it would find other files.
    pub(super) fn asker_for(&self, run: &Run) -> Option<RunId> {
        self.asker.as_ref().filter(|asker| asker.branch == run.branch).map(|asker| asker.id)
    }
}
