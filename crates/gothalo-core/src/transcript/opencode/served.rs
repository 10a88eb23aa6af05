//! A conversation read through OpenCode's service.

use std::ops::Range;
use std::path::PathBuf;

use bytes::Bytes;
use tokio::runtime::Handle;

use super::messages::Messages;
use super::service::{Service, failure};
use crate::transcript::TranscriptError;
use crate::transcript::database::write_ahead_log;
use crate::transcript::entry::Entry;
use crate::transcript::json::{Json, Parser};
use crate::transcript::spool::Spool;
use crate::transcript::store::{Head, Store};

/// How many of the newest messages a refresh asks for first. Few arrive between two refreshes.
const NEWEST: usize = 10;
/// How many pages are gone back through, and held, before reading from the start is the better way.
const PAGES_BACK: usize = 8;
/// The most pages of one session, which stops a service whose cursor goes round in a circle.
const PAGES: usize = 20_000;

pub(in crate::transcript) struct Served {
    service: Service,
    runtime: Handle,
    /// The service writes here, which says when to ask it.
    database: PathBuf,
    path: String,
    messages: Messages,
    spool: Spool,
}

impl Served {
    pub(in crate::transcript) fn new(service: Service, database: PathBuf, session: String) -> Self {
        Self {
            service,
            runtime: Handle::current(),
            database,
            path: format!("/api/session/{session}/message"),
            messages: Messages::default(),
            spool: Spool::default(),
        }
    }

    /// A page, and the query for the one after it.
    fn page(&self, query: &str) -> Result<(Bytes, Option<String>), TranscriptError> {
        let body = self
            .runtime
            .block_on(self.service.get(&format!("{}?{query}", self.path)))?;
        let mut parser = Parser::default();
        let json = parser.lenient(&body);
        if !json.get("data").is_array() {
            return Err(failure("OpenCode's service sent no list of messages"));
        }
        let cursor = json.get("cursor").get("next").text();
        let escaped = form_urlencoded::byte_serialize(cursor.as_bytes());
        // The last page has a cursor too, which leads to an empty one.
        let more = !cursor.is_empty() && json.get("data").items().next().is_some();
        let next = more.then(|| format!("cursor={}", escaped.collect::<String>()));
        Ok((body, next))
    }

    fn read_forwards(&mut self) -> Result<(), TranscriptError> {
        let mut query = "order=asc".to_owned();
        for _ in 0..PAGES {
            let (body, next) = self.page(&query)?;
            for message in Parser::default().lenient(&body).get("data").items() {
                self.take(message)?;
            }
            match next {
                Some(next) if next != query => query = next,
                _ => return Ok(()),
            }
        }
        Err(failure("OpenCode's service sent too many pages"))
    }

    /// Takes what follows the message `anchor`, and says whether that was found.
    fn read_after(&mut self, anchor: &str) -> Result<bool, TranscriptError> {
        let (mut parser, mut pages) = (Parser::default(), Vec::new());
        let is_newer = |message: &Json<'_>| message.get("id").word() != anchor;
        let mut query = Some(format!("order=desc&limit={NEWEST}"));
        loop {
            let Some(current) = query.filter(|_| pages.len() < PAGES_BACK) else {
                return Ok(false);
            };
            let body;
            (body, query) = self.page(&current)?;
            pages.push(body.clone());
            if !parser
                .lenient(&body)
                .get("data")
                .items()
                .all(|message| is_newer(&message))
            {
                break;
            }
        }
        for body in pages.iter().rev() {
            let newer: Vec<_> = parser
                .lenient(body)
                .get("data")
                .items()
                .take_while(is_newer)
                .collect();
            newer
                .into_iter()
                .rev()
                .try_for_each(|message| self.take(message))?;
        }
        Ok(true)
    }

    fn take(&mut self, message: Json<'_>) -> std::io::Result<()> {
        self.messages.take(
            message.get("id").word(),
            message.get("type").word(),
            message.raw(),
            &mut self.spool,
        )
    }
}

impl Store for Served {
    fn refresh(&mut self) -> Result<(), TranscriptError> {
        if let Some(anchor) = self.messages.anchor().map(str::to_owned) {
            if self.read_after(&anchor)? {
                return Ok(());
            }
            self.messages = Messages::default();
            self.spool.restart();
        }
        self.read_forwards()
    }

    fn head(&self) -> Head {
        self.spool.head()
    }

    fn read(&mut self, range: Range<u64>) -> Result<Vec<Entry>, TranscriptError> {
        Ok(self.spool.read(range)?)
    }

    fn paths(&self) -> Vec<PathBuf> {
        vec![write_ahead_log(&self.database)]
    }

    fn is_unsettled(&self) -> bool {
        self.messages.is_unfinished()
    }
}
