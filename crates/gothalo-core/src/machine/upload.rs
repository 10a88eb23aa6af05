//! Images and documents from the phone, put where an agent can read them.
//!
//! A body first goes to a file that has no name, so one that is cut or refused leaves nothing, and
//! the project is not touched until the whole of it has been checked.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use ring::digest::{Context, Digest, SHA256};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::io::AsyncWriteExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::spawn_blocking;

use super::Files;
use crate::{Bridge, Error, ErrorKind, PaneRef, Result};

/// Uploads under way at once: a whole selection from a gallery. Another is refused as busy.
const MAX_UPLOADS: usize = 32;

/// What is being uploaded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum UploadKind {
    /// A PNG, JPEG, GIF or WebP of up to 10 MiB.
    Image,
    /// A PDF, DOCX or PPTX of up to 25 MiB.
    Document,
}

impl UploadKind {
    fn check_size(self, bytes: u64) -> Result<()> {
        let (what, mebibytes) = match self {
            Self::Image => ("image", 10),
            Self::Document => ("document", 25),
        };
        if bytes > mebibytes << 20 {
            let reason = format_args!("the {what} is over {mebibytes} MiB");
            return Err(ErrorKind::TooLarge.because(reason));
        }
        Ok(())
    }

    fn wrong_type(self) -> Error {
        ErrorKind::UnsupportedType.because(match self {
            Self::Image => "want a PNG, JPEG, GIF or WebP image",
            Self::Document => "want a PDF, DOCX or PPTX document; convert a .doc or .ppt first",
        })
    }

    fn folder(self) -> &'static str {
        match self {
            Self::Image => "images",
            Self::Document => "files",
        }
    }
}

/// A type of file that may be uploaded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FileType {
    /// Which kind of upload takes it.
    pub kind: UploadKind,
    /// Its media type.
    pub content_type: &'static str,
    /// Without the dot.
    pub extension: &'static str,
}

/// Where an upload was put.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Uploaded {
    /// The absolute path, to put in a message.
    pub path: String,
    /// The same from the pane's directory.
    pub relative_path: String,
    /// What the content was found to be.
    pub content_type: String,
    /// Its size.
    pub bytes: u64,
}

impl Uploaded {
    /// The `strftime` form of the UTC time with which an upload's name begins.
    pub const STAMP: &str = "%Y%m%d-%H%M%S";
}

pub(super) struct Slots(Arc<Semaphore>);

impl Default for Slots {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(MAX_UPLOADS)))
    }
}

/// An upload that is arriving. Dropping it leaves nothing behind.
pub struct Receiving {
    kind: UploadKind,
    files: Arc<dyn Files>,
    spool: tokio::fs::File,
    digest: Context,
    bytes: u64,
    slot: OwnedSemaphorePermit,
}

/// A whole upload of an accepted type, for [`Bridge::place_upload`].
pub struct Received {
    file_type: FileType,
    spool: std::fs::File,
    digest: Digest,
    bytes: u64,
    _slot: OwnedSemaphorePermit,
}

impl Receiving {
    /// Takes the next piece.
    pub async fn write(&mut self, piece: &[u8]) -> Result<()> {
        self.bytes += piece.len() as u64;
        self.kind.check_size(self.bytes)?;
        self.digest.update(piece);
        self.spool.write_all(piece).await.map_err(not_spooled)
    }

    /// Checks the whole.
    pub async fn finish(mut self) -> Result<Received> {
        if self.bytes == 0 {
            return Err(ErrorKind::Invalid.because("the body is empty; send the file's bytes"));
        }
        self.spool.flush().await.map_err(not_spooled)?;
        let spool = self.spool.into_std().await;
        spawn_blocking(move || {
            let found = self.files.identify(&spool);
            let accepted = found.filter(|found| found.kind == self.kind);
            Ok(Received {
                file_type: accepted.ok_or_else(|| self.kind.wrong_type())?,
                spool,
                digest: self.digest.finish(),
                bytes: self.bytes,
                _slot: self.slot,
            })
        })
        .await?
    }
}

impl Received {
    /// The SHA-256 of its content.
    pub fn digest(&self) -> &[u8] {
        self.digest.as_ref()
    }
}

impl Bridge {
    /// Begins an upload that will have at least `declared` bytes.
    pub async fn begin_upload(&self, kind: UploadKind, declared: u64) -> Result<Receiving> {
        kind.check_size(declared)?;
        let files = self.files()?;
        let slot = Arc::clone(&self.0.machine.uploads.0).try_acquire_owned();
        let slot = slot.map_err(|_| {
            ErrorKind::Busy.because(format_args!("{MAX_UPLOADS} uploads are under way already"))
        })?;
        let data_dir = self.0.config.data_dir.clone();
        let spool = spawn_blocking(|| tempfile::tempfile_in(data_dir)).await?;
        Ok(Receiving {
            kind,
            files,
            spool: spool.map_err(not_spooled)?.into(),
            digest: Context::new(&SHA256),
            bytes: 0,
            slot,
        })
    }

    /// Puts an upload under the directory of a pane, which need not have an agent.
    pub async fn place_upload(&self, pane: &PaneRef, upload: Received) -> Result<Uploaded> {
        let (files, dir) = (self.files()?, self.upload_directory(pane).await?);
        let place = move || {
            let name = format!(
                "{}-{}.{}",
                jiff::Timestamp::now().strftime(Uploaded::STAMP),
                hex::encode(&upload.digest()[..4]),
                upload.file_type.extension
            );
            let folder = upload.file_type.kind.folder();
            files.keep(&upload.spool, &dir, folder, &name)?;
            let relative_path = format!(".gothalo/{folder}/{name}");
            Ok(Uploaded {
                path: dir.join(&relative_path).display().to_string(),
                relative_path,
                content_type: upload.file_type.content_type.to_owned(),
                bytes: upload.bytes,
            })
        };
        self.finish(async |_| spawn_blocking(place).await?).await
    }

    async fn upload_directory(&self, pane: &PaneRef) -> Result<PathBuf> {
        // No event tells of a shell's `cd`.
        self.refresh(pane.session()).await?;
        let of_pane = self.pane(pane).await?.cwd;
        let of_agent = self
            .0
            .model
            .agent(pane)
            .and_then(|it| it.info().cwd.clone());
        match of_agent
            .into_iter()
            .chain(of_pane)
            .find(|it| !it.is_empty())
        {
            Some(dir) if dir.starts_with('/') => Ok(dir.into()),
            Some(dir) => Err(ErrorKind::Internal.because(format_args!(
                "the directory of {pane}, {dir:?}, is relative"
            ))),
            None => {
                Err(ErrorKind::NotFound.because(format_args!("the directory of {pane} is unknown")))
            }
        }
    }
}

fn not_spooled(error: io::Error) -> Error {
    let reason = format!("cannot hold the upload in the bridge's data directory: {error}");
    ErrorKind::Internal.because(reason).caused_by(error)
}
