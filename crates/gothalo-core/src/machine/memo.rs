//! Answers that are kept for a while, and worked out by one caller at a time.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

/// An answer, and when the work for it began.
type Slot<V> = Arc<tokio::sync::Mutex<Option<(Instant, V)>>>;

/// Callers with different keys never wait for each other. A failure is not kept.
pub(super) struct Memo<K, V, const SECONDS: u64>(Mutex<HashMap<K, Slot<V>>>);

impl<K, V, const SECONDS: u64> Default for Memo<K, V, SECONDS> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone, const SECONDS: u64> Memo<K, V, SECONDS> {
    const KEPT: Duration = Duration::from_secs(SECONDS);

    /// An answer that is under `SECONDS` old, or else that of `work`.
    pub(super) async fn get<E>(
        &self,
        key: K,
        work: impl Future<Output = Result<V, E>>,
    ) -> Result<V, E> {
        self.get_within(Self::KEPT, key, work).await
    }

    /// An answer whose work began at most `age` before this call, or else that of `work`.
    pub(super) async fn get_within<E>(
        &self,
        age: Duration,
        key: K,
        work: impl Future<Output = Result<V, E>>,
    ) -> Result<V, E> {
        let asked = Instant::now();
        let slot = self.slot(key);
        let mut slot = slot.lock().await;
        if let Some((_, kept)) = slot.as_ref().filter(|(began, _)| *began + age > asked) {
            return Ok(kept.clone());
        }
        let began = Instant::now();
        Ok(slot.insert((began, work.await?)).1.clone())
    }

    fn slot(&self, key: K) -> Slot<V> {
        let mut slots = self.0.lock();
        if !slots.contains_key(&key) {
            let fresh = |(began, _): &(Instant, V)| began.elapsed() < Self::KEPT;
            slots.retain(|_, slot| {
                Arc::strong_count(slot) > 1
                    || slot
                        .try_lock()
                        .is_ok_and(|it| it.as_ref().is_some_and(fresh))
            });
        }
        Arc::clone(slots.entry(key).or_default())
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::{advance, sleep};

    use super::*;

    async fn slowly(outcome: Result<u8, u8>) -> Result<u8, u8> {
        sleep(Duration::from_secs(1)).await;
        outcome
    }

    #[tokio::test(start_paused = true)]
    async fn an_answer_is_shared_until_it_is_old_and_a_failure_never() {
        let memo = Memo::<&str, u8, 5>::default();
        let began = Instant::now();
        let all = tokio::join!(
            memo.get("a", slowly(Ok(1))),
            memo.get("a", slowly(Ok(2))),
            memo.get("b", slowly(Ok(3)))
        );
        assert_eq!((all, began.elapsed().as_secs()), ((Ok(1), Ok(1), Ok(3)), 1));
        assert_eq!(
            memo.get_within(Duration::ZERO, "b", slowly(Ok(4))).await,
            Ok(4)
        );

        advance(Duration::from_secs(5)).await;
        assert_eq!(memo.get("a", slowly(Err(5))).await, Err(5));
        assert_eq!(memo.get("c", slowly(Ok(6))).await, Ok(6));
        assert_eq!(memo.0.lock().len(), 1);
    }
}
