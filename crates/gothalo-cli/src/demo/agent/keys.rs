//! Cuts what is typed into keys.

const PASTE: (&str, &str) = ("\x1b[200~", "\x1b[201~");

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Key {
    /// One character, or a paste.
    Text(String),
    Enter,
    Escape,
    Interrupt,
    Backspace,
    Tab,
    BackTab,
    Up,
    Down,
    Other,
}

/// Takes the first key off `pending`, unless its end has yet to come.
pub(super) fn take(pending: &mut Vec<u8>) -> Option<Key> {
    let chunk = pending.utf8_chunks().next()?;
    let text = chunk.valid();
    let (length, key) = if let Some(rest) = text.strip_prefix(PASTE.0) {
        let (pasted, _) = rest.split_once(PASTE.1)?;
        let lines = pasted.replace("\r\n", "\n").replace('\r', "\n");
        let length = PASTE.0.len() + pasted.len() + PASTE.1.len();
        (
            length,
            Key::Text(lines.replace(|c: char| c.is_control() && c != '\n', " ")),
        )
    } else if let Some(rest) = text.strip_prefix("\x1b[") {
        let end = rest.find(|c| ('@'..='~').contains(&c))?;
        let key = match &rest[..=end] {
            "A" => Key::Up,
            "B" => Key::Down,
            "Z" => Key::BackTab,
            _ => Key::Other,
        };
        (end + 3, key)
    } else if let Some(first) = text.chars().next() {
        let key = match first {
            '\r' | '\n' => Key::Enter,
            '\x1b' => Key::Escape,
            '\x03' => Key::Interrupt,
            '\x7f' | '\x08' => Key::Backspace,
            '\t' => Key::Tab,
            control if control.is_control() => Key::Other,
            plain => Key::Text(plain.into()),
        };
        (first.len_utf8(), key)
    } else {
        (std::str::from_utf8(pending).err()?.error_len()?, Key::Other)
    };
    pending.drain(..length);
    Some(key)
}
