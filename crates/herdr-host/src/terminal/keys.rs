//! Herdr's key names and pasted text, as the bytes that an xterm would send.

use alacritty_terminal::term::TermMode;

const SHIFT: u8 = 1;
const ALT: u8 = 2;
const CTRL: u8 = 4;
const SUPER: u8 = 8;

/// Keys whose names stand for one character.
const CHARACTERS: [(&str, char); 15] = [
    ("space", ' '),
    ("minus", '-'),
    ("comma", ','),
    ("period", '.'),
    ("slash", '/'),
    ("backslash", '\\'),
    ("quote", '\''),
    ("double_quote", '"'),
    ("double-quote", '"'),
    ("semicolon", ';'),
    ("colon", ':'),
    ("percent", '%'),
    ("ampersand", '&'),
    ("backtick", '`'),
    ("plus", '+'),
];

/// `text` as a paste: bracketed when the program asked for that.
pub(crate) fn paste(text: &str, mode: TermMode) -> String {
    if text.is_empty() || !mode.contains(TermMode::BRACKETED_PASTE) {
        return text.to_owned();
    }
    // An end marker inside the text would turn the rest into keystrokes.
    let text = text.replace("\x1b[201~", "\u{241b}[201~");
    format!("\x1b[200~{text}\x1b[201~")
}

/// The bytes of a key such as `enter`, `ctrl+c` or `Y`, or `None` for a name that is no key.
pub(crate) fn encode(name: &str, mode: TermMode) -> Option<String> {
    let name = match name.trim() {
        "C-c" | "c-c" => "ctrl+c",
        "+" => "plus",
        name => name,
    };
    let (mut held, mut key) = (0, None);
    for part in name.split('+').map(str::trim) {
        match part.to_lowercase().as_str() {
            "shift" => held |= SHIFT,
            "alt" | "option" | "meta" => held |= ALT,
            "ctrl" | "control" => held |= CTRL,
            "cmd" | "command" | "super" | "hyper" => held |= SUPER,
            _ if key.is_some() => return None,
            _ => key = Some(part),
        }
    }
    let key = key?;
    let mut chars = key.chars();
    if let (Some(only), None) = (chars.next(), chars.next()) {
        return Some(character(only, held));
    }

    let plain = if mode.contains(TermMode::APP_CURSOR) {
        'O'
    } else {
        '['
    };
    Some(match key.to_lowercase().as_str() {
        "enter" | "return" => control('\r', held),
        "esc" | "escape" => control('\x1b', held),
        "tab" if held == SHIFT => "\x1b[Z".into(),
        "tab" if held == CTRL => "\t".into(),
        "tab" => control('\t', held),
        "backspace" | "bs" if held & CTRL != 0 => character('\x08', held & ALT),
        "backspace" | "bs" => character('\x7f', held & ALT),
        "up" => lettered(plain, 'A', held),
        "down" => lettered(plain, 'B', held),
        "right" => lettered(plain, 'C', held),
        "left" => lettered(plain, 'D', held),
        other => match CHARACTERS.iter().find(|(name, _)| *name == other) {
            Some((_, named)) => character(*named, held),
            None => function(other.strip_prefix('f')?.parse().ok()?, held)?,
        },
    })
}

fn character(key: char, held: u8) -> String {
    let upper = key.to_ascii_uppercase();
    let typed = match upper {
        '@'..='_' if held & CTRL != 0 => char::from(upper as u8 & 0x1f),
        ' ' | '2' if held & CTRL != 0 => '\0',
        '3'..='7' if held & CTRL != 0 => char::from(upper as u8 - b'3' + 0x1b),
        '/' | '-' if held & CTRL != 0 => '\x1f',
        _ if held & SHIFT != 0 => upper,
        _ => key,
    };
    match held & ALT {
        0 => typed.into(),
        _ => format!("\x1b{typed}"),
    }
}

/// A modified Enter must not arrive as a plain one, which would submit or approve.
fn control(key: char, held: u8) -> String {
    match held {
        0 | ALT => character(key, held),
        _ => format!("\x1b[27;{};{}~", held + 1, u32::from(key)),
    }
}

fn lettered(plain: char, letter: char, held: u8) -> String {
    match held {
        0 => format!("\x1b{plain}{letter}"),
        _ => format!("\x1b[1;{}{letter}", held + 1),
    }
}

fn function(number: u8, held: u8) -> Option<String> {
    if let 1..=4 = number {
        return Some(lettered('O', char::from(b'O' + number), held));
    }
    let code = [15, 17, 18, 19, 20, 21, 23, 24].get(usize::from(number.checked_sub(5)?))?;
    Some(match held {
        0 => format!("\x1b[{code}~"),
        _ => format!("\x1b[{code};{}~", held + 1),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_become_xterm_bytes() {
        for (name, bytes) in [
            (" Enter ", "\r"),
            ("shift+enter", "\x1b[27;2;13~"),
            ("alt+enter", "\x1b\r"),
            ("esc", "\x1b"),
            ("shift+tab", "\x1b[Z"),
            ("C-c", "\x03"),
            ("ctrl+]", "\x1d"),
            ("ctrl+space", "\0"),
            ("alt+b", "\x1bb"),
            ("shift+y", "Y"),
            ("Y", "Y"),
            ("é", "é"),
            ("+", "+"),
            ("f", "f"),
            ("bs", "\x7f"),
            ("up", "\x1b[A"),
            ("ctrl+left", "\x1b[1;5D"),
            ("f1", "\x1bOP"),
            ("shift+f12", "\x1b[24;2~"),
        ] {
            assert_eq!(
                encode(name, TermMode::NONE).as_deref(),
                Some(bytes),
                "{name}"
            );
        }
        assert_eq!(
            encode("up", TermMode::APP_CURSOR).as_deref(),
            Some("\x1bOA")
        );
    }

    #[test]
    fn what_is_no_key_is_refused() {
        for name in ["", "ctrl", "ctrl+", "a+b", "+a", "yes", "f0", "f13", "home"] {
            assert_eq!(encode(name, TermMode::NONE), None, "{name}");
        }
    }

    #[test]
    fn a_paste_cannot_end_itself() {
        let pasted = paste("a\x1b\x1b[201~[201~\r", TermMode::BRACKETED_PASTE);
        assert_eq!(pasted.find("\x1b[201~"), Some(pasted.len() - 6));
    }
}
