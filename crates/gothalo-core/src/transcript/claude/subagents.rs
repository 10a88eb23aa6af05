//! A session together with the conversations that it delegated.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Claude;
use crate::transcript::TranscriptError;
use crate::transcript::entry::{Entry, Subagent};
use crate::transcript::json::Parser;
use crate::transcript::lines::LastLine;
use crate::transcript::log::Log;
use crate::transcript::store::{Head, Stamp, Store, file_name, list};

/// The most subagents on a roster, which is sent whole. The busiest sessions start a few hundred.
const ROSTER: usize = 2_000;
/// The most that is read of a subagent's labels, which take a few hundred bytes.
const LABELS: u64 = 64 << 10;

pub(in crate::transcript) struct Session {
    log: Log<Claude>,
    directory: PathBuf,
    children: BTreeMap<String, Child>,
    roster: Arc<[Subagent]>,
}

struct Child {
    log: Log<Claude>,
    labels: Subagent,
    labels_stamp: Option<Stamp>,
}

impl Session {
    pub(in crate::transcript) fn new(path: PathBuf, last_line: LastLine) -> Self {
        Self {
            directory: path.with_extension("").join("subagents"),
            log: Log::new(path, last_line),
            children: BTreeMap::new(),
            roster: Arc::default(),
        }
    }

    fn file(&self, agent_id: &str) -> PathBuf {
        self.directory.join(format!("agent-{agent_id}.jsonl"))
    }

    fn refresh_children(&mut self) {
        let mut known = std::mem::take(&mut self.children);
        let files = list(&self.directory);
        let labelled = files.iter().filter_map(|path| {
            let id = file_name(path)
                .strip_prefix("agent-")?
                .strip_suffix(".meta.json")?;
            Some((id, path))
        });
        for (id, labels) in labelled.take(ROSTER) {
            let file = self.file(id);
            if files.binary_search(&file).is_err() {
                continue;
            }
            let mut child = known.remove(id).unwrap_or_else(|| Child {
                log: Log::new(file, LastLine::Waits),
                labels: Subagent::default(),
                labels_stamp: None,
            });
            child.refresh(labels);
            self.children.insert(id.to_owned(), child);
        }
    }

    fn row(&self, id: &str, child: &Child) -> Subagent {
        // The call and the notification of a nested subagent are in its parent's file.
        let others = self.children.iter().filter(|(other, _)| *other != id);
        let mut parents =
            std::iter::once(self.log.notes()).chain(others.map(|(_, other)| other.log.notes()));
        let notified = parents.clone().find_map(|tasks| tasks.notified(id));
        let call = &child.labels.tool_use_id;
        Subagent {
            agent_id: id.to_owned(),
            done: notified.unwrap_or_else(|| {
                child.labels.done || parents.any(|tasks| tasks.has_returned(call))
            }),
            last_activity_ts: child.log.head().last_activity,
            ..child.labels.clone()
        }
    }
}

impl Child {
    /// A child that cannot be read keeps its row, and never fails its parent.
    fn refresh(&mut self, labels: &Path) {
        if let Err(error) = self.log.refresh() {
            tracing::debug!(%error, "could not read a subagent's conversation");
        }
        let stamp = Stamp::at(labels).ok().flatten();
        if stamp.is_none() || stamp == self.labels_stamp {
            return;
        }
        let mut bytes = Vec::new();
        if File::open(labels)
            .and_then(|file| file.take(LABELS).read_to_end(&mut bytes))
            .is_err()
        {
            return;
        }
        let mut parser = Parser::default();
        let json = parser.lenient(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes));
        self.labels_stamp = stamp;
        self.labels = Subagent {
            tool_use_id: json.get("toolUseId").text().into_owned(),
            agent_type: json.get("agentType").text().into_owned(),
            description: json.get("description").text().into_owned(),
            spawn_depth: json
                .get("spawnDepth")
                .integer()
                .and_then(|depth| depth.try_into().ok())
                .unwrap_or(0),
            done: json.get("finished").is_true(),
            ..Subagent::default()
        };
    }
}

impl Store for Session {
    fn refresh(&mut self) -> Result<(), TranscriptError> {
        self.log.refresh()?;
        self.refresh_children();
        let mut roster: Vec<_> = self
            .children
            .iter()
            .map(|(id, child)| self.row(id, child))
            .collect();
        roster.sort_by_key(|row| row.spawn_depth);
        self.roster = roster.into();
        Ok(())
    }

    fn head(&self) -> Head {
        Head {
            subagents: Arc::clone(&self.roster),
            ..self.log.head()
        }
    }

    fn read(&mut self, range: Range<u64>) -> Result<Vec<Entry>, TranscriptError> {
        self.log.read(range)
    }

    fn paths(&self) -> Vec<PathBuf> {
        [self.log.paths(), vec![self.directory.clone()]].concat()
    }

    fn subagent_file(&self, agent_id: &str) -> Option<PathBuf> {
        self.children
            .contains_key(agent_id)
            .then(|| self.file(agent_id))
    }
}
