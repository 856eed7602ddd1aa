//! What a person can ask of Nightjar, and read from it. The API, the CLI and the tray call these.
//! They work from any process, whether or not a worker runs.

mod actions;
mod alerts;
mod answers;
mod control;
mod employees;
mod history;
mod lessons;
mod merges;
mod report;
mod reviews;
mod sandbox;
mod stage_view;
mod steering;
mod team;

pub use actions::{Action, Actions};
pub use alerts::{AlertChannels, AlertsError, ChannelChange, ChannelStatus, NewAddress};
pub use answers::AnswerError;
pub use control::{Control, ControlError};
pub use history::History;
pub use lessons::{LessonError, Lessons};
pub use merges::{MergeError, Merges};
pub use report::ReportResult;
pub use reviews::Reviews;
pub use sandbox::{RepoSandbox, SandboxError, Sandboxes};
pub use stage_view::{StageState, StageView};
pub use team::Team;
