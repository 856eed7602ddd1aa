//! Telling the user which hosts the sandbox has refused a run.

use nightjar_agents::TELEMETRY_HOST;
use nightjar_exec::{Network, Workspace};
use nightjar_model::{network::HostPattern, run::Run};

use crate::{repo::OpenRepo, transcript::Transcript};

/// The run's page has the rest.
const MAX_NAMED: usize = 5;

/// Waits for `work`, and meanwhile puts on the run each host that `workspace` refuses.
pub(super) async fn while_noting<T>(
    repo: &OpenRepo,
    run: &Run,
    workspace: &dyn Workspace,
    work: impl Future<Output = T>,
) -> T {
    let Some(network) = workspace.network() else { return work.await };
    let following = async {
        loop {
            network.has_blocked().await;
            note(repo, run, network);
        }
    };
    let done = tokio::select! {
        done = work => done,
        never = following => never,
    };
    note(repo, run, network);
    done
}

fn note(OpenRepo { context, .. }: &OpenRepo, run: &Run, network: &Network) {
    for host in network.take_blocked().into_iter().filter(|it| it.to_string() != TELEMETRY_HOST) {
        let name = host.to_string();
        // The transcript masks a name that holds a secret, and the run's list could not.
        let is_secret = context.credentials.mask(&name) != name;
        if is_secret || context.store.add_blocked_host(run.id, &host).unwrap_or(true) {
            Transcript::open(context, run.id).note(format!("The sandbox blocked {name}"));
            context.wake.notify_one();
        }
    }
}

/// What follows the reason of a run that has no result. It is empty if no host was blocked.
pub(crate) fn advice(hosts: &[HostPattern]) -> String {
    let mut names: Vec<_> = hosts.iter().take(MAX_NAMED).map(ToString::to_string).collect();
    names
        .extend((hosts.len() > MAX_NAMED).then(|| format!("and {} more", hosts.len() - MAX_NAMED)));
    match &names[..] {
        [] => String::new(),
        _ => format!(
            ". The sandbox blocked {}. Add what the work needs to allow_hosts",
            names.join(", ")
        ),
    }
}
