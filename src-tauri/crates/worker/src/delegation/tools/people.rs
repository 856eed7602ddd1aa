//! The roster.

use nightjar_model::{
    config::{Employee, Rank},
    ids::Name,
    text::{caseless, clip, one_line},
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Answer, Call, Caller};
use crate::delegation::{Code, TeamError};

/// List everyone in the organisation, with the start of each one's persona.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct List {}

/// List the employees that match all of the filters.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Find {
    department: Option<String>,
    rank: Option<Rank>,
    engine: Option<String>,
}

/// Read one employee's whole persona, manager and direct reports.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Get {
    #[serde(alias = "employee")]
    name: Name,
}

impl Call for List {
    fn answer(self, caller: &Caller<'_>) -> Answer {
        Find::default().answer(caller)
    }
}

impl Call for Find {
    fn answer(self, caller: &Caller<'_>) -> Answer {
        let is = |wanted: &Option<String>, had: Option<&str>| {
            wanted.iter().all(|it| Some(caseless(it)) == had.map(caseless))
        };
        let found = caller.config.org.employees.iter().filter(|(_, it)| {
            is(&self.department, it.department.as_deref())
                && is(&self.engine, Some(&it.engine))
                && self.rank.is_none_or(|rank| rank == it.rank)
        });
        let briefly = |(name, it): (_, &Employee)| {
            card(name, &Employee { persona: clip(&one_line(&it.persona), 200), ..it.clone() })
        };
        Ok(json!({"employees": found.map(briefly).collect::<Vec<_>>()}))
    }
}

impl Call for Get {
    fn answer(self, caller: &Caller<'_>) -> Answer {
        let mut card = card(&self.name, caller.employee(&self.name)?);
        card["reports"] = json!(caller.config.org.reports_of(&self.name));
        Ok(card)
    }
}

impl Caller<'_> {
    pub(super) fn employee(&self, name: &Name) -> Result<&Employee, TeamError> {
        let unknown = || {
            Code::NotFound.saying(format!(
                "there is no employee \"{name}\". `list_employees` shows who there is"
            ))
        };
        self.config.org.employees.get(name).ok_or_else(unknown)
    }
}

fn card(name: &Name, employee: &Employee) -> Value {
    let mut card = json!(employee);
    card["name"] = json!(name);
    card
}
