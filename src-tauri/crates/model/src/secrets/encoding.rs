//! The forms in which a secret is recognised.
//!
//! A text is searched with all that means nothing in that form left out, so that neither line
//! breaks nor letter case nor the flavour of base64 hide a secret.

use std::{iter, ops::Range};

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use memchr::memmem;

/// A shorter piece of an encoded secret could be anything's.
const MIN_PIECE_BYTES: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::VariantArray)]
pub(super) enum Encoding {
    /// As it stands, or with any of its bytes written as in a URL.
    Url,
    Base64,
    Hex,
}

impl Encoding {
    /// What to look for in a text that `simplified` has been through.
    pub(super) fn forms_of(self, secret: &str) -> Vec<Vec<u8>> {
        match self {
            Self::Url => vec![secret.replace('+', " ").into_bytes()],
            Self::Base64 => (0..3).map(|before| base64_after(before, secret)).collect(),
            Self::Hex => vec![hex::encode(secret).into_bytes()],
        }
    }

    /// Each byte of `text` that counts, with the place that it was read from.
    pub(super) fn simplified(self, text: &[u8]) -> impl Iterator<Item = (u8, Range<usize>)> {
        url_decoded(text).filter_map(move |(byte, place)| {
            let byte = match (self, byte) {
                (Self::Url, b'+') => b' ',
                (Self::Url, _) => byte,
                // The `\n` of a line break in a string, and the `0x` before a byte in source code.
                (Self::Base64, b'n' | b'r') if text[..place.start].ends_with(b"\\") => return None,
                (Self::Hex, b'0') if text[place.end..].starts_with(b"x") => return None,
                (Self::Base64, b'+' | b'-') => b'+',
                (Self::Base64, b'/' | b'_') => b'/',
                (Self::Base64, _) if byte.is_ascii_alphanumeric() => byte,
                (Self::Hex, _) if byte.is_ascii_hexdigit() => byte.to_ascii_lowercase(),
                _ => return None,
            };
            Some((byte, place))
        })
    }
}

/// Where `text` holds all of `form`.
pub(super) fn wholes(form: &[u8], text: &[u8]) -> Vec<Range<usize>> {
    memmem::find_iter(text, form).map(|start| start..start + form.len()).collect()
}

/// Where `text` holds the beginning of `form`, its end, or nothing but a part of it, as one line of a
/// wrapped text does.
pub(super) fn pieces(form: &[u8], text: &[u8]) -> Vec<Range<usize>> {
    let (Some(head), Some(tail)) =
        (form.first_chunk::<MIN_PIECE_BYTES>(), form.last_chunk::<MIN_PIECE_BYTES>())
    else {
        return wholes(form, text);
    };
    let is_same = |(a, b): &(&u8, &u8)| a == b;
    let beginnings = memmem::find_iter(text, head)
        .map(|start| start..start + iter::zip(&text[start..], form).take_while(is_same).count());
    let ends = memmem::find_iter(text, tail).map(|start| {
        let end = start + tail.len();
        end - iter::zip(text[..end].iter().rev(), form.iter().rev()).take_while(is_same).count()
            ..end
    });
    // The first character and the last may belong to what is around the secret.
    let inner = text.get(1..text.len().saturating_sub(1)).filter(|it| it.len() >= MIN_PIECE_BYTES);
    let is_part = inner.is_some_and(|it| memmem::find(form, it).is_some());
    beginnings.chain(ends).chain(is_part.then_some(0..text.len())).collect()
}

/// The characters that `secret` alone decides, when it begins `before` bytes into a group of three.
fn base64_after(before: usize, secret: &str) -> Vec<u8> {
    let whole = STANDARD_NO_PAD.encode([&[0, 0][..before], secret.as_bytes()].concat());
    whole.as_bytes()[(before * 8).div_ceil(6)..(before + secret.len()) * 8 / 6].to_vec()
}

fn url_decoded(text: &[u8]) -> impl Iterator<Item = (u8, Range<usize>)> {
    let mut end = 0;
    iter::from_fn(move || {
        let start = end;
        let mut byte = [*text.get(start)?];
        let digits = text.get(start + 1..start + 3).filter(|_| byte == *b"%");
        let is_escape = digits.is_some_and(|it| hex::decode_to_slice(it, &mut byte).is_ok());
        end += if is_escape { 3 } else { 1 };
        Some((byte[0], start..end))
    })
}
