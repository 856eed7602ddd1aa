//! Delegation: the tools with which an agent hands work to others, and their messages, approvals,
//! files and budgets. `run::team` takes the turns.

pub(crate) mod approvals;
pub(crate) mod budget;
mod error;
pub(crate) mod files;
pub(crate) mod messages;
mod tokens;
pub mod tools;

pub use error::{Code, TeamError};
use nightjar_model::{
    config::{Config, Workflow},
    ids::Name,
};
pub use tokens::ToolAccess;

const MAX_TEXT_BYTES: usize = 256 * 1024;

pub(crate) fn find_workflow<'a>(
    config: &'a Config,
    name: &Name,
) -> Result<&'a Workflow, TeamError> {
    config.org.workflows.get(name).ok_or_else(|| {
        Code::NotFound.saying(format!("there is no workflow \"{name}\" in workflows/"))
    })
}

pub(crate) fn bounded<'a>(what: &str, text: &'a str) -> Result<&'a str, TeamError> {
    let too_long = || {
        Code::InvalidArguments
            .saying(format!("{what} is longer than 256 KiB. Put the bulk in a file"))
    };
    Some(text.trim()).filter(|text| text.len() <= MAX_TEXT_BYTES).ok_or_else(too_long)
}

pub(crate) fn filled<'a>(what: &str, text: &'a str) -> Result<&'a str, TeamError> {
    Some(bounded(what, text)?)
        .filter(|text| !text.is_empty())
        .ok_or_else(|| Code::InvalidArguments.saying(format!("{what} is empty")))
}
