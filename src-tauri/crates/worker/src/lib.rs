//! The worker: it picks tickets, runs agents on them, and delivers the results.
//!
//! `docs/contributing/architecture.md` follows one ticket through these modules.

pub mod alerts;
mod backlog;
mod commands;
mod context;
mod credentials;
pub mod delegation;
mod error;
mod forge_cache;
mod help;
mod home;
mod jobs;
pub mod license;
pub mod logging;
mod merges;
mod morning;
mod outbox;
mod pictures;
mod pulls;
mod repo;
mod review;
mod run;
mod runners;
mod scheduler;
pub mod setup;
mod setup_failures;
mod signals;
mod start_conditions;
mod tickets;
mod together;
mod tonight;
pub mod transcript;
mod webhooks;
mod worker;

pub use backlog::{Checkout, SharedFolder};
pub use commands::{
    Action, Actions, AlertChannels, AlertsError, AnswerError, ChannelChange, ChannelStatus,
    Control, ControlError, History, LessonError, Lessons, MergeError, Merges, NewAddress,
    RepoSandbox, ReportResult, Reviews, SandboxError, Sandboxes, StageState, StageView, Team,
};
pub use context::Context;
pub use credentials::{AddressError, CredentialError, Credentials, TokenStatus, token_hosts};
pub use error::{CheckoutError, FatalError};
pub use home::{Holder, Home, SETTINGS_SCHEMA, SaveError, SettingsError, SettingsFile};
pub use jobs::{Retried, ScheduledJobStatus, ticket::Preview};
pub use nightjar_exec::{Clock, SystemClock};
pub use nightjar_files::{Lock, PathError, replace_file};
pub use nightjar_git::{ChangedFile, unattended};
pub use nightjar_store::{RunFilter, StoreError};
pub use pictures::Picture;
pub use repo::{demo_forge::DEMO_FORGE_FILE, proposals::Proposal, user_at_host};
pub use review::Review;
pub use scheduler::Mode;
pub use signals::StopSignals;
pub use tickets::NameError;
pub use tonight::NightPlanner;
pub use webhooks::{PairError, Webhooks};
pub use worker::{Handle, Worker};
