//! Why a call about the team is refused. The codes are public: agents and programs go by them.

use nightjar_files::PathError;
use nightjar_model::{
    config::{Folder, OrgError},
    team::TodoId,
};
use nightjar_store::StoreError;
use serde::Serialize;

use crate::home::{SaveError, SettingsError};

#[derive(Debug, thiserror::Error, Serialize)]
#[error("{message}")]
#[serde(rename_all = "camelCase")]
pub struct TeamError {
    pub code: Code,
    pub(crate) message: String,
    /// A Todo that the call has left behind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) work_item_id: Option<TodoId>,
    /// The key of an employee's file that was refused, and the advice for it.
    #[serde(skip)]
    pub refused_key: Option<(String, String)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    InvalidArguments,
    NotFound,
    /// Not this caller's to do.
    Forbidden,
    /// Not now.
    Refused,
    IdempotencyConflict,
    CapReached,
    StartFailed,
    Internal,
}

impl Code {
    pub(crate) fn saying(self, message: impl ToString) -> TeamError {
        TeamError {
            code: self,
            message: message.to_string(),
            work_item_id: None,
            refused_key: None,
        }
    }
}

impl From<StoreError> for TeamError {
    fn from(error: StoreError) -> Self {
        Code::Internal.saying(error)
    }
}

impl From<PathError> for TeamError {
    fn from(error: PathError) -> Self {
        Code::Internal.saying(error)
    }
}

impl From<SettingsError> for TeamError {
    fn from(error: SettingsError) -> Self {
        Code::InvalidArguments.saying(error)
    }
}

impl From<SaveError> for TeamError {
    fn from(error: SaveError) -> Self {
        match &error {
            SaveError::Settings(SettingsError::Org(OrgError {
                folder: Folder::Org,
                cause,
                ..
            })) => {
                let refused_key = cause.key.clone().map(|key| (key, cause.message.clone()));
                TeamError { refused_key, ..Code::InvalidArguments.saying(error) }
            }
            SaveError::Path(_) => Code::Internal.saying(error),
            _ => Code::InvalidArguments.saying(error),
        }
    }
}
