//! The detach key, Ctrl-\, in each form in which a terminal sends it.

/// The key's code point.
const BACKSLASH: u32 = b'\\' as u32;
const CONTROL: u32 = 4;
/// Caps Lock and Num Lock, which the kitty keyboard protocol reports as modifiers.
const LOCKS: u32 = 64 | 128;

/// Where the key is in text that holds only whole sequences.
pub(super) fn position(text: &str) -> Option<usize> {
    let mut starts = text.match_indices(['\x1c', '\x1b']).map(|(at, _)| at);
    starts.find(|at| text[*at..].starts_with('\x1c') || is_encoded(&text[*at..]) == Some(true))
}

/// Whether the text begins with the key as the kitty protocol or xterm's modifyOtherKeys has it.
fn is_encoded(text: &str) -> Option<bool> {
    let rest = text.strip_prefix("\x1b[")?;
    let (parameters, rest) = rest.split_at(rest.find(|c| !matches!(c, '0'..='9' | ':' | ';'))?);
    let (key, modifiers) = match (
        rest.chars().next()?,
        &parameters.split(';').collect::<Vec<_>>()[..],
    ) {
        ('u', &[key, modifiers, ..]) | ('~', &["27", modifiers, key]) => (key, modifiers),
        _ => return None,
    };
    let number = |field: &str| field.split(':').next()?.parse::<u32>().ok();
    let released = modifiers.ends_with(":3");
    Some(
        number(key)? == BACKSLASH
            && number(modifiers)?.checked_sub(1)? & !LOCKS == CONTROL
            && !released,
    )
}

#[cfg(test)]
mod tests {
    use super::position;

    #[test]
    fn the_key_is_found_in_every_form() {
        for key in [
            "\x1c",
            "\x1b[92;5u",
            "\x1b[92:124;5:1u",
            "\x1b[92;133u",
            "\x1b[92;69;92u",
            "\x1b[27;5;92~",
        ] {
            assert_eq!(position(&format!("é\x1b[3~{key}x")), Some(6), "{key:?}");
        }
    }

    #[test]
    fn its_neighbours_are_not() {
        for key in [
            "\\",
            "\x1b[92u",
            "\x1b[92;7u",
            "\x1b[93;5u",
            "\x1b[92;5:3u",
            "\x1b[92;0u",
            "\x1b[92;5~",
            "\x1b[",
        ] {
            assert_eq!(position(key), None, "{key:?}");
        }
    }
}
