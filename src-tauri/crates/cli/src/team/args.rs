//! The commands about the organisation. Their names are public, and stay as they are.

use clap::Subcommand;
use nightjar_model::ids::{Name, RunId};

use crate::shared_args::{Format, run_number};

#[derive(Subcommand)]
pub(crate) enum TeamCommand {
    /// Show the employees of org/, and who reports to whom
    Org {
        /// First add a lead, a builder and a reviewer
        #[arg(long)]
        starter: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Show the trees of sessions, with their Todos
    Sessions {
        /// Only the tree of this run or session
        #[arg(value_parser = run_number)]
        run: Option<RunId>,
        #[command(flatten)]
        format: Format,
    },
    /// Write to a run or a session that is at work. Its agent takes a turn for it
    Message {
        /// Its number in `nightjar runs` or `nightjar sessions`
        #[arg(value_parser = run_number)]
        session: RunId,
        text: String,
    },
    /// List what waits for your decision
    Approvals {
        #[command(flatten)]
        format: Format,
        #[command(subcommand)]
        command: Option<Decision>,
    },
    /// List the procedures of workflows/
    Workflows {
        #[command(flatten)]
        format: Format,
        #[command(subcommand)]
        command: Option<WorkflowCommand>,
    },
}

#[derive(Subcommand)]
pub(crate) enum Decision {
    /// Allow it
    Approve {
        id: i64,
        /// For whoever asked
        note: Option<String>,
    },
    /// Refuse it
    Deny {
        id: i64,
        /// For whoever asked
        note: Option<String>,
    },
}

#[derive(Subcommand)]
pub(crate) enum WorkflowCommand {
    /// Run one now. Its changes become one pull request
    Start {
        #[arg(value_parser = |name: &str| Name::try_from(name.to_owned()))]
        name: Name,
        /// Every step reads it
        input: Option<String>,
        /// [default: the first]
        #[arg(long)]
        repo: Option<String>,
    },
}
