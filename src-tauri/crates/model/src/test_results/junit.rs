//! JUnit's XML reports, which the test runners of most languages can write.

use quick_xml::{
    Reader,
    events::{BytesStart, Event},
};

use super::{TestCounts, TestResults};

impl TestResults {
    /// Adds the test cases of one report. Other XML adds nothing.
    pub fn read_junit(&mut self, xml: &str) {
        let mut reader = Reader::from_str(xml);
        reader.config_mut().expand_empty_elements = true;
        let mut case = None;
        loop {
            match reader.read_event() {
                Ok(Event::Start(tag)) => match (tag.name().as_ref(), &mut case) {
                    ("testcase", _) => case = Some((name_of(&tag), one(1, 0, 0))),
                    ("failure" | "error", Some((_, counts))) => *counts = one(0, 1, 0),
                    ("skipped", Some((_, counts))) => *counts = one(0, 0, 1),
                    _ => {}
                },
                Ok(Event::End(tag)) if tag.name().as_ref() == "testcase" => {
                    let Some((name, counts)) = case.take() else { continue };
                    self.count(counts);
                    if counts.failed > 0 {
                        self.add_failure(&name);
                    }
                }
                Ok(Event::Eof) | Err(_) => return,
                Ok(_) => {}
            }
        }
    }
}

fn one(passed: u32, failed: u32, skipped: u32) -> TestCounts {
    TestCounts { passed, failed, skipped }
}

fn name_of(case: &BytesStart<'_>) -> String {
    let attribute = |name| {
        let value = case.try_get_attribute(name).ok()??.value;
        Some(quick_xml::escape::unescape(&value).ok()?.into_owned()).filter(|it| !it.is_empty())
    };
    ["classname", "name"].into_iter().filter_map(attribute).collect::<Vec<_>>().join(".")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_case_counts_once_and_other_xml_counts_nothing() {
        let mut results = TestResults::default();
        results.read_junit("<coverage><class name='a'/></coverage>");
        assert_eq!(results, TestResults::default());

        results.read_junit(
            "\u{feff}<?xml version='1.0'?>\r\n<testsuites><testsuite tests='9'>
             <testcase classname='shop.CartTest' name='adds'/>
             <testcase classname='shop.CartTest' name='a &lt; b'><failure/><error>x</error></testcase>
             <testcase name='later'><skipped/></testcase>
             <testcase name='cut off",
        );
        assert_eq!(results.counts, Some(one(1, 1, 1)));
        assert_eq!(Vec::from_iter(results.failing), ["shop.CartTest.a < b"]);
    }
}
