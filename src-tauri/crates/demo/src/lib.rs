//! The demo: a throwaway home and repository. Only the agent and the forge are stand-ins.

mod sample;
pub mod stand_in;

use std::{
    env, fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

use nightjar_exec::{CommandSpec, Environment, Executors, Local, process::ProcessError};
use nightjar_model::{config::Sandbox, morning::Tally};
use nightjar_worker::{DEMO_FORGE_FILE, Home};

use stand_in::Pace;

const GIT_SETTINGS: &str = "[user]\n\tname = Nightjar demo\n\temail = demo@localhost\n";

/// On Windows, it is git that knows where a shell is.
const CHECK: &str = if cfg!(windows) {
    r#"git -c "alias.check=!sh tests/greet_test.sh" check"#
} else {
    "sh tests/greet_test.sh"
};

/// What the report has once the demo has done its tasks.
pub const MORNING: Tally =
    Tally { to_answer: 1, ready: 3, look_closely: 0, blocked: 1, reports: 0, failed: 1 };

pub struct Demo {
    pub home: Home,
    /// It is bare.
    pub repository: PathBuf,
    /// It keeps the user's git settings out, so that no hook or signing key is asked for.
    pub environment: Environment,
}

#[derive(Debug, thiserror::Error)]
pub enum DemoError {
    #[error("the demo's files cannot be written: {0}")]
    Files(#[from] io::Error),
    #[error(transparent)]
    Process(#[from] ProcessError),
    #[error("git cannot make the demo's repository: {0}")]
    Git(String),
}

impl Demo {
    /// Fills `folder`. This program must answer [`stand_in::COMMAND`] with [`stand_in::work`].
    pub async fn create(folder: &Path, base: Environment, pace: Pace) -> Result<Self, DemoError> {
        let git_settings = folder.join("gitconfig");
        write(&git_settings, GIT_SETTINGS)?;
        let environment = nightjar_worker::unattended(base)
            .with("GIT_CONFIG_GLOBAL", git_settings)
            .with("GIT_CONFIG_NOSYSTEM", "1");
        // Its agent is Nightjar's own, so the demo is safe to watch where no sandbox works.
        let executors = Executors::new(Local::default(), folder.to_owned());
        let has_sandbox = executors.choose(Sandbox::Auto, &environment).await.executor().is_ok();
        let sandbox = if has_sandbox { Sandbox::Auto } else { Sandbox::Off };
        let home = Home::at(folder.join("home"));
        let (files, repository) = (folder.join("files"), folder.join("greeter.git"));
        write(home.config_file(), &settings(pace, sandbox)?)?;
        sample::files().try_for_each(|(path, text)| write(&files.join(path), text))?;
        write(&repository.join(DEMO_FORGE_FILE), "[]")?;

        let demo = Self { home, repository, environment };
        demo.git(&["init", "--bare", "--initial-branch=main"]).await?;
        let from_files = ["--git-dir=.", "--work-tree=../files"];
        demo.git(&[&from_files[..], &["add", "--all"]].concat()).await?;
        demo.git(&[&from_files[..], &["commit", "--message=Greet the world"]].concat()).await?;
        fs::remove_dir_all(files)?;
        Ok(demo)
    }

    async fn git(&self, args: &[&str]) -> Result<(), DemoError> {
        let program = self.environment.locate("git", &self.repository)?;
        let command = CommandSpec::new(program, &self.repository, &self.environment).args(args);
        let output = Local::capture(command, Duration::from_mins(1)).await?;
        let complaint = || DemoError::Git(String::from_utf8_lossy(&output.stderr).trim().into());
        output.status.success().then_some(()).ok_or_else(complaint)
    }
}

fn settings(pace: Pace, sandbox: Sandbox) -> io::Result<String> {
    let mut command = vec![env::current_exe()?.display().to_string(), stand_in::COMMAND.into()];
    command.extend((pace == Pace::Watchable).then(|| "--slowly".into()));
    Ok(format!(
        r#"[workspace]
dashboard_port = 0

[defaults]
agent = "stand-in"

[worker]
sandbox = "{sandbox}"
min_battery_percent = 0
min_free_disk_mb = 64

[agents.stand-in]
command = {}

[[repos]]
name = "greeter"
remote = "../greeter.git"
forge = "demo"
verify = ['{CHECK}']
"#,
        toml::Value::from(command),
    ))
}

fn write(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, text)
}
