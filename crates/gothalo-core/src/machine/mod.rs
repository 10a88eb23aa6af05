//! This computer: its directories, uploads, slash commands, ports and quota.

mod browse;
mod commands;
mod memo;
mod ports;
mod preview;
mod reach;
mod suggestions;
mod upload;
mod usage;

use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub use browse::{BrowseRequest, DirectoryEntry, Listing, Root, RootKind, Space};
pub use commands::{CommandScope, CommandSource, SlashCommand, SlashCommands};
pub use ports::{Listener, Port, PortList, Ports, Protocol};
pub use preview::{Preview, Relay};
pub use reach::Reach;
pub use suggestions::{
    Action, Performer, Suggestion, SuggestionKind, SuggestionParams, Suggestions,
};
pub use upload::{FileType, Received, Receiving, UploadKind, Uploaded};
pub use usage::{Allowance, ClaudeUsage, Quota, QuotaError, Usage, UsageWindow};

use crate::{Bridge, ErrorKind, Result};

pub(crate) const FEATURES: &[&str] = &["plugin_commands", "usage_age"];

/// For one read of the disk. Only a mount that hangs takes this long.
const READ_TIME: Duration = Duration::from_secs(30);

/// The parts that know this computer. A call whose part is missing fails as unavailable.
#[non_exhaustive]
pub struct MachineConfig {
    /// Reads directories and commands, and writes uploads.
    pub files: Option<Arc<dyn Files>>,
    /// Finds servers.
    pub ports: Option<Arc<dyn Ports>>,
    /// Asks for Claude's quota.
    pub quota: Option<Arc<dyn Quota>>,
    /// Forwards to servers that listen only on loopback. Without it they get a note and no link.
    pub relay: Option<Arc<dyn Relay>>,
    /// How long a preview stays open with no traffic: five minutes by default.
    pub preview_idle: Duration,
}

impl Default for MachineConfig {
    fn default() -> Self {
        Self {
            files: None,
            ports: None,
            quota: None,
            relay: None,
            preview_idle: Duration::from_secs(5 * 60),
        }
    }
}

/// This computer's files. Every method blocks, so call it off the async threads.
pub trait Files: Send + Sync {
    /// Lists the directories in one directory, within the roots that `home` and `spaces` give.
    fn browse(
        &self,
        home: Option<&Path>,
        spaces: &[Space],
        request: &BrowseRequest,
    ) -> Result<Listing>;

    /// The commands of a Claude Code that works in `cwd` and keeps its settings in `settings`,
    /// the most specific first. What cannot be read is left out.
    fn claude_commands(&self, cwd: Option<&Path>, settings: Option<&Path>) -> Vec<SlashCommand>;

    /// What a file is, by its content alone.
    fn identify(&self, content: &File) -> Option<FileType>;

    /// Copies `content` to `<dir>/.gothalo/<folder>/<name>`, whole or not at all and through no
    /// link, and prunes that folder.
    fn keep(&self, content: &File, dir: &Path, folder: &str, name: &str) -> Result<()>;
}

pub(crate) struct Machine {
    config: MachineConfig,
    uploads: upload::Slots,
    usage: usage::Readings,
    scanner: Option<Arc<ports::Scanner>>,
    shells: ports::Shells,
    previews: preview::Previews,
    suggestions: suggestions::Cache,
}

impl Machine {
    pub(crate) fn new(config: MachineConfig) -> Self {
        Self {
            uploads: upload::Slots::default(),
            usage: usage::Readings::default(),
            scanner: config.ports.clone().map(ports::Scanner::new),
            shells: ports::Shells::default(),
            previews: preview::Previews::default(),
            suggestions: suggestions::Cache::default(),
            config,
        }
    }
}

impl Bridge {
    fn files(&self) -> Result<Arc<dyn Files>> {
        let files = self.0.machine.config.files.clone();
        files.ok_or_else(|| ErrorKind::Unavailable.because("this bridge has no access to files"))
    }

    async fn read_files<T: Send + 'static>(
        &self,
        read: impl FnOnce(&dyn Files) -> T + Send + 'static,
    ) -> Result<T> {
        let files = self.files()?;
        let reading = tokio::task::spawn_blocking(move || read(&*files));
        match tokio::time::timeout(READ_TIME, reading).await {
            Ok(read) => Ok(read?),
            Err(_) => Err(ErrorKind::Internal
                .because(format_args!("the disk did not answer within {READ_TIME:?}"))),
        }
    }
}
