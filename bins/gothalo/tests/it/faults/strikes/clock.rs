//! A wall clock that jumps, for the bridge and all that it starts.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::process::Command;
use std::time::{SystemTime, UNIX_EPOCH};

use gothalo_testkit::Home;

use super::Strike;
use crate::faults::happens;

const HOUR: u64 = 3600;
/// The push service keeps the true time, and refuses a sender that is 12 hours out.
const FURTHEST: u64 = 11 * HOUR;

/// The file from which the shim reads how many seconds to add.
pub(in crate::faults) struct Clock(File);

impl Clock {
    /// Builds the shim, and has every program of this home load it.
    pub(in crate::faults) fn preload(home: &mut Home) -> Self {
        let source = home.write("clock/shim.c", include_str!("clock.c"));
        let (shim, offset) = (
            source.with_extension("so"),
            home.write("clock/offset", [0; 8]),
        );
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", "-o"])
            .args([&shim, &source])
            .arg("-ldl");
        assert!(cc.status().unwrap().success());
        home.env.set("LD_PRELOAD", shim);
        home.env.set("CLOCK_OFFSET_FILE", &offset);
        Self(File::options().write(true).open(offset).unwrap())
    }
}

impl Strike<'_> {
    /// Steps away from the true time, and later back to it, which is a step the other way.
    pub(super) async fn step_clock(&self, forward: bool) {
        let seconds = self.dice.within(HOUR..FURTHEST).cast_signed();
        let offset = if forward { seconds } else { -seconds };
        let set = |offset: i64| {
            self.world
                .clock
                .0
                .write_all_at(&offset.to_ne_bytes(), 0)
                .unwrap()
        };
        set(offset);
        happens("the bridge to show the wrong time", || {
            let now = SystemTime::now()
                .duration_since(UNIX_EPOCH)
                .unwrap()
                .as_secs();
            let shown = self.world.phones[0].bridge_time.get() / 1000;
            shown.abs_diff(now.cast_signed() + offset) < HOUR / 4
        })
        .await;
        self.linger().await;
        set(0);
    }
}
