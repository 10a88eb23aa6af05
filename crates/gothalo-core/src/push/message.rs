//! What is sent, in words that are the same for every service.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Something to tell a device.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Message {
    /// Show this, in place of any earlier alert on the same subject.
    Alert(Box<Alert>),
    /// Take down the alert on this subject.
    Dismiss(Subject),
}

impl Message {
    /// The pane that the message is about.
    pub fn subject(&self) -> &Subject {
        match self {
            Self::Alert(alert) => &alert.subject,
            Self::Dismiss(subject) => subject,
        }
    }
}

/// One pane of one bridge.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Subject {
    /// The bridge.
    pub server_id: String,
    /// The session-qualified pane id.
    pub pane: String,
}

impl Subject {
    /// What a device files the notification under. Clients rebuild it, so it is never cut.
    pub fn tag(&self) -> String {
        format!("{}/{}", self.server_id, self.pane)
    }
}

/// Why an agent wants attention.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// Herdr says that it waits for an answer.
    #[default]
    Blocked,
    /// Its screen shows a dialog, though Herdr says otherwise.
    NeedsInput,
    /// It has finished, and nobody has looked.
    Done,
}

impl Kind {
    /// Whether the agent cannot go on without a person.
    pub fn is_waiting(self) -> bool {
        self != Self::Done
    }
}

/// A notification.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Alert {
    /// Its number in the alert log.
    pub id: i64,
    /// The pane.
    pub subject: Subject,
    /// Why it is sent.
    pub kind: Kind,
    /// The agent's `state_change_seq`, or 0, which approves nothing.
    pub seq: u64,
    /// The bridge's name.
    pub server_name: String,
    /// The pane's title.
    pub agent_title: String,
    /// The first line shown.
    pub title: String,
    /// The text shown.
    pub body: String,
    /// What is asked, or empty.
    pub question: String,
    /// The command, diff or plan that the question is about, or empty.
    pub detail: String,
    /// Herdr's name for the sort of prompt, or empty.
    pub category: String,
    /// The first few answers. Unless it is empty, exactly one has a key, and that one declines.
    pub options: Vec<AlertOption>,
    /// What the notification may do without a bearer. Only an encrypting channel may carry it.
    pub buttons: Buttons,
}

impl Alert {
    /// The fullest version of this alert of which `fits` approves, with its longest texts cut.
    pub fn fitted(&self, fits: impl Fn(&Self) -> bool) -> Self {
        /// No service takes more bytes than this, so no text can keep more characters.
        const LONGEST: usize = 4096;
        let (mut low, mut high) = (1, LONGEST);
        while low < high {
            let middle = (low + high).div_ceil(2);
            if fits(&self.cut_to(middle)) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        self.cut_to(low)
    }

    fn cut_to(&self, limit: usize) -> Self {
        let mut short = self.clone();
        let labels = short.options.iter_mut().map(|option| &mut option.label);
        for text in labels.chain([
            &mut short.server_name,
            &mut short.agent_title,
            &mut short.title,
            &mut short.body,
            &mut short.question,
            &mut short.detail,
            &mut short.category,
        ]) {
            *text = cut(text, limit);
        }
        // Nobody should allow a command of which they were shown a part.
        if short.detail != self.detail || short.question != self.question {
            short.buttons.actions.retain(|a| *a != Action::Allow);
        }
        short
    }
}

/// One answer, as the app's notification buttons read it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct AlertOption {
    /// Its number, or 0 if it is a key.
    pub index: u32,
    /// Its label.
    pub label: String,
    /// Whether it is highlighted.
    pub selected: bool,
    /// The key to press.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
}

/// The secrets with which a notification acts by itself.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Buttons {
    /// Reports that the alert arrived.
    pub receipt: Option<String>,
    /// Answers this prompt, once.
    pub token: Option<String>,
    /// The answers that `token` can give.
    pub actions: Vec<Action>,
}

impl fmt::Debug for Buttons {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.actions.fmt(f)
    }
}

/// An answer that a notification can give. None grants anything beyond the one prompt.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Action {
    /// Allow it this once.
    Allow,
    /// Refuse it.
    Decline,
}

/// `text` in at most `limit` code points, the last of them `…` if any were dropped.
pub fn cut(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    let kept = text.chars().take(limit.saturating_sub(1));
    kept.chain(['…']).collect()
}
