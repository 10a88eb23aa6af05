//! A scripted agent. It draws Claude Code's screen and writes its transcript, so the bridge reads
//! and answers it with the same code as the real one.

mod dialog;
mod keys;
mod record;
mod screen;
pub(super) mod script;
mod turn;

use std::collections::VecDeque;
use std::time::Duration;

use anyhow::{Context, Result};
use gothalo_core::{DEFAULT_SESSION, Environment, random_hex};
use herdr_client::Client;
use serde_json::json;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, timeout_at};

use self::dialog::{Dialog, Outcome};
use self::keys::Key;
use self::record::Record;
use self::screen::{ACCENT, FAINT, Rows};
use crate::desk::terminal::{self, Raw};

const NOTICE: &str = "This agent is a script from gothalo demo. No model is behind it.";
const MODES: [&str; 3] = ["manual mode on", "accept edits on", "plan mode on"];
/// Messages kept for the screen, which shows fewer.
const SHOWN: usize = 100;
/// The host notices a new agent within a moment, and takes its report only then.
const REPORT_PAUSE: Duration = Duration::from_millis(50);
/// Characters of the first message that become the title.
const TITLE: usize = 40;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The session to carry on
    #[arg(long)]
    resume: Option<String>,
    /// The hook that the host gives an agent it starts. This one reports by itself.
    #[arg(long)]
    settings: Option<String>,
    /// The first message
    prompt: Option<String>,
}

struct Agent {
    terminal: Raw,
    typed: mpsc::Receiver<Vec<u8>>,
    pending: Vec<u8>,
    resized: Signal,
    record: Record,
    /// The style, lead and text of each message on screen.
    shown: VecDeque<(&'static str, &'static str, String)>,
    draft: String,
    /// Messages that wait for their turn.
    queue: VecDeque<String>,
    mode: usize,
}

impl Args {
    pub(crate) async fn run(self, env: Environment) -> Result<()> {
        let need = |name| env.get(name).context("only `gothalo demo` starts this");
        let client = Client::new(DEFAULT_SESSION, need("HERDR_SOCKET_PATH")?);
        let pane = need("HERDR_PANE_ID")?.to_string_lossy();
        let session = self.resume.unwrap_or_else(random_hex::<16>);
        let record = Record::open(need("CLAUDE_CONFIG_DIR")?.as_ref(), &session)?;
        record.notice(NOTICE)?;

        let terminal = Raw::enter()?;
        terminal.draw(b"\x1b[?2004h\x1b]0;Scripted agent\x07")?;
        let mut agent = Agent {
            typed: terminal.keys(),
            terminal,
            pending: Vec::new(),
            resized: signal(SignalKind::window_change())?,
            record,
            shown: [(ACCENT, "  ", NOTICE.to_owned())].into(),
            draft: String::new(),
            queue: self.prompt.into_iter().collect(),
            mode: 0,
        };
        while (client
            .call_raw("agent.get", json!({ "target": pane }))
            .await)
            .is_err()
        {
            sleep(REPORT_PAUSE).await;
        }
        let report = json!({
            "pane_id": pane, "source": "herdr:claude", "agent": "claude", "agent_session_id": session,
        });
        client.call_raw("pane.report_agent_session", report).await?;

        let mut titled = false;
        while let Some(message) = agent.next_message().await? {
            if !std::mem::replace(&mut titled, true) {
                let words = message.chars().take_while(|c| !c.is_control()).take(TITLE);
                let title = format!("\x1b]0;{} (scripted)\x07", words.collect::<String>());
                agent.terminal.draw(title.as_bytes())?;
            }
            agent.answer(&message).await?;
        }
        Ok(())
    }
}

impl Agent {
    /// Waits at the message box. Ctrl+C in an empty one ends the agent.
    async fn next_message(&mut self) -> Result<Option<String>> {
        while self.queue.is_empty() {
            self.draw_box(false)?;
            match self.key().await? {
                Key::Interrupt if self.draft.is_empty() => return Ok(None),
                key => self.compose(key),
            }
        }
        Ok(self.queue.pop_front())
    }

    /// Looks busy for a while. Returns false if it was interrupted.
    async fn work(&mut self, seconds: u64) -> Result<bool> {
        let until = Instant::now() + Duration::from_secs(seconds);
        loop {
            self.draw_box(true)?;
            match timeout_at(until, self.key()).await {
                Err(_) => return Ok(true),
                Ok(key) => match key? {
                    Key::Escape | Key::Interrupt => return Ok(false),
                    key => self.compose(key),
                },
            }
        }
    }

    async fn ask<D: Dialog>(&mut self, mut dialog: D) -> Result<Option<D::Answer>> {
        loop {
            self.draw(|rows| dialog.draw(rows))?;
            match dialog.press(self.key().await?) {
                Some(Outcome::Answered(answer)) => return Ok(Some(answer)),
                Some(Outcome::Declined) => return Ok(None),
                None => {}
            }
        }
    }

    fn compose(&mut self, key: Key) {
        match key {
            Key::Text(text) => self.draft.push_str(&text),
            Key::Backspace => _ = self.draft.pop(),
            Key::Interrupt => self.draft.clear(),
            Key::BackTab => self.mode = (self.mode + 1) % MODES.len(),
            Key::Enter if !self.draft.trim().is_empty() => {
                self.queue.push_back(std::mem::take(&mut self.draft));
            }
            _ => {}
        }
    }

    /// The next key. A change of size counts as one, so that the screen is drawn again.
    async fn key(&mut self) -> Result<Key> {
        loop {
            if let Some(key) = keys::take(&mut self.pending) {
                return Ok(key);
            }
            tokio::select! {
                bytes = self.typed.recv() => self.pending.extend(bytes.context("the terminal closed")?),
                _ = self.resized.recv() => return Ok(Key::Other),
            }
        }
    }

    fn show(&mut self, style: &'static str, lead: &'static str, text: &str) {
        if self.shown.len() == SHOWN {
            self.shown.pop_front();
        }
        self.shown.push_back((style, lead, text.to_owned()));
    }

    fn draw_box(&self, busy: bool) -> Result<()> {
        // A draft taller than the screen would push the top of its box out of sight.
        let draft = match self.draft.matches('\n').count() {
            0 if self.draft.chars().count() > 800 => "[Pasted text #1]".to_owned(),
            0 => self.draft.clone(),
            breaks => format!("[Pasted text #1 +{breaks} lines]"),
        };
        self.draw(|rows| {
            if busy {
                rows.put(ACCENT, "✻ ", "Pretending…");
            }
            rows.rule('─');
            rows.put("", "❯ ", &draft);
            rows.rule('─');
            let hint = if busy { " · esc to interrupt" } else { "" };
            rows.put(FAINT, "  ", &format!("{}{hint}", MODES[self.mode]));
        })
    }

    fn draw(&self, bottom: impl FnOnce(&mut Rows)) -> Result<()> {
        let (width, height) = terminal::size().context("the terminal has no size")?;
        let mut rows = Rows::new(width.into());
        for (style, lead, text) in &self.shown {
            rows.put(style, lead, text);
            rows.blank();
        }
        bottom(&mut rows);
        Ok(self.terminal.draw(rows.paint(height.into()).as_bytes())?)
    }
}
