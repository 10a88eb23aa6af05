//! A bridge or a host that can open nothing more.

use std::fs;

use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};
use tokio::net::UnixStream;

use super::Strike;
use crate::faults::recovers;
use crate::faults::wire::ADMIN;

impl Strike<'_> {
    pub(super) async fn starve_bridge(&self) {
        let bridge = self.world.bridge.lock().await;
        let connect = async || self.world.wire.connect().await.unwrap();
        recovers(async || self.knows_the_named_session().await).await;
        self.starve(bridge.pid(), connect).await;
        // A session that it could not ask has not ended, and its alerts must not be taken down.
        self.knows_the_named_session().await.unwrap();
    }

    async fn knows_the_named_session(&self) -> Result<(), String> {
        let path = format!("/agent-state?pane={}/w1:p1", self.world.sessions[1].name());
        loop {
            match self.world.wire.get(ADMIN, &path).await {
                Some(reply)
                    if reply.status == 404 && reply.body.to_string().contains("session") =>
                {
                    return Err(reply.body.to_string());
                }
                Some(_) => return Ok(()),
                // Another fault has cut the request off.
                None => self.dice.pause(20..100).await,
            }
        }
    }

    pub(super) async fn starve_host(&self) {
        let session = &self.world.sessions[0];
        let _server = session.server.lock().await;
        let socket = session.desk.client.socket();
        let connect = async || UnixStream::connect(socket).await.unwrap();
        self.starve(session.pid().await.unwrap(), connect).await;
    }

    /// Lowers the limit to near what is open, and fills the rest with idle connections.
    async fn starve<T>(&self, pid: Pid, connect: impl AsyncFn() -> T) {
        let limit = descriptors(pid).len() as u64 + self.dice.within(0..4);
        let lowered = Rlimit {
            current: Some(limit),
            ..getrlimit(Resource::Nofile)
        };
        let before = prlimit(Some(pid), Resource::Nofile, lowered).unwrap();
        let mut idle = Vec::new();
        recovers(async || {
            for _ in 0..4 {
                idle.push(connect().await);
            }
            let open = descriptors(pid);
            let free = (0..limit).find(|number| !open.contains(number));
            free.map_or(Ok(()), |free| Err(format!("descriptor {free} stays free")))
        })
        .await;
        // The bridge looks for sessions 2 s after one has failed, and must do that starved too.
        self.dice.pause(1500..2500).await;
        self.linger().await;
        drop(idle);
        prlimit(Some(pid), Resource::Nofile, before).unwrap();
    }
}

/// The numbers of a process's open descriptors.
pub(in crate::faults) fn descriptors(pid: Pid) -> Vec<u64> {
    let entries = fs::read_dir(format!("/proc/{pid}/fd")).unwrap().flatten();
    entries
        .filter_map(|it| it.file_name().to_str()?.parse().ok())
        .collect()
}
