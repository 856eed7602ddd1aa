//! Changing the organisation.

use std::collections::BTreeMap;

use nightjar_model::{
    config::{
        Config, Folder,
        edit::{Edit, Segment},
    },
    ids::Name,
};
use serde_json::Value;

use super::Team;
use crate::{
    delegation::{Code, TeamError},
    home::OrgFiles,
};

/// Name, department and persona. The first manages the others.
const STARTERS: [(&str, &str, &str); 3] = [
    (
        "lead",
        "engineering",
        "You own a ticket from start to end. You read enough of the code to split it into parts that do not touch each other, brief a builder on each, and check that the parts fit. A small ticket you do yourself.",
    ),
    (
        "builder",
        "engineering",
        "You write the smallest change that does what the brief asks, in the style of the code around it, with a test that fails without it.",
    ),
    (
        "reviewer",
        "review",
        "You read a change as its next maintainer would. You reject it for a defect, a missing test or a missed part of the brief, and say exactly what must change. Matters of taste you let pass.",
    ),
];

impl Team {
    /// Sets keys of an employee's file, which need not exist. A `null` removes its key.
    pub fn edit_employee(
        &self,
        name: &Name,
        keys: BTreeMap<String, Value>,
    ) -> Result<(), TeamError> {
        let edits: Vec<_> = keys
            .into_iter()
            .map(|(key, value)| Edit { path: vec![Segment::Key(key)], value })
            .collect();
        let files = OrgFiles::read(&self.0.home)?;
        let text = files.edited(name, &edits)?;
        files.save(&[(Folder::Org, name.clone(), Some(text))])?;
        self.wake()
    }

    pub fn remove_employee(&self, name: &Name) -> Result<(), TeamError> {
        let files = OrgFiles::read(&self.0.home)?;
        if !files.has(Folder::Org, name) {
            return Err(Code::NotFound.saying(format!("there is no employee \"{name}\"")));
        }
        let still_needed =
            |why| Code::Refused.saying(format!("{name} is still needed. Without that file: {why}"));
        files.save(&[(Folder::Org, name.clone(), None)]).map_err(still_needed)?;
        self.wake()
    }

    /// A lead, a builder and a reviewer, on the workspace's agent. It gives them no tickets.
    pub fn add_starters(&self, config: &Config) -> Result<(), TeamError> {
        if !config.org.employees.is_empty() {
            return Err(Code::Refused.saying("org/ has employees already. Add to them one by one"));
        }
        let files = OrgFiles::read(&self.0.home)?;
        let lead = STARTERS[0].0;
        let mut changes = Vec::new();
        for (name, department, persona) in STARTERS {
            let place = if name == lead {
                Edit::new("rank", "manager")
            } else {
                Edit::new("reports_to", lead)
            };
            let edits = [
                Edit::new("persona", persona),
                Edit::new("engine", config.defaults.agent.first()),
                Edit::new("department", department),
                place,
            ];
            let name = Name::try_from(name.to_owned()).map_err(|why| Code::Internal.saying(why))?;
            changes.push((Folder::Org, name.clone(), Some(files.edited(&name, &edits)?)));
        }
        files.save(&changes)?;
        self.wake()
    }
}
