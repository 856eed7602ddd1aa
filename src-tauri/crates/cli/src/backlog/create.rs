//! `init` and `add`.

use std::{
    fs,
    io::{self, Read},
};

use anyhow::{Context, Result, ensure};
use nightjar_model::{
    backlog::{Backend, MAX_TASK_BYTES, NewTask, TaskError, scaffold},
    text::without_bom,
};

use super::{
    args::AddArgs,
    editor::{CheckoutEditor, Done},
};

pub(super) async fn init(editor: &CheckoutEditor, backend: Backend) -> Result<Done> {
    let mut files = Vec::from(scaffold(backend));
    ensure!(
        !editor.top.join(files[0].0).exists(),
        "there is a backlog here already. Its settings are in {}",
        files[0].0
    );
    files.retain(|(path, _)| !editor.top.join(path).exists());
    if backend == Backend::Shared {
        let ignored = editor.top.join(".gitignore");
        let before = if ignored.exists() {
            fs::read_to_string(ignored).context(".gitignore cannot be read")?
        } else {
            String::new()
        };
        let gap = if before.is_empty() || before.ends_with('\n') { "" } else { "\n" };
        files.push((".gitignore", format!("{before}{gap}backlog/doing\n")));
    }
    let subject = format!("setup backlog ({backend})");
    editor.commit(
        &files.iter().map(|(path, text)| (*path, Some(text.as_str()))).collect::<Vec<_>>(),
        &subject,
    )?;
    editor.backlog().await?;
    Ok(Done { key: None, path: "backlog/".into(), entry: None, commit: Some(subject) })
}

pub(super) async fn add(editor: &CheckoutEditor, args: AddArgs) -> Result<Done> {
    let AddArgs { title, slug, mut description, priority, timeout, arc, depends_on } = args;
    if description == "-" {
        let text = io::read_to_string(io::stdin().take(MAX_TASK_BYTES + 1))
            .context("the description could not be read")?;
        description = without_bom(&text).to_owned();
    }
    let backlog = editor.backlog().await?;
    for needed in &depends_on {
        ensure!(
            backlog.get(needed).is_some(),
            "there is no task {needed:?} to depend on. `nightjar backlog list` shows them all"
        );
    }
    ensure!(
        slug.iter().all(|slug| backlog.get(slug).is_none()),
        "a task has that slug already. Choose another"
    );
    let new = NewTask { title, description, priority, timeout, arc, dependencies: depends_on };
    let draft = new.draft(
        slug.as_ref().unwrap_or(&new.title),
        backlog.conventions.pipeline[0].clone(),
        |slug| backlog.get(slug).is_none(),
    )?;
    ensure!(draft.text.len() as u64 <= MAX_TASK_BYTES, TaskError::TooLarge);
    let subject = format!("add({})", draft.path.key);
    editor.commit(&[(draft.path.as_str(), Some(&draft.text))], &subject)?;
    Ok(Done {
        path: draft.path.to_string(),
        key: Some(draft.path.key),
        entry: None,
        commit: Some(subject),
    })
}
