//! Where each table, key and value of a TOML file is written.

use std::ops::Range;

use toml_edit::{Document, InlineTable, Item, Table, Value};

use super::{Segment, below, lines};

pub(super) struct Outline {
    /// In the order of the file. The first is the part above any header.
    pub sections: Vec<Section>,
}

/// A `[header]` or a `[[header]]`, and the keys under it.
pub(super) struct Section {
    pub path: Vec<Segment>,
    pub header: Option<Range<usize>>,
    pub entries: Vec<Entry>,
}

/// A key with its value, or an item of a list.
pub(super) struct Entry {
    /// From the top of the file.
    pub path: Vec<Segment>,
    /// Where its key begins, or its value if it has no key.
    pub start: usize,
    pub value: Range<usize>,
    /// What stands between its brackets or braces.
    pub items: Vec<Entry>,
}

impl Outline {
    pub(super) fn of(text: &str) -> Option<Self> {
        let top = Section { path: Vec::new(), header: None, entries: Vec::new() };
        let mut outline = Self { sections: vec![top] };
        outline.add_contents(text, Document::parse(text).ok()?.as_table(), &[], 0)?;
        outline.sections.sort_by_key(|section| section.header.as_ref().map(|it| it.start));
        for section in &mut outline.sections {
            section.entries.sort_by_key(|entry| entry.start);
        }
        Some(outline)
    }

    pub(super) fn entry(&self, path: &[Segment]) -> Option<&Entry> {
        self.entries_towards(path).find(|entry| entry.path == path)
    }

    /// The innermost entry whose value `path` leads into.
    pub(super) fn entry_around(&self, path: &[Segment]) -> Option<&Entry> {
        self.entries_towards(path).filter(|entry| entry.path != path).last()
    }

    fn entries_towards(&self, path: &[Segment]) -> impl Iterator<Item = &Entry> {
        let is_on_the_way = move |entry: &&Entry| path.starts_with(&entry.path);
        let outermost = self.sections.iter().flat_map(|it| &it.entries).find(is_on_the_way);
        std::iter::successors(outermost, move |entry| entry.items.iter().find(is_on_the_way))
    }

    /// `section` is the place in `sections` of the header that the table's keys stand under.
    fn add_contents(
        &mut self,
        text: &str,
        table: &Table,
        path: &[Segment],
        section: usize,
    ) -> Option<()> {
        for (name, item) in table {
            let path = below(path, Segment::Key(name.into()));
            match item {
                Item::Value(value) => {
                    let line = lines::start(text, value.span()?.start);
                    let entry = Entry::of(text, path, lines::next_token(text, line), value)?;
                    self.sections[section].entries.push(entry);
                }
                Item::Table(inner) if inner.is_dotted() || inner.is_implicit() => {
                    self.add_contents(text, inner, &path, section)?;
                }
                Item::Table(inner) => self.add_section(text, inner, path)?,
                Item::ArrayOfTables(list) => {
                    for (index, inner) in list.iter().enumerate() {
                        self.add_section(text, inner, below(&path, Segment::Index(index)))?;
                    }
                }
                Item::None => {}
            }
        }
        Some(())
    }

    fn add_section(&mut self, text: &str, table: &Table, path: Vec<Segment>) -> Option<()> {
        let header = Some(table.span()?);
        self.sections.push(Section { path: path.clone(), header, entries: Vec::new() });
        self.add_contents(text, table, &path, self.sections.len() - 1)
    }
}

impl Section {
    /// The end of the line of its last key, or else of its header.
    pub(super) fn end(&self, text: &str) -> Option<usize> {
        let last = self.entries.last().map(|entry| &entry.value).or(self.header.as_ref())?;
        Some(lines::end(text, last.end))
    }
}

impl Entry {
    fn of(text: &str, path: Vec<Segment>, start: usize, value: &Value) -> Option<Self> {
        let mut inner = match value {
            Value::Array(list) => (list.iter().enumerate())
                .map(|(index, item)| (below(&path, Segment::Index(index)), item))
                .collect(),
            Value::InlineTable(table) => values_in(table, &path),
            _ => Vec::new(),
        };
        inner.sort_by_key(|(_, item)| item.span().map(|span| span.start));
        let value = value.span()?;
        let mut items = Vec::new();
        // The opening bracket, and after that each comma.
        let mut separator = value.start;
        for (path, item) in inner {
            let item = Self::of(text, path, lines::next_token(text, separator + 1), item)?;
            separator = lines::next_token(text, item.value.end);
            items.push(item);
        }
        Some(Self { path, start, value, items })
    }
}

fn values_in<'a>(table: &'a InlineTable, path: &[Segment]) -> Vec<(Vec<Segment>, &'a Value)> {
    let values = table.get_values().into_iter().map(|(keys, value)| {
        let keys = keys.iter().map(|key| Segment::Key(key.get().into()));
        (path.iter().cloned().chain(keys).collect(), value)
    });
    values.collect()
}
