//! Adding and removing the items of a `[list]` or an `{ inline = "table" }`, in its own layout.

use super::{File, lines, outline::Entry};

/// An item on its way into a list, with the comments that belong to it.
pub(super) struct Item {
    written: String,
    /// Whole lines, with their ends.
    above: String,
    /// With the spaces before it.
    beside: String,
}

impl Item {
    pub(super) fn bare(written: String) -> Self {
        Self { written, above: String::new(), beside: String::new() }
    }
}

impl File {
    /// Takes an item out with the comment lines above it, to put it in again somewhere else.
    pub(super) fn lift_item(&mut self, list: &Entry, index: usize) -> Item {
        let item = &list.items[index];
        let written = self.text[item.start..item.value.end].to_owned();
        let above = lines::is_first_on_line(&self.text, item.start)
            .then(|| self.top_of(list, index)..lines::start(&self.text, item.start));
        let beside = self.remove_item(list, index);
        let above = above.map(|above| self.text.drain(above).collect()).unwrap_or_default();
        Item { written, above, beside }
    }

    /// Returns the comment beside it, which goes too, unless another item shares the line.
    pub(super) fn remove_item(&mut self, list: &Entry, index: usize) -> String {
        let text = &self.text;
        let item = &list.items[index];
        let is_one_line = |from: usize, to: usize| !text[from..to].contains('\n');
        let next = list.items.get(index + 1).filter(|it| is_one_line(item.value.end, it.start));
        let previous =
            list.items[..index].last().filter(|it| is_one_line(it.value.end, item.start));
        let end = self.end_with_comma(item);
        let comma = self.comma_after(item);
        let (gone, beside) = match (previous, next, lines::rest(text, end)) {
            (_, Some(next), _) => (item.start..next.start, ""),
            (Some(previous), ..) => (previous.value.end..item.value.end, ""),
            (.., Some(rest)) if lines::is_first_on_line(text, item.start) => {
                (lines::start(text, item.start)..lines::end(text, end), rest)
            }
            (.., Some(rest)) => (item.start..end + rest.len(), rest),
            _ if list.items.len() == 1 && is_one_line(list.value.start, item.start) => {
                (list.value.start + 1..lines::next_token(text, end), "")
            }
            _ => (item.start..end, ""),
        };
        let beside = beside.trim_end().to_owned();
        // Some people begin the next line with the comma.
        if let Some(comma) = comma.filter(|comma| *comma >= end && previous.is_none()) {
            self.text.remove(comma);
        }
        self.text.replace_range(gone, "");
        beside
    }

    pub(super) fn insert_item(&mut self, list: &Entry, place: usize, new: &Item) {
        let text = &self.text;
        let newline = self.newline;
        let Item { written, above, beside } = new;
        let line =
            |indent: &str, comma: &str| format!("{above}{indent}{written}{comma}{beside}{newline}");
        // An item with comments needs a line of its own, even among items that share one.
        let among_others = |comma: &str, space: &str| match above.is_empty() && beside.is_empty() {
            true => format!("{written}{comma}{space}"),
            false => format!("{newline}{}  ", line("  ", comma)),
        };
        let closing = list.value.end - 1;
        let (at, addition) = match (list.items.get(place), list.items.last()) {
            (Some(next), _) if lines::is_first_on_line(text, next.start) => {
                (self.top_of(list, place), line(lines::indent(text, next.start), ","))
            }
            (Some(next), _) => (next.start, among_others(",", " ")),
            (None, Some(last)) if self.has_line_to_itself(last) => {
                let end = last.value.end;
                let has_comma = self.comma_after(last).is_some();
                let indent = lines::indent(text, last.start);
                let addition = line(indent, if has_comma { "," } else { "" });
                self.text.insert_str(lines::end(&self.text, end), &addition);
                (end, if has_comma { "" } else { "," }.to_owned())
            }
            (None, Some(last)) => (last.value.end, format!(", {}", among_others("", ""))),
            (None, None) if lines::is_first_on_line(text, closing) => {
                let indent = format!("{}  ", lines::indent(text, closing));
                (lines::start(text, closing), line(&indent, ","))
            }
            (None, None) if &text[list.value.clone()] == "{}" => (closing, format!(" {written} ")),
            (None, None) => (closing, among_others("", "")),
        };
        self.text.insert_str(at, &addition);
    }

    /// Whether what follows the item belongs on a new line.
    fn has_line_to_itself(&self, item: &Entry) -> bool {
        let end = self.end_with_comma(item);
        let has_distant_comma = self.comma_after(item).is_some_and(|comma| comma >= end);
        lines::rest(&self.text, end).is_some_and(|rest| {
            lines::is_first_on_line(&self.text, item.start) || lines::is_comment(rest)
        }) && !has_distant_comma
    }

    /// Where the comment lines above an item begin, or else its own line.
    fn top_of(&self, list: &Entry, index: usize) -> usize {
        let limit = list.items[..index].last().map_or(list.value.start, |it| it.value.end);
        lines::comments_above(&self.text, list.items[index].start, limit)
    }

    fn comma_after(&self, item: &Entry) -> Option<usize> {
        Some(lines::next_token(&self.text, item.value.end))
            .filter(|at| self.text[*at..].starts_with(','))
    }

    /// After its comma, if that is on the same line.
    fn end_with_comma(&self, item: &Entry) -> usize {
        let line_end = lines::end(&self.text, item.value.end);
        self.comma_after(item).filter(|comma| *comma < line_end).map_or(item.value.end, |it| it + 1)
    }
}
