//! One module for each thing that is measured. They give samples, and judge nothing.

pub(crate) mod approve;
pub(crate) mod echo;
pub(crate) mod idle;
pub(crate) mod snapshot;
pub(crate) mod status;

use std::time::{Duration, Instant};

/// The parts into which samples are cut to show their spread. Contenders that can, take turns by it.
pub(crate) const ROUNDS: usize = 5;

fn milliseconds(from: Instant, to: Instant) -> f64 {
    (to - from).as_secs_f64() * 1000.0
}

/// The `n`th of a series of pauses that averages `mean`. Their lengths keep time with no timer, so
/// samples fall evenly on every phase of a server that polls.
fn uneven(mean: Duration, n: usize) -> Duration {
    const GOLDEN: f64 = 0.618_033_988_749_895;
    mean.mul_f64(0.75 + (n as f64 * GOLDEN).fract() / 2.0)
}
