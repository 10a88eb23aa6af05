//! Terminal streams: one JSON object a line, each way.
//!
//! `herdr terminal session observe` and `control` speak this on their standard streams. The
//! built-in host speaks it on the socket named by [`ServerCapabilities::terminal_socket`], where
//! the client's first line is [`ClientMessage::Open`] or [`ClientMessage::Keyboard`].
//!
//! [`ServerCapabilities::terminal_socket`]: crate::ServerCapabilities::terminal_socket

mod direct;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use crate::wire::{Decoded, Mismatch, Wire};
use crate::{Extra, PaneId};

tagged_enums! {
    /// A line from the terminal.
    pub enum ServerMessage by "type" {
        /// Bytes that draw the screen. The first frame of a stream is a full one.
        "terminal.frame" => Frame {
            /// Grows with each frame of the stream.
            seq: u64,
            /// How to read `bytes`; always `ansi`.
            encoding: String,
            /// The screen's width in columns.
            width: u16,
            /// The screen's height in rows.
            height: u16,
            /// Whether the frame repaints everything, and so needs no earlier frame.
            full: bool,
            /// What to feed to a terminal of that size.
            bytes: Base64,
        }
        /// On a keyboard link: the line before this has been taken, and no later call can overtake it.
        "terminal.taken" => Taken {}
        /// The last line of a stream.
        "terminal.closed" => Closed {
            /// Why it ended, for a person to read.
            reason: Option<String>,
        }
    }

    /// A line to the terminal.
    pub enum ClientMessage by "type" {
        /// Chooses the pane, and changes nothing in it. Only the built-in host takes this line.
        "terminal.open" => Open {
            /// The pane to stream.
            pane_id: PaneId,
        }
        /// Chooses the pane for input alone. No frames come, and every line is answered.
        "terminal.keyboard" => Keyboard {
            /// The pane to type into.
            pane_id: PaneId,
        }
        /// Types into the pane, exactly as given. At most one of the fields is set.
        "terminal.input" => Input {
            /// Input that is whole UTF-8.
            text: Option<String>,
            /// Any input.
            bytes: Option<Base64>,
        }
        /// Sets the pane's size until this client leaves or releases it.
        "terminal.resize" => Resize {
            /// Columns; at least 1.
            cols: u16,
            /// Rows; at least 1.
            rows: u16,
        }
        /// Gives the size back. The built-in host goes on streaming; Herdr ends the stream.
        "terminal.release" => Release {}
    }
}

impl ServerMessage {
    /// An ANSI frame for a screen of `cols` by `rows`.
    pub fn frame(seq: u64, cols: u16, rows: u16, full: bool, bytes: impl Into<Vec<u8>>) -> Self {
        Self::Frame {
            seq,
            encoding: "ansi".to_owned(),
            width: cols,
            height: rows,
            full,
            bytes: Base64(bytes.into()),
            extra: Extra::new(),
        }
    }

    /// The end of a stream.
    pub fn closed(reason: impl Into<String>) -> Self {
        Self::Closed {
            reason: Some(reason.into()),
            extra: Extra::new(),
        }
    }
}

impl ClientMessage {
    /// The first line on the built-in host's socket.
    pub fn open(pane_id: PaneId) -> Self {
        Self::Open {
            pane_id,
            extra: Extra::new(),
        }
    }

    /// Input that is whole UTF-8.
    pub fn text(text: impl Into<String>) -> Self {
        Self::Input {
            text: Some(text.into()),
            bytes: None,
            extra: Extra::new(),
        }
    }

    /// Exact input.
    pub fn input(bytes: impl Into<Vec<u8>>) -> Self {
        Self::Input {
            text: None,
            bytes: Some(Base64(bytes.into())),
            extra: Extra::new(),
        }
    }

    /// A new size.
    pub fn resize(cols: u16, rows: u16) -> Self {
        Self::Resize {
            cols,
            rows,
            extra: Extra::new(),
        }
    }

    /// Gives the size back.
    pub fn release() -> Self {
        Self::Release {
            extra: Extra::new(),
        }
    }
}

/// Bytes, written in JSON as standard base64.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Base64(pub Vec<u8>);

impl Wire for Base64 {
    fn decode(value: Value) -> Decoded<Self> {
        let bytes = STANDARD.decode(String::decode(value)?);
        bytes.map(Self).map_err(|_| Mismatch::expected("base64"))
    }

    fn encode(&self) -> Value {
        STANDARD.encode(&self.0).into()
    }
}

standard_traits!(
    Base64,
    |_| schemars::json_schema!({"type": "string", "contentEncoding": "base64"})
);
