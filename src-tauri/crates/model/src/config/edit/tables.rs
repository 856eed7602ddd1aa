//! Adding and removing `[headers]`, and the `key = value` lines under them.

use std::ops::Range;

use serde_json::Value;

use super::{
    File, Segment, below, dotted, lines,
    outline::{Outline, Section},
};

impl File {
    /// For a `path` that does not exist yet, and is not inside brackets or braces.
    pub(super) fn insert_in_table(
        &mut self,
        outline: &Outline,
        path: &[Segment],
        value: &Value,
    ) -> Option<()> {
        let around = outline.sections.iter().filter(|it| path.starts_with(&it.path));
        let section = around.max_by_key(|it| it.path.len())?;
        let depth = section.path.len();
        let rest = &path[section.path.len()..];
        if let Some(keys) = rest.iter().position(|segment| segment.key().is_none()) {
            self.add_table_to_list(outline, section, &path[..=depth + keys])?;
            if keys + 1 < rest.len() {
                return self.set(path, value);
            }
            return (value.as_object()?.iter())
                .try_for_each(|(key, it)| self.set(&below(path, Segment::Key(key.clone())), it));
        }
        // A table that was begun with dotted keys must go on with them.
        let sibling = section.entries.iter().rfind(|it| it.path.get(depth) == rest.first());
        if rest.len() > 1 && sibling.is_none() {
            let header = format!("[{}]", dotted(&path[..path.len() - 1]));
            self.add_header(outline, &section.path, &header);
            return self.insert(path, value);
        }
        let neighbour = sibling.or(section.entries.last());
        let at = match neighbour {
            Some(entry) => lines::end(&self.text, entry.value.end),
            None if outline.sections.len() == 1 => self.text.len(),
            None => section.end(&self.text).unwrap_or(0),
        };
        let indent = neighbour.map_or("", |entry| lines::indent(&self.text, entry.start));
        let line = format!("{indent}{} = {}{}", dotted(rest), self.written(value)?, self.newline);
        self.text.insert_str(at, &line);
        Some(())
    }

    /// `table` ends in its place in the list, which must be the next one.
    fn add_table_to_list(
        &mut self,
        outline: &Outline,
        parent: &Section,
        table: &[Segment],
    ) -> Option<()> {
        let (place, list) = table.split_last()?;
        let length = self.get(list).map_or(Some(0), |it| it.as_array().map(Vec::len))?;
        let family = if length == 0 { &parent.path } else { list };
        (*place == Segment::Index(length))
            .then(|| self.add_header(outline, family, &format!("[[{}]]", dotted(list))))
    }

    /// Puts it after the last section that is part of `family`, and after that section's comments.
    fn add_header(&mut self, outline: &Outline, family: &[Segment], header: &str) {
        let text = &self.text;
        let newline = self.newline;
        let last = outline.sections.iter().rposition(|it| it.path.starts_with(family)).unwrap_or(0);
        let next = outline.sections.get(last + 1).and_then(|it| it.header.as_ref());
        let at = match outline.sections[last].end(text).zip(next) {
            Some((end, next)) => {
                let between = &text[end..lines::comments_above(text, next.start, end - 1)];
                let own = between.split_inclusive('\n').take_while(|it| lines::is_comment(it));
                end + own.map(str::len).sum::<usize>()
            }
            None => text.len(),
        };
        let gap = if at == 0 || blank_line_above(text, at).is_some() { "" } else { newline };
        self.text.insert_str(at, &format!("{gap}{header}{newline}"));
    }

    /// Removes every section and every key that is `path` or is below it.
    pub(super) fn remove_from_tables(&mut self, outline: &Outline, path: &[Segment]) {
        // From the end, so that the positions above stay true.
        for section in outline.sections.iter().rev() {
            if section.path.starts_with(path) {
                self.remove_section(section);
                continue;
            }
            for entry in section.entries.iter().rev().filter(|it| it.path.starts_with(path)) {
                let text = &self.text;
                let value = &text[entry.value.clone()];
                let is_empty_list = entry.items.is_empty() && value.starts_with('[');
                let inner = value.split_inclusive('\n');
                let kept: String =
                    inner.filter(|it| is_empty_list && lines::is_comment(it)).collect();
                let gone = lines::start(text, entry.start)..lines::end(text, entry.value.end);
                self.text.replace_range(gone, &kept);
            }
        }
    }

    /// Comments above its header and below its last key stay: they may be about something else.
    fn remove_section(&mut self, section: &Section) {
        let text = &self.text;
        let Some((header, end)) = section.header.as_ref().zip(section.end(text)) else { return };
        let start = lines::start(text, header.start);
        let is_blank_below = text[end..lines::end(text, end)].trim().is_empty();
        let spare_gap = blank_line_above(text, start).filter(|_| is_blank_below);
        self.text.replace_range(spare_gap.map_or(start, |gap| gap.start)..end, "");
    }
}

fn blank_line_above(text: &str, line: usize) -> Option<Range<usize>> {
    let above = lines::start(text, line.checked_sub(1)?)..line;
    text[above.clone()].trim().is_empty().then_some(above)
}
