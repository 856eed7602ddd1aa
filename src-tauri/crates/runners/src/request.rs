//! Turning a command that was written for this machine into one for a container.

use std::{
    collections::BTreeMap,
    ffi::OsStr,
    path::{Path, PathBuf},
};

use nightjar_exec::{Access, CACHE_VARIABLES, CommandSpec, Environment, PathRule};

use crate::{
    link::{Request, Variable},
    paths::Places,
};

/// Git's settings are in the home there, which older versions of git need.
const NOT_SENT: [&str; 2] = ["GIT_CONFIG_GLOBAL", "GIT_CEILING_DIRECTORIES"];

/// The files of certificates that `environment` names, as behind a company's proxy.
pub(crate) fn certificates(environment: &Environment) -> impl Iterator<Item = PathRule> {
    let is_certificate = |name: &str| {
        let name = name.to_ascii_uppercase();
        ["CERT", "_CA", "CAFILE"].iter().any(|it| name.contains(it)) && !name.contains("CLIENT")
    };
    let named = environment.variables().filter(move |(name, _)| is_certificate(name));
    let files = named.map(|(_, file)| PathBuf::from(file));
    files.filter(|it| it.is_absolute() && it.is_file()).map(|file| (file, Access::Read))
}

/// `copied` are the paths that the container has a copy of, and `keys` what its Secret holds.
pub(crate) fn of(
    command: &CommandSpec,
    places: &Places,
    copied: &[&Path],
    keys: &BTreeMap<String, String>,
) -> Request {
    let translate = |text: &OsStr| places.translate(&text.to_string_lossy(), copied);
    let words = if command.is_shell {
        // The line is the user's own, and written for the image.
        let line = command.args.last().map(|it| it.to_string_lossy().into_owned());
        vec!["/bin/sh".into(), "-c".into(), line.unwrap_or_default()]
    } else {
        let is_git = Path::new(&command.program).file_stem().is_some_and(|it| it == "git");
        let program = if is_git { "git".into() } else { translate(&command.program) };
        [program].into_iter().chain(command.args.iter().map(|it| translate(it))).collect()
    };

    let environment = command.environment.clone().portable().without(NOT_SENT);
    let environment = environment.with("HOME", &places.home);
    let set = environment.variables().map(|(name, value)| {
        let is_folder_of_copies = name == "HOME" || name.starts_with("XDG_") || {
            Path::new(value).is_absolute() && copied.iter().any(|it| it.starts_with(value))
        };
        match keys.get(name) {
            Some(key) if *value == **key => Variable::FromSecret(name.into()),
            _ if is_folder_of_copies => Variable::Set(name.into(), places.inside(value.as_ref())),
            _ => Variable::Set(name.into(), translate(value)),
        }
    });
    // An image may keep these where only root can write.
    let unset = CACHE_VARIABLES.map(|name| Variable::Unset(name.into()));
    Request {
        folder: places.inside(&command.folder),
        ports: Vec::new(),
        variables: unset.into_iter().chain(set).collect(),
        words,
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_command_gets_the_images_tools_its_own_files_and_its_key_from_the_secret() {
        let worktree = Path::new("/w/feature-a");
        let places = Places::new(worktree, "app", Path::new("/w/.feature-a"), "/home/me".into());
        let environment = Environment::default()
            .with("PATH", "/home/me/bin")
            .with("JAVA_HOME", "/opt/java")
            .with("KEY", "secret")
            .with("AGENT_HOME", "/home/me/.config")
            .with("OUTCOME", "/w/.feature-a/scratch/outcome.json");
        let command = CommandSpec::new("agent", &worktree.join("src"), &environment);
        let keys = [("KEY".to_owned(), "secret".to_owned())].into();
        let request = of(&command, &places, &[Path::new("/home/me/.config/agent")], &keys);

        assert_eq!(request.folder, "/var/tmp/nightjar/work/app/src");
        let set =
            |name: &str, below| Variable::Set(name.into(), format!("/var/tmp/nightjar/{below}"));
        let expected = [
            set("AGENT_HOME", "home/.config"),
            set("HOME", "home"),
            Variable::FromSecret("KEY".into()),
            set("OUTCOME", "work/.feature-a/scratch/outcome.json"),
        ];
        assert_eq!(request.variables[CACHE_VARIABLES.len()..], expected);
    }
}
