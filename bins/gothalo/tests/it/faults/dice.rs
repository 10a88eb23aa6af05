//! Chance that a seed repeats.

use std::cell::Cell;
use std::ops::Range;
use std::time::Duration;

/// SplitMix64. Each actor has its own, so that its choices do not depend on when the others roll.
pub(super) struct Dice(Cell<u64>);

impl Dice {
    pub(super) fn new(seed: u64) -> Self {
        Self(Cell::new(seed))
    }

    pub(super) fn fork(&self) -> Self {
        Self::new(self.roll())
    }

    pub(super) fn within(&self, range: Range<u64>) -> u64 {
        range.start + self.roll() % (range.end - range.start)
    }

    pub(super) fn one_in(&self, times: u64) -> bool {
        self.within(0..times) == 0
    }

    pub(super) fn pick<'a, T>(&self, items: &'a [T]) -> &'a T {
        &items[self.within(0..items.len() as u64) as usize]
    }

    pub(super) fn shuffled<T: Clone>(&self, items: &[T]) -> Vec<T> {
        let mut items = items.to_vec();
        items.sort_by_cached_key(|_| self.roll());
        items
    }

    pub(super) async fn pause(&self, milliseconds: Range<u64>) {
        tokio::time::sleep(Duration::from_millis(self.within(milliseconds))).await;
    }

    fn roll(&self) -> u64 {
        let state = self.0.get().wrapping_add(0x9e37_79b9_7f4a_7c15);
        self.0.set(state);
        let mixed = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }
}
