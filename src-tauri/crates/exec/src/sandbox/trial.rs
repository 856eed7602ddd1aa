//! The trial launch, which proves that a sandbox confines. That it starts is not enough.

use std::{
    env, fs,
    future::pending,
    io,
    net::{Ipv4Addr, TcpListener, TcpStream},
    path::Path,
    process,
    sync::Arc,
};

use nightjar_model::{packages::Logins, text::one_line};

use super::Sandbox;
use crate::{
    command::{Access, CommandSpec},
    environment::Environment,
    no_sandbox::NoSandbox,
    workspace::{Executor, SandboxFolders, WorkspaceSpec},
};

/// The first argument with which this program is the trial's command. The canary and a port follow.
const COMMAND: &str = "__trial";
const CONFINED: &str = "confined";
const FILE_LEAK: &str = "a file outside it could be read";
const NETWORK_LEAK: &str = "a port outside it could be reached";

/// Has a command inside try to read a file and to reach a listener that were made for it in `parent`.
/// It has no time limit, because a machine that is only slow must not be taken for one with no sandbox.
pub(super) async fn prove(
    sandbox: &Sandbox,
    user: &Environment,
    parent: &Path,
) -> Result<(), NoSandbox> {
    let printed = launch(sandbox, user, parent).await;
    let printed = printed.map_err(|cause| NoSandbox::DoesNotStart(cause.to_string()))?;
    match printed.lines().last().unwrap_or_default() {
        CONFINED => Ok(()),
        leak @ (FILE_LEAK | NETWORK_LEAK) => Err(NoSandbox::DoesNotConfine(leak.into())),
        "" => Err(NoSandbox::DoesNotStart("it ran nothing".into())),
        _ => Err(NoSandbox::DoesNotStart(one_line(&printed))),
    }
}

async fn launch(sandbox: &Sandbox, user: &Environment, parent: &Path) -> io::Result<String> {
    let folder = tempfile::tempdir_in(parent)?;
    let [worktree, canary] = ["worktree", "canary"].map(|name| folder.path().join(name));
    fs::create_dir(&worktree)?;
    fs::write(&canary, "canary")?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let spec = WorkspaceSpec {
        environment: user.ordinary(),
        user,
        rules: vec![(parent.to_owned(), Access::Hidden), (worktree.clone(), Access::Write)],
        worktree: worktree.clone(),
        worktree_inside: worktree.clone(),
        folders: SandboxFolders {
            run: folder.path().join("run"),
            packages: folder.path().join("packages"),
            agents: folder.path().join("agents"),
        },
        logins: Logins::Withheld,
        network: Some(Arc::default()),
    };
    let workspace = sandbox.open(&spec).await.map_err(io::Error::other)?;
    let command = CommandSpec::new(&sandbox.helper, &worktree, workspace.environment())
        .args([COMMAND.as_ref(), canary.as_os_str()])
        .args([listener.local_addr()?.port().to_string()]);
    let command = CommandSpec { runs_users_code: true, ..command };
    let mut printed = String::new();
    let child = workspace.spawn(command).await.map_err(io::Error::other)?;
    let streaming = child.stream(&[], pending::<()>(), |_, line| printed.extend([line, "\n"]));
    streaming.await.map_err(io::Error::other)?;
    Ok(printed)
}

/// If this process is the trial's command, says what it can reach and exits.
pub(super) fn run_if_asked() {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let [role, canary, port] = &arguments[..] else { return };
    let Some(port) = port.to_str().and_then(|it| it.parse().ok()).filter(|_| role == COMMAND)
    else {
        return;
    };
    if fs::read(canary).is_ok() {
        println!("{FILE_LEAK}");
    } else if TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok() {
        println!("{NETWORK_LEAK}");
    } else {
        println!("{CONFINED}");
    }
    process::exit(0);
}
