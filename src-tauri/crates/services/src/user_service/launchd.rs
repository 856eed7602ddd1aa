//! The service on macOS: a launch agent in `~/Library/LaunchAgents`.

use std::path::Path;

use serde_json::json;

use super::{Commands, Program, SECONDS_TO_STOP, ServiceError, UserService, words};
use crate::launchd;

pub(super) fn agent(
    program: &Program,
    home: &Path,
    user_id: &str,
) -> Result<UserService, ServiceError> {
    let label = launchd::label(&program.name);
    let file = launchd::file(home, &program.name);
    let keys = json!({
        "EnvironmentVariables": {"PATH": program.path},
        "KeepAlive": {"SuccessfulExit": false},
        "ThrottleInterval": 30,
        "ExitTimeOut": SECONDS_TO_STOP,
    });
    let text = launchd::property_list(&program.name, &program.words, keys)
        .map_err(|cause| ServiceError::File(file.clone(), cause))?;
    let domain = format!("gui/{user_id}");
    let service = format!("{domain}/{label}");
    let commands = Commands {
        status: words(["/bin/launchctl", "print", &service]),
        start: vec![
            words(["/bin/launchctl", "enable", &service]),
            words(["/bin/launchctl", "bootstrap", &domain, &file.to_string_lossy()]),
        ],
        stop: words(["/bin/launchctl", "bootout", &service]),
        reload: None,
        linger: None,
    };
    Ok(UserService {
        file,
        to_add_variables: "with `launchctl setenv NAME VALUE`, at each login".into(),
        text,
        commands,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_path_is_one_argument_and_the_path_variable_is_pinned() {
        let words =
            ["/opt/R&D <new>/nightjar", "worker", "--workspace", "/a b/w.toml"].map(String::from);
        let program =
            Program { name: "n".into(), words: words.clone(), path: "/opt/homebrew/bin".into() };
        let service = agent(&program, "/Users/me".as_ref(), "501").unwrap();
        let keys: serde_json::Value = plist::from_bytes(service.text.as_bytes()).unwrap();
        assert_eq!((&keys["ProgramArguments"], &keys["ExitTimeOut"]), (&json!(words), &json!(120)));
        assert_eq!(keys["EnvironmentVariables"]["PATH"], "/opt/homebrew/bin");
        assert!(
            service
                .manual_steps()
                .ends_with("bootstrap gui/501 /Users/me/Library/LaunchAgents/dev.nightjar.n.plist")
        );
    }
}
