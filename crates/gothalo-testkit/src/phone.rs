//! A client of the bridge's HTTP and WebSocket routes.

use bytes::Bytes;
use futures_util::{SinkExt, StreamExt};
use gothalo_core::PaneRef;
use gothalo_core::outbound::{Limits, Outbound};
use gothalo_http::HttpClient;
use http::{HeaderMap, Request};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_tungstenite::tungstenite::Error;
pub use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async};

use crate::schemas::{check_frame, check_reply};
use crate::{PATIENCE, eventually};

/// Someone with a token, or with none. It checks all that it gets against the published schemas.
#[derive(Clone)]
pub struct Phone {
    /// The bridge's `host:port`.
    pub addr: String,
    /// What it sends as its bearer; nothing if empty.
    pub token: String,
    /// Its device id, if it was paired.
    pub id: String,
    client: HttpClient,
}

/// An HTTP reply.
#[derive(Debug, Clone)]
pub struct Reply {
    /// The status code.
    pub status: u16,
    /// The headers.
    pub headers: HeaderMap,
    /// The body.
    pub text: String,
    /// The body as it came.
    pub bytes: Bytes,
}

impl Reply {
    /// The body of a 200 that is JSON, as it must be.
    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(
            (self.status, self.header("content-type")),
            (200, "application/json"),
            "{}",
            self.text
        );
        serde_json::from_str(&self.text).unwrap()
    }

    /// The status and the line of a plain-text error, as it must be.
    #[track_caller]
    pub fn error(&self) -> (u16, &str) {
        assert_eq!(
            self.header("content-type"),
            "text/plain; charset=utf-8",
            "{} {}",
            self.status,
            self.text
        );
        let line = self
            .text
            .strip_suffix('\n')
            .expect("an error ends in a newline");
        assert!(!line.contains('\n'), "{line}");
        (self.status, line)
    }

    /// The status and the text of an error in the form `{"error": …}`, as it must be.
    #[track_caller]
    pub fn json_error(&self) -> (u16, String) {
        assert_eq!(self.header("content-type"), "application/json", "{self:?}");
        let body: Value = serde_json::from_str(&self.text).unwrap();
        (self.status, body["error"].as_str().unwrap().to_owned())
    }

    /// A header's first value; empty if it is absent.
    pub fn header(&self, name: &str) -> &str {
        self.headers
            .get(name)
            .map_or("", |value| value.to_str().unwrap())
    }
}

impl Phone {
    /// A client of the bridge at `host:port`.
    pub fn new(addr: impl ToString, token: &str) -> Self {
        Self {
            addr: addr.to_string(),
            token: token.to_owned(),
            id: String::new(),
            client: HttpClient::default(),
        }
    }

    /// Pairs a new device, using this phone's admin token to make the code.
    pub async fn pair(&self, name: &str) -> Self {
        self.pair_on(name, json!({})).await
    }

    /// The same, on terms such as `{"read_only": true}`.
    pub async fn pair_on(&self, name: &str, terms: Value) -> Self {
        let code = self.post("/admin/pairing", terms).await.json()["code"].clone();
        Self::redeem(&self.addr, code.as_str().unwrap(), name).await
    }

    /// Pairs a new device with this code.
    pub async fn redeem(addr: &str, code: &str, name: &str) -> Self {
        let request = json!({ "code": code, "device_name": name });
        let paired = Self::new(addr, "").post("/pair", request).await.json();
        Self {
            id: paired["id"].as_str().unwrap().to_owned(),
            ..Self::new(addr, paired["bearer"].as_str().unwrap())
        }
    }

    /// Any request.
    pub async fn request(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: impl Into<Bytes>,
    ) -> Reply {
        let mut request = Request::builder()
            .method(method)
            .uri(format!("http://{}{path}", self.addr));
        if !self.token.is_empty() {
            request = request.header("authorization", format!("Bearer {}", self.token));
        }
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        let limits = Limits {
            time: PATIENCE * 2,
            bytes: usize::MAX,
        };
        let (head, body) = self
            .client
            .send(request.body(body.into()).unwrap(), limits)
            .await
            .unwrap()
            .into_parts();
        let reply = Reply {
            status: head.status.as_u16(),
            headers: head.headers,
            text: String::from_utf8_lossy(&body).into_owned(),
            bytes: body,
        };
        check_reply(method, path, &reply);
        reply
    }

    /// A GET.
    pub async fn get(&self, path: &str) -> Reply {
        self.request("GET", path, &[], "").await
    }

    /// A POST of JSON.
    pub async fn post(&self, path: &str, body: Value) -> Reply {
        self.request("POST", path, &[], body.to_string()).await
    }

    /// The snapshot's inner object.
    pub async fn snapshot(&self) -> Value {
        self.get("/snapshot").await.json()["result"]["snapshot"].take()
    }

    /// Waits until the snapshot's row for an agent passes `test`, and gives the row.
    pub async fn agent_when(&self, pane: &PaneRef, test: impl Fn(&Value) -> bool) -> Value {
        eventually(&format!("the row of {pane}"), async || {
            let snapshot: Value = serde_json::from_str(&self.get("/snapshot").await.text).ok()?;
            let mut agents = snapshot["result"]["snapshot"]["agents"].as_array()?.iter();
            agents
                .find(|agent| agent["pane_id"] == pane.as_str() && test(agent))
                .cloned()
        })
        .await
    }

    /// Waits until an agent has this status, and gives its seq.
    pub async fn seq_when(&self, pane: &PaneRef, status: &str) -> u64 {
        self.agent_when(pane, |agent| agent["agent_status"] == status)
            .await["state_change_seq"]
            .as_u64()
            .unwrap()
    }

    /// Waits until an agent's card passes `test`, and gives the card.
    pub async fn card_when(&self, pane: &PaneRef, test: impl Fn(&Value) -> bool) -> Value {
        eventually(&format!("the card of {pane}"), async || {
            let card =
                serde_json::from_str(&self.get(&format!("/agent-state?pane={pane}")).await.text)
                    .ok()?;
            test(&card).then_some(card)
        })
        .await
    }

    /// Approves, and gives the reply.
    pub async fn approve(&self, pane: &PaneRef, seq: u64) -> Value {
        self.post("/approve", json!({ "agent": pane, "seq": seq }))
            .await
            .json()
    }

    /// Opens a WebSocket with the token in the query, or gives the refusal's status and text.
    pub async fn socket(&self, path: &str) -> Result<PhoneSocket, (u16, String)> {
        let joint = if path.contains('?') { '&' } else { '?' };
        self.socket_with(&format!("{path}{joint}token={}", self.token), &[])
            .await
    }

    /// The same, with these headers and no token.
    pub async fn socket_with(
        &self,
        path: &str,
        headers: &[(&'static str, &str)],
    ) -> Result<PhoneSocket, (u16, String)> {
        let mut request = format!("ws://{}{path}", self.addr)
            .into_client_request()
            .unwrap();
        for (name, value) in headers {
            if *name == "host" {
                request.headers_mut().remove(*name);
            }
            request.headers_mut().append(*name, value.parse().unwrap());
        }
        match connect_async(request).await {
            Ok((socket, _)) => Ok(PhoneSocket(socket, path.to_owned())),
            Err(Error::Http(reply)) => {
                let text = String::from_utf8_lossy(reply.body().as_deref().unwrap_or_default())
                    .trim_end()
                    .to_owned();
                Err((reply.status().as_u16(), text))
            }
            Err(error) => panic!("{path}: {error}"),
        }
    }

    /// Opens `/events` and reads its opening snapshot.
    pub async fn events(&self) -> PhoneSocket {
        let mut socket = self.socket("/events").await.unwrap();
        assert_eq!(socket.json().await["type"], "snapshot");
        socket
    }
}

/// An open WebSocket.
#[derive(Debug)]
pub struct PhoneSocket(WebSocketStream<MaybeTlsStream<TcpStream>>, String);

impl PhoneSocket {
    /// Sends a message.
    pub async fn send(&mut self, message: Message) {
        self.0.send(message).await.unwrap();
    }

    /// Waits for the next message, and says whether the connection ended instead.
    pub async fn ends(&mut self) -> bool {
        !matches!(
            timeout(PATIENCE, self.0.next())
                .await
                .expect("nothing happened"),
            Some(Ok(_))
        )
    }

    /// The next text, binary or close message.
    pub async fn next(&mut self) -> Message {
        // Pings do not put this off, or a terminal's would for ever.
        let deadline = Instant::now() + PATIENCE;
        loop {
            match timeout_at(deadline, self.0.next())
                .await
                .expect("no frame came")
                .expect("the socket ended")
                .unwrap()
            {
                Message::Ping(_) | Message::Pong(_) => {}
                Message::Text(text) => {
                    check_frame(&self.1, &text);
                    return Message::Text(text);
                }
                message => return message,
            }
        }
    }

    /// The next message, which must be JSON text.
    pub async fn json(&mut self) -> Value {
        match self.next().await {
            Message::Text(text) => serde_json::from_str(&text).unwrap(),
            other => panic!("not text: {other:?}"),
        }
    }

    /// Every frame up to and including the first that passes `test`.
    pub async fn until(&mut self, test: impl Fn(&Value) -> bool) -> Vec<Value> {
        let mut frames = Vec::new();
        let read = async {
            while !frames.last().is_some_and(&test) {
                frames.push(self.json().await);
            }
        };
        let ended = timeout(PATIENCE, read).await;
        assert!(ended.is_ok(), "the wanted frame is not among {frames:#?}");
        frames
    }

    /// Skips to the next frame of this type.
    pub async fn frame(&mut self, kind: &str) -> Value {
        self.until(|frame| frame["type"] == kind)
            .await
            .pop()
            .unwrap()
    }

    /// Skips to the close, and gives its code and reason.
    pub async fn closed(&mut self) -> (u16, String) {
        let close = async {
            loop {
                if let Message::Close(frame) = self.next().await {
                    return frame;
                }
            }
        };
        let frame = timeout(PATIENCE, close).await.expect("it stayed open");
        frame.map_or((1005, String::new()), |frame| {
            (frame.code.into(), frame.reason.to_string())
        })
    }
}
