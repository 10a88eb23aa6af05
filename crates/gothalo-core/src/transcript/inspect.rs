//! Reads a whole store from its path, with no agent and no runtime.

use std::io;
use std::path::Path;

use super::conversation::LONGEST_PAGE;
use super::entry::Entry;
use super::lines::LastLine;
use super::locate::Place;
use super::store::Stamp;
use super::{TranscriptError, hermes, opencode};

/// How many sessions are named when the caller has to choose one.
const SUGGESTED: usize = 5;

/// Every entry of the conversation at `path`, which is a log for `claude`, `codex` and `pi`, and a
/// database for `hermes` and `opencode`. A database that holds several sessions needs `session`.
///
/// This blocks, and holds one page in memory at a time.
pub fn read_store(
    kind: &str,
    path: &Path,
    session: Option<&str>,
) -> Result<impl Iterator<Item = Result<Entry, TranscriptError>> + use<>, TranscriptError> {
    if Stamp::at(path)?.is_none() {
        return Err(io::Error::new(io::ErrorKind::NotFound, "there is no such file").into());
    }
    let file = path.to_owned();
    let place = match kind {
        "claude" => Place::Claude(file),
        "codex" => Place::Codex(file),
        "pi" => Place::Pi(file),
        "hermes" => Place::Hermes(file, choose(hermes::sessions(path)?, session)?),
        "opencode" => opencode::in_database(file, choose(opencode::sessions(path)?, session)?)?,
        other => return Err(TranscriptError::UnsupportedKind(other.to_owned())),
    };
    let mut store = place.store(LastLine::Counts, None)?;
    store.refresh()?;
    let end = store.head().total + 1;
    Ok((1..end)
        .step_by(LONGEST_PAGE as usize)
        .flat_map(
            move |start| match store.read(start..end.min(start + LONGEST_PAGE)) {
                Ok(entries) => entries.into_iter().map(Ok).collect(),
                Err(error) => vec![Err(error)],
            },
        ))
}

fn choose(mut sessions: Vec<String>, wanted: Option<&str>) -> Result<String, TranscriptError> {
    sessions.retain(|id| wanted.is_none_or(|wanted| wanted == id));
    sessions.truncate(SUGGESTED);
    if sessions.len() > 1 {
        return Err(TranscriptError::SeveralSessions(sessions));
    }
    sessions.pop().ok_or(TranscriptError::NotFound)
}
