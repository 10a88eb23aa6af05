//! Tells the types that may be uploaded by their content.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Take};
use std::os::unix::fs::FileExt;

use gothalo_core::machine::FileType;
use gothalo_core::machine::UploadKind::{self, Document, Image};
use zip::ZipArchive;

/// What is read of a zip file to list its parts: room for ten thousand. A list that fills the whole
/// upload would cost many times its size, and a file can be made to have it read again and again.
const ZIP_INDEX_BYTES: u64 = 2 << 20;

const fn named(kind: UploadKind, extension: &'static str, content_type: &'static str) -> FileType {
    FileType {
        kind,
        content_type,
        extension,
    }
}

const PNG: FileType = named(Image, "png", "image/png");
const JPEG: FileType = named(Image, "jpg", "image/jpeg");
const GIF: FileType = named(Image, "gif", "image/gif");
const WEBP: FileType = named(Image, "webp", "image/webp");
const PDF: FileType = named(Document, "pdf", "application/pdf");
const DOCX: FileType = named(
    Document,
    "docx",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
);
const PPTX: FileType = named(
    Document,
    "pptx",
    "application/vnd.openxmlformats-officedocument.presentationml.presentation",
);

pub(crate) const ALL: [FileType; 7] = [PNG, JPEG, GIF, WEBP, PDF, DOCX, PPTX];

pub(crate) fn identify(content: &File) -> Option<FileType> {
    let mut head = [0; 14];
    let length = content.read_at(&mut head, 0).ok()?;
    let at = |offset: usize, mark: &[u8]| {
        head[..length]
            .get(offset..)
            .is_some_and(|it| it.starts_with(mark))
    };
    if at(0, b"PK\x03\x04") {
        // Only the list of names is read, so nothing is inflated.
        return ZipArchive::new(Rationed(content.take(ZIP_INDEX_BYTES)))
            .ok()?
            .file_names()
            .find_map(|name| {
                let parts = [("word/", DOCX), ("ppt/", PPTX)];
                parts
                    .into_iter()
                    .find_map(|(part, found)| name.starts_with(part).then_some(found))
            });
    }
    let marks = [
        (at(0, b"\x89PNG\r\n\x1a\n"), PNG),
        (at(0, b"\xff\xd8\xff"), JPEG),
        (at(0, b"GIF87a") || at(0, b"GIF89a"), GIF),
        (at(0, b"RIFF") && at(8, b"WEBPVP"), WEBP),
        (at(0, b"%PDF-"), PDF),
    ];
    marks
        .into_iter()
        .find_map(|(matches, found)| matches.then_some(found))
}

/// A file of which only so many bytes are read, wherever they are.
struct Rationed<'a>(Take<&'a File>);

impl Read for Rationed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl Seek for Rationed<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.get_mut().seek(to)
    }
}
