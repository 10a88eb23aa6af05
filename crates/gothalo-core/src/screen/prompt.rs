//! A dialog, the answers it takes, and the inputs that give them.

use schemars::JsonSchema;
use serde::Serialize;

/// A dialog that waits for a person.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Prompt {
    /// What sort of thing is asked.
    pub kind: PromptKind,
    /// The question, on one line.
    pub question: String,
    /// What is being decided: the whole command, the diff or the plan.
    pub detail: String,
    /// Whether part of `detail` is off the screen or folded away by the agent.
    pub detail_cut: bool,
    /// The options, in screen order.
    pub choices: Vec<Choice>,
    /// Where this question stands in a form of several.
    pub form: Option<FormStep>,
    /// The contents of the dialog's text field, while that field has the keyboard.
    pub typed: Option<String>,
    /// Whether [`Answer::Text`] is taken.
    pub takes_text: bool,
    /// What tells this prompt from another.
    pub fingerprint: Fingerprint,
}

/// What a prompt asks for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PromptKind {
    /// Leave to run a command.
    Shell,
    /// Leave to change a file.
    Edit,
    /// Leave to create or replace a file.
    Write,
    /// Leave to read a file or enter a directory.
    Read,
    /// Leave to use some other tool.
    Permission,
    /// Whether a folder is trusted.
    Trust,
    /// A plan to accept or send back.
    Plan,
    /// One option of several.
    SingleChoice,
    /// Any number of options.
    MultipleChoice,
    /// A question with no options.
    FreeText,
    /// The last page of a form, which submits it.
    Review,
    /// Any other menu.
    #[default]
    Menu,
}

impl PromptKind {
    /// Whether answering lets the agent act, as opposed to telling it something.
    pub fn is_permission(self) -> bool {
        use PromptKind::*;
        matches!(
            self,
            Shell | Edit | Write | Read | Permission | Trust | Plan
        )
    }
}

/// One option of a prompt.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Choice {
    /// Its number from 1: the one on screen, or its position in an unnumbered menu. It is 0 for an
    /// option that is only a key, such as Esc.
    pub index: u32,
    /// The label, with wrapped lines joined.
    pub label: String,
    /// Whether it is highlighted.
    pub selected: bool,
    /// The Herdr key name of an option whose `index` is 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// The explanation under or beside the label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The state of its checkbox, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checked: Option<bool>,
    /// Whether picking it opens a text field.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub opens_text: bool,
    /// What picking it does.
    pub meaning: Meaning,
}

/// What picking an option does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Meaning {
    /// Allows this one action and nothing later.
    AllowOnce,
    /// Allows this action and later ones, for the session or for good.
    AllowAlways,
    /// Refuses.
    Decline,
    /// Anything else, and any label that is not recognised.
    #[default]
    Other,
}

/// A question's place in a form.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
pub struct FormStep {
    /// This page, from 1. The review page is `questions + 1`.
    pub page: u32,
    /// How many questions the form has.
    pub questions: u32,
}

/// What a person answers.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Answer {
    /// The option with this [`Choice::index`].
    Option(u32),
    /// Exactly these checkboxes.
    Options(Vec<u32>),
    /// Free text, or feedback with a refusal.
    Text(String),
    /// No.
    Decline,
}

/// One input towards an answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Step {
    /// What to send.
    pub input: Input,
    /// Whether this input ends the prompt. After one that does not, the same prompt is expected
    /// with its highlight, a checkbox or its text changed.
    pub commits: bool,
}

/// Something to send to a pane.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Input {
    /// One key, by its Herdr name: `enter`, `esc`, `down`, `3`.
    Key(String),
    /// Text, sent as one paste.
    Paste(String),
}

/// Why an answer does not fit a prompt, in a sentence for the person who gave it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unanswerable(pub String);

/// A prompt's question, context and options, without highlight, checkboxes or typed text.
///
/// Dropping all white space would make it independent of width, but would also equate
/// `rm -rf /tmp/x` with `rm -rf / tmp/x`. So only the end of a row is a wildcard: it stands for a
/// space or for nothing, since a wrap may fall between words or inside one.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Fingerprint(String);

impl Fingerprint {
    /// Takes the dialog's rows as they are wrapped on screen, without borders or markers.
    pub fn of<S: AsRef<str>>(rows: impl IntoIterator<Item = S>) -> Self {
        let rows: Vec<String> = rows
            .into_iter()
            .map(|row| {
                row.as_ref()
                    .split_whitespace()
                    .collect::<Vec<_>>()
                    .join(" ")
            })
            .filter(|row| !row.is_empty())
            .collect();
        Self(rows.join("\n"))
    }

    /// Whether both are the same prompt, perhaps at different widths.
    pub fn matches(&self, other: &Self) -> bool {
        let (mut ours, mut theirs) = (self.0.as_bytes(), other.0.as_bytes());
        loop {
            (ours, theirs) = match (ours, theirs) {
                ([], []) => return true,
                ([b'\n' | b' ', a @ ..], [b'\n' | b' ', b @ ..]) => (a, b),
                ([b'\n', a @ ..], b) | (a, [b'\n', b @ ..]) => (a, b),
                ([x, a @ ..], [y, b @ ..]) if x == y => (a, b),
                _ => return false,
            };
        }
    }
}
