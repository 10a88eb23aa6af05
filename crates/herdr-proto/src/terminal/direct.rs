//! Frames and typed text, written and read without the JSON tree that other messages go through.
//!
//! Every key and its echo pass here twice. A line of any other shape takes the usual way.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

use super::{ClientMessage, ServerMessage};

const FRAME: &str = "terminal.frame";
const INPUT: &str = "terminal.input";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Frame<'a> {
    r#type: &'a str,
    seq: u64,
    encoding: &'a str,
    width: u16,
    height: u16,
    full: bool,
    bytes: &'a str,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Text<'a> {
    r#type: &'a str,
    text: Cow<'a, str>,
}

/// A derived reader would also fill its fields from an array.
fn object<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Option<T> {
    serde_json::from_slice(json)
        .ok()
        .filter(|_| json.starts_with(b"{"))
}

impl ServerMessage {
    /// What `serde_json::to_vec` gives, and sooner for a frame.
    pub fn to_json(&self) -> serde_json::Result<Vec<u8>> {
        match self {
            Self::Frame {
                seq,
                encoding,
                width,
                height,
                full,
                bytes,
                extra,
            } if extra.is_empty() => {
                let (seq, width, height, full) = (*seq, *width, *height, *full);
                let bytes = &STANDARD.encode(&bytes.0);
                serde_json::to_vec(&Frame {
                    r#type: FRAME,
                    seq,
                    encoding,
                    width,
                    height,
                    full,
                    bytes,
                })
            }
            _ => serde_json::to_vec(self),
        }
    }

    /// What `serde_json::from_slice` gives, and sooner for a frame.
    pub fn from_json(json: &[u8]) -> serde_json::Result<Self> {
        if let Some(frame) = object::<Frame<'_>>(json)
            && (frame.r#type, frame.encoding) == (FRAME, "ansi")
            && let Ok(bytes) = STANDARD.decode(frame.bytes)
        {
            return Ok(Self::frame(
                frame.seq,
                frame.width,
                frame.height,
                frame.full,
                bytes,
            ));
        }
        serde_json::from_slice(json)
    }
}

impl ClientMessage {
    /// What `serde_json::to_vec` gives, and sooner for typed text.
    pub fn to_json(&self) -> serde_json::Result<Vec<u8>> {
        match self {
            Self::Input {
                text: Some(text),
                bytes: None,
                extra,
            } if extra.is_empty() => serde_json::to_vec(&Text {
                r#type: INPUT,
                text: text.into(),
            }),
            _ => serde_json::to_vec(self),
        }
    }

    /// What `serde_json::from_slice` gives, and sooner for typed text.
    pub fn from_json(json: &[u8]) -> serde_json::Result<Self> {
        match object(json) {
            Some(Text {
                r#type: INPUT,
                text,
            }) => Ok(Self::text(text)),
            _ => serde_json::from_slice(json),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ways_read_and_write_the_same() {
        let frame = r#"{"type":"terminal.frame","seq":7,"encoding":"ansi","width":80,"height":24,"full":true,"bytes":"G1tI"}"#;
        let text = r#"{"type":"terminal.input","text":"é\u001b\"\n"}"#;
        let lines = [
            frame.to_owned(),
            frame.replace("ansi", "sixel"),
            frame.replace("G1tI", "!"),
            frame.replace("G1tI", r"G1t\/"),
            frame.replace(":80", ":80000"),
            frame.replace("frame", "other"),
            frame.replace('}', r#","new":1}"#),
            text.to_owned(),
            text.replace("input", "other"),
            text.replace('}', r#","bytes":"YQ=="}"#),
            text.replace('}', r#","new":1}"#),
            r#"["terminal.input","x"]"#.to_owned(),
        ];
        macro_rules! check {
            ($message:ty, $line:expr) => {
                let usual = serde_json::from_str::<$message>($line).ok();
                let direct = <$message>::from_json($line.as_bytes()).ok();
                assert_eq!(direct, usual, "{}", $line);
                if let Some(message) = usual {
                    assert_eq!(message.to_json().ok(), serde_json::to_vec(&message).ok());
                }
            };
        }
        for line in &lines {
            check!(ServerMessage, line);
            check!(ClientMessage, line);
        }
        assert!(object::<Frame<'_>>(frame.as_bytes()).is_some());
        assert!(object::<Text<'_>>(text.as_bytes()).is_some());
    }
}
