//! How often a caller may write.

use std::num::NonZeroU32;

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};

use crate::{ErrorKind, Result};

/// The limits on how often requests that change something may come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rates {
    /// For each token: 200 a second after 2,000 at once, which only a runaway script reaches.
    pub writes: Rate,
    /// For all who show no token together: 20 a second after 500 at once. Each may cost a disk flush.
    pub strangers: Rate,
}

impl Default for Rates {
    fn default() -> Self {
        Self {
            writes: Rate::new(200, 2000),
            strangers: Rate::new(20, 500),
        }
    }
}

/// A steady rate, and the burst that may come before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rate {
    steady: NonZeroU32,
    burst: NonZeroU32,
}

impl Rate {
    /// `steady` a second, after `burst` at once.
    ///
    /// # Panics
    ///
    /// If either is 0.
    pub const fn new(steady: u32, burst: u32) -> Self {
        Self {
            steady: NonZeroU32::new(steady).expect("a rate is above 0"),
            burst: NonZeroU32::new(burst).expect("a burst is above 0"),
        }
    }
}

/// What is left of one [`Rate`].
#[derive(Debug)]
pub struct Ration(DefaultDirectRateLimiter);

impl Ration {
    pub(super) fn per_second(rate: Rate) -> Self {
        Self::of(Quota::per_second(rate.steady).allow_burst(rate.burst))
    }

    pub(super) fn per_minute(rate: Rate) -> Self {
        Self::of(Quota::per_minute(rate.steady).allow_burst(rate.burst))
    }

    fn of(quota: Quota) -> Self {
        Self(RateLimiter::direct(quota))
    }

    /// Takes one request's share, or refuses at once.
    pub fn take(&self) -> Result<()> {
        let busy = |_| ErrorKind::Busy.because("too many requests; try again in a second");
        self.0.check().map_err(busy)
    }
}
