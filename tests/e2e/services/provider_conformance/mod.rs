//! The suites that every tracker and every forge passes: Gitea is real, and the others are doubles.

mod forges;
mod rounds;
mod trackers;
