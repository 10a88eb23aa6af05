//! A stand-in agent that draws what a test tells it to and logs every byte that it is sent.
//!
//! The pane runs only `sleep`. The test process opens the pane's terminal itself and plays the
//! program, so the same agent works on both backends with nothing to install.

use std::fs::{File, OpenOptions};
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::Arc;

use gothalo_core::PaneRef;
use herdr_client::Client;
use parking_lot::Mutex;
use rustix::fs::OFlags;
use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};
use serde_json::{Value, json};

use crate::{TestBackend, eventually};

/// Asks the emulator whether it is well. Its reply proves that it has drawn all that came before.
const PROBE: &str = "\x1b[5n";
const PROBE_REPLY: &str = "\x1b[0n";
/// Sent through the backend as input. Its arrival proves that all earlier input has arrived.
const MARKER: &str = "\u{1e}";

type Reaction = Box<dyn FnMut(&str) -> Option<String> + Send>;

/// A pane that the backend takes for an agent.
pub struct ReplayAgent {
    /// Its pane.
    pub pane: PaneRef,
    kind: String,
    client: Client,
    terminal: Arc<File>,
    log: Arc<Mutex<Log>>,
}

#[derive(Default)]
struct Log {
    input: String,
    probes: usize,
    markers: usize,
    reaction: Option<Reaction>,
}

impl ReplayAgent {
    /// An idle agent of this kind with a blank screen, in a new workspace in `cwd` or the home.
    pub async fn start(backend: &TestBackend, kind: &str, cwd: Option<&Path>) -> Self {
        Self::start_in(backend, backend.shell(cwd).await, kind).await
    }

    /// The same, in a pane whose shell is at its prompt.
    pub async fn start_in(backend: &TestBackend, pane: PaneRef, kind: &str) -> Self {
        backend
            .run(&pane, r#"exec sh -c 'echo "<$(tty)>"; exec sleep 900'"#)
            .await;
        let screen = backend.wait_for(&pane, "</dev/").await;
        let device = screen
            .split(['<', '>'])
            .find(|part| part.starts_with("/dev/"))
            .unwrap();
        let mut options = OpenOptions::new();
        let terminal = options
            .read(true)
            .write(true)
            .custom_flags(OFlags::NOCTTY.bits().cast_signed())
            .open(device)
            .unwrap();
        let mut modes = tcgetattr(&terminal).unwrap();
        modes.make_raw();
        tcsetattr(&terminal, OptionalActions::Now, &modes).unwrap();

        let agent = Self {
            pane,
            kind: kind.to_owned(),
            client: backend.client.clone(),
            terminal: Arc::new(terminal),
            log: Arc::default(),
        };
        let (terminal, log) = (Arc::clone(&agent.terminal), Arc::clone(&agent.log));
        std::thread::spawn(move || listen(&terminal, &log));
        agent.print("\x1b[?2004h").await;
        agent.show("").await;
        agent.report("idle").await;
        agent
    }

    /// Replaces the screen, and waits until the backend has drawn it.
    pub async fn show(&self, screen: &str) {
        self.print(&repaint(screen)).await;
    }

    /// Writes exactly this to the terminal, and waits until the backend has taken it in.
    pub async fn print(&self, output: &str) {
        let before = self.log.lock().probes;
        (&*self.terminal)
            .write_all(format!("{output}{PROBE}").as_bytes())
            .unwrap();
        eventually("the backend to draw", async || {
            (self.log.lock().probes > before).then_some(())
        })
        .await;
    }

    /// Tells the backend its state: `idle`, `working`, `blocked` or `unknown`.
    pub async fn report(&self, state: &str) {
        self.call(
            "pane.report_agent",
            json!({ "source": "replay", "agent": self.kind, "state": state }),
        )
        .await;
    }

    /// Shows a dialog and reports `blocked`.
    pub async fn block(&self, screen: &str) {
        self.show(screen).await;
        self.report("blocked").await;
    }

    /// Calls the backend, adding this pane's id to the params.
    pub async fn call(&self, method: &str, mut params: Value) -> Value {
        params["pane_id"] = json!(self.pane.pane_id());
        self.client.call_raw(method, params).await.unwrap()
    }

    /// From now on passes each key, character or whole paste to `reaction`, and shows the screen it gives.
    pub fn on_input(&self, reaction: impl FnMut(&str) -> Option<String> + Send + 'static) {
        self.log.lock().reaction = Some(Box::new(reaction));
    }

    /// Everything that was sent to the pane before this call, and since the last one.
    pub async fn input(&self) -> String {
        let before = self.log.lock().markers;
        self.call("pane.send_text", json!({ "text": MARKER })).await;
        eventually("the input to arrive", async || {
            (self.log.lock().markers > before).then_some(())
        })
        .await;
        std::mem::take(&mut self.log.lock().input)
    }
}

fn repaint(screen: &str) -> String {
    let rows: Vec<_> = screen.lines().collect();
    format!(
        "\x1b[?2026h\x1b[0m\x1b[H\x1b[J{}\x1b[?2026l",
        rows.join("\r\n")
    )
}

/// Ends when the pane closes.
fn listen(mut terminal: &File, log: &Mutex<Log>) {
    let (mut pending, mut buffer) = (Vec::new(), [0; 16 * 1024]);
    while let Ok(length @ 1..) = terminal.read(&mut buffer) {
        pending.extend(&buffer[..length]);
        let text = pending
            .utf8_chunks()
            .next()
            .map_or("", |chunk| chunk.valid())
            .to_owned();
        let mut rest = text.as_str();
        while let Some(unit) = next_unit(rest) {
            rest = &rest[unit.len()..];
            let mut log = log.lock();
            match unit {
                PROBE_REPLY => log.probes += 1,
                MARKER => log.markers += 1,
                _ => {
                    log.input.push_str(unit);
                    if let Some(screen) = log.reaction.as_mut().and_then(|react| react(unit)) {
                        // The pane may be closing.
                        let _ = terminal.write_all(repaint(&screen).as_bytes());
                    }
                }
            }
        }
        pending.drain(..text.len() - rest.len());
    }
}

/// One paste, control sequence or character; `None` until it is whole.
fn next_unit(input: &str) -> Option<&str> {
    let length = if input.starts_with("\x1b[200~") {
        input.find("\x1b[201~")? + 6
    } else if let Some(sequence) = input.strip_prefix("\x1b[") {
        sequence.find(|c| ('@'..='~').contains(&c))? + 3
    } else {
        input.chars().next()?.len_utf8()
    };
    Some(&input[..length])
}
