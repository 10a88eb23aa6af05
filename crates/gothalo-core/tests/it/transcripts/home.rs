//! A temporary home for agents' stores, and a client of their streams.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use gothalo_core::transcript::{
    self, ClientFrame, Entry, Frame, Hello, Locator, StreamRequest, TranscriptStream, Transcripts,
};
use rusqlite::Connection;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::sync::watch;

use super::service::MockService;

/// The directory that the recorded agents worked in.
pub(super) const CWD: &str = "/home/dev/demo";

pub(super) struct Home {
    directory: TempDir,
    pub(super) service: Arc<MockService>,
    pub(super) transcripts: Transcripts,
}

impl Home {
    pub(super) fn new() -> Self {
        let (directory, service) = (tempfile::tempdir().unwrap(), Arc::<MockService>::default());
        let transcripts = Transcripts::new(
            [("HOME", directory.path())].into_iter().collect(),
            Some(service.clone()),
        );
        Self {
            directory,
            service,
            transcripts,
        }
    }

    /// A path in the home, whose directory then exists.
    pub(super) fn path(&self, relative: &str) -> PathBuf {
        let path = self.directory.path().join(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub(super) fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::write(&path, content).unwrap();
        path
    }

    /// Writes a Claude Code session of the usual directory.
    pub(super) fn claude(&self, id: &str, content: impl AsRef<[u8]>) -> PathBuf {
        self.write(
            &format!(".claude/projects/-home-dev-demo/{id}.jsonl"),
            content,
        )
    }

    /// Makes a database from a recording, and gives its owner's connection.
    pub(super) fn database(&self, relative: &str, recording: &str) -> Connection {
        let db = Connection::open(self.path(relative)).unwrap();
        db.execute_batch(&format!(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; BEGIN; {} COMMIT;",
            recorded(recording)
        ))
        .unwrap();
        db
    }

    pub(super) async fn view(&self, locator: Locator) -> Client {
        self.view_with(locator, StreamRequest::new("w1:p1")).await
    }

    pub(super) async fn view_with(&self, locator: Locator, request: StreamRequest) -> Client {
        let (locator, locators) = watch::channel(Some(locator));
        let mut stream = self.transcripts.stream(request, locators).await.unwrap();
        let (hello, backlog) = opening(&mut stream).await;
        Client {
            stream,
            locator,
            hello,
            backlog,
        }
    }
}

pub(super) struct Client {
    stream: TranscriptStream,
    pub(super) locator: watch::Sender<Option<Locator>>,
    pub(super) hello: Hello,
    pub(super) backlog: Vec<Arc<Entry>>,
}

impl Client {
    pub(super) async fn frame(&mut self) -> Frame {
        soon(self.stream.next()).await.unwrap()
    }

    /// The next frame, which must be a live entry.
    pub(super) async fn live(&mut self) -> Arc<Entry> {
        match self.frame().await {
            Frame::Entry { live: true, entry } => entry,
            other => panic!("expected a live entry, got {other:?}"),
        }
    }

    /// The `seq` and text of the next live entry.
    pub(super) async fn said(&mut self) -> (u64, String) {
        let entry = self.live().await;
        (entry.seq, entry.text.clone())
    }

    /// Reads the empty opening that names a session which had no id, and gives the name.
    pub(super) async fn naming(&mut self) -> String {
        let (hello, backlog) = opening(&mut self.stream).await;
        assert_eq!((hello.after_seq, backlog.len()), (Some(hello.total), 0));
        hello.session_id
    }

    /// Reads the opening of a new session, and gives the old id and the new.
    pub(super) async fn session_change(&mut self) -> [String; 2] {
        let frame = self.frame().await;
        let Frame::SessionChanged { from, to, .. } = frame else {
            panic!("{frame:?}")
        };
        (self.hello, self.backlog) = opening(&mut self.stream).await;
        [from, to]
    }

    pub(super) async fn page(
        &mut self,
        before_seq: i64,
        limit: Option<i64>,
    ) -> (Vec<Arc<Entry>>, Value) {
        assert!(
            self.stream
                .request(ClientFrame::LoadOlder { before_seq, limit })
        );
        let (entries, end) = stored_entries(&mut self.stream).await;
        (entries, json!(end))
    }
}

async fn opening(stream: &mut TranscriptStream) -> (Hello, Vec<Arc<Entry>>) {
    let Some(Frame::Hello(hello)) = soon(stream.next()).await else {
        panic!("no hello")
    };
    let (backlog, end) = stored_entries(stream).await;
    assert_eq!(
        end,
        Frame::BacklogComplete {
            count: backlog.len() as u64,
            has_more: hello.has_older
        }
    );
    assert_eq!(hello.backlog_count, backlog.len() as u64);
    (hello, backlog)
}

async fn stored_entries(stream: &mut TranscriptStream) -> (Vec<Arc<Entry>>, Frame) {
    let mut entries = Vec::new();
    loop {
        match soon(stream.next()).await.unwrap() {
            Frame::Entry { live: false, entry } => entries.push(entry),
            end => return (entries, end),
        }
    }
}

pub(super) async fn soon<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(60), future)
        .await
        .expect("it did not happen within a minute")
}

pub(super) fn agent(kind: &str, session: &str) -> Locator {
    Locator::new(kind, CWD).with_session(session)
}

pub(super) fn recording(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/transcripts")
        .join(name)
}

pub(super) fn recorded(name: &str) -> String {
    fs::read_to_string(recording(name)).unwrap()
}

/// A line of Claude Code's in which the person says something.
pub(super) fn user(text: &str) -> String {
    format!(
        "{}\n",
        json!({"type": "user", "cwd": CWD, "message": {"content": text}})
    )
}

/// Lines that say each of these numbers, a second apart.
pub(super) fn numbered(numbers: std::ops::RangeInclusive<i64>) -> String {
    let line = |n: i64| {
        let time = jiff::Timestamp::from_second(1_800_000_000 + n).unwrap();
        format!(
            "{}\n",
            json!({"type": "user", "uuid": format!("u{n}"), "timestamp": time, "message": {"content": n.to_string()}})
        )
    };
    numbers.map(line).collect()
}

pub(super) fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

pub(super) fn append(path: &Path, content: impl AsRef<[u8]>) {
    fs::File::options()
        .append(true)
        .open(path)
        .unwrap()
        .write_all(content.as_ref())
        .unwrap();
}

/// The entries of a log with this content.
pub(super) fn read(kind: &str, content: impl AsRef<[u8]>) -> Vec<Entry> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, content).unwrap();
    read_path(kind, file.path(), None)
}

pub(super) fn read_path(kind: &str, path: &Path, session: Option<&str>) -> Vec<Entry> {
    transcript::read_store(kind, path, session)
        .unwrap()
        .map(Result::unwrap)
        .collect()
}

pub(super) fn texts<E: std::borrow::Borrow<Entry>>(entries: &[E]) -> Vec<&str> {
    entries.iter().map(|entry| &*entry.borrow().text).collect()
}
