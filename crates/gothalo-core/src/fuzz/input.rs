//! Any bytes as what a phone types into a terminal, and as the text of a message.

use herdr_client::{InputDecoder, TerminalInput};

use crate::guard::inert;

/// Keys and pastes as terminals send them. The first byte is the length of a frame.
pub fn seeds() -> Vec<Vec<u8>> {
    let typed: [&[u8]; 4] = [
        "ls é漢🦀\r\x03\x1bb\x1bé\x7f".as_bytes(),
        b"\x1b[A\x1bOA\x1b[H\x1b[F\x1b[3~\x1b[1;5C\x1b[<0;10;20M\x1b[I\x1b",
        b"a\x1b[200~one\r\n\x1b[Atwo\x1b[201~\x1b[200~\x1b[201~b",
        b"\xff\xe2\x82\x1b[200~\xc2\x9b201~\xf0",
    ];
    let framed = |keys: &[u8]| [0, 2, 200].map(|length| [&[length], keys].concat());
    typed.into_iter().flat_map(framed).collect()
}

/// Decodes the input whole and in frames, and makes it inert.
pub fn check(data: &[u8]) {
    let Some((&length, typed)) = data.split_first() else {
        return;
    };
    let whole = decode(typed, typed.len().max(1));
    let framed = decode(typed, usize::from(length) + 1);
    for inputs in [&whole, &framed] {
        let bytes: Vec<u8> = inputs.iter().flat_map(bytes_of).collect();
        assert_eq!(bytes, typed, "no byte is lost, added or reordered");
    }
    let is_special = |input: &&TerminalInput| {
        matches!(input, TerminalInput::Cursor(_) | TerminalInput::Paste(_))
    };
    let special = whole.iter().filter(is_special);
    assert!(special.eq(framed.iter().filter(is_special)));
    let is_bytes = |input: &TerminalInput| matches!(input, TerminalInput::Bytes(_));
    assert!(
        str::from_utf8(typed).is_err() || !framed.iter().any(is_bytes),
        "no character is split"
    );

    let message = inert(&String::from_utf8_lossy(typed));
    assert!(!message.contains(['\x1b', '\u{9b}', '\r', '\x03']));
    assert_eq!(inert(&message), message);
}

fn decode(typed: &[u8], frame: usize) -> Vec<TerminalInput> {
    let mut decoder = InputDecoder::default();
    let mut inputs: Vec<_> = typed.chunks(frame).flat_map(|f| decoder.push(f)).collect();
    inputs.extend(decoder.flush());
    inputs
}

fn bytes_of(input: &TerminalInput) -> Vec<u8> {
    match input {
        TerminalInput::Text(text) => text.clone().into(),
        TerminalInput::Cursor(key) => vec![0x1b, b'[', *key as u8],
        TerminalInput::Paste(text) => {
            assert!(!text.contains("\x1b[201~"), "a paste holds its own end");
            format!("\x1b[200~{text}\x1b[201~").into()
        }
        TerminalInput::Bytes(bytes) => bytes.clone(),
        other => panic!("{other:?} is new to this check"),
    }
}
