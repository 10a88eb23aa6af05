//! Keeps a crowd of phones from delaying a terminal.
//!
//! One event wakes the task of every phone at once, and a key or its echo would wait behind all their
//! writes. Here they pass a few at a time, and between two groups the runtime looks at its sockets.
//! After a key they stand still for a moment, since the host and the pane's program need a core too.

use std::time::Duration;

use tokio::sync::{Semaphore, watch};
use tokio::task::yield_now;
use tokio::time::{Instant, timeout_at};

/// Writes that a key may have to wait for.
const AT_ONCE: usize = 4;
/// How long a crowd stands still for a key that gets no echo. Timers may add 2 ms to this and the next.
const ECHO: Duration = Duration::from_millis(1);
/// How long one event may be held up by all keys together.
const PATIENCE: Duration = Duration::from_millis(3);

pub(crate) struct Turnstile {
    turns: Semaphore,
    /// When the latest key came, until a terminal that was typed in has sent a screen.
    typed: watch::Sender<Option<Instant>>,
}

impl Turnstile {
    pub(crate) fn new() -> Self {
        Self {
            turns: Semaphore::new(AT_ONCE),
            typed: watch::Sender::new(None),
        }
    }

    pub(crate) fn note_key(&self) {
        self.typed.send_replace(Some(Instant::now()));
    }

    pub(crate) fn note_screen(&self) {
        self.typed.send_if_modified(|typed| typed.take().is_some());
    }

    /// Waits for a turn. Nothing is held afterwards, so a phone that has stalled delays no other.
    pub(crate) async fn pass(&self) {
        let given_up = Instant::now() + PATIENCE;
        let _turn = self.turns.acquire().await;
        let is_crowded = self.turns.available_permits() == 0;
        yield_now().await;
        let typed = self.typed.borrow().filter(|_| is_crowded);
        let until = typed.map(|typed| given_up.min(typed + ECHO));
        if let Some(until) = until.filter(|until| *until > Instant::now()) {
            let _ = timeout_at(until, self.typed.subscribe().changed()).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;
    use tokio::time::sleep;

    use super::*;

    /// Milliseconds of a paused clock until so many phones have passed, just after a key.
    async fn wait_of(phones: usize, meanwhile: impl AsyncFnOnce(&Turnstile)) -> u128 {
        let (turnstile, start) = (Turnstile::new(), Instant::now());
        turnstile.note_key();
        let crowd = async {
            join_all((0..phones).map(|_| turnstile.pass())).await;
            start.elapsed().as_millis()
        };
        tokio::join!(crowd, meanwhile(&turnstile)).0
    }

    #[tokio::test(start_paused = true)]
    async fn only_a_crowd_waits_for_an_echo_and_not_for_long() {
        assert_eq!(wait_of(AT_ONCE - 1, async |_| {}).await, 0);
        assert_eq!(wait_of(100, async |_| {}).await, 1);
        let echo = async |turnstile: &Turnstile| {
            for _ in 0..10 {
                yield_now().await;
            }
            turnstile.note_screen();
        };
        assert_eq!(wait_of(100, echo).await, 0);
        let endless_keys = async |turnstile: &Turnstile| {
            for _ in 0..100 {
                sleep(ECHO).await;
                turnstile.note_key();
            }
        };
        assert_eq!(wait_of(100, endless_keys).await, 3);
    }
}
