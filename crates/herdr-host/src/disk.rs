//! Reading and replacing small files.

use std::{
    fs,
    io::{self, ErrorKind, Write},
    path::Path,
};

/// The text of a file, or `None` when there is none. A pipe or a device is never opened.
pub(crate) fn read(path: &Path, limit: u64) -> io::Result<Option<String>> {
    match fs::metadata(path) {
        Ok(file) if file.is_file() && file.len() <= limit => fs::read_to_string(path).map(Some),
        Ok(_) => Err(io::Error::other(format!(
            "not a file of at most {limit} bytes"
        ))),
        Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => Ok(None),
        Err(error) => Err(error),
    }
}

/// Replaces a file in one step, through any link to it and with the mode that it had.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let mut file = tempfile::NamedTempFile::new_in(path.parent().ok_or(ErrorKind::InvalidInput)?)?;
    if let Ok(old) = fs::metadata(&path) {
        if old.permissions().readonly() {
            return Err(io::Error::other("the file is read-only"));
        }
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
