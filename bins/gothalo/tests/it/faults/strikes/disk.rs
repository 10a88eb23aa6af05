//! A data directory on a small file system of its own, which really fills.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use gothalo_testkit::Home;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::time::timeout;

use super::Strike;
use crate::faults::RECOVERY;
use crate::faults::bridge::Bridge;

const INSIDE: &str = "GOTHALO_FAULTS_MAY_MOUNT";

/// Runs the calling test again in a mount namespace, where it gets to `test`.
pub(in crate::faults) async fn with_mounts(test: impl Future<Output = ()>) {
    if std::env::var_os(INSIDE).is_some() {
        return test.await;
    }
    let name = std::thread::current().name().unwrap().to_owned();
    let mut child = tokio::process::Command::new("unshare")
        .args(["--map-root-user", "--mount"])
        .arg(std::env::current_exe().unwrap())
        .args(["--exact", &name, "--include-ignored", "--nocapture"])
        .env(INSIDE, "1")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut said, mut passed) = (BufReader::new(child.stdout.take().unwrap()).lines(), false);
    while let Some(line) = said.next_line().await.unwrap() {
        passed |= line.contains(" 1 passed;");
        // Its summary line is reworded, so that it is not counted as a second test run.
        println!("{}", line.replace("test result:", "in the namespace:"));
    }
    assert!(child.wait().await.unwrap().success() && passed);
}

/// The mounted data directory.
pub(in crate::faults) struct Disk(PathBuf);

impl Disk {
    /// Gives `None` outside [`with_mounts`].
    pub(in crate::faults) fn mount(home: &Home) -> Option<Self> {
        std::env::var_os(INSIDE)?;
        let dir = home.path().join(".gothalo");
        fs::create_dir(&dir).unwrap();
        let mut mount = Command::new("mount");
        mount
            .args(["-t", "tmpfs", "-o", "size=32m,mode=700", "tmpfs"])
            .arg(&dir);
        assert!(mount.status().unwrap().success());
        Some(Self(dir))
    }
}

impl Drop for Disk {
    /// The mount has kept the home from being removed.
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("--lazy").arg(&self.0).status();
        let _ = fs::remove_dir(&self.0).and_then(|()| fs::remove_dir(self.0.parent().unwrap()));
    }
}

/// What fills the disk. Dropping it makes room again.
struct Ballast(PathBuf);

impl Drop for Ballast {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

impl Strike<'_> {
    pub(super) async fn fill_disk(&self) {
        let _running = self.world.bridge.lock().await;
        let _full = self.fill().await;
        self.linger().await;
    }

    /// The disk fills between two tries at an alert, and is still full when the second is due.
    pub(super) async fn fill_disk_with_alerts_owed(&self) {
        let (world, endpoint) = (self.world, &self.world.phones[0].endpoint);
        world.push.fail(endpoint, Some(503));
        self.peak();
        self.alert_put_off().await;
        let _running = world.bridge.lock().await;
        let _full = self.fill().await;
        world.push.fail(endpoint, None);
        self.dice.pause(5500..6000).await;
    }

    /// What the bridge could not store dies with it.
    pub(super) async fn kill_on_full_disk(&self) {
        let world = self.world;
        let mut bridge = world.bridge.lock().await;
        let full = self.fill().await;
        self.linger().await;
        bridge.kill(&world.wire).await;
        drop(full);
        *bridge = Bridge::start(&world.program, &world.wire).await;
    }

    /// Returns once the store has refused a write. Until then it may reuse space that it has.
    async fn fill(&self) -> Ballast {
        let ballast = Ballast(self.world.disk.as_ref().unwrap().0.join("ballast"));
        exhaust(&ballast.0);
        // A log's last block has room for a few more lines.
        let logs = self.world.log_paths();
        logs.iter()
            .filter(|log| log.exists())
            .for_each(|log| exhaust(log));
        let refused = async { while self.world.change_a_device().await != Some(500) {} };
        timeout(RECOVERY, refused)
            .await
            .expect("the store goes on writing");
        ballast
    }
}

fn exhaust(path: &Path) {
    let mut file = File::options()
        .create(true)
        .append(true)
        .open(path)
        .unwrap();
    let error = io::copy(&mut io::repeat(b'\n'), &mut file).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::StorageFull);
}
