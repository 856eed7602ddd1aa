//! Errors carry a code, so that no client has to match on words.

use axum::{
    Json, body,
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use nightjar_model::config::{ConfigError, edit::EditError};
use nightjar_services::{TokenError, keychain::KeychainError, login_item::LoginItemError};
use nightjar_worker::{
    AlertsError, AnswerError, ControlError, LessonError, MergeError, NameError, PairError,
    PathError, SandboxError, SaveError, SettingsError, StoreError, delegation::TeamError,
    setup::SetupError,
};
use serde::Serialize;
use ts_rs::TS;

pub(crate) type Answer<T> = Result<Json<T>, ApiError>;

#[derive(Debug, Serialize, TS)]
pub(crate) struct ApiError {
    code: Code,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    field: Option<FieldError>,
}

/// The one value that was refused, so that a form can show the advice beside it.
#[derive(Debug, Serialize, TS)]
pub(crate) struct FieldError {
    /// A setting, such as `repos.0.model`, or else a field of the request.
    path: String,
    advice: String,
}

impl ApiError {
    pub(crate) fn invalid(path: &str, advice: impl ToString) -> Self {
        let advice = advice.to_string();
        Code::Invalid.saying(&advice).about(path.into(), advice)
    }

    pub(crate) fn about(self, path: String, advice: String) -> Self {
        Self { field: Some(FieldError { path, advice }), ..self }
    }
}

#[derive(Debug, Clone, Copy, Serialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(rename = "ErrorCode")]
pub(crate) enum Code {
    ForeignRequest,
    Unauthorized,
    BadRequest,
    NotFound,
    DemoOver,
    /// Not now: paused, capped, or the run is in another state.
    Refused,
    /// The settings were changed elsewhere meanwhile.
    Conflict,
    Invalid,
    Keychain,
    Internal,
}

impl Code {
    pub(crate) fn saying(self, message: impl ToString) -> ApiError {
        ApiError { code: self, message: message.to_string(), field: None }
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let status = match self.code {
            Code::BadRequest => StatusCode::BAD_REQUEST,
            Code::Unauthorized => StatusCode::UNAUTHORIZED,
            Code::ForeignRequest => StatusCode::FORBIDDEN,
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::Refused | Code::Conflict => StatusCode::CONFLICT,
            Code::DemoOver => StatusCode::GONE,
            Code::Invalid => StatusCode::UNPROCESSABLE_ENTITY,
            Code::Internal => StatusCode::INTERNAL_SERVER_ERROR,
            Code::Keychain => StatusCode::SERVICE_UNAVAILABLE,
        };
        (status, Json(self)).into_response()
    }
}

/// Gives a code to the refusals that axum words by itself, such as of a body that is not JSON.
pub(crate) async fn with_code(response: Response) -> Response {
    let status = response.status();
    let kind = response.headers().get(CONTENT_TYPE);
    if !status.is_client_error() || kind.is_some_and(|kind| kind == "application/json") {
        return response;
    }
    let words = body::to_bytes(response.into_body(), 4096).await.unwrap_or_default();
    let message = plainly(status, &String::from_utf8_lossy(&words));
    (status, Json(Code::BadRequest.saying(message))).into_response()
}

/// `words` are axum's, as in `Invalid URL: a name has letters…`. After the colon stands the cause.
fn plainly(status: StatusCode, words: &str) -> String {
    let cause = words.split_once(": ").map_or(words, |(_, cause)| cause);
    match status {
        StatusCode::METHOD_NOT_ALLOWED => {
            "that cannot be done at this address. Check the name in it, and the method".into()
        }
        StatusCode::PAYLOAD_TOO_LARGE => "that is too long. Nightjar reads at most 2 MiB".into(),
        _ if cause.is_empty() => "the request cannot be read".into(),
        _ => format!("the request cannot be read: {cause}"),
    }
}

impl From<ControlError> for ApiError {
    fn from(error: ControlError) -> Self {
        let code = match error {
            ControlError::NoSuchRun(_)
            | ControlError::NoSuchPicture(_)
            | ControlError::NoSuchScheduledJob(_)
            | ControlError::NoDiff(_)
            | ControlError::Name(NameError::Unknown(_)) => Code::NotFound,
            ControlError::Answer(
                AnswerError::Empty | AnswerError::TooLong | AnswerError::TooManyComments(_),
            )
            | ControlError::NotACommit(_)
            | ControlError::Merge(MergeError::BadChoice) => Code::Invalid,
            ControlError::Store(_) | ControlError::Path(_) => Code::Internal,
            _ => Code::Refused,
        };
        code.saying(error)
    }
}

impl From<TeamError> for ApiError {
    fn from(error: TeamError) -> Self {
        let code = match error.code {
            nightjar_worker::delegation::Code::InvalidArguments => Code::Invalid,
            nightjar_worker::delegation::Code::NotFound => Code::NotFound,
            nightjar_worker::delegation::Code::Internal => Code::Internal,
            _ => Code::Refused,
        };
        code.saying(error)
    }
}

impl From<SaveError> for ApiError {
    fn from(error: SaveError) -> Self {
        let code = match error {
            SaveError::Conflict => Code::Conflict,
            SaveError::Edit(_) | SaveError::Settings(_) => Code::Invalid,
            SaveError::Path(_) => Code::Internal,
        };
        match &error {
            SaveError::Edit(EditError::Invalid(ConfigError {
                key: Some(key), message, ..
            })) => {
                code.saying(&error).about(key.replace('[', ".").replace(']', ""), message.clone())
            }
            _ => code.saying(error),
        }
    }
}

impl From<SetupError> for ApiError {
    fn from(error: SetupError) -> Self {
        match error {
            SetupError::Keychain(error) => error.into(),
            SetupError::Save(error) => error.into(),
            SetupError::Control(error) => error.into(),
            SetupError::Source(_) => Self::invalid("source", error),
            SetupError::TokenRefused(_) => Self::invalid("token", error),
            other => Code::Invalid.saying(other),
        }
    }
}

impl From<SandboxError> for ApiError {
    fn from(error: SandboxError) -> Self {
        match error {
            SandboxError::Save(error) => error.into(),
            SandboxError::Settings(error) => error.into(),
            SandboxError::NoSuchRepo(_) => Code::NotFound.saying(error),
            SandboxError::InUse(_) => Code::Refused.saying(error),
            SandboxError::Store(_) | SandboxError::Path(_) => Code::Internal.saying(error),
        }
    }
}

impl From<LessonError> for ApiError {
    fn from(error: LessonError) -> Self {
        match error {
            LessonError::Save(error) => error.into(),
            LessonError::Settings(error) => error.into(),
            LessonError::NotOffered(_) | LessonError::NoSuchRepo(_) => Code::NotFound.saying(error),
            LessonError::Store(_) => Code::Internal.saying(error),
            _ => Code::Refused.saying(error),
        }
    }
}

impl From<AlertsError> for ApiError {
    fn from(error: AlertsError) -> Self {
        match error {
            AlertsError::Save(error) => error.into(),
            AlertsError::Settings(error) => error.into(),
            AlertsError::NoSuchChannel(_) => Code::NotFound.saying(error),
            AlertsError::NoAddress | AlertsError::Address(_) => Self::invalid("address", error),
            AlertsError::Channel(_) => Code::Refused.saying(error),
            AlertsError::Store(_) | AlertsError::Path(_) => Code::Internal.saying(error),
        }
    }
}

impl From<PairError> for ApiError {
    fn from(error: PairError) -> Self {
        match error {
            PairError::Save(error) => error.into(),
            PairError::Store(error) => error.into(),
            PairError::NoSuchRepo(_) => Code::NotFound.saying(error),
            PairError::Address(_) | PairError::Relay(_) | PairError::NotARelay(_) => {
                Self::invalid("relay", error)
            }
            other => Code::Invalid.saying(other),
        }
    }
}

impl From<TokenError> for ApiError {
    fn from(error: TokenError) -> Self {
        Self::invalid("token", error)
    }
}

macro_rules! always {
    ($($error:ty => $code:ident),+) => {$(
        impl From<$error> for ApiError {
            fn from(error: $error) -> Self {
                Code::$code.saying(error)
            }
        }
    )+};
}

always!(
    StoreError => Internal,
    PathError => Internal,
    LoginItemError => Internal,
    SettingsError => Invalid,
    KeychainError => Keychain
);
