//! Splits a file into lines in bounded memory, however long a line is.

use std::fs::File;
use std::io;
use std::ops::{ControlFlow, Range};
use std::os::unix::fs::FileExt;

/// How much is read at once: small enough to stay in the processor's cache. A longer line is
/// shortened as it goes by.
const BUFFER: usize = 256 << 10;
/// What is kept of one string. The longest text of an entry fits even when all of it is escaped.
const STRING: usize = 240 << 10;
/// Past this much of a line, arrays lose their remaining elements and strings are kept short, so
/// that the fields at the end of the record still arrive.
const CROWDED: usize = 1 << 20;
/// What is kept of one string in a crowded line: enough for an id, a path or a summary.
const CROWDED_STRING: usize = 24 << 10;
/// Nothing is kept past this, and the line then becomes a placeholder.
const LINE: usize = 2 << 20;

/// What to do with text after the last line end.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LastLine {
    /// Leave it, since its writer has not finished.
    Waits,
    /// Take it as a line.
    Counts,
}

/// Calls `each` with every line in `span` and the offset after it. Only a line feed ends a line.
/// White space and a byte order mark are removed, so a line may be empty.
pub(super) fn read(
    file: &File,
    span: Range<u64>,
    last: LastLine,
    mut each: impl FnMut(&[u8], u64) -> ControlFlow<()>,
) -> io::Result<()> {
    let mut each = |line: &[u8], end| {
        each(
            line.strip_prefix("\u{feff}".as_bytes())
                .unwrap_or(line)
                .trim_ascii(),
            end,
        )
    };
    let mut buffer = vec![0; span.end.saturating_sub(span.start).min(BUFFER as u64) as usize];
    let mut long: Option<Shortened> = None;
    let mut offset = span.start;
    while offset < span.end {
        let wanted = (span.end - offset).min(BUFFER as u64) as usize;
        file.read_exact_at(&mut buffer[..wanted], offset)?;
        let chunk = &buffer[..wanted];
        let mut used = 0;
        for end in memchr::memchr_iter(b'\n', chunk) {
            let (line, after) = (&chunk[used..end], offset + end as u64 + 1);
            let flow = match long.take() {
                Some(mut long) => each(long.push(line), after),
                None => each(line, after),
            };
            if flow.is_break() {
                return Ok(());
            }
            used = end + 1;
        }
        if used == 0 {
            long.get_or_insert_default().push(chunk);
            used = wanted;
        }
        // The start of the next line is read again, which costs less than keeping track of it.
        offset += used as u64;
    }
    if let (Some(long), LastLine::Counts) = (long, last) {
        let _ = each(&long.kept, span.end);
    }
    Ok(())
}

/// The end of the line that takes up `span`, as it was written, if [`read`] had to shorten it.
pub(super) fn end_of_long(file: &File, span: Range<u64>) -> Option<Vec<u8>> {
    let start = span.end.checked_sub(BUFFER as u64)?;
    let mut end = (start > span.start).then(|| vec![0; BUFFER])?;
    file.read_exact_at(&mut end, start).ok()?;
    end.truncate(end.trim_ascii_end().len());
    Some(end)
}

/// Whether a line ends within `span`.
pub(super) fn any_end(file: &File, span: Range<u64>) -> io::Result<bool> {
    let mut buffer = [0; 8 << 10];
    for offset in span.clone().step_by(buffer.len()) {
        let wanted = (span.end - offset).min(buffer.len() as u64) as usize;
        file.read_exact_at(&mut buffer[..wanted], offset)?;
        if memchr::memchr(b'\n', &buffer[..wanted]).is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A long line of JSON, cut down to a short one of the same shape. The result does not depend on
/// how the line was divided into pieces.
#[derive(Default)]
struct Shortened {
    kept: Vec<u8>,
    /// The opening brackets around this point.
    open: Vec<u8>,
    /// Inside a string, how many more bytes of it to keep.
    room: Option<usize>,
    /// After a backslash, whether the backslash was kept.
    escape: Option<bool>,
    /// The depth of the array whose remaining elements are being dropped.
    dropping: Option<usize>,
}

impl Shortened {
    fn push(&mut self, mut bytes: &[u8]) -> &[u8] {
        while let Some((&byte, rest)) = bytes.split_first() {
            if self.kept.len() >= LINE || self.open.len() >= LINE {
                break;
            }
            bytes = match (self.escape.take(), self.room) {
                (Some(kept), _) => {
                    self.kept.extend(kept.then_some(byte));
                    rest
                }
                (None, Some(room)) => self.in_string(bytes, room),
                (None, None) => {
                    self.outside_string(byte);
                    rest
                }
            };
        }
        &self.kept
    }

    fn in_string<'a>(&mut self, bytes: &'a [u8], room: usize) -> &'a [u8] {
        let run = memchr::memchr2(b'"', b'\\', bytes).unwrap_or(bytes.len());
        self.kept.extend_from_slice(&bytes[..run.min(room)]);
        let room = room.saturating_sub(run);
        self.room = Some(room);
        match bytes.get(run) {
            None => return &[],
            Some(b'"') => {
                self.room = None;
                self.kept.extend(self.dropping.is_none().then_some(b'"'));
            }
            Some(_) => {
                self.room = Some(room.saturating_sub(2));
                self.escape = Some(room > 0);
                self.kept.extend((room > 0).then_some(b'\\'));
            }
        }
        &bytes[run + 1..]
    }

    fn outside_string(&mut self, byte: u8) {
        let crowded = self.kept.len() > CROWDED;
        match byte {
            b'"' if self.dropping.is_some() => self.room = Some(0),
            b'"' => self.room = Some(if crowded { CROWDED_STRING } else { STRING }),
            b'{' | b'[' => self.open.push(byte),
            b'}' | b']' => {
                self.dropping.take_if(|depth| *depth == self.open.len());
                self.open.pop();
            }
            b',' if crowded && self.open.last() == Some(&b'[') => {
                self.dropping.get_or_insert(self.open.len());
            }
            _ => {}
        }
        self.kept.extend(self.dropping.is_none().then_some(byte));
    }
}
