//! `workflows/NAME.toml`: steps, and the order between them.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{ConfigError, Org, ReviewLevel, error::Step, values};
use crate::ids::Name;

const MAX_STEPS: usize = 30;

/// A run stores its own copy, so that an edit does not change it half-way.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Workflow {
    #[serde(default)]
    pub description: String,
    pub steps: Vec<WorkflowStep>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct WorkflowStep {
    pub id: Name,
    pub employee: Name,
    #[serde(deserialize_with = "values::prose")]
    pub prompt: String,
    #[serde(default)]
    pub dependencies: Vec<Name>,
    /// Whether the operator must allow it before it begins.
    #[serde(default)]
    pub approval: bool,
    #[serde(default, deserialize_with = "values::keyword")]
    pub review: ReviewLevel,
}

impl Workflow {
    pub fn parse(text: &str, org: &Org) -> Result<Self, ConfigError> {
        let workflow: Self = super::read(text)?;
        if !(1..=MAX_STEPS).contains(&workflow.steps.len()) {
            return Err(ConfigError::at(
                text,
                &[Step::Key("steps".into())],
                format!("a workflow has 1 to {MAX_STEPS} steps"),
            ));
        }
        let at = |index, key: &str, message| {
            ConfigError::at(
                text,
                &[Step::Key("steps".into()), Step::Index(index), Step::Key(key.into())],
                message,
            )
        };
        for (index, step) in workflow.steps.iter().enumerate() {
            if workflow.steps[..index].iter().any(|earlier| earlier.id == step.id) {
                return Err(at(
                    index,
                    "id",
                    format!("two steps are called \"{}\". Rename one", step.id),
                ));
            }
            org.require(&step.employee).map_err(|why| at(index, "employee", why))?;
            if let Some(unknown) =
                step.dependencies.iter().find(|id| workflow.steps.iter().all(|it| it.id != **id))
            {
                return Err(at(index, "dependencies", format!("no step is called \"{unknown}\"")));
            }
        }
        let mut reached = BTreeSet::new();
        for _ in &workflow.steps {
            reached = workflow.unblocked(&reached).into_iter().map(|step| &step.id).collect();
        }
        match workflow.steps.iter().position(|step| !reached.contains(&step.id)) {
            Some(index) => Err(at(
                index,
                "dependencies",
                "these lead into a loop, so the step could never begin".into(),
            )),
            None => Ok(workflow),
        }
    }

    /// The steps whose dependencies are all `done`.
    pub fn unblocked(&self, done: &BTreeSet<&Name>) -> Vec<&WorkflowStep> {
        self.steps
            .iter()
            .filter(|step| step.dependencies.iter().all(|id| done.contains(id)))
            .collect()
    }
}
