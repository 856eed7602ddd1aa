//! A run on a real repository, with a fake agent and fake checks, for the tests of the stages.

use std::{fs, process::Command, sync::Arc};

use futures_util::future::BoxFuture;
use nightjar_agents::{AgentDriver, Progress, Turn, TurnEnd, TurnReport};
use nightjar_exec::{
    CommandSpec, Environment, SystemClock, Workspace,
    process::{Child, ProcessError},
};
use nightjar_git::{Caches, Worktree};
use nightjar_model::{
    branch::CommitId,
    config::Config,
    ids::RunId,
    run::{AgentReport, Effect, Run, RunState, Stage},
    text::pattern,
    ticket::TicketName,
    transcript::EventKind,
};
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::{ActiveRun, Entry, RunLoop, Stop};
use crate::{
    context::Context,
    home::Home,
    jobs,
    repo::{OpenRepo, worktrees},
    tickets::{self, TicketCache},
};

#[path = "../../../model/tests/examples/mod.rs"]
mod examples;

pub(crate) use examples::{a_run, a_target};

/// Follows the lines of its prompt that read `on STAGE write FILE` or `on review VERDICT`. It
/// leaves its prompt in the transcript, and its stage as its summary.
struct FakeAgent;

#[async_trait::async_trait]
impl AgentDriver for FakeAgent {
    async fn run(
        &self,
        _: &dyn Workspace,
        turn: Turn<'_>,
        on_progress: &mut (dyn FnMut(Progress) + Send),
        _: BoxFuture<'_, ()>,
    ) -> TurnReport {
        on_progress(Progress::Event(EventKind::Message.saying(turn.prompt)));
        let mut report =
            AgentReport { summary: Some(format!("Did {}", turn.stage)), ..AgentReport::default() };
        for line in turn.prompt.lines() {
            match line.split(' ').collect::<Vec<_>>()[..] {
                ["on", stage, "write", file] if stage == turn.stage => {
                    fs::write(turn.worktree.join(file), "new\n").unwrap()
                }
                ["on", "review", verdict] if turn.is_review => {
                    report.verdict = serde_json::from_value(verdict.into()).ok()
                }
                _ => {}
            }
        }
        TurnEnd::Finished(Box::new(report)).into()
    }
}

/// Runs git for real, and answers the checks `needs FILE`, `needs FILE if OTHER`, `formats FILE` and
/// `stamps FILE` itself.
struct FakeWorkspace(Arc<dyn Workspace>);

#[async_trait::async_trait]
impl Workspace for FakeWorkspace {
    fn environment(&self) -> &Environment {
        self.0.environment()
    }

    async fn spawn(&self, command: CommandSpec) -> Result<Child, ProcessError> {
        if !command.is_shell {
            return self.0.spawn(command).await;
        }
        let (verb, name) = command.args.last().unwrap().to_str().unwrap().split_once(' ').unwrap();
        let (name, condition) = name.split_once(" if ").unwrap_or((name, "."));
        let file = command.folder.join(name);
        match verb {
            "needs" if !file.exists() && command.folder.join(condition).exists() => {
                return Ok(Child::exited(1, &format!("{name} is missing\n"), ""));
            }
            "formats" => fs::write(file, "formatted\n").unwrap(),
            "stamps" => fs::write(file, Uuid::new_v4().to_string()).unwrap(),
            _ => {}
        }
        Ok(Child::exited(0, "", ""))
    }
}

/// A home whose one repository has the task `greet`.
pub(crate) struct Fixture {
    pub context: Arc<Context>,
    config: Arc<Config>,
    _folder: TempDir,
}

impl Fixture {
    pub(crate) const RUN: RunId = RunId(1);

    /// `settings` are added to the repository's table, and `script` to the task.
    pub(crate) fn new(settings: &str, script: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        let remote = root.join("remote");
        fs::create_dir_all(remote.join("backlog/todo")).unwrap();
        fs::write(remote.join("backlog/todo/greet.md"), format!("# Add a greeting\n\n{script}\n"))
            .unwrap();
        fs::write(root.join(".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n")
            .unwrap();
        let path = std::env::var_os("PATH").unwrap();
        for args in ["init -qb main", "add .", "commit -qm Begin"] {
            let mut git = Command::new("git");
            git.args(args.split(' '))
                .current_dir(&remote)
                .env_clear()
                .env("HOME", root)
                .env("PATH", &path);
            assert!(git.status().unwrap().success());
        }
        let home = Home::at(root.join("home"));
        home.prepare().unwrap();
        let toml = format!(
            "[defaults]\nagent = 'fake'\n[agents.fake]\ncommand = ['git']\n\
             [worker]\nsandbox = 'off'\nmax_fix_rounds = 1\n\
             [[repos]]\nname = 'app'\nremote = {remote:?}\n{settings}\n"
        );
        fs::write(home.config_file(), toml).unwrap();
        let config = Arc::new(home.read_config().unwrap());
        let environment = Environment::default().with("HOME", root).with("PATH", path);
        Self {
            context: Context::open(home, environment, Arc::new(SystemClock)).unwrap(),
            config,
            _folder: folder,
        }
    }

    /// Claims the task as if the repository had a forge.
    pub(crate) async fn claim(&self) -> Box<ActiveRun> {
        let (wanted, _) =
            tickets::find(&self.context, &self.config, &TicketName("greet".into())).await.unwrap();
        let cache = TicketCache::default();
        let claimed = jobs::ticket::start(
            &self.context,
            &self.config,
            &cache,
            &wanted,
            &CancellationToken::new(),
        )
        .await;
        let mut active = claimed.unwrap().unwrap();
        let ActiveRun { run, repo, worktree, .. } = &mut *active;
        let workspace = Arc::new(FakeWorkspace(worktree.workspace.clone()));
        *worktree = Worktree::of(
            &repo.clone,
            worktrees::paths(repo, &run.branch),
            &run.branch,
            workspace,
            Caches::default(),
        );
        self.context.store.update_state(run.id, |state| state.target.has_forge = true).unwrap();
        active
    }

    pub(crate) async fn enter(&self, entry: Entry) {
        let run_loop = RunLoop {
            drivers: |_| &FakeAgent,
            ..RunLoop::new(self.context.clone(), Arc::default())
        };
        let stop = Stop::new(CancellationToken::new(), CancellationToken::new());
        run_loop.run(&self.config, entry, stop).await.unwrap();
    }

    /// Claims the task, and runs it until it ends or waits.
    pub(crate) async fn work(&self) {
        self.enter(Entry::Active(self.claim().await)).await;
    }

    /// Wakes the first parked run that has mail, and returns it.
    pub(crate) async fn wake_next(&self) -> RunId {
        let id = self.context.store.due_members().unwrap()[0].id;
        self.enter(Entry::Woken(id)).await;
        id
    }

    pub(crate) fn run(&self) -> Run {
        self.context.store.existing_run(Self::RUN).unwrap()
    }

    pub(crate) fn state(&self) -> RunState {
        self.context.store.run_state(Self::RUN).unwrap()
    }

    pub(crate) fn stages_begun(&self) -> Vec<Stage> {
        self.context
            .store
            .stages_begun(Self::RUN)
            .unwrap()
            .into_iter()
            .map(|(stage, _)| stage)
            .collect()
    }

    pub(crate) async fn tip(&self) -> CommitId {
        let run = self.run();
        let repo = OpenRepo::open(&self.context, &self.config, &run.repo).await.unwrap();
        repo.clone.tip(&run.branch).await.unwrap()
    }

    /// Each prompt that the agent of `run` was given, with no commit's id in it.
    pub(crate) fn prompts(&self, run: RunId) -> Vec<String> {
        let entries =
            crate::transcript::Page::read(&self.context.home, run, None, None).unwrap().entries;
        let said = entries.into_iter().filter(|entry| entry.event.kind == EventKind::Message);
        said.map(|entry| without_commit_ids(&entry.event.text)).collect()
    }

    /// The text of the pull request that the run has left for the outbox.
    pub(crate) fn pull_request(&self) -> String {
        loop {
            let pending = self.context.store.next_effect(Self::RUN).unwrap().unwrap();
            if let Effect::OpenPull(pull) = pending.effect {
                let body =
                    pattern(r" in [\d.]+ m?s").replace_all(&pull.body, " in TIME").into_owned();
                return without_commit_ids(&format!("{}\n\n{body}", pull.title));
            }
            self.context.store.effect_done(&pending).unwrap();
        }
    }
}

fn without_commit_ids(text: &str) -> String {
    let is_id = |word: &&str| word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let ids = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(is_id);
    ids.fold(text.to_owned(), |text, id| text.replace(id, "COMMIT"))
}
