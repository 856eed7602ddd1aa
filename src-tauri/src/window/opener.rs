//! The tray's end: starting the window's process, and writing to it.

use std::{env, io, path::PathBuf, process::Stdio};

use anyhow::{Context, Result};
use tokio::{
    io::AsyncWriteExt,
    process::{Child, ChildStdin, Command},
    task::JoinHandle,
};

use super::{COMMAND, Order};

pub(crate) struct Opener {
    /// Asked for early: once an upgrade has replaced the file, Linux gives another name.
    program: PathBuf,
    window: Option<(ChildStdin, JoinHandle<()>)>,
}

impl Opener {
    pub(crate) fn new() -> io::Result<Self> {
        Ok(Self { program: env::current_exe()?, window: None })
    }

    pub(crate) fn is_open(&self) -> bool {
        self.window.as_ref().is_some_and(|(_, ended)| !ended.is_finished())
    }

    pub(crate) async fn show(&mut self, url: String, raise: bool) -> Result<()> {
        let line = format!("{}\n", serde_json::json!(Order { url: url.parse()?, raise }));
        if let Some((orders, _)) = &mut self.window
            && orders.write_all(line.as_bytes()).await.is_ok()
        {
            return Ok(());
        }
        if raise {
            let started = Command::new(&self.program).arg(COMMAND).stdin(Stdio::piped()).spawn();
            let mut child = started.context("the window cannot be opened")?;
            let mut orders = child.stdin.take().context("the window has no input")?;
            orders.write_all(line.as_bytes()).await?;
            self.window = Some((orders, tokio::spawn(log_a_crash(child))));
        }
        Ok(())
    }
}

async fn log_a_crash(mut window: Child) {
    if let Ok(status) = window.wait().await
        && !status.success()
    {
        tracing::warn!(
            "The window has crashed ({status}). Work goes on, and the tray opens it again"
        );
    }
}
