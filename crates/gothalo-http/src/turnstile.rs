//! Keeps a crowd of phones from delaying a terminal.
//!
//! One event wakes the task of every phone at once, and a key or its echo would wait behind all their
//! writes. Here they pass a few at a time, and between two groups the runtime looks at its sockets.

use tokio::sync::Semaphore;
use tokio::task::yield_now;

/// Writes that a key may have to wait for.
const AT_ONCE: usize = 4;

pub(crate) struct Turnstile(Semaphore);

impl Turnstile {
    pub(crate) fn new() -> Self {
        Self(Semaphore::new(AT_ONCE))
    }

    /// Waits for a turn. Nothing is held afterwards, so a phone that has stalled delays no other.
    pub(crate) async fn pass(&self) {
        let _turn = self.0.acquire().await;
        yield_now().await;
    }
}
