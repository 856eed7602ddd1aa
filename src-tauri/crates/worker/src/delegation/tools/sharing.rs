//! Files and notes for other sessions. A path is opened so that no link leads out of its folder.

use std::{
    io::{self, Write},
    path::Path,
};

use cap_std::{
    ambient_authority,
    fs::{Dir, OpenOptions},
};
use nightjar_agents::PROGRESS_FILE;
use nightjar_files::{AtPath, read_within};
use nightjar_model::text::{clip, one_line};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Answer, Call, Caller};
use crate::delegation::{Code, files};

const MAX_FILES: usize = 100;
const MAX_BYTES: u64 = 25 << 20;

/// List the managed files that you may attach: yours, your descendants', and those that you were given.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct List {}

/// Make a managed file, for your managers to read or to attach to a delegation. Give either path or content.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Publish {
    /// In your worktree.
    path: Option<String>,
    content: Option<String>,
    name: Option<String>,
}

/// Note what is settled, for your manager and the operator. It wakes nobody.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Progress {
    #[serde(alias = "message")]
    note: String,
}

impl Call for List {
    fn answer(self, caller: &Caller<'_>) -> Answer {
        let files = caller
            .member
            .as_ref()
            .map(|own| files::in_reach(caller.context, &caller.run, own))
            .transpose()?;
        Ok(json!({"files": files.unwrap_or_default()}))
    }
}

impl Call for Publish {
    fn answer(self, caller: &Caller<'_>) -> Answer {
        caller.staff()?;
        let content = match (&self.path, self.content) {
            (Some(path), None) => {
                let below = Path::new(path).strip_prefix(&caller.bearer.worktree_inside);
                read_within(&caller.bearer.worktree, below.unwrap_or(path.as_ref()), MAX_BYTES + 1)
                    .map_err(|cause| {
                        Code::InvalidArguments.saying(format!(
                            "{:?} is no file in your worktree: {cause}",
                            clip(path, 200)
                        ))
                    })?
            }
            (None, Some(content)) => content.into_bytes(),
            _ => return Err(Code::InvalidArguments.saying("give either path or content")),
        };
        if content.len() as u64 > MAX_BYTES
            || files::all(caller.context, &caller.run).len() >= MAX_FILES
        {
            return Err(Code::CapReached.saying(format!(
                "a ticket's sessions may publish {MAX_FILES} files, of 25 MiB each"
            )));
        }
        let name =
            self.name.as_deref().or_else(|| Path::new(self.path.as_ref()?).file_name()?.to_str());
        let file = files::add(caller.context, &caller.run, name.unwrap_or("note.md"), &content)?;
        caller.note(format!("Published {} as {}", file.name, file.id));
        Ok(json!(file))
    }
}

impl Call for Progress {
    fn answer(self, caller: &Caller<'_>) -> Answer {
        let line = clip(&one_line(&caller.text("note", &self.note)?), 1000) + "\n";
        let scratch = &caller.bearer.scratch;
        let append = || {
            let folder = Dir::open_ambient_dir(scratch, ambient_authority())?;
            if folder.exists(PROGRESS_FILE) && !folder.is_file(PROGRESS_FILE) {
                return Err(io::ErrorKind::InvalidInput.into());
            }
            folder
                .open_with(PROGRESS_FILE, OpenOptions::new().create(true).append(true))?
                .write_all(line.as_bytes())
        };
        Ok(append().at(scratch).map(|()| json!({"recorded": true}))?)
    }
}
