//! One start of an agent's program: has the session with it, ends it, and judges how that went.

use std::{io, path::Path, pin::pin, time::Duration};

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use nightjar_exec::process::{Child, Ending, ProcessError};
use tokio::{sync::oneshot, time::timeout};

use super::{
    adapter::AcpAdapter,
    client::{Client, Halt},
    connection::Connection,
    session,
    updates::Updates,
};
use crate::{
    command::Variables,
    driver::{Progress, Turn, TurnEnd, TurnReport},
    error::AgentError,
    launch::{Launch, Launcher},
    state::TurnState,
    vendor::Vendor,
};

/// How long an agent gets to save its conversation and exit, once its input is closed.
const EXIT_TIMEOUT: Duration = Duration::from_secs(5);
/// How long its pipes are read after its exit. A daemon may have inherited them.
const PIPE_TIMEOUT: Duration = Duration::from_secs(2);

pub(crate) struct Acp(pub &'static dyn AcpAdapter);

#[async_trait]
impl Launcher for Acp {
    fn vendor(&self) -> &dyn Vendor {
        self.0
    }

    fn prepare(&self, turn: &Turn<'_>, folder: &Path) -> io::Result<Variables> {
        self.0.prepare(turn, folder)
    }

    async fn launch(
        &self,
        launch: Launch<'_>,
        state: &mut TurnState,
        stop: &mut BoxFuture<'_, ()>,
        on_progress: &mut (dyn FnMut(Progress) + Send),
    ) -> TurnReport {
        let turn = launch.turn;
        // Started all the same, it might fall back on a login that it must not have.
        if let Some(problem) = turn.login.problem {
            return TurnEnd::Failed(AgentError::LoggedOut(problem.into())).into();
        }
        let child = launch.workspace.spawn(launch.command().args(self.flags(&turn))).await;
        let Child { stdin, stdout, stderr, mut process } = match child {
            Ok(child) => child,
            Err(error) => return TurnEnd::Failed(error.into()).into(),
        };
        let connection = Connection::new(stdin, stdout, stderr, turn.clock);
        let updates = Updates::new(self.0, turn, state, on_progress);
        let mut client = Client::new(turn, connection, updates, stop);

        let mut result = Err(Halt::Closed);
        let (tell_end, session_end) = oneshot::channel();
        let ending = {
            let mut talking = pin!(async {
                result = session::run(&mut client, self.0).await;
                let is_broken = matches!(
                    result,
                    Err(Halt::Failed(AgentError::Protocol(_) | AgentError::Silent(_)))
                );
                tell_end.send(if is_broken { Duration::ZERO } else { EXIT_TIMEOUT }).ok();
                if !is_broken {
                    client.close().await;
                }
            });
            let mut waiting = pin!(process.wait_or_stop(async {
                turn.clock.awake_for(session_end.await.unwrap_or_default()).await;
            }));
            tokio::select! {
                () = &mut talking => waiting.await,
                ending = &mut waiting => {
                    timeout(PIPE_TIMEOUT, talking).await.ok();
                    ending
                }
            }
        };
        report(launch, client.updates, result, ending)
    }
}

impl Acp {
    /// Those that the user's own command does not have already.
    fn flags(&self, turn: &Turn<'_>) -> Vec<String> {
        let agent = &turn.login.agent;
        let name = |flag: &str| flag.split('=').next().unwrap_or_default().to_owned();
        let mut flags = self.0.flags(turn);
        flags.retain(|flag| agent.command.args.iter().all(|own| name(own) != name(flag)));
        let model = agent.model.as_ref().filter(|_| self.0.has_model_flag());
        flags.extend(model.map(|model| format!("--model={model}")));
        flags
    }
}

fn report(
    launch: Launch<'_>,
    mut updates: Updates<'_>,
    result: Result<(), Halt>,
    ending: Result<Ending<()>, ProcessError>,
) -> TurnReport {
    updates.end_message();
    let has_ended_its_turn = matches!(result, Ok(()) | Err(Halt::Refused(_)));
    // An agent that has ended a turn well has had an answer, even if it showed nothing of it.
    if result.is_ok() && updates.charged() == Default::default() {
        updates.state.unreported.note_answer(0);
    }
    let mut usage = updates.charged();
    usage.cost_is_partial |= updates.is_prompted && !has_ended_its_turn && !usage.cost_is_estimate;
    let state = updates.state;
    let end = match (result, ending) {
        (Err(Halt::Stopped), _) => TurnEnd::Stopped,
        (_, Err(error)) => TurnEnd::Failed(error.into()),
        (Err(Halt::Refused(error) | Halt::Failed(error)), _) => TurnEnd::Failed(error),
        (Err(Halt::Closed), Ok(Ending::Exited(status))) => launch.judge(Some(status), state),
        // How it exits once Nightjar has closed its input says nothing of its work.
        (Ok(()) | Err(Halt::Closed), _) => launch.judge(None, state),
    };
    TurnReport { end, usage, conversation: state.conversation.clone() }
}
