//! Telling what has changed between the value in the file and the one that is wanted.

use serde_json::Value;

use super::{Segment, below};
use crate::{config::values::tidy_path, ids::Name, schedule::Window};

/// Which of the old entries of a list a new one is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    /// It keeps its place among the others, and may have been changed.
    InPlace(usize),
    Moved(usize),
    New,
}

/// Whether both mean the same to Nightjar. The window shows values tidied, and sends them back so.
pub(super) fn is_same(path: &[Segment], old: &Value, new: &Value) -> bool {
    tidied(path, old) == tidied(path, new)
}

fn tidied(path: &[Segment], value: &Value) -> Value {
    match value {
        Value::Number(number) => number.as_f64().into(),
        Value::Array(list) => list.iter().map(|item| tidied(path, item)).collect(),
        Value::Object(table) => (table.iter())
            .map(|(key, it)| (key.clone(), tidied(&below(path, Segment::Key(key.clone())), it)))
            .collect(),
        Value::String(text) => {
            let tidy = match path.iter().rev().find_map(Segment::key) {
                Some("active" | "blocked") => text.parse::<Window>().ok().map(String::from),
                Some("caches") => Some(tidy_path(text)),
                Some("employee") => Name::try_from(text.clone()).ok().map(|it| it.to_string()),
                _ => None,
            };
            tidy.unwrap_or_else(|| text.replace("\r\n", "\n")).into()
        }
        other => other.clone(),
    }
}

/// For each new entry, the old one that it is. An entry that is in both lists is itself, wherever
/// it stands. One that is not was changed into the most similar of those that took its place.
pub(super) fn sources(path: &[Segment], old: &[Value], new: &[Value]) -> Vec<Source> {
    let texts = |list: &[Value]| -> Vec<_> {
        list.iter().map(|item| tidied(path, item).to_string()).collect()
    };
    let old = texts(old);
    let new = texts(new);
    let is_gone: Vec<_> = old.iter().map(|it| !new.contains(it)).collect();
    let is_fresh: Vec<_> = new.iter().map(|it| !old.contains(it)).collect();
    // A pairing scores first by the entries that stay as they are, and then by likeness.
    let score = |o: usize, n: usize| match old[o] == new[n] {
        true => Some((1, 0)),
        false => (is_gone[o] && is_fresh[n]).then(|| (0, 1 + likeness(&old[o], &new[n]))),
    };
    // `best[o][n]` is the best score for `old[o..]` and `new[n..]`, with their order kept.
    let mut best = vec![vec![(0_usize, 0_usize); new.len() + 1]; old.len() + 1];
    let paired = |best: &[Vec<(usize, usize)>], o: usize, n: usize| {
        let (same, alike) = best[o + 1][n + 1];
        score(o, n).map(|own| (own.0 + same, own.1 + alike))
    };
    for o in (0..old.len()).rev() {
        for n in (0..new.len()).rev() {
            let unpaired = best[o + 1][n].max(best[o][n + 1]);
            best[o][n] = unpaired.max(paired(&best, o, n).unwrap_or_default());
        }
    }
    let mut sources = vec![Source::New; new.len()];
    let mut o = 0;
    let mut n = 0;
    while o < old.len() && n < new.len() {
        if paired(&best, o, n) == Some(best[o][n]) {
            sources[n] = Source::InPlace(o);
            o += 1;
            n += 1;
        } else if best[o + 1][n] == best[o][n] {
            o += 1;
        } else {
            n += 1;
        }
    }
    let mut unpaired: Vec<_> =
        (0..old.len()).filter(|o| !sources.contains(&Source::InPlace(*o))).collect();
    for (source, text) in sources.iter_mut().zip(&new).filter(|(it, _)| **it == Source::New) {
        if let Some(at) = unpaired.iter().position(|o| old[*o] == *text) {
            *source = Source::Moved(unpaired.remove(at));
        }
    }
    // One that was both changed and moved is known by having kept most of its text.
    for (source, text) in sources.iter_mut().zip(&new).filter(|(it, _)| **it == Source::New) {
        let likenesses = unpaired.iter().map(|o| likeness(&old[*o], text)).enumerate();
        if let Some((at, _)) =
            likenesses.filter(|(_, shared)| shared * 3 > text.len() * 2).max_by_key(|it| it.1)
        {
            *source = Source::Moved(unpaired.remove(at));
        }
    }
    sources
}

/// How many bytes two texts share at their starts and at their ends.
fn likeness(a: &str, b: &str) -> usize {
    let start = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
    let end = a.bytes().rev().zip(b.bytes().rev()).take_while(|(a, b)| a == b).count();
    start + end
}
