//! Reads an agent's screen and plans the keys that answer it.
//!
//! Everything here is a pure function of the screen: the guard does the reading and the pressing.
//! An agent is one module that implements [`Reader`], and one line in [`READERS`].

mod claude;
mod codex;
mod grid;
mod hermes;
mod line;
mod menu;
mod opencode;
mod pi;
mod process;
mod prompt;
mod text;

pub use grid::{Colour, Row, Screen, Span, Style};
pub use prompt::{
    Answer, Choice, Fingerprint, FormStep, Input, Meaning, Prompt, PromptKind, Step, Unanswerable,
};

pub(crate) use text::ink;

/// Every agent whose screen is understood.
pub static READERS: &[&dyn Reader] = &[
    &claude::Claude,
    &codex::Codex,
    &opencode::OpenCode,
    &hermes::Hermes,
    &pi::Pi,
];

/// The reader for a Herdr agent kind, such as `claude`.
pub fn reader(kind: &str) -> Option<&'static dyn Reader> {
    READERS.iter().copied().find(|r| r.kind() == kind)
}

/// What gothalo knows about one agent's terminal interface.
pub trait Reader: Sync {
    /// Herdr's name for this agent.
    fn kind(&self) -> &'static str;

    /// Whether a process with these arguments is this agent.
    fn runs_as(&self, argv: &[String]) -> bool;

    /// Says what the screen shows. An unfamiliar screen gives less, never a guess.
    fn read(&self, screen: &Screen) -> Reading;

    /// Whether the composer on this screen is a stand-in that the agent shows while it starts, and
    /// that a dialog may replace at any moment.
    fn is_starting(&self, _screen: &Screen) -> bool {
        false
    }

    /// The next single input that moves `prompt`, as just read, towards `answer`.
    ///
    /// The guard sends it, reads the screen again, and asks again until a step commits. Enter is
    /// planned only when the highlight is already on the wanted row.
    fn step(&self, prompt: &Prompt, answer: &Answer) -> Result<Step, Unanswerable>;

    /// Whether a composer that reads `draft` holds exactly the pasted `text`, allowing for
    /// wrapping, scrolling and the placeholder that stands for a long paste.
    fn holds(&self, draft: &str, text: &str) -> bool;
}

/// What one screen shows.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reading {
    /// What has the keyboard.
    pub focus: Focus,
    /// Whether a turn is running.
    pub busy: bool,
    /// The permission mode in the footer, for an agent that has one.
    pub permission_mode: Option<String>,
    /// The agent's messages that are in view, oldest first, as plain text.
    pub prose: Vec<String>,
}

/// What would receive a key.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Focus {
    /// A dialog that was read whole.
    Prompt(Box<Prompt>),
    /// A dialog that waits for a key, in a layout that was not understood.
    UnknownDialog,
    /// The message box.
    Composer {
        /// What has been typed and not sent, without any placeholder or suggestion.
        draft: String,
    },
    /// Nothing recognisable: a splash screen, a pager, or a frame half drawn.
    #[default]
    Unknown,
}
