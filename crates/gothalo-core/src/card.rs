//! The card: what one agent is doing or asking, in plain text.

use std::borrow::Cow;
use std::time::Duration;

use herdr_proto::{AgentReadParams, AgentStatus, AgentTarget, ReadSource, call};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::time::Instant;

use crate::live::{Look, Seen, no_such_agent};
use crate::push::cut;
use crate::screen::{Choice, Focus, FormStep, Prompt, PromptKind, Screen, reader};
use crate::{Agent, Bridge, ErrorKind, PaneRef, Result, StateSeq};

/// Characters in a headline, the ellipsis included.
const HEADLINE: usize = 120;
const CUT: &str = "[Part of this is off the agent's screen.]";
/// Entries in `transcript`.
const TRANSCRIPT_LINES: usize = 12;
/// Lines of scrollback that [`History::Recent`] reads.
const RECENT_LINES: u32 = 80;
/// A reading this young serves another card, so the cost to Herdr does not grow with the phones.
const FRESH_ENOUGH: Duration = Duration::from_millis(200);

/// One agent, compactly.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Card {
    /// The pane.
    pub pane_id: String,
    /// Which program the agent is.
    pub agent_kind: String,
    /// `idle`, `working`, `blocked`, `done` or `unknown`.
    pub agent_status: String,
    /// The seq of exactly what this card shows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state_change_seq: Option<StateSeq>,
    /// Whether it waits at a dialog under a status other than `blocked`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub needs_input: bool,
    /// Claude Code's permission mode, when its footer shows one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub permission_mode: Option<String>,
    /// One line: the question, or else the latest message.
    pub headline: String,
    /// What is being decided, or else the latest message.
    pub detail: String,
    /// What it waits at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocked: Option<Blocked>,
    /// Recent lines of the conversation.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub transcript: Vec<String>,
    /// False when the kind or the layout is unknown, and the text is the screen's own.
    pub parsed: bool,
}

/// The dialog on a card.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Blocked {
    /// The question; empty if none was read.
    pub question: String,
    /// Its options; empty if it has none or they were not read.
    pub options: Vec<Choice>,
    /// The name of the rule by which the backend recognised the dialog.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub category: Option<String>,
    /// What an answer must carry. Only a dialog that was read has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt_id: Option<String>,
    /// What sort of thing is asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<PromptKind>,
    /// Its place in a form of several questions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub form: Option<FormStep>,
    /// Whether text is an answer.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub takes_text: bool,
    /// Whether the card's `detail` lacks a part that the agent has scrolled or folded away.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub detail_cut: bool,
}

/// How far back a card may read when the agent has no transcript.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum History {
    /// Only the screen.
    #[default]
    Screen,
    /// The scrollback too. Herdr gets that by scrolling the pane, which shows at the desk.
    Recent,
}

impl Card {
    /// The card that this screen text gives, with the status that the screen implies.
    pub fn of_screen(kind: &str, text: &str) -> Self {
        let seen = Seen::of(kind, text);
        let status = seen.reading.status().unwrap_or(AgentStatus::Unknown);
        let mut card = Self::new(kind, &status, &seen, seen.prompt());
        if let (Some(blocked), Some(rule)) = (&mut card.blocked, seen.reading.rule()) {
            blocked.category = Some(rule.to_owned());
        }
        card.fill_headline("");
        card
    }

    fn new(kind: &str, status: &AgentStatus, seen: &Seen, prompt: Option<&Prompt>) -> Self {
        let blocked = *status == AgentStatus::Blocked;
        let understood = match seen.reading.focus {
            Focus::Prompt(_) => true,
            Focus::Composer { .. } => !blocked,
            Focus::UnknownDialog => false,
            Focus::Unknown => !blocked && (seen.reading.busy || !seen.reading.prose.is_empty()),
        };
        let mut card = Self {
            pane_id: String::new(),
            agent_kind: kind.to_owned(),
            agent_status: if matches!(status, AgentStatus::Other(_)) {
                "unknown"
            } else {
                status.as_str()
            }
            .to_owned(),
            state_change_seq: None,
            needs_input: !blocked && prompt.is_some(),
            permission_mode: seen
                .reading
                .permission_mode
                .clone()
                .filter(|_| kind == "claude"),
            headline: String::new(),
            detail: String::new(),
            blocked: blocked.then(Blocked::default),
            transcript: Vec::new(),
            parsed: understood && reader(kind).is_some(),
        };
        card.tell(seen);
        if let Some(prompt) = prompt {
            card.parsed = true;
            card.headline = headline(&prompt.question);
            card.detail = match prompt.detail_cut {
                // The Flutter app does not know `detail_cut`.
                true => format!("{CUT}\n{}", prompt.detail),
                false => prompt.detail.clone(),
            };
            card.blocked = Some(Blocked {
                question: prompt.question.clone(),
                options: prompt.choices.clone(),
                kind: Some(prompt.kind),
                form: prompt.form,
                takes_text: prompt.takes_text,
                detail_cut: prompt.detail_cut,
                ..Blocked::default()
            });
        }
        card
    }

    /// Takes the headline, detail and transcript from a screen.
    fn tell(&mut self, seen: &Seen) {
        let mut lines = if self.parsed {
            seen.reading.prose.clone()
        } else {
            raw_lines(&seen.screen)
        };
        self.transcript = lines.split_off(lines.len().saturating_sub(TRANSCRIPT_LINES));
        let last = self.transcript.last().cloned().unwrap_or_default();
        self.headline = headline(&last);
        self.detail = if self.parsed {
            last
        } else {
            self.transcript.join("\n")
        };
    }

    fn fill_headline(&mut self, title: &str) {
        if self.headline.is_empty() {
            self.headline = if title.is_empty() {
                format!("Agent {}", self.agent_status)
            } else {
                headline(title)
            };
        }
    }
}

impl Bridge {
    /// The card of the agent in a pane. A screen that cannot be understood still gives one.
    pub async fn card(&self, pane: &PaneRef, history: History) -> Result<Card> {
        let look = match self.glance(pane, FRESH_ENOUGH).await {
            Err(error)
                if error.kind() == ErrorKind::NotFound && self.client(pane.session()).is_ok() =>
            {
                Err(no_such_agent())
            }
            look => look,
        }?;
        let agent = look.agent.as_ref().ok_or_else(no_such_agent)?;
        Ok(self.build_card(agent, &look, history).await)
    }

    pub(crate) async fn card_of(&self, look: &Look) -> Option<Card> {
        Some(
            self.build_card(look.agent.as_ref()?, look, History::Screen)
                .await,
        )
    }

    async fn build_card(&self, agent: &Agent, look: &Look, history: History) -> Card {
        let (told, category, prompt) = tokio::join!(
            self.told_by_transcript(agent),
            self.category(agent),
            self.prompt_of(agent)
        );
        let prompt = prompt.as_deref();
        let mut card = Card::new(agent.kind(), agent.status(), &look.seen, prompt);
        card.pane_id = agent.pane().to_string();
        card.state_change_seq = Some(agent.seq());
        match (&mut card.blocked, told) {
            // The question and its context outrank the conversation.
            (Some(blocked), told) => {
                blocked.category = category;
                blocked.prompt_id = prompt.map(|_| agent.seq().prompt_id());
                agent.ticket.mark_shown();
                agent.trail().shown = Some(Instant::now());
                if let Some(told) = told {
                    card.transcript = told.transcript;
                }
            }
            (None, Some(told)) if look.seen.reading.focus == Focus::UnknownDialog => {
                card.transcript = told.transcript;
            }
            (None, Some(told)) => {
                (card.headline, card.detail, card.transcript) =
                    (headline(&told.detail), told.detail, told.transcript);
            }
            (None, None) if history == History::Recent => {
                if let Some(seen) = self.scrollback(agent).await {
                    card.tell(&seen);
                }
            }
            (None, None) => {}
        }
        card.fill_headline(agent.title());
        card
    }

    /// What an agent asks: as its screen shows it, or else as its service holds it.
    pub(crate) async fn prompt_of<'a>(&self, agent: &'a Agent) -> Option<Cow<'a, Prompt>> {
        match agent.prompt() {
            Some(prompt) => Some(Cow::Borrowed(prompt)),
            None => self.form(agent).await?.prompt().map(Cow::Owned),
        }
    }

    /// The first rule of Herdr's that matches a waiting agent's screen, or else our own name for it.
    pub(crate) async fn category(&self, agent: &Agent) -> Option<String> {
        let ask = async {
            let target = AgentTarget {
                target: agent.info().pane_id.to_string(),
                ..Default::default()
            };
            let explain = self
                .client(agent.pane().session())
                .ok()?
                .call(call::AgentExplain(target))
                .await
                .ok()?
                .explain;
            let matched = explain["evaluated_rules"]
                .as_array()?
                .iter()
                .find(|rule| rule["matched"] == true)?;
            Some(matched["id"].as_str()?.to_owned())
        };
        let herdrs = if agent.is_blocked() {
            agent.ticket.category.get_or_init(|| ask).await.clone()
        } else {
            None
        };
        match herdrs {
            None => Some(self.prompt_of(agent).await?.kind.category().to_owned()),
            herdrs => herdrs,
        }
    }

    /// Herdr refuses while the agent is busy, and the screen then has to do.
    async fn scrollback(&self, agent: &Agent) -> Option<Seen> {
        let params = AgentReadParams {
            target: agent.info().pane_id.to_string(),
            source: ReadSource::RecentUnwrapped,
            lines: Some(RECENT_LINES),
            ..Default::default()
        };
        let read = self
            .client(agent.pane().session())
            .ok()?
            .call(call::AgentRead(params))
            .await
            .ok()?
            .read;
        Some(Seen::of(agent.kind(), &read.text))
    }
}

/// The first line that is not blank, cut to fit.
fn headline(text: &str) -> String {
    let line = text
        .lines()
        .map(str::trim)
        .find(|line| !line.is_empty())
        .unwrap_or_default();
    cut(line, HEADLINE)
}

/// The rows that say something: not blank, box art or a hint about keys.
fn raw_lines(screen: &Screen) -> Vec<String> {
    let is_art = |c: char| c.is_whitespace() || ('\u{2500}'..='\u{259f}').contains(&c);
    let is_hint = |line: &str| {
        let line = line.to_lowercase();
        [
            "? for shortcuts",
            "esc to interrupt",
            "esc to cancel",
            "shift+tab to cycle",
        ]
        .iter()
        .any(|hint| line.contains(hint))
    };
    let lines = screen.rows.iter().map(|row| row.text.trim_matches(is_art));
    lines
        .filter(|line| line.contains(char::is_alphanumeric) && !is_hint(line))
        .map(str::to_owned)
        .collect()
}
