//! Keeps the machine from sleeping while an agent works.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::time::{sleep, timeout};

use crate::Bridge;

/// The machine stays awake this long after the work ends, so that the alert about it gets out.
const LINGER: Duration = Duration::from_secs(5);
/// How soon a hold that failed is tried again.
const RETRY: Duration = Duration::from_secs(60);

/// The operating system's way of putting off sleep.
#[async_trait]
pub trait StayAwake: Send + Sync {
    /// Keeps the machine awake until the future is dropped. It completes only if that fails.
    async fn hold(&self) -> std::io::Error;
}

impl Bridge {
    pub(super) async fn stay_awake(self, power: Arc<dyn StayAwake>) {
        loop {
            self.until_working(true).await;
            let hold = async {
                loop {
                    let error = power.hold().await;
                    tracing::warn!(%error, "cannot keep this machine awake");
                    sleep(RETRY).await;
                }
            };
            let work = async {
                self.until_working(false).await;
                while timeout(LINGER, self.until_working(true)).await.is_ok() {
                    self.until_working(false).await;
                }
            };
            tokio::select! {
                () = hold => {}
                () = work => {}
            }
        }
    }

    async fn until_working(&self, wanted: bool) {
        let model = &self.0.model;
        let mut changed = model.watch();
        while model.is_at_work() != wanted && changed.changed().await.is_ok() {}
    }
}
