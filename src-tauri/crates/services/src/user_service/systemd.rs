//! The service on Linux: a systemd unit in `~/.config/systemd/user`.

use std::{
    env,
    path::{Path, PathBuf},
};

use super::{Commands, Program, SECONDS_TO_STOP, ServiceError, UserService, words};

pub(super) fn unit(program: &Program, home: &Path) -> Result<UserService, ServiceError> {
    let name = format!("{}.service", program.name);
    let settings = env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
    let [own, arguments @ ..] = &program.words;
    if own.contains(['"', '\'', '\\']) {
        return Err(ServiceError::UnsupportedPath(own.clone()));
    }
    // The colon keeps a dollar sign from being read as a variable.
    let start =
        [quoted(&format!(":{own}")), arguments.each_ref().map(|it| quoted(it)).join(" ")].join(" ");
    let path = quoted(&format!("PATH={}", program.path));
    // With `mixed`, the worker alone is asked to stop, and ends its agents itself.
    let text = format!(
        "[Unit]\nDescription=Nightjar worker\n\n\
         [Service]\nExecStart={start}\nEnvironment={path}\nRestart=on-failure\nRestartSec=30\n\
         KillMode=mixed\nOOMPolicy=continue\nTimeoutStopSec={SECONDS_TO_STOP}\n\n\
         [Install]\nWantedBy=default.target\n"
    );
    let reload = words(["systemctl", "--user", "daemon-reload"]);
    let commands = Commands {
        status: words(["systemctl", "--user", "is-active", &name]),
        start: vec![reload.clone(), words(["systemctl", "--user", "enable", "--now", &name])],
        stop: words(["systemctl", "--user", "disable", "--now", &name]),
        reload: Some(reload),
        linger: Some(words(["loginctl", "--no-ask-password", "enable-linger"])),
    };
    Ok(UserService {
        to_add_variables: format!("with Environment= lines in `systemctl --user edit {name}`"),
        file: settings.unwrap_or(home.join(".config")).join("systemd/user").join(name),
        text,
        commands,
    })
}

fn quoted(word: &str) -> String {
    let escapes = [('\\', r"\\"), ('"', "\\\""), ('\n', r"\n"), ('\r', r"\r"), ('%', "%%")];
    format!(
        "\"{}\"",
        escapes.iter().fold(word.to_owned(), |word, (from, to)| word.replace(*from, to))
    )
}
