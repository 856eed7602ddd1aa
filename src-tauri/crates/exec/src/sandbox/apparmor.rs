//! Ubuntu 24.04 and later let a program make a sandbox only if an AppArmor profile says that it may.

use std::{env, fs, path::PathBuf};

const RESTRICTION: &str = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

/// The command that lets this program make a sandbox, if AppArmor is what keeps it from that.
pub(super) fn cure() -> Option<String> {
    fs::read_to_string(RESTRICTION).ok().filter(|it| it.trim() == "1")?;
    // An AppImage's own path differs at each start, and what it starts keeps its profile.
    let program = env::var_os("APPIMAGE").map(PathBuf::from).or_else(|| env::current_exe().ok())?;
    Some(command_for(program.to_str()?))
}

/// The profile confines nothing. It covers both of Nightjar's programs, and what they start.
fn command_for(program: &str) -> String {
    let escaped = |path: &str| -> String {
        path.chars()
            .flat_map(|c| ["\\\"*?[]{}^".contains(c).then_some('\\'), Some(c)])
            .flatten()
            .collect()
    };
    let paths = match program.strip_suffix("-app").unwrap_or(program) {
        cli if cli.ends_with("/nightjar") => escaped(cli) + "{,-app}",
        _ => escaped(program),
    };
    let profile = format!(
        "abi <abi/4.0>, profile nightjar-local \"{paths}\" flags=(unconfined) {{ userns, }}"
    );
    let file = "/etc/apparmor.d/nightjar-local";
    let quoted = profile.replace('\'', r"'\''");
    format!("echo '{quoted}' | sudo tee {file} && sudo apparmor_parser -r {file}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_names_this_install_alone() {
        let command = command_for("/home/me/.cargo/bin/nightjar-app");
        assert!(command.contains(r#" "/home/me/.cargo/bin/nightjar{,-app}" flags"#), "{command}");
        let command = command_for("/home/it's [*]/Nightjar.AppImage");
        assert!(command.contains(r#" "/home/it'\''s \[\*\]/Nightjar.AppImage" "#), "{command}");
    }
}
