//! Nightjar's rules and data. Nothing here does I/O or reads a clock: time comes in as an argument.

pub mod alert;
pub mod backlog;
pub mod backoff;
pub mod branch;
pub mod change;
pub mod check;
pub mod ci_log;
pub mod claim;
pub mod closing;
pub mod config;
pub mod conventions;
pub mod dependency;
pub mod description;
pub mod estimate;
pub mod evidence;
pub mod feedback;
pub mod hint;
pub mod ids;
pub mod issue;
pub mod missed_window;
pub mod network;
pub mod packages;
pub mod pause;
pub mod pull;
pub mod queue;
pub mod quotation;
pub mod recurrence;
pub mod request;
pub mod retry;
pub mod routing;
pub mod run;
pub mod schedule;
pub mod secrets;
pub mod start_conditions;
pub mod status;
pub mod team;
pub mod test_results;
pub mod text;
pub mod ticket;
pub mod transcript;
pub mod trust;
pub mod visible;

/// A moment of wall time.
pub type Timestamp = chrono::DateTime<chrono::Utc>;
