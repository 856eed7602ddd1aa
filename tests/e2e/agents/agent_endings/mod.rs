//! How a real agent ends: with work in the background, or with trouble that is not the ticket's.

pub(crate) mod background;
mod troubles;
