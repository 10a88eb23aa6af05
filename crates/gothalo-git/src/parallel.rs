//! Spreads a list of jobs over the processors.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Past this many threads the file system, not the processor, sets the pace.
const MOST_THREADS: usize = 12;

/// Runs `work` on each job and returns the results in the jobs' order.
///
/// A thread is started for every `per_thread` jobs, and makes its own state with `init`.
pub(crate) fn map<J: Sync, S, R: Send>(
    jobs: &[J],
    per_thread: usize,
    init: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, &J) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let run = || {
        let mut state = init();
        let mut done = Vec::new();
        loop {
            let turn = next.fetch_add(1, Ordering::Relaxed);
            let Some(job) = jobs.get(turn) else {
                return done;
            };
            done.push((turn, work(&mut state, job)));
        }
    };
    let processors = std::thread::available_parallelism().map_or(1, NonZero::get);
    let threads = (jobs.len() / per_thread).min(processors).min(MOST_THREADS);
    let mut done = std::thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(run)).collect();
        let mut done = run();
        done.extend(others.into_iter().flat_map(join));
        done
    });
    done.sort_unstable_by_key(|(turn, _)| *turn);
    done.into_iter().map(|(_, result)| result).collect()
}

/// Waits for a thread, passing on its panic.
pub(crate) fn join<T>(thread: std::thread::ScopedJoinHandle<'_, T>) -> T {
    let result = thread.join();
    result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
