//! Telling the user what went wrong in a repository.

use nightjar_model::{
    alert::AlertKind,
    ids::RepoName,
    queue::{Hold, HoldCause},
    text::one_line,
};

use crate::{context::Context, error::RepoError};

/// An error in one line, with no secret in it.
pub(crate) fn describe(context: &Context, error: &RepoError) -> String {
    one_line(&context.credentials.mask(&error.to_string()))
}

/// Like `describe`. If a token is to blame, the next try reads it afresh, and if it was rejected
/// the user gets an alert.
pub(crate) fn report(context: &Context, repo: &RepoName, error: &RepoError) -> String {
    let reason = describe(context, error);
    if error.blames_token() {
        context.credentials.invalidate();
    }
    if error.is_dead_token() {
        let alert = AlertKind::Token
            .saying(&format!("The token for {repo} is rejected"), &reason)
            .about(repo);
        context.post(&alert).inspect_err(|error| tracing::warn!("{error}")).ok();
    }
    reason
}

/// The hold that `error` puts on `repo`, with `reason` as its words.
pub(crate) fn hold(repo: &RepoName, error: &RepoError, reason: String) -> Hold {
    let cause = match error {
        RepoError::NoBacklog(_) => HoldCause::NoBacklog,
        RepoError::Credentials(_) => HoldCause::Token,
        _ if error.blames_token() => HoldCause::Token,
        _ => HoldCause::Other,
    };
    Hold { repo: repo.clone(), cause, reason, help: error.help() }
}
