//! What can go wrong on a tracker, in words that say what to do about it.

use nightjar_model::config::Host;

use crate::http::{HttpError, StatusCode};

#[derive(Debug, thiserror::Error)]
pub enum TrackerError {
    #[error(
        "{0} rejects the token. Replace it with `nightjar auth set {0}`, or where [tokens] gets it"
    )]
    BadToken(Host),
    #[error(
        "the token may not work on the tickets of {project}: {cause}. Store one that may read and write them: `nightjar auth set {host}`"
    )]
    Forbidden { host: Host, project: String, cause: String },
    #[error(
        "{host} has no tickets of {project} that the token can see. Check the address, and that issues are turned on"
    )]
    NotFound { host: Host, project: String },
    #[error("{0} has moved. Put its new address in workspace.toml")]
    Moved(String),
    #[error("{project} has no {what} {name:?}. Create it there, or correct {setting}")]
    NoSuch { project: String, what: &'static str, name: String, setting: &'static str },
    #[error("{key} cannot be moved to {status}: {cause}. Check its workflow, or set statuses")]
    Stuck { key: String, status: String, cause: String },
    #[error("the query is refused: {0}. Correct task_query")]
    BadQuery(String),
    #[error(transparent)]
    Http(#[from] HttpError),
}

impl TrackerError {
    /// Whether waiting is unlikely to help.
    pub fn is_permanent(&self) -> bool {
        match self {
            Self::Http(error) => error.is_permanent(),
            Self::NoSuch { .. } | Self::Stuck { .. } | Self::BadQuery(_) => true,
            Self::BadToken(_) | Self::Forbidden { .. } | Self::NotFound { .. } | Self::Moved(_) => {
                false
            }
        }
    }

    /// The label that the settings name and the tracker lacks, if that is what is wrong.
    pub fn missing_label(&self) -> Option<&str> {
        match self {
            Self::NoSuch { what: "label", name, .. } => Some(name),
            _ => None,
        }
    }

    pub(super) fn of(error: HttpError, host: &Host, project: &str) -> Self {
        let host = host.clone();
        let project = project.to_owned();
        match error {
            HttpError::Status { status: StatusCode::UNAUTHORIZED, .. } => Self::BadToken(host),
            HttpError::Status { status: StatusCode::NOT_FOUND | StatusCode::GONE, .. } => {
                Self::NotFound { host, project }
            }
            HttpError::Status { status: StatusCode::FORBIDDEN, message: cause, .. } => {
                Self::Forbidden { host, project, cause }
            }
            HttpError::Status { status, .. } if status.is_redirection() => Self::Moved(project),
            other => other.into(),
        }
    }

    /// Takes a search's status 400 for a mistake in the user's query.
    pub(super) fn blaming_query(self) -> Self {
        match self {
            Self::Http(HttpError::Status { status: StatusCode::BAD_REQUEST, message, .. }) => {
                Self::BadQuery(message.trim_end_matches('.').into())
            }
            other => other,
        }
    }
}

/// Turns the error for what does not exist, or is hidden from this token, into `None`.
pub(super) fn if_allowed<T>(answer: Result<T, TrackerError>) -> Result<Option<T>, TrackerError> {
    match answer {
        Err(TrackerError::NotFound { .. } | TrackerError::Forbidden { .. }) => Ok(None),
        other => other.map(Some),
    }
}

/// Ignores a refusal to link two tickets. The link may exist already or be turned off, and the text
/// links them too.
pub(super) fn unless_refused<T>(answer: Result<T, TrackerError>) -> Result<(), TrackerError> {
    if_allowed(answer)
        .map(drop)
        .or_else(|error| if error.is_permanent() { Ok(()) } else { Err(error) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_out_or_a_proxys_refusal_is_waited_out() {
        let objects = |status: u16| {
            let (host, message) = Default::default();
            let status = status.try_into().unwrap();
            TrackerError::Http(HttpError::Status { host, status, message }).is_permanent()
        };
        assert_eq!([400, 422, 407, 408, 503].map(objects), [true, true, false, false, false]);
    }
}
