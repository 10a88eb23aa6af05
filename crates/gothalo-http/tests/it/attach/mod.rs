//! Live terminals.

mod input;
mod programs;
mod sizes;
mod watching;

use std::time::Duration;

use gothalo_core::PaneRef;
use gothalo_testkit::{Message, PhoneSocket, ReplayAgent, TestBridge, eventually};
use serde_json::{Value, json};
use tokio::time::timeout;

/// A client of `/attach` whose emulator is another pane of the same size.
struct Terminal {
    socket: PhoneSocket,
    emulator: ReplayAgent,
    /// The end of a character that the next frame completes.
    partial: Vec<u8>,
    /// Every binary frame so far.
    frames: Vec<Vec<u8>>,
    /// Every text frame so far.
    controls: Vec<Value>,
}

impl Terminal {
    async fn open(bridge: &TestBridge, pane: &PaneRef) -> Self {
        Self::open_with(bridge, &format!("pane={pane}")).await
    }

    async fn open_with(bridge: &TestBridge, query: &str) -> Self {
        Self {
            emulator: ReplayAgent::start(&bridge.backend, "emulator", None).await,
            socket: bridge
                .phone
                .socket(&format!("/attach?{query}"))
                .await
                .unwrap(),
            partial: Vec::new(),
            frames: Vec::new(),
            controls: Vec::new(),
        }
    }

    async fn send(&mut self, bytes: impl AsRef<[u8]>) {
        self.socket
            .send(Message::binary(bytes.as_ref().to_vec()))
            .await;
    }

    async fn resize(&mut self, cols: u32, rows: u32) {
        let frame = json!({"type": "resize", "cols": cols, "rows": rows});
        self.socket.send(Message::text(frame.to_string())).await;
    }

    /// Feeds the emulator what has arrived.
    async fn catch_up(&mut self) {
        let read = async {
            loop {
                match self.socket.next().await {
                    Message::Binary(bytes) => {
                        self.partial.extend_from_slice(&bytes);
                        self.frames.push(bytes.to_vec());
                    }
                    Message::Text(text) => {
                        self.controls.push(serde_json::from_str(&text).unwrap());
                        if text.contains("mode") {
                            self.partial = b"\x1bc".to_vec();
                        }
                    }
                    other => panic!("{other:?}"),
                }
            }
        };
        let _ = timeout(Duration::from_millis(30), read).await;
        // The emulator's own probe must not land inside a sequence, so only whole frames are fed.
        let ends = self.partial.windows(8).rposition(|at| at == b"\x1b[?2026l");
        if ends.is_some_and(|at| self.partial.len() - at < 64) {
            let text = String::from_utf8(std::mem::take(&mut self.partial)).unwrap();
            self.emulator.print(&text).await;
        }
    }

    async fn read(&self, source: &str, format: &str) -> String {
        let params = json!({"source": source, "format": format, "lines": 1000});
        self.emulator.call("pane.read", params).await["read"]["text"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    /// Waits until the emulator shows some text, and gives its screen.
    async fn shows(&mut self, text: &str) -> String {
        eventually(&format!("{text:?} on the client"), async || {
            self.catch_up().await;
            Some(self.read("visible", "text").await).filter(|screen| screen.contains(text))
        })
        .await
    }

    /// Waits until the emulator shows some text, and the very screen that the pane has.
    async fn mirrors(&mut self, bridge: &TestBridge, pane: &PaneRef, text: &str) -> String {
        eventually(&format!("the pane's screen, with {text:?}"), async || {
            let screen = self.shows(text).await;
            (screen == bridge.backend.screen(pane).await).then_some(screen)
        })
        .await
    }

    async fn control(&mut self, wanted: Value) {
        eventually(&wanted.to_string(), async || {
            self.catch_up().await;
            (self.controls.last() == Some(&wanted)).then_some(())
        })
        .await;
    }
}

/// Under load Herdr may never lay out a session's first pane, which then has another size than a
/// [`Terminal`]'s emulator. So that one is set aside.
async fn bridge() -> TestBridge {
    let bridge = TestBridge::start().await;
    bridge.backend.shell(None).await;
    bridge
}

/// A socket that has had its first frame.
async fn socket(bridge: &TestBridge, pane: &PaneRef) -> PhoneSocket {
    let mut socket = bridge
        .phone
        .socket(&format!("/attach?pane={pane}"))
        .await
        .unwrap();
    assert!(socket.next().await.is_binary());
    socket
}
