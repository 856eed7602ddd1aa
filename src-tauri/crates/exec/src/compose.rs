//! Stops the Docker Compose projects that a run has left. Their containers belong to the Docker
//! daemon, so no signal reaches them.

use std::{path::Path, time::Duration};

use nightjar_model::ids::Revision;
use serde::Deserialize;

use crate::{command::CommandSpec, environment::Environment, local::Local};

const LIST_LIMIT: Duration = Duration::from_secs(10);
const STOP_LIMIT: Duration = Duration::from_mins(2);

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Project {
    name: String,
    /// Separated by commas.
    config_files: String,
}

/// The `COMPOSE_PROJECT_NAME` of a worktree's commands.
pub fn project_of(worktree: &Path) -> String {
    format!("nightjar-{}", Revision::of(&worktree.to_string_lossy()).short())
}

/// Takes down the projects that are provably one run's: the one that has its name, and any whose
/// files are all in its `worktree`. Volumes stay. Returns a line about each.
pub async fn stop(environment: &Environment, worktree: &Path) -> Vec<String> {
    let name = project_of(worktree);
    // Not in the worktree, whose files Compose would read.
    let folder = worktree.parent().unwrap_or(worktree);
    let Ok(docker) = environment.locate("docker", folder) else { return Vec::new() };
    let compose = async |args: &[&str], limit| {
        let command = CommandSpec::new(&docker, folder, environment).args(["compose"]).args(args);
        Local::capture(command, limit).await.ok().filter(|output| output.status.success())
    };
    // With no daemon there is no answer, and nothing is running either.
    let listing = compose(&["ls", "--all", "--format", "json"], LIST_LIMIT).await;
    let projects: Vec<Project> =
        listing.and_then(|it| serde_json::from_slice(&it.stdout).ok()).unwrap_or_default();
    let real = worktree.canonicalize().unwrap_or_else(|_| worktree.to_owned());
    let is_inside = |file: &str| [worktree, &real].iter().any(|it| Path::new(file).starts_with(it));
    let mut lines = Vec::new();
    for Project { name: found, config_files } in projects {
        if found == name || config_files.split(',').all(is_inside) {
            let down =
                compose(&["--project-name", &found, "down", "--remove-orphans"], STOP_LIMIT).await;
            lines.push(match down {
                Some(_) => format!("Stopped the Compose project {found}"),
                None => format!(
                    "The Compose project {found} did not stop. Run `docker compose -p {found} down`"
                ),
            });
        }
    }
    lines
}
