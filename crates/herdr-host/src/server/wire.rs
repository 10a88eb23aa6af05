//! A client's socket, which the runtime watches for input alone.
//!
//! One that is also watched for room wakes its thread each time the client reads, and an echo has to
//! share the cores with those wake-ups.

use std::{
    io::{self, ErrorKind::WouldBlock},
    os::fd::AsFd,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use rustix::{
    io::{Errno, write},
    net::{Shutdown, shutdown},
};
use tokio::{
    io::{AsyncRead, AsyncWriteExt, ReadBuf},
    net::{UnixStream, unix::pipe::Receiver},
};

#[derive(Clone)]
pub(super) struct Wire(Arc<Receiver>);

impl Wire {
    pub(super) fn new(stream: UnixStream) -> io::Result<Self> {
        let socket = Receiver::from_owned_fd_unchecked(stream.into_std()?.into())?;
        Ok(Self(Arc::new(socket)))
    }

    /// Writes what fits now, from any thread. A lasting failure shows in [`Self::write`].
    pub(super) fn offer(&self, bytes: &[u8]) -> usize {
        write(&self.0, bytes).unwrap_or(0)
    }

    /// Writes some of these bytes, once there is room.
    pub(super) async fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        match write(&self.0, bytes) {
            Err(Errno::AGAIN) => {
                let twin = self.0.as_fd().try_clone_to_owned()?;
                UnixStream::from_std(twin.into())?.write(bytes).await
            }
            written => Ok(written?),
        }
    }

    pub(super) fn end_output(&self) {
        let _ = shutdown(&self.0, Shutdown::Write);
    }
}

impl AsyncRead for Wire {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        loop {
            ready!(self.0.poll_read_ready(cx))?;
            match self.0.try_read_buf(buffer) {
                Err(error) if error.kind() == WouldBlock => {}
                read => return Poll::Ready(read.map(drop)),
            }
        }
    }
}
