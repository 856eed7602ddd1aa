//! Reading and setting story points. They are a custom field, whose id each site chooses.

use std::collections::BTreeMap;

use nightjar_model::{issue::Issue, text::caseless};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    super::{Result, labels},
    Jira,
};

/// What the field is called in company-managed projects, and in team-managed ones.
const NAMES: [&str; 2] = ["story points", "story point estimate"];

#[derive(Deserialize)]
struct Field {
    id: String,
    name: Option<String>,
}

/// The fields that a ticket's edit screen has, by id.
#[derive(Deserialize)]
struct EditScreen {
    fields: Option<BTreeMap<String, EditableField>>,
}

#[derive(Deserialize)]
struct EditableField {
    name: Option<String>,
}

fn is_for_points(name: Option<&str>) -> bool {
    name.is_some_and(|name| NAMES.contains(&caseless(name).as_str()))
}

impl Jira {
    /// Reads every field for points: a board can set one though no edit screen has it.
    pub(super) async fn read_points(&self, issue: &Issue) -> Result<Vec<f64>> {
        let all: Vec<Field> = self.get(&["field"], []).await?;
        let for_points = all.iter().filter(|field| is_for_points(field.name.as_deref()));
        // An empty list would ask for every field.
        let ids: Vec<_> = for_points.map(|field| field.id.as_str()).chain(["updated"]).collect();
        let values: Value = self.fields(&issue.key, &ids.join(",")).await?.unwrap_or_default();
        Ok(ids
            .iter()
            .filter_map(|id| values[id].as_f64())
            .chain(labels::points(&issue.labels))
            .collect())
    }

    pub(super) async fn write_points(&self, issue: &Issue, points: u32) -> Result<()> {
        let screen: EditScreen = self.get(&["issue", issue.key.as_str(), "editmeta"], []).await?;
        let mut editable = screen.fields.unwrap_or_default().into_iter();
        let (on, off) = labels::for_points(&issue.labels, points);
        let change = match editable.find(|(_, field)| is_for_points(field.name.as_deref())) {
            Some((id, _)) => json!({"fields": {id: points}}),
            None => {
                let changes =
                    off.iter().map(|label| json!({"remove": label})).chain([json!({"add": on})]);
                json!({"update": {"labels": Vec::from_iter(changes)}})
            }
        };
        self.put(&["issue", issue.key.as_str()], change).await
    }
}
