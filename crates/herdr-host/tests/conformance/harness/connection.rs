//! One connection: a request, its reply, and any events after it.

use std::{
    io::{self, BufRead, BufReader, ErrorKind, Write},
    os::unix::net::UnixStream,
    path::{Path, PathBuf},
    time::Duration,
};

use serde_json::{Value, json};

use super::{PATIENCE, recorder, schema};

/// How long [`Connection::stays_open`] listens: three of Herdr's polling passes.
const SILENCE: Duration = Duration::from_millis(300);

/// Every line that it reads is validated against the schemas, and offered to the recorder.
pub(crate) struct Connection {
    stream: BufReader<UnixStream>,
    home: PathBuf,
    /// What was sent, for messages and recordings. Null when it was not a well-formed request.
    request: Value,
}

impl Connection {
    pub(super) fn open(socket: &Path, home: &Path, bytes: &[u8], request: Value) -> Self {
        let mut stream = UnixStream::connect(socket).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        // A server may hang up on a bad request before it has all been written.
        let written = stream.write_all(bytes);
        assert!(written.is_ok() || request.is_null(), "{written:?}");
        Self {
            stream: BufReader::new(stream),
            home: home.to_owned(),
            request,
        }
    }

    fn line(&mut self) -> Option<Value> {
        let mut line = String::new();
        match self.stream.read_line(&mut line) {
            Ok(0) => None,
            Ok(_) => Some(serde_json::from_str(&line).unwrap()),
            Err(error) if error.kind() == ErrorKind::ConnectionReset => None,
            Err(error) => panic!("no line came for {}: {error}", self.request),
        }
    }

    /// The whole reply, or null when the server hangs up without one.
    pub(crate) fn reply(&mut self) -> Value {
        let Some(reply) = self.line() else {
            return Value::Null;
        };
        match reply.get("error") {
            Some(_) => schema::validate("error_response", &reply),
            None => schema::validate("success_response", &reply),
        }
        recorder::note(&self.home, json!({"request": self.request, "reply": reply}));
        reply
    }

    /// The result of a request that must succeed.
    #[track_caller]
    pub(crate) fn result(&mut self) -> Value {
        let mut reply = self.reply();
        assert!(reply["result"].is_object(), "{} gave {reply}", self.request);
        assert_eq!(reply["id"], self.request["id"]);
        reply["result"].take()
    }

    /// The code of a request that must fail.
    #[track_caller]
    pub(crate) fn code(&mut self) -> String {
        let reply = self.reply();
        assert!(reply["error"].is_object(), "{} gave {reply}", self.request);
        assert_eq!(reply["id"], self.request["id"]);
        assert_ne!(reply["error"]["message"], "");
        reply["error"]["code"].as_str().unwrap().to_owned()
    }

    /// The next event of a subscription.
    pub(crate) fn event(&mut self) -> Value {
        let event = self.line().expect("the subscription ended");
        // The subscriptions to one pane have dotted names and an envelope of their own.
        if event["event"].as_str().unwrap().contains('.') {
            schema::validate("subscription_event", &event);
        } else {
            schema::validate("event", &event);
            assert_eq!(event["event"], event["data"]["type"]);
        }
        recorder::note(&self.home, json!({"event": event}));
        event
    }

    /// Asserts that a wait is not answered yet. A slow machine can only make this pass.
    #[track_caller]
    pub(crate) fn stays_open(&mut self) {
        self.stream
            .get_ref()
            .set_read_timeout(Some(SILENCE))
            .unwrap();
        let early: io::Result<_> = self.stream.fill_buf().map(String::from_utf8_lossy);
        assert!(early.is_err(), "{} gave {early:?}", self.request);
        self.stream
            .get_ref()
            .set_read_timeout(Some(PATIENCE))
            .unwrap();
    }

    /// Whether the server has hung up with nothing more to say.
    pub(crate) fn has_ended(&mut self) -> bool {
        self.line().is_none()
    }
}
