//! How to start a coding agent, follow its work and read its result.

mod background;
mod dialects;
mod error;
mod files;
mod heard;
mod login;
mod outcome;
mod session;
mod spending;
mod version;

pub use error::AgentError;
pub use files::private_files;
pub use login::Login;
pub use outcome::{Finished, FollowUp, Reply};
pub use session::{Conversation, PROGRESS_FILE, Progress, Report, Session, ToolServer, Verdict};
pub use spending::take_usage_left_in;
pub use version::TooOld;
