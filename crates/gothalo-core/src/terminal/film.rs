//! The recent frames of one pane, from which each viewer takes what it lacks. No I/O.

use std::collections::VecDeque;

use bytes::Bytes;
use herdr_client::Frame;

use super::{End, Size};

/// Bytes of frames kept after the oldest one. A viewer that is further behind waits for a full
/// frame, which is by then less to send.
const KEPT_BYTES: usize = 64 * 1024;

#[derive(Default)]
pub(super) struct Film {
    frames: VecDeque<Frame>,
    /// The number of the oldest frame that is kept.
    first: u64,
    bytes: usize,
    /// Why no frame will follow.
    pub(super) end: Option<End>,
}

impl Film {
    pub(super) fn push(&mut self, frame: Frame) {
        if frame.full {
            (self.first, self.bytes) = (self.next_number(), 0);
            self.frames.clear();
        }
        self.bytes += frame.bytes.len();
        self.frames.push_back(frame);
        while self.bytes - self.frames[0].bytes.len() > KEPT_BYTES {
            self.bytes -= self.frames[0].bytes.len();
            self.frames.pop_front();
            self.first += 1;
        }
    }

    pub(super) fn next_number(&self) -> u64 {
        self.first + self.frames.len() as u64
    }

    pub(super) fn size(&self) -> Option<Size> {
        self.frames.back().map(|frame| Size {
            cols: frame.cols,
            rows: frame.rows,
        })
    }

    /// Whether the frames that are kept draw the screen from nothing, as the first to come will.
    pub(super) fn is_whole(&self) -> bool {
        self.frames.front().is_none_or(|frame| frame.full)
    }

    /// What brings a viewer up to date that lacks the frames from `next` on, or all of them. It is
    /// `None` if only a new full frame can.
    pub(super) fn since(&self, next: Option<u64>) -> Option<Bytes> {
        let known = next.and_then(|next| usize::try_from(next.checked_sub(self.first)?).ok());
        let skipped = known.or(self.is_whole().then_some(0))?;
        let lacking: Vec<_> = self
            .frames
            .iter()
            .skip(skipped)
            .map(|frame| frame.bytes.clone())
            .collect();
        Some(match &lacking[..] {
            [only] => only.clone(),
            several => several.concat().into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn push(film: &mut Film, full: bool, text: &str) {
        film.push(Frame {
            cols: 80,
            rows: 24,
            full,
            bytes: text.to_owned().into(),
        });
    }

    #[test]
    fn a_viewer_gets_what_it_lacks_and_nothing_from_before_a_full_frame() {
        let mut film = Film::default();
        for (full, text) in [
            (true, "A"),
            (false, "a"),
            (true, "B"),
            (false, "b"),
            (false, "c"),
        ] {
            push(&mut film, full, text);
        }
        for (next, lacking) in [
            (None, "Bbc"),
            (Some(1), "Bbc"),
            (Some(4), "c"),
            (Some(5), ""),
        ] {
            assert_eq!(film.since(next), Some(lacking.into()));
        }
    }

    #[test]
    fn a_viewer_too_far_behind_needs_a_full_frame() {
        let mut film = Film::default();
        push(&mut film, true, "A");
        for _ in 0..1000 {
            push(&mut film, false, &"x".repeat(1024));
        }
        assert_eq!(film.bytes, KEPT_BYTES + 1024);
        assert_eq!((film.since(None), film.since(Some(1))), (None, None));
        assert_eq!(film.since(Some(999)).map(|bytes| bytes.len()), Some(2048));
        push(&mut film, true, "B");
        assert_eq!(film.since(Some(1)), Some("B".into()));
    }
}
