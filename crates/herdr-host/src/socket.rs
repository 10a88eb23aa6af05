//! Binding a socket that only its owner can ever reach, without displacing a live one.

use std::{
    fs::{self, DirBuilder, File, Permissions, TryLockError},
    io::{self, ErrorKind},
    os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt},
    path::{Path, PathBuf},
};

use tokio::net::{UnixListener, UnixStream};

use crate::Error;

/// The right to a socket's path. Two hosts that start at once would otherwise both find the old
/// socket stale, and the slower would remove the faster's.
pub(crate) struct Claim(File);

impl Claim {
    pub(crate) fn take(socket: &Path) -> Result<Self, Error> {
        let failed = Error::socket(socket);
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(directory(socket))
            .map_err(&failed)?;
        let file = File::options()
            .create(true)
            .append(true)
            .mode(0o600)
            .open(socket.with_added_extension("lock"))
            .map_err(&failed)?;
        match file.try_lock() {
            Ok(()) => Ok(Self(file)),
            Err(TryLockError::WouldBlock) => Err(Error::AlreadyRunning(socket.to_owned())),
            Err(TryLockError::Error(error)) => Err(failed(error)),
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        // Closing is not enough: a child between fork and exec shares the lock.
        let _ = self.0.unlock();
    }
}

/// A socket's file, removed on drop unless another has taken its place.
pub(crate) struct SocketFile {
    path: PathBuf,
    inode: u64,
}

impl Drop for SocketFile {
    fn drop(&mut self) {
        if fs::symlink_metadata(&self.path).is_ok_and(|file| file.ino() == self.inode) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// Listens at `path`, replacing a socket on which nobody listens.
pub(crate) async fn bind(path: &Path) -> Result<(UnixListener, SocketFile), Error> {
    let failed = Error::socket(path);
    // Connecting also refuses a path too long for clients, which `publish` would not notice.
    match UnixStream::connect(path).await {
        Ok(_) => return Err(Error::AlreadyRunning(path.to_owned())),
        Err(error) => match fs::symlink_metadata(path) {
            Ok(file) if !file.file_type().is_socket() => {
                return Err(Error::NotASocket(path.to_owned()));
            }
            Ok(_) if error.kind() == ErrorKind::ConnectionRefused => {
                fs::remove_file(path).map_err(&failed)?;
            }
            Err(_) if error.kind() == ErrorKind::NotFound => {}
            _ => return Err(failed(error)),
        },
    }
    publish(path).map_err(failed)
}

/// Binds in a private directory and then moves the socket into place. The umask cannot be used,
/// since it is shared with every other thread.
fn publish(path: &Path) -> io::Result<(UnixListener, SocketFile)> {
    let private = tempfile::Builder::new()
        .prefix(".")
        .rand_bytes(5)
        .permissions(Permissions::from_mode(0o700))
        .tempdir_in(directory(path))?;
    let hidden = private.path().join("s");
    let listener = UnixListener::bind(&hidden)?;
    fs::set_permissions(&hidden, Permissions::from_mode(0o600))?;
    let inode = fs::metadata(&hidden)?.ino();
    tempfile::TempPath::try_from_path(hidden)?.persist_noclobber(path)?;
    let path = path.to_owned();
    Ok((listener, SocketFile { path, inode }))
}

fn directory(socket: &Path) -> &Path {
    socket.parent().unwrap_or(Path::new("/"))
}
