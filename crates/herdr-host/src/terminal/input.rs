//! Input on its way to a program that may not be reading.

use std::{collections::VecDeque, os::fd::BorrowedFd, time::Instant};

use bytes::{Buf, Bytes};
use rustix::io::{Errno, write};

use crate::limits::INPUT_BYTES;

/// Bytes not yet written to the PTY, in the order in which they were sent.
#[derive(Default)]
pub(super) struct InputQueue {
    chunks: VecDeque<Chunk>,
    bytes: usize,
}

struct Chunk {
    bytes: Bytes,
    not_before: Option<Instant>,
}

/// What the queue needs before it can go on.
#[derive(Debug, PartialEq)]
pub(super) enum Stall {
    Room,
    Time(Instant),
}

impl InputQueue {
    pub(super) fn has_room(&self, bytes: usize) -> bool {
        self.bytes + bytes <= INPUT_BYTES
    }

    pub(super) fn push(&mut self, bytes: Bytes, not_before: Option<Instant>) {
        if !bytes.is_empty() {
            self.bytes += bytes.len();
            self.chunks.push_back(Chunk { bytes, not_before });
        }
    }

    /// Forgets the chunks that were to be written later.
    pub(super) fn drop_delayed(&mut self) {
        self.chunks.retain(|chunk| chunk.not_before.is_none());
        self.bytes = self.chunks.iter().map(|chunk| chunk.bytes.len()).sum();
    }

    /// Writes what can be written without blocking.
    pub(super) fn flush(&mut self, pty: BorrowedFd<'_>) -> Option<Stall> {
        while let Some(chunk) = self.chunks.front_mut() {
            if let Some(time) = chunk.not_before.filter(|time| *time > Instant::now()) {
                return Some(Stall::Time(time));
            }
            let written = match write(pty, &chunk.bytes) {
                Ok(0) | Err(Errno::AGAIN) => return Some(Stall::Room),
                Ok(written) => written,
                Err(Errno::INTR) => 0,
                // The program has gone, and the pane is about to follow.
                Err(_) => chunk.bytes.len(),
            };
            chunk.bytes.advance(written);
            self.bytes -= written;
            if chunk.bytes.is_empty() {
                self.chunks.pop_front();
            }
        }
        None
    }
}
