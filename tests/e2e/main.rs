//! End-to-end tests over the built programs, in a folder for each set of things that they need.
//! `./dev test NAME` installs and builds what the folders of the matching tests need.
//!
//! They are one program, so that one pool of threads runs them all and one Gitea serves them.

#![allow(clippy::unwrap_used, reason = "the helpers here are test code too")]

mod agents;
mod core;
mod desktop;
mod full_stack;
mod helpers;
mod runners;
mod services;
