//! The image that a repository names for its development container.

use nightjar_model::{config::Image, runner::RunnerError, text::without_bom};
use serde_json::Value;

/// In the order in which they count.
pub const FILES: [&str; 2] = [".devcontainer/devcontainer.json", ".devcontainer.json"];

/// `text` is the file's. Nothing else in it is used, least of all its mounts and its commands.
pub fn image_in(text: &str) -> Result<Image, RunnerError> {
    let refuse = |why: &str| RunnerError::NoImage(format!("devcontainer.json {why}"));
    let settings: Value =
        jsonc_parser::parse_to_serde_value(without_bom(text), &Default::default())
            .map_err(|error| refuse(&format!("cannot be read ({error})")))?;
    let name = settings["image"].as_str().ok_or_else(|| refuse("builds its own, or names none"))?;
    name.to_owned().try_into().map_err(|_| refuse(&format!("names {name:?}, which is not one")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_file_is_read_as_editors_save_it() {
        let text = "\u{feff}// See https://containers.dev\r\n{\r\n\t/* \"image\": \"old\", */\r\n\t\"image\": \"example.com/dev:1\",\r\n}\r\n";
        assert_eq!(image_in(text).unwrap().as_str(), "example.com/dev:1");
        for (text, cause) in [
            (r#"{"build": {"dockerfile": "Dockerfile"}}"#, "builds its own"),
            (r#"{"image": "--privileged"}"#, "which is not one"),
            (r#"{"image": "${localEnv:IMAGE}"}"#, "which is not one"),
            (r#"{"image": "#, "cannot be read"),
        ] {
            let error = image_in(text).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
