//! What the scripted agents say and do.

/// One thing that an agent does.
#[derive(Clone, Copy)]
pub(super) enum Step {
    Say(&'static str),
    Think(&'static str),
    /// Repeats the person's message.
    Quote,
    Read(&'static str),
    /// Asks leave to run a command, and then shows this output. Nothing is run.
    Run {
        command: &'static str,
        purpose: &'static str,
        output: &'static str,
    },
    /// Really changes a file of the working directory, having asked first if `asks`.
    Edit {
        file: &'static str,
        old: &'static str,
        new: &'static str,
        asks: bool,
    },
    Ask(&'static [Question]),
    /// Has a subagent work on this for so many seconds.
    Delegate(&'static str, u64),
    /// Works for so many seconds.
    Work(u64),
}

pub(super) struct Question {
    pub(super) header: &'static str,
    pub(super) text: &'static str,
    pub(super) multiple: bool,
    /// Each with its description.
    pub(super) options: &'static [(&'static str, &'static str)],
}

/// An agent that the demo starts with.
pub(in crate::demo) struct Scene {
    pub(in crate::demo) directory: &'static str,
    pub(in crate::demo) prompt: &'static str,
    steps: &'static [Step],
}

use Step::{Ask, Delegate, Edit, Quote, Read, Run, Say, Think, Work};

const RUN_TESTS: Step = Run {
    command: "npm test -- login",
    purpose: "Run the login tests",
    output: "✔ returns to the page that asked\n✔ never leaves the shop\n\n2 passed",
};
const STORAGE: Question = Question {
    header: "Storage",
    text: "Where should comments be kept?",
    multiple: false,
    options: &[
        ("SQLite", "One file, and no server"),
        ("PostgreSQL", "A server, for many writers"),
    ],
};
const FEATURES: Question = Question {
    header: "Features",
    text: "What should comments have?",
    multiple: true,
    options: &[
        ("Replies", "One level deep"),
        ("Markdown", "Links and code"),
        ("Moderation", "Held until approved"),
    ],
};
const FORM: &[Step] = &[
    Say("Two things to settle before I start."),
    Ask(&[STORAGE, FEATURES]),
    Work(1),
    Say("Thanks. A real agent would build that now."),
];

pub(in crate::demo) const SCENES: &[Scene] = &[
    Scene {
        directory: "blog-typos",
        prompt: "Fix the typos",
        steps: &[
            Read("README.md"),
            Edit {
                file: "README.md",
                old: "A made-up projcet.",
                new: "A made-up project.",
                asks: false,
            },
            Work(2),
            Say("I found **one** typo, in `README.md`, and fixed it. It is not committed."),
        ],
    },
    Scene {
        directory: "shop-search",
        prompt: "Make search faster",
        steps: &[
            Read("src/search.ts"),
            Say("The pattern is compiled once for every product. I will measure that first."),
            Delegate("Profile the search", 600),
            Say("Compiling the pattern takes most of the time."),
        ],
    },
    Scene {
        directory: "blog",
        prompt: "Add comments to posts",
        steps: FORM,
    },
    Scene {
        directory: "shop",
        prompt: "Fix the login redirect",
        steps: &[
            Think("The form carries `next`, so the question is where it gets lost."),
            Read("src/login.ts"),
            Say(
                "`destination` ignores the page that the customer came from. I will:\n\n\
                 1. Go back to `next`, if it is a path of this shop.\n\
                 2. Ignore the case of the address.",
            ),
            Edit {
                file: "src/login.ts",
                old: "  return \"/\";",
                new: "  const next = form.next ?? \"/\";\n  // Anything else could lead to another site.\n  \
                      return /^\\/(?![/\\\\])/.test(next) ? next : \"/\";",
                asks: false,
            },
            Edit {
                file: "src/login.ts",
                old: "  const email = form.email.trim();",
                new: "  const email = form.email.trim().toLowerCase();",
                asks: false,
            },
            RUN_TESTS,
            Work(2),
            Say(
                "Both tests pass. A login now leads back to where it began:\n\n\
                 ```ts\ndestination({ ...form, next: \"/basket\" }); // \"/basket\"\n```",
            ),
        ],
    },
];

/// What a message sets off, by its first word.
const WORDS: &[(&str, &[Step])] = &[
    ("run", &[RUN_TESTS, Say("Both tests pass.")]),
    (
        "edit",
        &[
            Edit {
                file: "README.md",
                old: "## Status",
                new: "## Status\n\nA scripted agent was here.",
                asks: true,
            },
            Say("I added a line to `README.md`."),
        ],
    ),
    ("ask", &[Ask(&[STORAGE]), Say("Noted.")]),
    ("form", FORM),
    ("work", &[Work(30), Say("That took half a minute.")]),
];
const OTHERWISE: &[Step] = &[
    Work(1),
    Quote,
    Say("I am only a script. Send me **run**, **edit**, **ask**, **form** or **work**."),
];

/// The steps that answer a message.
pub(super) fn reply(message: &str) -> &'static [Step] {
    let word = message.split(|c: char| !c.is_alphabetic()).next();
    let scene = SCENES.iter().find(|scene| scene.prompt == message);
    let known = WORDS
        .iter()
        .find(|(known, _)| word.is_some_and(|word| word.eq_ignore_ascii_case(known)));
    scene
        .map(|scene| scene.steps)
        .or(known.map(|(_, steps)| *steps))
        .unwrap_or(OTHERWISE)
}
