//! Input past each limit, sent to the real program under a cap on its memory and processor time.

mod cap;
mod chat;
mod clocks;
mod commands;
mod fields;
mod git;
mod host;
mod host_counts;
mod host_fields;
mod streams;
mod uploads;
mod wire;

use gothalo_testkit::Daemon;

use self::cap::Cap;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

fn text(bytes: usize) -> String {
    "a".repeat(bytes)
}

/// `gothalo serve` over the built-in host.
struct Bridge {
    daemon: Daemon,
    cap: Cap,
}

impl Bridge {
    async fn start() -> Self {
        let daemon = Daemon::start_alone(cap::program()).await;
        let cap = Cap::on(daemon.pid(), cap::GROWTH);
        Self { daemon, cap }
    }

    /// Runs one case within the cap, after which the bridge must still serve.
    async fn case<T>(&self, name: &str, case: impl Future<Output = T>) -> T {
        let outcome = self.cap.holds(name, case).await;
        self.daemon.phone.snapshot().await;
        outcome
    }
}

#[track_caller]
fn assert_says(said: &str, sentence: &str) {
    let start = &said[..said.floor_char_boundary(600)];
    assert!(said.contains(sentence), "want {sentence:?} in {start:?}");
}
