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
mod store;
mod streams;
mod uploads;
mod wire;

use std::path::Path;

use gothalo_core::PaneRef;
use gothalo_testkit::Daemon;
use serde_json::json;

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

    /// Commits all that is in `root` to a new repository, and gives the pane of an agent there.
    async fn repository(&self, root: &Path) -> PaneRef {
        let Daemon {
            phone,
            backend,
            program,
            ..
        } = &self.daemon;
        let commit = "-c user.name=Test -c user.email=test@example.com commit -m First";
        for line in ["init", "add .", commit] {
            let mut git = program.home.command("git");
            let output = git.args(line.split(' ')).current_dir(root).output().await;
            assert!(output.unwrap().status.success(), "git {line}");
        }
        let pane = backend.shell(Some(root)).await;
        let agent = json!({"pane_id": pane, "source": "test", "agent": "any", "state": "idle"});
        backend.call("pane.report_agent", agent).await;
        phone.agent_when(&pane, |_| true).await;
        pane
    }
}

#[track_caller]
fn assert_says(said: &str, sentence: &str) {
    let start = &said[..said.floor_char_boundary(600)];
    assert!(said.contains(sentence), "want {sentence:?} in {start:?}");
}
