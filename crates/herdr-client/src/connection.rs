//! Connecting, and cutting what arrives into lines.

use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::path::Path;
use std::time::{Duration, Instant};

use bytes::{Bytes, BytesMut};
use rustix::time::{ClockId, clock_gettime};
use tokio::io::{AsyncRead, AsyncWriteExt};
use tokio::net::UnixStream;
use tokio_util::codec::{AnyDelimiterCodec, AnyDelimiterCodecError, Decoder, FramedRead};

use crate::ErrorKind;

/// The longest line that Herdr reads. Past it, Herdr hangs up without a word.
const MAX_REQUEST_BYTES: usize = 1024 * 1024;

/// The longest line that we read. A styled read of 1,000 wide rows, or a snapshot of thousands of
/// panes, is a few megabytes.
const MAX_LINE_BYTES: usize = 32 * 1024 * 1024;

/// The pause before trying again when the server's queue of connections is full.
const BACKLOG_PAUSE: Duration = Duration::from_millis(10);

/// Time off the CPU that shows that another thread ran. Herdr needs three times this to win the race.
const PREEMPTION: Duration = Duration::from_micros(10);

/// A thread that was preempted has had its share of the CPU, and without a rest it mostly is again.
const REDIAL_PAUSE: Duration = Duration::from_millis(1);

/// A message as one line.
pub(crate) fn line(message: &impl serde::Serialize) -> Result<Vec<u8>, ErrorKind> {
    ended(serde_json::to_vec(message)?)
}

/// The same for a message that is JSON already.
pub(crate) fn ended(mut line: Vec<u8>) -> Result<Vec<u8>, ErrorKind> {
    if line.len() > MAX_REQUEST_BYTES {
        return Err(ErrorKind::RequestTooLong(MAX_REQUEST_BYTES));
    }
    line.push(b'\n');
    Ok(line)
}

/// Connects and writes `line`. `connected` turns true once the server may have seen any of it.
///
/// Herdr 0.8 sleeps 100 ms when its first read finds nothing. Tokio's `connect` yields to the
/// scheduler before it lets us write, which loses that race, so the two system calls are made
/// back to back and the socket is handed to Tokio afterwards. If the system itself came between
/// them, the connection is given up unused, at most `redials` times.
pub(crate) async fn send(
    socket: &Path,
    line: &[u8],
    mut redials: u32,
    connected: &mut bool,
) -> Result<UnixStream, ErrorKind> {
    let mut stream = loop {
        let stopwatch = (redials > 0).then(Stopwatch::start);
        match mio::net::UnixStream::connect(socket) {
            Ok(unused) if stopwatch.is_some_and(Stopwatch::was_preempted) => {
                redials -= 1;
                drop(unused);
                tokio::time::sleep(REDIAL_PAUSE).await;
            }
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                tokio::time::sleep(BACKLOG_PAUSE).await;
            }
            outcome => break outcome.map_err(ErrorKind::Connect)?,
        }
    };
    *connected = true;
    // A lasting failure shows again in the write below.
    let written = stream.write(line).unwrap_or(0);
    let mut stream = UnixStream::from_std(OwnedFd::from(stream).into())?;
    stream.write_all(&line[written..]).await?;
    Ok(stream)
}

/// The time, and how much CPU time this thread has had.
struct Stopwatch(Instant, Duration);

impl Stopwatch {
    fn start() -> Self {
        let used = clock_gettime(ClockId::ThreadCPUTime).try_into();
        Self(Instant::now(), used.unwrap_or_default())
    }

    fn was_preempted(self) -> bool {
        let now = Self::start();
        now.0 - self.0 > now.1.saturating_sub(self.1) + PREEMPTION
    }
}

/// The cause to report when a time limit passes.
pub(crate) fn timed_out(limit: Duration, connected: bool) -> ErrorKind {
    if connected {
        ErrorKind::Timeout(limit)
    } else {
        ErrorKind::Connect(io::ErrorKind::TimedOut.into())
    }
}

pub(crate) type Lines<R> = FramedRead<R, LineCodec>;

pub(crate) fn lines<R: AsyncRead>(reader: R) -> Lines<R> {
    let codec = AnyDelimiterCodec::new_with_max_length(b"\n".to_vec(), Vec::new(), MAX_LINE_BYTES);
    FramedRead::new(reader, LineCodec(codec))
}

/// Skips blank lines, and makes an overlong line an item: a decoder's error would end the stream.
#[derive(Debug)]
pub(crate) struct LineCodec(AnyDelimiterCodec);

impl Decoder for LineCodec {
    type Item = Result<Bytes, ErrorKind>;
    type Error = io::Error;

    fn decode(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Self::Item>> {
        loop {
            return match self.0.decode(buffer) {
                Ok(Some(line)) if line.trim_ascii().is_empty() => continue,
                Ok(line) => Ok(line.map(Ok)),
                Err(AnyDelimiterCodecError::Io(error)) => Err(error),
                Err(AnyDelimiterCodecError::MaxChunkLengthExceeded) => {
                    Ok(Some(Err(ErrorKind::LineTooLong(MAX_LINE_BYTES))))
                }
            };
        }
    }

    /// A line without its end was cut short, and is dropped.
    fn decode_eof(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Self::Item>> {
        self.decode(buffer)
    }
}
