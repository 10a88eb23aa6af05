//! One thing at a time for each key, in order of arrival.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::{Mutex as Fifo, OwnedMutexGuard};

use crate::{ErrorKind, Result};

/// Callers that may wait for one key. A person taps a few times; more is a client in a loop.
const MAX_WAITING: usize = 128;

/// A queue for every key that is in use.
pub(crate) struct Queues<K>(Mutex<HashMap<K, Weak<Fifo<()>>>>);

/// The head of one queue. Dropping it lets the next caller in.
pub(crate) type Turn = OwnedMutexGuard<()>;

impl<K> Default for Queues<K> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq + Clone> Queues<K> {
    /// Waits for everyone who came earlier.
    pub(crate) async fn turn(&self, key: &K) -> Result<Turn> {
        let queue = {
            let mut queues = self.0.lock();
            queues.get(key).and_then(Weak::upgrade).unwrap_or_else(|| {
                queues.retain(|_, queue| queue.strong_count() > 0);
                let queue = Arc::default();
                queues.insert(key.clone(), Arc::downgrade(&queue));
                queue
            })
        };
        if Arc::strong_count(&queue) > MAX_WAITING {
            let reason = format_args!("over {MAX_WAITING} requests are waiting for the same thing");
            return Err(ErrorKind::Busy.because(reason));
        }
        Ok(queue.lock_owned().await)
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn one_caller_too_many_is_refused_for_that_key_alone() {
        let queues = Queues::default();
        let _head = queues.turn(&1).await.expect("a turn");
        let mut waiting: Vec<_> = (1..128).map(|_| queues.turn(&1).boxed()).collect();
        assert!(waiting.iter_mut().all(|turn| turn.now_or_never().is_none()));
        let refusal = queues.turn(&1).await.expect_err("a refusal");
        assert_eq!(refusal.kind(), ErrorKind::Busy);
        assert!(refusal.to_string().starts_with("over 128 requests"));
        assert!(queues.turn(&2).await.is_ok());
    }
}
