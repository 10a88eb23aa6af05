//! This computer's files, behind the bridge's trait.

use std::fs::File;
use std::path::Path;

use gothalo_core::Result;
use gothalo_core::machine::{BrowseRequest, FileType, Files, Listing, SlashCommand, Space};
use parking_lot::Mutex;

use crate::{browse, commands, file_types, uploads};

/// Browses directories, finds slash commands and keeps uploads.
#[derive(Default)]
pub struct Disk {
    /// An upload that fails removes the directories that it made, which another must not be using.
    keeping: Mutex<()>,
}

impl Files for Disk {
    fn browse(
        &self,
        home: Option<&Path>,
        spaces: &[Space],
        request: &BrowseRequest,
    ) -> Result<Listing> {
        browse::list(home, spaces, request)
    }

    fn claude_commands(&self, cwd: Option<&Path>, settings: Option<&Path>) -> Vec<SlashCommand> {
        commands::find(cwd, settings)
    }

    fn identify(&self, content: &File) -> Option<FileType> {
        file_types::identify(content)
    }

    fn keep(&self, content: &File, dir: &Path, folder: &str, name: &str) -> Result<()> {
        let _alone = self.keeping.lock();
        uploads::keep(content, dir, folder, name)
    }
}
