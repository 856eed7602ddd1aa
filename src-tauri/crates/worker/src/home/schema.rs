//! The JSON Schema of `workspace.toml`, which lies in the home for editors to find.

use nightjar_files::replace_file;

use super::Home;

/// `UPDATE_TYPES=1 ./dev check schema` writes it again from the parser's types.
pub const SETTINGS_SCHEMA: &str =
    include_str!("../../../../../docs/reference/workspace.schema.json");

/// The first line of a new `workspace.toml`. Editors take the path from that file's folder.
pub(super) const DIRECTIVE: &str = "#:schema ./state/workspace.schema.json";

impl Home {
    /// Only editors read it, so a failure stops nothing.
    pub(crate) fn write_schema(&self) {
        replace_file(&self.state().join("workspace.schema.json"), SETTINGS_SCHEMA).ok();
    }
}

#[cfg(test)]
mod tests {
    use nightjar_services::trackers::KINDS;
    use serde_json::Value;

    use super::*;

    fn from_the_types() -> Value {
        let trackers = ["backlog"].into_iter().chain(KINDS.iter().map(|kind| kind.name));
        nightjar_model::config::json_schema(&Vec::from_iter(trackers))
    }

    #[test]
    fn the_schema_is_up_to_date() {
        let schema = from_the_types();
        if std::env::var_os("UPDATE_TYPES").is_some() {
            let file = concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/../../../docs/reference/workspace.schema.json"
            );
            return std::fs::write(file, format!("{schema:#}\n")).unwrap();
        }
        let published: Value = serde_json::from_str(SETTINGS_SCHEMA).unwrap();
        assert!(published == schema, "run `UPDATE_TYPES=1 ./dev check schema`");
    }

    #[test]
    fn the_schema_describes_every_key() {
        let schema = from_the_types();
        let tables = schema["definitions"].as_object().unwrap().values().chain([&schema]);
        let keys = Vec::from_iter(tables.filter_map(|it| it["properties"].as_object()).flatten());
        assert!(keys.len() > 100);
        for (key, about) in keys {
            assert!(about["description"].is_string(), "{key} needs a doc comment");
        }
    }
}
