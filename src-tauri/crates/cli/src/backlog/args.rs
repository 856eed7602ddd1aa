//! The arguments of `nightjar backlog`.

use clap::{Args, Subcommand};
use nightjar_model::{backlog::Backend, config::parse_keyword};

#[derive(Args)]
pub(crate) struct BacklogArgs {
    /// Print JSON, for programs
    #[arg(long, global = true)]
    pub(super) json: bool,
    /// Who claims a task [default: user@host]
    #[arg(long, global = true, value_name = "NAME")]
    pub(super) claimer: Option<String>,
    #[command(subcommand)]
    pub(super) command: BacklogCommand,
}

#[derive(Subcommand)]
pub(super) enum BacklogCommand {
    /// Set up a backlog, and commit it
    Init {
        /// maildir-git, or maildir-shared to keep this clone's worktrees from taking the same task
        #[arg(long, default_value_t, value_parser = parse_keyword::<Backend>)]
        backend: Backend,
    },
    /// Write a task, and commit it
    Add(AddArgs),
    /// Show every task by stage, the ready ones in pickup order
    List,
    /// Claim a task
    Take {
        /// Its dependencies are not looked at [default: the first that is ready]
        slug: Option<String>,
    },
    /// Move a task to the next stage
    Advance {
        slug: String,
        /// The pull request, for the step into done/
        #[arg(long, value_name = "URL")]
        pr: Option<String>,
    },
    /// Log a note on a task that you have claimed
    Progress(PullComment),
    /// End a task in flight without doing it
    Cancel(PullComment),
    /// Move a task in flight to failed/
    Fail(PullComment),
    /// Take over a claim that has timed out or is orphaned
    Rescue { slug: String },
    /// Move a failed task back to todo/
    Retry(PullComment),
    /// Find what is stuck, and mend what needs no judgement
    Maintain {
        /// Mend nothing
        #[arg(long)]
        dry_run: bool,
    },
}

#[derive(Args)]
pub(super) struct PullComment {
    pub slug: String,
    /// The note, or the reason
    #[arg(required = true)]
    pub words: Vec<String>,
}

#[derive(Args)]
pub(super) struct AddArgs {
    pub title: String,
    /// [default: from the title]
    #[arg(long)]
    pub slug: Option<String>,
    /// Markdown, or - to read it from standard input
    #[arg(long, short, default_value = "", hide_default_value = true)]
    pub description: String,
    /// The lowest goes first
    #[arg(long, allow_negative_numbers = true)]
    pub priority: Option<i64>,
    /// How long a claim holds, such as 6h
    #[arg(long)]
    pub timeout: Option<String>,
    #[arg(long)]
    pub arc: Option<String>,
    /// A task that must be done first; repeat for more
    #[arg(long, value_name = "SLUG")]
    pub depends_on: Vec<String>,
}
