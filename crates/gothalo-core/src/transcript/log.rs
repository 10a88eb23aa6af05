//! A conversation kept as one JSON record a line, and the index of it.
//!
//! The file is read once. The index holds no entries, only a mark every so often from which the
//! reader can resume, so it stays small however long the session is.

use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Read};
use std::ops::{ControlFlow, Range};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::entry::Entry;
use super::json::{Json, Parser};
use super::lines::{self, LastLine};
use super::sink::{Origin, Sink};
use super::store::{Head, Stamp, Store};
use super::{TranscriptError, text, torn};

/// The distance between marks, and so the most that a page reads in vain.
const MARK_EVERY: u64 = 64 << 10;
/// How much is compared, at each end of what was indexed, to tell an append from a rewrite.
const SAMPLE: u64 = 4 << 10;
/// The most that a compressed session may unpack to: several times the largest that people report.
const UNPACKED: u64 = 4 << 30;
/// What is unpacked of one before the rest is measured, so that too large a one fills no disk.
const UNPACKED_UNMEASURED: u64 = 64 << 20;
/// How far into a file its opening records are looked for.
const OPENING: u64 = 4 << 20;

/// One agent's records. The value is what the reader remembers between them; each mark copies it.
pub(super) trait Format: Clone + Default + Send + 'static {
    /// What is learnt about the whole session while it is indexed.
    type Notes: Default + Send;

    fn read(&mut self, record: Json<'_>, sink: &mut Sink);

    fn note(_notes: &mut Self::Notes, _record: Json<'_>) {}
}

pub(super) struct Log<F: Format> {
    path: PathBuf,
    last_line: LastLine,
    /// How much of the file counts.
    limit: u64,
    /// Of a compressed file that was refused, so that each refresh does not measure it again.
    too_large: Option<Stamp>,
    epoch: u64,
    index: Index<F>,
}

#[derive(Default)]
struct Index<F: Format> {
    /// Of the file at the last refresh.
    stamp: Option<Stamp>,
    /// The content of a compressed file, in a temporary one that has no name.
    unpacked: Option<File>,
    marks: Vec<Mark<F>>,
    /// After the last whole line.
    end: Mark<F>,
    /// No line ends between `end` and here.
    searched: u64,
    sample: u64,
    last_activity: Option<i64>,
    notes: F::Notes,
}

/// A place between two lines.
#[derive(Clone, Default)]
struct Mark<F> {
    offset: u64,
    /// Of the entries before it.
    count: u64,
    format: F,
}

impl<F: Format> Log<F> {
    pub(super) fn new(path: PathBuf, last_line: LastLine) -> Self {
        Self {
            path,
            last_line,
            limit: u64::MAX,
            too_large: None,
            epoch: 0,
            index: Index::default(),
        }
    }

    /// The same log, as if the file ended after `limit` bytes.
    pub(super) fn up_to(self, limit: u64) -> Self {
        Self { limit, ..self }
    }

    pub(super) fn notes(&self) -> &F::Notes {
        &self.index.notes
    }

    fn restart(&mut self) {
        self.epoch += u64::from(self.index.end.count > 0);
        self.index = Index::default();
    }

    fn catch_up(&mut self) -> io::Result<()> {
        let found = Stamp::at(&self.path)?;
        if found == self.index.stamp {
            return Ok(());
        }
        if found.is_none() {
            self.restart();
            return Ok(());
        }
        if found == self.too_large {
            return Err(too_large());
        }
        let mut file = File::open(&self.path)?;
        let stamp = Stamp::of(&file.metadata()?);
        if self
            .path
            .extension()
            .is_some_and(|extension| extension == "zst")
        {
            file = unpack(&self.path).inspect_err(|error| {
                self.too_large = (error.kind() == io::ErrorKind::FileTooLarge).then_some(stamp);
            })?;
            self.restart();
            self.index.unpacked = Some(file.try_clone()?);
        } else if !self.index.describes(&file)? {
            self.restart();
        }
        let extended = self.index.extend(&file, self.limit, self.last_line);
        match extended {
            Ok(()) => self.index.stamp = Some(stamp),
            // The file shrank while it was read, so what was counted cannot be trusted.
            Err(_) => self.restart(),
        }
        extended
    }
}

impl<F: Format> Index<F> {
    /// Whether the file still starts with what was indexed.
    fn describes(&self, file: &File) -> io::Result<bool> {
        let now = Stamp::of(&file.metadata()?);
        Ok(self.stamp.is_some_and(|then| then.inode == now.inode)
            && now.len >= self.searched
            && sample(file, self.searched)? == self.sample)
    }

    fn extend(&mut self, file: &File, limit: u64, last_line: LastLine) -> io::Result<()> {
        let len = file.metadata()?.len().min(limit);
        // A long line that is written in many pieces is thus not read again for each.
        if last_line == LastLine::Counts || lines::any_end(file, self.searched..len)? {
            let mut parser = Parser::default();
            let mut sink = Sink::new(self.end.count, 0..0);
            let mut times = Vec::new();
            let read = lines::read(file, self.end.offset..len, last_line, |line, after| {
                let marked = self.marks.last().map(|mark| mark.offset);
                if marked.is_none_or(|marked| self.end.offset - marked >= MARK_EVERY) {
                    self.marks.push(self.end.clone());
                    self.last_activity = take_last_time(&mut times).or(self.last_activity);
                }
                let span = self.end.offset..after;
                each_record(file, span, line, &mut parser, |record| {
                    read_record(&mut self.end.format, record, &mut sink);
                    F::note(&mut self.notes, record);
                    times.extend(record.get("timestamp").escaped());
                    times.push(b'\n');
                });
                (self.end.offset, self.end.count) = (after, sink.count);
                ControlFlow::Continue(())
            });
            self.last_activity = take_last_time(&mut times).or(self.last_activity);
            read?;
        }
        (self.searched, self.sample) = (len, sample(file, len)?);
        Ok(())
    }

    fn read(&self, file: &File, range: Range<u64>, last_line: LastLine) -> io::Result<Vec<Entry>> {
        let after = self.marks.partition_point(|mark| mark.count < range.start);
        let Mark {
            mut offset,
            count,
            mut format,
        } = self.marks[..after].last().cloned().unwrap_or_default();
        let (mut parser, mut sink) = (Parser::default(), Sink::new(count, range.clone()));
        lines::read(file, offset..self.end.offset, last_line, |line, after| {
            each_record(file, offset..after, line, &mut parser, |record| {
                read_record(&mut format, record, &mut sink);
            });
            offset = after;
            if sink.count + 1 < range.end {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        })?;
        Ok(sink.entries)
    }
}

impl<F: Format> Store for Log<F> {
    fn refresh(&mut self) -> Result<(), TranscriptError> {
        Ok(self.catch_up()?)
    }

    fn head(&self) -> Head {
        Head {
            epoch: self.epoch,
            total: self.index.end.count,
            last_activity: self.index.last_activity,
            ..Head::default()
        }
    }

    fn read(&mut self, range: Range<u64>) -> Result<Vec<Entry>, TranscriptError> {
        let entries = if let Some(unpacked) = &self.index.unpacked {
            self.index.read(unpacked, range.clone(), self.last_line)?
        } else {
            let file = File::open(&self.path)?;
            if !self.index.describes(&file)? {
                return Err(TranscriptError::Rewritten);
            }
            self.index.read(&file, range.clone(), self.last_line)?
        };
        if entries.len() as u64 != range.end - range.start {
            // The middle of the file was changed in place, which the samples do not show.
            self.restart();
            return Err(TranscriptError::Rewritten);
        }
        Ok(entries)
    }

    fn paths(&self) -> Vec<PathBuf> {
        vec![self.path.clone()]
    }
}

/// The last of these lines that is a time. Parsing every record's would be a tenth of an index's work.
fn take_last_time(lines: &mut Vec<u8>) -> Option<i64> {
    let mut times = lines.rsplit(|byte| *byte == b'\n');
    let last = times.find_map(|time| text::milliseconds(str::from_utf8(time).ok()?));
    lines.clear();
    last
}

/// Calls `each` with the record on the line that takes up `span`, or with a torn one and the next.
fn each_record(
    file: &File,
    span: Range<u64>,
    line: &[u8],
    parser: &mut Parser,
    mut each: impl FnMut(Json<'_>),
) {
    if line.is_empty() {
        return;
    }
    if let Some(record) = parser.parse(line) {
        return each(record);
    }
    // Shortening a torn line takes the next record for a part of it, and may drop its start.
    let written = lines::end_of_long(file, span);
    let end = written.as_deref().unwrap_or(line);
    let Some(start) = torn::last_record(end, parser) else {
        return each(Json::default());
    };
    // The first record is whole if only its line feed was lost.
    let first = line.strip_suffix(&end[start..]).unwrap_or_default();
    each(parser.lenient(first));
    each(parser.lenient(&end[start..]));
}

fn read_record(format: &mut impl Format, record: Json<'_>, sink: &mut Sink) {
    if record.is_object() {
        format.read(record, sink);
    } else {
        sink.record(&Origin::default).unknown("");
    }
}

/// A digest of both ends of the file's first `len` bytes.
fn sample(file: &File, len: u64) -> io::Result<u64> {
    let mut hasher = DefaultHasher::new();
    let mut buffer = vec![0; len.min(SAMPLE) as usize];
    for offset in [0, len.saturating_sub(SAMPLE)] {
        file.read_exact_at(&mut buffer, offset)?;
        hasher.write(&buffer);
    }
    Ok(hasher.finish())
}

/// A compressed stream can only be read from its start, which would make each page cost a whole read.
fn unpack(path: &Path) -> io::Result<File> {
    let open = || zstd::Decoder::new(File::open(path)?);
    let (mut content, mut unpacked) = (open()?.take(UNPACKED_UNMEASURED), tempfile::tempfile()?);
    if io::copy(&mut content, &mut unpacked)? == UNPACKED_UNMEASURED {
        if io::copy(&mut open()?.take(UNPACKED + 1), &mut io::sink())? > UNPACKED {
            return Err(too_large());
        }
        content.set_limit(UNPACKED - UNPACKED_UNMEASURED);
        io::copy(&mut content, &mut unpacked)?;
    }
    Ok(unpacked)
}

fn too_large() -> io::Error {
    let reason = format!("it unpacks to more than {} GiB", UNPACKED >> 30);
    io::Error::new(io::ErrorKind::FileTooLarge, reason)
}

/// The first answer that `ask` gives for the records at the start of a file.
pub(super) fn opening<T>(path: &Path, ask: impl Fn(Json<'_>) -> Option<T>) -> Option<T> {
    let len = Stamp::at(path).ok()??.len.min(OPENING);
    let (mut parser, mut answer) = (Parser::default(), None);
    let read = lines::read(
        &File::open(path).ok()?,
        0..len,
        LastLine::Waits,
        |line, _| {
            answer = ask(parser.lenient(line));
            if answer.is_some() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        },
    );
    read.ok().and(answer)
}
