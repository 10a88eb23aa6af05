//! When a client is sent a snapshot in mid-stream. No I/O.
//!
//! The Flutter app fetches the snapshot only after 250 ms without a delta, so an unbroken run of them
//! would freeze it.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use tokio::time::Instant;

/// Deltas closer than this count as one unbroken run.
const CLIENT_PAUSE: Duration = Duration::from_millis(300);
/// How long a run may last before a client is sent the snapshot that it cannot fetch.
const LONGEST_RUN: Duration = Duration::from_secs(1);
/// The most that these snapshots may cost a phone. A herd of over about a hundred gets them less often.
const BYTES_A_SECOND: f64 = 128.0 * 1024.0;

/// One client's schedule.
pub(super) struct Relief {
    /// From 0 to 1: where in the period its turn comes, so that large snapshots do not all go at once.
    phase: f64,
    period: Duration,
    /// When the present run's latest delta was sent, and when its next snapshot is due.
    run: Option<(Instant, Instant)>,
}

impl Relief {
    pub(super) fn new() -> Self {
        static CLIENTS: AtomicU32 = AtomicU32::new(0);
        // With its bits reversed, a counter spreads evenly however far it has got.
        let turn = CLIENTS.fetch_add(1, Ordering::Relaxed).reverse_bits();
        Self {
            phase: f64::from(turn) / f64::from(u32::MAX),
            period: LONGEST_RUN,
            run: None,
        }
    }

    pub(super) fn note_snapshot(&mut self, bytes: usize) {
        self.period = LONGEST_RUN.max(Duration::from_secs_f64(bytes as f64 / BYTES_A_SECOND));
    }

    pub(super) fn note_delta(&mut self, now: Instant) {
        let due = match self.run {
            Some((latest, due)) if now - latest < CLIENT_PAUSE => due,
            _ => now + LONGEST_RUN + (self.period - LONGEST_RUN).mul_f64(self.phase),
        };
        self.run = Some((now, due));
    }

    /// When a snapshot is due, unless the run will have ended by then.
    pub(super) fn due(&self) -> Option<Instant> {
        let (latest, due) = self.run?;
        (due < latest + CLIENT_PAUSE).then_some(due)
    }

    /// Notes that the snapshot that was due is being sent.
    pub(super) fn advance(&mut self, now: Instant) {
        if let Some((_, due)) = &mut self.run {
            *due = now + self.period;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tenths of a second at which a client gets snapshots, with a delta every `gap` tenths for 8 s.
    fn snapshots(bytes: usize, phase: f64, gap: u32) -> Vec<u32> {
        let (start, mut relief) = (
            Instant::now(),
            Relief {
                phase,
                ..Relief::new()
            },
        );
        relief.note_snapshot(bytes);
        let is_sent = |tenth: &u32| {
            let now = start + Duration::from_millis(100) * *tenth;
            if *tenth < 80 && tenth.is_multiple_of(gap) {
                relief.note_delta(now);
            }
            relief
                .due()
                .filter(|due| *due <= now)
                .map(|_| relief.advance(now))
                .is_some()
        };
        (0..200).filter(is_sent).collect()
    }

    #[test]
    fn only_an_unbroken_run_brings_snapshots_and_large_ones_come_rarely_and_in_turn() {
        assert_eq!(snapshots(40_000, 0.5, 2), [10, 20, 30, 40, 50, 60, 70, 80]);
        assert_eq!(snapshots(40_000, 0.5, 4), [0; 0]);
        assert_eq!(snapshots(3 * 128 * 1024, 0.0, 1), [10, 40, 70]);
        assert_eq!(snapshots(3 * 128 * 1024, 0.25, 1), [15, 45, 75]);
    }
}
