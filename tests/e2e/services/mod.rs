//! Tests of trackers, forges and webhooks. They may use a real Gitea and the relay.

mod agent_endings;
mod conformance;
mod crashes;
mod forges;
mod issues;
mod limits;
mod machines;
mod relay;
mod remote_changes;
mod requests;
mod rounds;
mod secrets;
mod setup;
mod tokens;
mod unattended_git;
mod vendors;
mod worktrees;
