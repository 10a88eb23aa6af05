//! Lists Herdr's sessions, without running `herdr` where its directory shows that nothing is new.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io};

use herdr_client::{CliError, HerdrCli, SessionInfo};
use tokio::sync::Mutex;

/// Herdr is asked this often whatever its directory shows, since it may come to keep sessions elsewhere.
const ASK_ANYWAY: Duration = Duration::from_secs(120);

#[derive(Default)]
pub(crate) struct HerdrSessions {
    /// The default session, and when Herdr last listed no other.
    alone: Mutex<Option<(SessionInfo, Instant)>>,
}

impl HerdrSessions {
    /// Most people have no named session, and running `herdr` would be a fifth of an idle bridge's work.
    pub(crate) async fn list(&self, cli: &HerdrCli) -> Result<Vec<SessionInfo>, CliError> {
        let mut alone = self.alone.lock().await;
        if let Some((only, listed)) = &*alone
            && listed.elapsed() < ASK_ANYWAY
            && !may_have_named(&only.socket_path)
        {
            return Ok(vec![only.clone()]);
        }
        let sessions = cli.sessions().await?;
        *alone = match &sessions[..] {
            [only] if only.default => Some((only.clone(), Instant::now())),
            _ => None,
        };
        Ok(sessions)
    }
}

/// A session that has stopped leaves its directory, but not its socket.
fn may_have_named(default_socket: &Path) -> bool {
    match fs::read_dir(default_socket.with_file_name("sessions")) {
        Ok(sessions) => sessions
            .flatten()
            .any(|session| session.path().join("herdr.sock").exists()),
        Err(error) => error.kind() != io::ErrorKind::NotFound,
    }
}
