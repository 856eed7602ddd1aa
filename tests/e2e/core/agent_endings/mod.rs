//! How an agent ends: with work in the background, with money spent, or with trouble that is not
//! the ticket's.

mod background;
mod money;
mod troubles;
