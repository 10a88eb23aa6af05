//! The `gothalo serve` process.

use std::fs::File;
use std::path::PathBuf;

use gothalo_testkit::Program;
use rustix::process::Pid;
use tokio::process::Child;

use super::wire::Wire;

pub(super) struct Bridge(Child);

impl Bridge {
    pub(super) async fn start(program: &Program, wire: &Wire) -> Self {
        let log = File::options()
            .create(true)
            .append(true)
            .open(log_path(program));
        let mut command = program.command(&["serve", "--addr", "127.0.0.1:0"]);
        let mut child = command.stderr(log.unwrap()).spawn().unwrap();
        let address = program.address_of(&mut child).await.parse().unwrap();
        *wire.address.write().await = Some(address);
        Self(child)
    }

    pub(super) async fn kill(&mut self, wire: &Wire) {
        self.assert_alive();
        *wire.address.write().await = None;
        self.0.kill().await.unwrap();
    }

    pub(super) fn assert_alive(&mut self) {
        assert_eq!(
            self.0.try_wait().unwrap(),
            None,
            "the bridge ended by itself"
        );
    }

    pub(super) fn pid(&self) -> Pid {
        Pid::from_raw(self.0.id().unwrap().cast_signed()).unwrap()
    }
}

/// The log of every run. It is in the data directory, and so on the disk that fills.
pub(super) fn log_path(program: &Program) -> PathBuf {
    program.home.path().join(".gothalo/serve.log")
}
