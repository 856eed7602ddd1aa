//! Answering an agent's question.

use std::sync::Arc;

use nightjar_model::{
    config::Config,
    ids::RunId,
    run::{Effect, Run, RunStatus, TicketComment},
    text::without_bom,
    ticket::TicketName,
};

use super::{Control, ControlError};
use crate::{
    jobs::{self, Retried},
    run::steering::MAX_TEXT_CHARS,
};

#[derive(Debug, thiserror::Error)]
pub enum AnswerError {
    #[error(
        "nothing on this machine has a question about {0:?}. `nightjar queue` shows the tickets that wait for an answer"
    )]
    NoQuestion(String),
    #[error("{0:?} could be {1}. Name one of them")]
    Ambiguous(String, String),
    #[error("run {0} has no question: it is {1}")]
    NotAsked(RunId, RunStatus),
    #[error("the text is empty")]
    Empty,
    #[error("the text is longer than {MAX_TEXT_CHARS} characters. Put the bulk in the ticket")]
    TooLong,
    #[error("a review has at most {0} comments. Send the rest after its round")]
    TooManyComments(usize),
}

impl Control {
    /// The run that has the latest question about the ticket `name`.
    pub fn asker(&self, config: &Config, name: &TicketName) -> Result<Run, ControlError> {
        let (repo, key) = name.parts(config);
        let mut askers: Vec<Run> = Vec::new();
        for run in self.context.store.questions_about(&key)? {
            let is_meant = repo.is_none_or(|it| it.name == run.repo)
                && name.may_mean(run.ticket_url.as_deref());
            if is_meant
                && askers.iter().all(|it| it.repo != run.repo)
                && self.context.store.latest_attempt(&run)? == run.id
            {
                askers.push(run);
            }
        }
        if askers.iter().any(|run| run.answer.is_none()) {
            askers.retain(|run| run.answer.is_none());
        }
        if askers.len() > 1 {
            let names =
                Vec::from_iter(askers.iter().map(|run| format!("{}:{}", run.repo, run.task_key)));
            return Err(AnswerError::Ambiguous(name.0.clone(), names.join(" or ")).into());
        }
        Ok(askers.pop().ok_or_else(|| AnswerError::NoQuestion(name.0.clone()))?)
    }

    /// Has the run's work go on with `text`. A second answer adds to the first.
    pub async fn answer(
        &self,
        config: &Arc<Config>,
        id: RunId,
        text: &str,
    ) -> Result<Retried, ControlError> {
        let store = &self.context.store;
        let run = self.run(id)?;
        match store.latest_attempt(&run)? {
            _ if run.status != RunStatus::Asked => {
                return Err(AnswerError::NotAsked(id, run.status).into());
            }
            latest if latest != id => return Err(ControlError::Superseded(id, latest)),
            _ if store.questions_about(&run.task_key)?.iter().all(|it| it.id != id) => {
                return Err(AnswerError::NoQuestion(run.task_key.label()).into());
            }
            _ => {}
        }
        let text = self.checked(text)?;
        let whole = match &run.answer {
            Some(earlier) if earlier.ends_with(&text) => earlier.clone(),
            Some(earlier) => self.checked(&format!("{earlier}\n\n{text}"))?,
            None => text.clone(),
        };
        let is_on_ticket = run.ticket_url.is_some();
        let comment =
            is_on_ticket.then_some(Effect::Report { comment: TicketComment::Answer(text) });
        store.set_answer(id, &whole, comment.as_slice())?;
        let retried = if run.policy().is_about_a_ticket() {
            let name = run.task_key.label_in(&run.repo);
            let message =
                format!("The answer is stored. {name} goes on in working hours, or with Run now.");
            Retried { message, request: None }
        } else {
            jobs::retry(&self.context, config, &self.tickets, &run).await?
        };
        self.wake().map(|()| retried)
    }

    /// `text` as it is stored.
    pub(super) fn checked(&self, text: &str) -> Result<String, AnswerError> {
        match without_bom(text).trim() {
            "" => Err(AnswerError::Empty),
            text if text.chars().count() > MAX_TEXT_CHARS => Err(AnswerError::TooLong),
            text => Ok(self.context.credentials.mask(&text.replace("\r\n", "\n"))),
        }
    }
}
