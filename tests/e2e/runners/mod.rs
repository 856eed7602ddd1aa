//! Runners. The tests on real engines need root, so `./dev release-check runners` runs them.

mod conformance;
mod engines;
mod kubernetes;
mod worker_in_cluster;

use nightjar_tests::{Workspace, places::Place};

/// Makes a test in `place` of each of the functions.
macro_rules! tests_in {
    ($module:ident, $place:ident, $ignore:tt, $($test:ident),+) => {
        mod $module {
            $(crate::runners::one_test!($place, $ignore, $test);)+
        }
    };
}

macro_rules! one_test {
    ($place:ident, quick, $test:ident) => {
        #[test]
        fn $test() {
            super::$test(nightjar_tests::places::Place::$place);
        }
    };
    ($place:ident, needs_root, $test:ident) => {
        #[test]
        #[ignore = "it is a part of ./dev release-check runners"]
        fn $test() {
            super::$test(nightjar_tests::places::Place::$place);
        }
    };
}
use {one_test, tests_in};

fn with_task(place: Place) -> Workspace {
    let mut workspace = crate::helpers::with_task();
    place.serve(&mut workspace);
    workspace
}

fn transcript(workspace: &Workspace, run: u32) -> String {
    workspace.nightjar(&["logs", &run.to_string()]).ok()
}
