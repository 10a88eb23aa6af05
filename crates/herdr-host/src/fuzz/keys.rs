//! Any text as the name of a key, and as a paste.

use alacritty_terminal::term::TermMode;

use crate::terminal::keys::{encode, paste};

/// One name of each sort.
pub fn seeds() -> Vec<Vec<u8>> {
    let names = "Enter shift+enter alt+b C-c ctrl+] ctrl+left shift+tab shift+f12 bs plus + é";
    names.split(' ').map(Vec::from).collect()
}

/// Encodes the text both ways.
pub fn check(data: &[u8]) {
    const END: &str = "\x1b[201~";
    let text = String::from_utf8_lossy(data);
    let [plain, application] = [TermMode::NONE, TermMode::APP_CURSOR].map(|m| encode(&text, m));
    assert_eq!(plain.is_some(), application.is_some());
    for bytes in plain.iter().chain(&application) {
        let one_key = bytes.chars().count() == 1 || bytes.starts_with('\x1b');
        assert!(one_key && bytes.len() <= 12, "{text:?} gives {bytes:?}");
    }

    assert_eq!(paste(&text, TermMode::NONE), text);
    let pasted = paste(&text, TermMode::BRACKETED_PASTE);
    let end = pasted.len().checked_sub(END.len());
    assert_eq!(pasted.find(END), end, "a paste ends only at its end");
}
