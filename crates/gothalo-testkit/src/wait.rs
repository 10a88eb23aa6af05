//! Waiting for a condition, with a limit that only a broken test reaches.

use std::time::Duration;

use tokio::time::{Instant, sleep};

/// How long any wait may take, even on a machine that is very busy.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Asks until the answer is `Some`.
pub async fn eventually<T>(what: &str, mut ask: impl AsyncFnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(answer) = ask().await {
            return answer;
        }
        assert!(Instant::now() < deadline, "waited in vain for {what}");
        sleep(Duration::from_millis(20)).await;
    }
}
