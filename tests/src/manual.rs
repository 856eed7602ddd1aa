//! The README, the changelog and the manual, taken apart for the tests that keep them true.

use std::{
    fs,
    path::{Path, PathBuf},
};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

#[derive(Default)]
pub struct Page {
    pub path: PathBuf,
    /// As GitHub makes them from the headings.
    pub anchors: Vec<String>,
    /// Of links and pictures.
    pub addresses: Vec<String>,
    /// What follows each opening fence, and the block's text.
    pub blocks: Vec<(String, String)>,
    pub code_spans: Vec<String>,
}

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").canonicalize().unwrap()
}

pub fn pages() -> Vec<Page> {
    let top = ["README.md", "CHANGELOG.md"].map(|name| root().join(name));
    let all = top.into_iter().chain(files_below(&root().join("docs")));
    all.filter(|path| path.extension().is_some_and(|it| it == "md")).map(Page::read).collect()
}

pub fn files_below(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_below(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

impl Page {
    pub fn read(path: PathBuf) -> Self {
        let markdown = fs::read_to_string(&path).unwrap();
        let mut page = Self { path, ..Self::default() };
        // Of the heading or the block that began last.
        let mut text = String::new();
        for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.addresses.push(dest_url.into_string());
                }
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::Start(Tag::CodeBlock(kind)) => {
                    let label = match kind {
                        CodeBlockKind::Fenced(label) => label.into_string(),
                        CodeBlockKind::Indented => String::new(),
                    };
                    page.blocks.push((label, String::new()));
                    text.clear();
                }
                Event::Text(words) => text.push_str(&words),
                Event::Code(code) => {
                    text.push_str(&code);
                    page.code_spans.push(code.into_string());
                }
                Event::End(TagEnd::CodeBlock) => {
                    page.blocks.last_mut().unwrap().1.clone_from(&text)
                }
                Event::End(TagEnd::Heading(_)) => {
                    let kept = text.chars().filter(|c| c.is_alphanumeric() || "_- ".contains(*c));
                    page.anchors.push(String::from_iter(kept).to_lowercase().replace(' ', "-"));
                }
                _ => {}
            }
        }
        page
    }
}
