//! Changing other programs' files: every edit is worked out before the first is written.

use std::{
    fmt::Display,
    fs::{self, File},
    io::{self, ErrorKind, Read, Write},
    path::{Path, PathBuf},
};

use super::Goal;

/// Largest settings file. Real ones have a few kilobytes, or some hundred with long allow lists.
const SETTINGS_BYTES: u64 = 8 << 20;
const BOM: char = '\u{feff}';

/// Why the settings were left as they are, for the user.
#[derive(Debug)]
pub(super) struct Refusal(pub(super) String);

impl<E: std::error::Error> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

impl Refusal {
    fn about(path: &Path, why: impl Display) -> Self {
        Self(format!("{}: {why}", path.display()))
    }
}

/// Files with their new text, or `None` to remove one, in the order to write them.
#[derive(Default)]
pub(super) struct Plan(Vec<(PathBuf, Option<String>)>);

impl Plan {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A file that is wholly ours.
    pub(super) fn own(&mut self, path: PathBuf, text: String, goal: Goal) -> Result<(), Refusal> {
        let wanted = (goal == Goal::Present).then_some(text);
        if read(&path)? != wanted {
            self.0.push((path, wanted));
        }
        Ok(())
    }

    /// A file of the user's. A missing one starts as `blank`, and goes when it is that again.
    pub(super) fn edit(
        &mut self,
        path: PathBuf,
        blank: &str,
        edit: impl FnOnce(&str) -> Result<String, Refusal>,
    ) -> Result<(), Refusal> {
        let whole = read(&path)?.unwrap_or_else(|| blank.to_owned());
        let (mark, old) = whole.split_at(whole.len() - whole.trim_start_matches(BOM).len());
        let new = edit(old).map_err(|Refusal(why)| Refusal::about(&path, why))?;
        if new != old {
            let new = format!("{mark}{new}");
            let kept = new != blank || path.is_symlink();
            self.0.push((path, kept.then_some(new)));
        }
        Ok(())
    }

    /// Writes the files, and says what it did. If one fails, those before it are put back.
    pub(super) fn apply(self) -> Result<Vec<String>, Refusal> {
        let before = self.0.iter().map(|(path, _)| read(path));
        let before = before.collect::<Result<Vec<_>, _>>()?;
        let mut messages = Vec::new();
        for (path, text) in &self.0 {
            if let Err(error) = replace(path, text.as_deref()) {
                for ((path, _), old) in self.0.iter().zip(&before).take(messages.len()) {
                    let _ = replace(path, old.as_deref());
                }
                return Err(Refusal::about(path, error));
            }
            let done = if text.is_some() { "wrote" } else { "removed" };
            messages.push(format!("{done} {}", path.display()));
        }
        Ok(messages)
    }
}

/// The line ending that a file uses.
pub(super) fn newline(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

/// What to append to a file to give it these lines, with or without a last line ending as it was.
pub(super) fn appendix(text: &str, lines: &[&str]) -> String {
    let (newline, lines) = (newline(text), lines.join(newline(text)));
    match text.is_empty() || text.ends_with('\n') {
        true => format!("{lines}{newline}"),
        false => format!("{newline}{lines}"),
    }
}

/// The text of a file, or `None` when there is none.
pub(super) fn read(path: &Path) -> Result<Option<String>, Refusal> {
    let mut text = String::new();
    let read = fs::metadata(path).and_then(|file| {
        if !file.is_file() || file.len() > SETTINGS_BYTES {
            let why = format!("not a file of at most {SETTINGS_BYTES} bytes");
            return Err(io::Error::other(why));
        }
        File::open(path)?.read_to_string(&mut text)
    });
    match read {
        Ok(_) => Ok(Some(text)),
        Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => Ok(None),
        Err(error) => Err(Refusal::about(path, error)),
    }
}

/// Replaces a file in one step, through any link to it and with the mode that it had.
fn replace(path: &Path, text: Option<&str>) -> io::Result<()> {
    let Some(text) = text else {
        fs::remove_file(path)?;
        if let Some(dir) = path
            .parent()
            .filter(|dir| dir.ends_with(super::agents::NAME))
        {
            let _ = fs::remove_dir_all(dir.join("__pycache__"));
            let _ = fs::remove_dir(dir);
        }
        return Ok(());
    };
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let dir = path.parent().ok_or(ErrorKind::InvalidInput)?;
    fs::create_dir_all(dir)?;
    let mut file = tempfile::NamedTempFile::new_in(dir)?;
    if let Ok(old) = fs::metadata(&path) {
        if old.permissions().readonly() {
            return Err(io::Error::other("the file is read-only"));
        }
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
