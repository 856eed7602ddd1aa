//! The suites that every tracker and every forge passes: Gitea is real, and the others are doubles.

mod decisions;
mod forges;
mod proof;
mod rounds;
mod stacks;
mod trackers;
