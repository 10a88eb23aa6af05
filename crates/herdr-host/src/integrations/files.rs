//! Changing other programs' files: every edit is worked out before the first is written.

use std::{
    fmt::Display,
    fs,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use super::Goal;
use crate::disk;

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
    disk::read(path, SETTINGS_BYTES).map_err(|error| Refusal::about(path, error))
}

/// Writes or removes a file. The directory of our own package goes with its last file.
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
    fs::create_dir_all(path.parent().ok_or(ErrorKind::InvalidInput)?)?;
    disk::write(path, text.as_bytes())
}
