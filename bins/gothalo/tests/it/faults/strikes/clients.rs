//! Clients that stop reading, stop writing, or vanish.

use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use super::Strike;
use crate::faults::wire::{Jolt, head};

/// Requests that one client sends without reading a reply.
const UNREAD: usize = 200;

impl Strike<'_> {
    pub(super) async fn stall_clients(&self) {
        let _stuck = self.stuck_clients().await;
        self.world.wire.stalled.set(true);
        self.linger().await;
        self.world.wire.stalled.set(false);
    }

    /// Answers and pairings are cut off too, so their senders never learn what became of them.
    pub(super) async fn half_close(&self) {
        let wire = &self.world.wire;
        let mut stuck = self.stuck_clients().await;
        for stream in &mut stuck {
            // Another fault may have killed the bridge.
            let _ = stream.shutdown().await;
        }
        wire.half_closing.set(true);
        wire.jolt.send_replace(Jolt::HalfClosed);
        self.linger().await;
        wire.half_closing.set(false);
    }

    /// Every WebSocket ends without a close, several times over.
    pub(super) async fn drop_clients(&self) {
        for _ in 0..3 {
            self.world.wire.jolt.send_replace(Jolt::Dropped);
            self.dice.pause(100..500).await;
        }
        self.peak();
        self.dice.pause(0..800).await;
        self.world.wire.jolt.send_replace(Jolt::Dropped);
    }

    /// Connections that have stopped before a request, in its head, in its body, and at the replies.
    async fn stuck_clients(&self) -> Vec<TcpStream> {
        let _running = self.world.bridge.lock().await;
        let token = &self.world.phones[0].token;
        let get = head("GET", token, "/snapshot", 0, "keep-alive");
        let post = head("POST", token, "/approve", 100, "keep-alive") + "{";
        let mut stuck = Vec::new();
        for sent in ["", &get[..get.len() / 2], &post, &get.repeat(UNREAD)] {
            let mut stream = self.world.wire.connect().await.unwrap();
            stream.write_all(sent.as_bytes()).await.unwrap();
            stuck.push(stream);
        }
        stuck
    }
}
