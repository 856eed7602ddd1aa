//! Markdown in the Atlassian Document Format, which refuses empty text and most nesting.

use std::sync::LazyLock;

use nightjar_model::text::pattern;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd, TextMergeStream};
use regex::Regex;
use serde_json::{Value, json};

const MAX_DEPTH: usize = 24;
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| pattern(r"https?://[^\s<>]*[^\s<>.,;:!?)]"));

pub(crate) fn to_adf(markdown: &str) -> Value {
    let mut builder = Builder { open: vec![Node::new("doc", Value::Null)], marks: Vec::new() };
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    TextMergeStream::new(Parser::new_ext(markdown, options)).for_each(|event| builder.take(event));
    json!({"type": "doc", "version": 1, "content": builder.open.pop().map(|doc| doc.content)})
}

struct Node {
    /// Empty for one that ADF does not allow in that place, whose content goes to its parent.
    kind: &'static str,
    attributes: Value,
    content: Vec<Value>,
}

struct Builder {
    open: Vec<Node>,
    marks: Vec<Value>,
}

impl Builder {
    fn take(&mut self, event: Event<'_>) {
        match event {
            Event::Start(Tag::Strong) => self.marks.push(json!({"type": "strong"})),
            Event::Start(Tag::Emphasis) => self.marks.push(json!({"type": "em"})),
            Event::Start(Tag::Strikethrough) => self.marks.push(json!({"type": "strike"})),
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                self.marks.push(link(&dest_url))
            }
            Event::End(
                TagEnd::Strong
                | TagEnd::Emphasis
                | TagEnd::Strikethrough
                | TagEnd::Link
                | TagEnd::Image,
            ) => drop(self.marks.pop()),
            Event::Start(tag) => self.open.push(self.node_for(tag)),
            Event::End(_) => self.close(),
            Event::Text(code) if self.is_in("codeBlock") => {
                self.add_text(code.trim_end_matches('\n'), &[])
            }
            Event::Text(words) | Event::Html(words) | Event::InlineHtml(words) => {
                self.add_words(&words)
            }
            Event::Code(code) => self.add_text(&code, &[json!({"type": "code"})]),
            Event::SoftBreak | Event::HardBreak => self.add([json!({"type": "hardBreak"})]),
            Event::Rule if self.open.len() == 1 => self.add([json!({"type": "rule"})]),
            _ => {}
        }
    }

    fn node_for(&self, tag: Tag<'_>) -> Node {
        let is_at_top = self.open.len() == 1;
        let (kind, attributes) = match tag {
            Tag::Heading { level, .. } if is_at_top => ("heading", json!({"level": level as u8})),
            Tag::CodeBlock(CodeBlockKind::Fenced(name)) if !name.is_empty() => {
                ("codeBlock", json!({"language": &*name}))
            }
            Tag::CodeBlock(_) => ("codeBlock", Value::Null),
            Tag::List(Some(order)) if self.open.len() < MAX_DEPTH => {
                ("orderedList", json!({"order": order}))
            }
            other => (
                match other {
                    Tag::Paragraph | Tag::Heading { .. } | Tag::HtmlBlock => "paragraph",
                    Tag::BlockQuote(_) if is_at_top => "blockquote",
                    Tag::List(_) if self.open.len() < MAX_DEPTH => "bulletList",
                    Tag::Item if self.is_in("bulletList") || self.is_in("orderedList") => {
                        "listItem"
                    }
                    Tag::Table(_) if is_at_top => "table",
                    Tag::TableHead | Tag::TableRow if self.is_in("table") => "tableRow",
                    Tag::TableCell if self.is_in("tableRow") && self.open[1].content.is_empty() => {
                        "tableHeader"
                    }
                    Tag::TableCell if self.is_in("tableRow") => "tableCell",
                    _ => "",
                },
                Value::Null,
            ),
        };
        Node::new(kind, attributes)
    }

    fn is_in(&self, kind: &str) -> bool {
        self.open.last().is_some_and(|node| node.kind == kind)
    }

    fn close(&mut self) {
        let Some(Node { kind, attributes, mut content }) = self.open.pop() else { return };
        if !["paragraph", "heading", "codeBlock"].contains(&kind) {
            content = in_paragraphs(&content);
        }
        if kind.is_empty() {
            return self.add(content);
        }
        let mut node = json!({"type": kind, "content": content});
        if !attributes.is_null() {
            node["attrs"] = attributes;
        }
        self.add([node]);
    }

    fn add_words(&mut self, words: &str) {
        let marks = self.marks.clone();
        let mut done = 0;
        for address in
            ADDRESS.find_iter(words).filter(|_| marks.iter().all(|mark| mark["type"] != "link"))
        {
            self.add_text(&words[done..address.start()], &marks);
            self.add_text(address.as_str(), &[link(address.as_str())]);
            done = address.end();
        }
        self.add_text(&words[done..], &marks);
    }

    fn add_text(&mut self, text: &str, marks: &[Value]) {
        match (text, marks) {
            ("", _) => {}
            (_, []) => self.add([json!({"type": "text", "text": text})]),
            _ => self.add([json!({"type": "text", "text": text, "marks": marks})]),
        }
    }

    fn add(&mut self, nodes: impl IntoIterator<Item = Value>) {
        if let Some(parent) = self.open.last_mut() {
            parent.content.extend(nodes);
        }
    }
}

impl Node {
    fn new(kind: &'static str, attributes: Value) -> Self {
        Self { kind, attributes, content: Vec::new() }
    }
}

fn link(address: &str) -> Value {
    json!({"type": "link", "attrs": {"href": address}})
}

/// A cell or a list item holds at least one block, and no bare text.
fn in_paragraphs(content: &[Value]) -> Vec<Value> {
    let is_inline = |node: &Value| node["type"] == "text" || node["type"] == "hardBreak";
    let paragraph = |content: &[Value]| json!({"type": "paragraph", "content": content});
    let runs = content.chunk_by(|a, b| is_inline(a) && is_inline(b));
    let blocks: Vec<_> =
        runs.map(|run| if is_inline(&run[0]) { paragraph(run) } else { run[0].clone() }).collect();
    if blocks.is_empty() { vec![paragraph(&[])] } else { blocks }
}
