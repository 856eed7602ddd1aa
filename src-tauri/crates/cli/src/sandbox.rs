//! `sandbox`: what it allows, and the commands that change that.

use anyhow::Result;
use clap::Subcommand;
use console::Style;
use nightjar_model::{
    check::Verdict,
    config::{NetworkSetting, Sandbox},
    network::HostPattern,
    status::{NO_SANDBOX_NOTICE, SANDBOX_OFF_ADVICE},
};
use nightjar_worker::{Home, Sandboxes, setup::Setup};

use crate::{
    doctor,
    output::{self, cell, styled},
    shared_args::Format,
    workspace,
};

#[derive(Subcommand)]
pub(crate) enum SandboxCommand {
    /// Let a repository's runs reach a host
    Allow {
        /// Its name in the workspace
        repo: String,
        /// Such as api.example.com, *.example.org or localhost:5432
        host: HostPattern,
    },
    /// Remove a repository's package caches and its last worktree
    ClearCaches {
        /// Its name in the workspace
        repo: String,
    },
    /// Run without a sandbox, so that agents can do whatever you can
    Off,
    /// Confine agents again
    On,
}

pub(crate) async fn change(home: &Home, command: SandboxCommand) -> Result<()> {
    let config = home.read_config()?;
    let sandboxes = Sandboxes::new(workspace::open(home)?);
    let done = match command {
        SandboxCommand::Allow { repo, host } => {
            sandboxes.allow(&repo, &host)?;
            format!("From now on, runs of {repo} may reach {host}.")
        }
        SandboxCommand::ClearCaches { repo } => {
            sandboxes.clear_caches(&config, &repo).await?;
            format!("The caches of {repo} are empty.")
        }
        SandboxCommand::Off => {
            sandboxes.turn(Sandbox::Off)?;
            format!("{NO_SANDBOX_NOTICE}. `nightjar sandbox on` ends that.")
        }
        SandboxCommand::On => {
            sandboxes.turn(Sandbox::Auto)?;
            "From now on, agents run only in a sandbox.".into()
        }
    };
    Ok(output::line(cell(done))?)
}

pub(crate) async fn show(home: &Home, format: Format) -> Result<()> {
    let config = home.read_config()?;
    let context = workspace::open(home)?;
    let check = Setup::new(context.clone()).sandbox(&config).await;
    let repos = Sandboxes::new(context).list(&config).await?;
    if format.json {
        return Ok(output::json(&serde_json::json!({"check": check, "repos": repos}))?);
    }
    let has_list =
        check.verdict == Verdict::Pass && config.worker.network == NetworkSetting::Listed;
    doctor::print(std::slice::from_ref(&check))?;
    if check.verdict == Verdict::Fail {
        output::line(format_args!("{SANDBOX_OFF_ADVICE}."))?;
    }
    for repo in repos {
        let size = indicatif::HumanBytes(repo.cache_bytes);
        output::heading(&cell(format_args!("{} · {size} of caches", repo.repo)))?;
        let hosts = repo.hosts.iter().filter(|_| has_list);
        output::table(hosts.map(|it| [cell(&it.host), styled(&it.why, &Style::new().dim())]))?;
    }
    Ok(())
}
