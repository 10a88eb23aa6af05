//! The files in `tests/screens/<kind>/`, named `<scene>[+<state>].<columns>.ansi`.

use std::fs;
use std::path::{Path, PathBuf};

use gothalo_core::screen::{
    Answer, Focus, Input, Prompt, READERS, Reader, Reading, Screen, reader,
};

/// One captured screen.
pub(super) struct Fixture {
    pub(super) reader: &'static dyn Reader,
    /// The file's name without `.ansi`, such as `shell+moved.80`.
    pub(super) name: String,
    pub(super) text: String,
}

impl Fixture {
    /// The fixture of this agent with this name.
    pub(super) fn named(kind: &str, name: &str) -> Self {
        let path = directory(kind).join(format!("{name}.ansi"));
        Self {
            reader: gothalo_core::screen::reader(kind).unwrap(),
            name: name.to_owned(),
            text: fs::read_to_string(&path).unwrap_or_else(|e| panic!("{}: {e}", path.display())),
        }
    }

    /// Every fixture of every agent, in order of name.
    pub(super) fn all() -> Vec<Self> {
        let of = |reader: &&dyn Reader| {
            let files = fs::read_dir(directory(reader.kind())).into_iter().flatten();
            let mut names: Vec<_> = files.map(|file| file.unwrap().file_name()).collect();
            names.sort();
            let names = names
                .iter()
                .filter_map(|n| n.to_str()?.strip_suffix(".ansi"));
            names
                .map(|name| Self::named(reader.kind(), name))
                .collect::<Vec<_>>()
        };
        READERS.iter().flat_map(of).collect()
    }

    /// What is being asked, whatever the width, highlight or typed text: `shell`.
    pub(super) fn scene(&self) -> &str {
        self.name.split(['+', '.']).next().unwrap()
    }

    /// The scene and its state, whatever the width: `shell+moved`.
    pub(super) fn shot(&self) -> &str {
        self.name.split('.').next().unwrap()
    }

    /// The screen without its colours.
    pub(super) fn plain(&self) -> String {
        Screen::parse(&self.text).text()
    }

    pub(super) fn read(&self) -> Reading {
        self.reader.read(&Screen::parse(&self.text))
    }

    pub(super) fn prompt(&self) -> Option<Prompt> {
        prompt_in(self.reader.kind(), &self.text)
    }
}

pub(super) fn read(kind: &str, text: &str) -> Reading {
    reader(kind).unwrap().read(&Screen::parse(text))
}

pub(super) fn prompt_in(kind: &str, text: &str) -> Option<Prompt> {
    match read(kind, text).focus {
        Focus::Prompt(prompt) => Some(*prompt),
        _ => None,
    }
}

impl std::fmt::Display for Fixture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.reader.kind(), self.name)
    }
}

pub(super) fn directory(kind: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/screens")
        .join(kind)
}

/// Checks the next input for each answer: a key, with `!` if it commits, `paste` or `refused`.
pub(super) fn check_plans(kind: &str, plans: &[(&str, Answer, &str)]) {
    for (name, answer, expected) in plans {
        let fixture = Fixture::named(kind, name);
        let planned = match fixture.reader.step(&fixture.prompt().unwrap(), answer) {
            Ok(step) => match step.input {
                Input::Key(key) if step.commits => format!("{key}!"),
                Input::Key(key) => key,
                Input::Paste(_) => "paste".to_owned(),
            },
            Err(_) => "refused".to_owned(),
        };
        assert_eq!(planned, *expected, "{fixture}: {answer:?}");
    }
}

pub(super) fn text(text: &str) -> Answer {
    Answer::Text(text.to_owned())
}
