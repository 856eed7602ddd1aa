//! Reads the `PATH` of the user's login shell. A desktop starts programs without the shell's
//! profile, which is where nvm, mise, asdf and Homebrew add themselves.

use std::{collections::BTreeMap, env, ffi::OsStr, time::Duration};

use crate::{command::CommandSpec, environment::Environment, local::Local};

const TIME_LIMIT: Duration = Duration::from_secs(15);
const MARKER: &str = "nightjar-environment";

/// `environment` with the login shell's `PATH` and `SSH_AUTH_SOCK`. The shell's other variables are
/// kept apart, for `pass_env` and the settings of package managers.
pub async fn with_login_shell(mut environment: Environment) -> Environment {
    environment.profile.get_or_insert_default();
    let Some(shell) = environment.get("SHELL").filter(|_| cfg!(unix)) else { return environment };
    let ShellVariables { path, ssh_agent, exported } = match ask(shell, &environment).await {
        Ok(variables) => variables,
        Err(cause) => {
            tracing::warn!(
                "The login shell did not tell its PATH ({cause}). \
                 If an agent is not found, give its full path in workspace.toml"
            );
            return environment;
        }
    };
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

struct ShellVariables {
    path: String,
    ssh_agent: String,
    exported: BTreeMap<String, String>,
}

async fn ask(shell: &OsStr, environment: &Environment) -> Result<ShellVariables, String> {
    // Handing over to sh makes this the same in fish. The marker sets it off from a profile's chatter.
    let script = format!(
        r#"/bin/sh -c 'printf "\0%s\0%s\0%s\0" {MARKER} "$PATH" "$SSH_AUTH_SOCK"; /usr/bin/env -0'"#
    );
    // Interactive too, because most installers write to .bashrc or .zshrc.
    let command =
        CommandSpec::new(shell, &environment.home(), environment).args(["-l", "-i", "-c", &script]);
    let output = Local::capture(command, TIME_LIMIT).await.map_err(|error| error.to_string())?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let mut fields = printed.split('\0').skip_while(|field| *field != MARKER).skip(1);
    let (path, ssh_agent) =
        fields.next().zip(fields.next()).ok_or("it ended before it answered")?;
    let pairs = fields.filter_map(|field| field.split_once('='));
    let exported = pairs.map(|(name, value)| (name.into(), value.into())).collect();
    Ok(ShellVariables { path: path.into(), ssh_agent: ssh_agent.into(), exported })
}
