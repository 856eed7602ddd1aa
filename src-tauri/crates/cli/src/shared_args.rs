//! The arguments that several commands have.

use clap::Args;
use nightjar_model::ids::RunId;

#[derive(Args, Clone, Copy)]
pub(crate) struct Format {
    /// Print JSON, for programs
    #[arg(long)]
    pub json: bool,
}

pub(crate) fn run_number(text: &str) -> Result<RunId, &'static str> {
    text.trim_start_matches('#').parse().map_err(|_| "write a number from `nightjar runs`")
}
