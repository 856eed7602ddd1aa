//! Giving a file its line ends back, after an editor has changed them all.

use std::collections::{HashMap, VecDeque};

const CRLF: &[u8] = b"\r\n";
const LF: &[u8] = b"\n";

/// `new` with the line ends of `old`. `None` if it has those already, or either is not text.
pub fn restored(old: &[u8], new: &[u8]) -> Option<Vec<u8>> {
    if old.contains(&0) || new.contains(&0) || !old.contains(&b'\n') {
        return None;
    }
    let mut ends = HashMap::<_, VecDeque<_>>::new();
    lines(old).for_each(|(text, end)| ends.entry(text).or_default().push_back(end));
    let count = |wanted| lines(old).filter(|(_, end)| *end == wanted).count();
    let usual = if count(CRLF) > count(LF) { CRLF } else { LF };

    let mut restored = Vec::with_capacity(new.len());
    for (text, end) in lines(new) {
        let before = ends.get_mut(text).and_then(VecDeque::pop_front).filter(|it| !it.is_empty());
        restored.extend(text);
        restored.extend(if end.is_empty() { end } else { before.unwrap_or(usual) });
    }
    (restored != new).then_some(restored)
}

/// Each line's text and its end, which the last may lack.
fn lines(bytes: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    bytes.split_inclusive(|byte| *byte == b'\n').map(|line| {
        let text = line.strip_suffix(CRLF).or(line.strip_suffix(LF)).unwrap_or(line);
        line.split_at(text.len())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_lines_get_their_own_end_and_new_ones_the_usual() {
        for (old, new, expected) in [
            ("a\r\nb\r\n", "a\nc\nb\n", Some("a\r\nc\r\nb\r\n")),
            ("a\nb", "a\r\nb\r\nc", Some("a\nb\nc")),
            ("a\r\nb\nc\r\n", "a\nb\nc\nd\n", Some("a\r\nb\nc\r\nd\r\n")),
            ("a\r\n", "a\r\nb\r\n", None),
            ("a", "a\r\nb\r\n", None),
            ("a\0\r\n", "a\0\n", None),
        ] {
            assert_eq!(
                restored(old.as_bytes(), new.as_bytes()).as_deref(),
                expected.map(str::as_bytes),
                "{old:?}"
            );
        }
    }
}
