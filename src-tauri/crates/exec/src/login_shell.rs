//! A desktop starts programs without the user's shell profile, which is where nvm, mise, asdf and
//! Homebrew put themselves on the `PATH`.

use std::{collections::BTreeMap, env, path::Path, time::Duration};

use crate::{Environment, process};

const TIME_LIMIT: Duration = Duration::from_secs(15);
const MARKER: &str = "nightjar-environment";

/// `environment` with the login shell's `PATH` and `SSH_AUTH_SOCK`. The shell's other variables are
/// kept apart, for `pass_env` and the settings of package managers.
pub async fn with_login_shell(mut environment: Environment) -> Environment {
    environment.profile.get_or_insert_default();
    let Some((path, ssh_agent, exported)) = ask(&environment).await else { return environment };
    environment.profile = Some(exported);
    let mut folders: Vec<_> = env::split_paths(&path).collect();
    for folder in env::split_paths(environment.get("PATH").unwrap_or_default()) {
        if !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    folders.retain(|folder| !folder.as_os_str().is_empty());
    if let Ok(path) = env::join_paths(folders) {
        environment = environment.with("PATH", path);
    }
    if ssh_agent.is_empty() { environment } else { environment.with("SSH_AUTH_SOCK", ssh_agent) }
}

/// Asks the login shell again, if it was asked before: something may have been installed since.
pub async fn refreshed(environment: Environment) -> Environment {
    if environment.profile.is_some() { with_login_shell(environment).await } else { environment }
}

async fn ask(environment: &Environment) -> Option<(String, String, BTreeMap<String, String>)> {
    let shell = environment.get("SHELL").filter(|_| cfg!(unix))?;
    // Handing over to sh makes this the same in fish. The marker sets it off from a profile's chatter.
    let script = format!(
        r#"/bin/sh -c 'printf "\0%s\0%s\0%s\0" {MARKER} "$PATH" "$SSH_AUTH_SOCK"; /usr/bin/env -0'"#
    );
    let home = environment.resolve("~", Path::new("/"));
    let mut command = environment.command(shell, &home);
    // Interactive too, because most installers write to .bashrc or .zshrc.
    command.args(["-l", "-i", "-c", &script]);
    let answer =
        process::capture(command, &[], TIME_LIMIT).await.map_err(|error| error.to_string());
    let answer = answer.and_then(|output| {
        let printed = String::from_utf8_lossy(&output.stdout);
        let mut fields =
            printed.split('\0').skip_while(|field| *field != MARKER).skip(1).map(str::to_owned);
        let (path, ssh_agent) =
            fields.next().zip(fields.next()).ok_or("it ended before it answered")?;
        let exported = fields.filter_map(|field| {
            field.split_once('=').map(|(name, value)| (name.into(), value.into()))
        });
        Ok((path, ssh_agent, exported.collect()))
    });
    answer
        .inspect_err(|cause| {
            tracing::warn!(
                "The login shell did not tell its PATH ({cause}). \
                 If an agent is not found, give its full path in workspace.toml"
            );
        })
        .ok()
}
