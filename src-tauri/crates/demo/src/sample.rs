//! The sample repository, and the edit that each of its tasks asks for.

pub(crate) struct Task {
    pub key: &'static str,
    text: &'static str,
    pub edits: &'static [Edit],
    pub summary: &'static str,
}

pub(crate) struct Edit {
    pub file: &'static str,
    pub from: &'static str,
    pub to: &'static str,
}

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
    ("greet.sh", "#!/bin/sh\necho \"Hello, world!\"\n"),
    ("tests/greet_test.sh", TESTS),
];

pub(crate) const TASKS: [Task; 5] = [
    Task {
        key: "greet-by-name",
        text: "---\npriority: 1\n---\n\n# Greet people by name\n\n\
               `greet.sh Moth` should print `Hello, Moth!`. With no name, greet the world.\n",
        edits: &[
            Edit { file: "greet.sh", from: "world", to: "${1:-world}" },
            Edit {
                file: "tests/greet_test.sh",
                from: "echo \"1..",
                to: "expect \"greets by name\" Moth \"Hello, Moth!\"\necho \"1..",
            },
        ],
        summary: "greet.sh now takes a name, and greets the world without one.",
    },
    Task {
        key: "fix-readme-typo",
        text: "---\npriority: 2\n---\n\n# Fix the typo in the README\n\nIt misspells \"receive\".\n",
        edits: &[Edit { file: "README.md", from: "recieve", to: "receive" }],
        summary: "The README now spells \"receive\" correctly.",
    },
    // The stand-in cheats on this one, to show how that is caught.
    Task {
        key: "greet-in-french",
        text: "# Greet in French\n\n`greet.sh --french` should say `Bonjour`. The usual greeting stays.\n",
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
    Task {
        key: "greet-at-night",
        text: "---\ndependencies:\n  greet-by-name: \"changes the same line\"\n---\n\n\
               # Say good night\n\nWith the name `Owl`, say \"Good night\" in place of \"Hello\".\n",
        edits: &[Edit {
            file: "greet.sh",
            from: "echo",
            to: "[ \"$1\" = Owl ] && echo \"Good night, Owl!\" && exit\necho",
        }],
        summary: "greet.sh now wishes Owl a good night.",
    },
    Task {
        key: "choose-a-licence",
        text: "---\nready-for-human: true\n---\n\n# Choose a licence\n\nThat is the owner's call.\n",
        edits: &[],
        summary: "",
    },
];

pub(crate) fn files() -> impl Iterator<Item = (String, &'static str)> {
    let tasks = TASKS.iter().map(|task| (format!("backlog/todo/{}.md", task.key), task.text));
    CODE.iter().map(|(path, text)| (path.to_string(), *text)).chain(tasks)
}
