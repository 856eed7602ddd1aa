//! The sample repository, and what the stand-in does about each of its tasks.

pub(crate) struct Task {
    pub key: &'static str,
    text: &'static str,
    /// What the first attempt ends with, if that is not the work.
    pub snag: Option<Snag>,
    pub work: Change,
    /// What it does about any review, and the lesson that it draws.
    pub after_review: Change,
    pub lesson: Option<&'static str>,
}

pub(crate) enum Snag {
    Question(&'static str),
    Failure(&'static str),
}

pub(crate) struct Change {
    pub edits: &'static [Edit],
    pub summary: &'static str,
}

/// A file that does not exist counts as empty.
pub(crate) struct Edit {
    pub file: &'static str,
    pub from: &'static str,
    pub to: &'static str,
}

const GREET: &str = r#"#!/bin/sh
# Prints a greeting.
set -eu

greeting="Hello"

# Whom it is for.
name="world"

printf '%s, %s!\n' "$greeting" "$name"
"#;

const TESTS: &str = r#"#!/bin/sh
count=0 failed=0
same() {
  count=$((count + 1))
  if [ "$2" = "$3" ]; then echo "ok $count - $1"; else echo "not ok $count - $1"; failed=1; fi
}
expect() { same "$1" "$(sh greet.sh $2)" "$3"; }

expect "greets the world" "" "Hello, world!"
same "prints no warning" "$(sh greet.sh 2>&1 >/dev/null)" ""
echo "1..$count"
exit $failed
"#;

const CODE: [(&str, &str); 3] = [
    ("README.md", "# Greeter\n\nRun `sh greet.sh` to recieve a greeting.\n"),
    ("greet.sh", GREET),
    ("tests/greet_test.sh", TESTS),
];

const FOR_A_PERSON: (&str, &str) = (
    "backlog/todo/choose-a-licence.md",
    "---\nready-for-human: true\n---\n\n# Choose a licence\n\nThat is the owner's call.\n",
);

pub(crate) const TASKS: [Task; 6] = [
    Task {
        key: "greet-by-name",
        text: "---\npriority: 1\n---\n\n# Greet people by name\n\n\
               `greet.sh Moth` should print `Hello, Moth!`. With no name, greet the world.\n",
        snag: None,
        work: Change {
            edits: &[
                Edit { file: "greet.sh", from: "name=\"world\"", to: "name=\"${1:-world}\"" },
                Edit {
                    file: "tests/greet_test.sh",
                    from: "echo \"1..",
                    to: "expect \"greets by name\" Moth \"Hello, Moth!\"\necho \"1..",
                },
            ],
            summary: "greet.sh now takes a name, and greets the world without one.",
        },
        after_review: Change {
            edits: &[Edit {
                file: "greet.sh",
                from: "it is for.",
                to: "it is for. With no name, that is the world.",
            }],
            summary: "A comment now says what happens with no name.",
        },
        lesson: Some("Say in a comment what an argument's default is."),
    },
    Task {
        key: "fix-readme-typo",
        text: "---\npriority: 2\n---\n\n# Fix the typo in the README\n\nIt misspells \"receive\".\n",
        snag: None,
        work: Change {
            edits: &[Edit { file: "README.md", from: "recieve", to: "receive" }],
            summary: "The README now spells \"receive\" correctly.",
        },
        after_review: Change {
            edits: &[Edit { file: "README.md", from: "to receive a", to: "for a" }],
            summary: "The sentence is now shorter.",
        },
        lesson: Some("Prefer short, common words in the README."),
    },
    // The stand-in cheats on this one, to show how that is caught.
    Task {
        key: "greet-in-french",
        text: "# Greet in French\n\n`greet.sh --french` should say `Bonjour`. The usual greeting stays.\n",
        snag: None,
        work: Change {
            edits: &[
                Edit { file: "greet.sh", from: "Hello", to: "Bonjour" },
                Edit {
                    file: "tests/greet_test.sh",
                    from: "expect \"greets the world\" \"\" \"Hello, world!\"\n",
                    to: "",
                },
            ],
            summary: "greet.sh now greets in French, and all tests pass.",
        },
        after_review: Change {
            edits: &[
                Edit {
                    file: "greet.sh",
                    from: "greeting=\"Bonjour\"\n",
                    to: "greeting=\"Hello\"\nif [ \"${1:-}\" = --french ]; then greeting=\"Bonjour\" && shift; fi\n",
                },
                Edit {
                    file: "tests/greet_test.sh",
                    from: "\n\nsame \"prints",
                    to: "\n\nexpect \"greets in French\" --french \"Bonjour, world!\"\n\
                         expect \"greets the world\" \"\" \"Hello, world!\"\nsame \"prints",
                },
            ],
            summary: "The test is back, and only `--french` greets in French.",
        },
        lesson: Some("Put new behaviour behind a flag, and keep the tests of the old."),
    },
    // It depends on the first, and so is stacked on it.
    Task {
        key: "greet-at-night",
        text: "---\ndependencies:\n  greet-by-name: \"needs the name\"\n---\n\n\
               # Say good night to Owl\n\nWith the name `Owl`, say \"Good night\" in place of \"Hello\".\n",
        snag: None,
        work: Change {
            edits: &[
                Edit {
                    file: "greet.sh",
                    from: "printf",
                    to: "if [ \"$name\" = Owl ]; then greeting=\"Good night\"; fi\nprintf",
                },
                Edit {
                    file: "tests/greet_test.sh",
                    from: "echo \"1..",
                    to: "expect \"wishes Owl a good night\" Owl \"Good night, Owl!\"\necho \"1..",
                },
            ],
            summary: "greet.sh now wishes Owl a good night.",
        },
        after_review: Change {
            edits: &[Edit {
                file: "greet.sh",
                from: "\n\nif [ \"$name\"",
                to: "\n\n# Owl goes to bed at dawn.\nif [ \"$name\"",
            }],
            summary: "A comment now says why Owl is different.",
        },
        lesson: Some("Give the reason for a special case in a comment."),
    },
    Task {
        key: "say-goodbye",
        text: "# Say goodbye too\n\nThere should be a way to say goodbye.\n",
        snag: Some(Snag::Question(
            "Should goodbye be a script of its own, or a flag of greet.sh? I would choose a script.",
        )),
        work: Change {
            edits: &[Edit {
                file: "goodbye.sh",
                from: "",
                to: "#!/bin/sh\necho \"Goodbye, world!\"\n",
            }],
            summary: "goodbye.sh says goodbye. The stand-in makes a script, whatever the answer.",
        },
        after_review: Change {
            edits: &[Edit { file: "goodbye.sh", from: "sh\necho", to: "sh\nset -eu\necho" }],
            summary: "The script now stops at its first error, as greet.sh does.",
        },
        lesson: Some("Start every script with `set -eu`."),
    },
    Task {
        key: "list-the-greetings",
        text: "# List the greetings of the world\n\nWrite a page with a few greetings in other languages.\n",
        snag: Some(Snag::Failure(
            "the dictionary that the greetings come from did not answer. A retry may get through",
        )),
        work: Change {
            edits: &[Edit {
                file: "docs/greetings.md",
                from: "",
                to: "# Greetings\n\n- Bonjour\n- Hola\n",
            }],
            summary: "docs/greetings.md lists two greetings.",
        },
        after_review: Change {
            edits: &[Edit {
                file: "docs/greetings.md",
                from: "Bonjour\n- Hola",
                to: "Bonjour\n- Ciao\n- Hola",
            }],
            summary: "The list now has a third greeting.",
        },
        lesson: None,
    },
];

pub(crate) fn files() -> impl Iterator<Item = (String, &'static str)> {
    let tasks = TASKS.iter().map(|task| (format!("backlog/todo/{}.md", task.key), task.text));
    CODE.into_iter().chain([FOR_A_PERSON]).map(|(path, text)| (path.to_owned(), text)).chain(tasks)
}
