//! Cuts text down to what a phone shows. Lengths count characters.

/// A message or a thought: several screens of reading.
pub(super) const MESSAGE: usize = 20_000;
/// A tool's output, of which the start says how it went.
pub(super) const OUTPUT: usize = 4_000;
/// A one-line summary of a tool's input.
pub(super) const SUMMARY: usize = 200;
/// A subtitle.
pub(super) const HEADING: usize = 120;

/// The first `limit` characters.
pub(super) fn cut(text: &str, limit: usize) -> &str {
    text.char_indices()
        .nth(limit)
        .map_or(text, |(end, _)| &text[..end])
}

/// The text on one line of at most `limit` characters, the last of them `…` if more followed.
pub(super) fn one_line(text: &str, limit: usize) -> String {
    let words = text.split_whitespace().flat_map(|word| [" ", word]).skip(1);
    let line: String = words.flat_map(str::chars).take(limit + 1).collect();
    if line.chars().count() > limit {
        format!("{}…", cut(&line, limit - 1))
    } else {
        line
    }
}

/// The text without terminal escapes, and without control characters other than line feed and tab.
pub(super) fn plain(text: &str) -> String {
    struct Plain(String);
    impl vte::Perform for Plain {
        fn print(&mut self, c: char) {
            self.0.extend((!c.is_control()).then_some(c));
        }
        fn execute(&mut self, byte: u8) {
            self.0
                .extend(matches!(byte, b'\n' | b'\t').then_some(char::from(byte)));
        }
    }
    let mut plain = Plain(String::new());
    vte::Parser::new().advance(&mut plain, text.as_bytes());
    plain.0
}

/// The text without its `<…>` tags.
pub(super) fn untagged(mut text: &str) -> String {
    let mut kept = String::new();
    while let Some((before, rest)) = text.split_once('<') {
        kept.push_str(before);
        let named = rest.starts_with(|c: char| c == '/' || c.is_ascii_alphabetic());
        text = match rest.find(['<', '>']) {
            Some(end) if named && rest[end..].starts_with('>') => &rest[end + 1..],
            _ => {
                kept.push('<');
                rest
            }
        };
    }
    kept + text
}

/// What the first `<tag>` encloses.
pub(super) fn tagged<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let find = |text: &str, mark: &str| memchr::memmem::find(text.as_bytes(), mark.as_bytes());
    let opening = ["<", tag, ">"].concat();
    let rest = &text[find(text, &opening)? + opening.len()..];
    Some(rest[..find(rest, &["</", tag, ">"].concat())?].trim())
}

/// A time in Unix milliseconds as RFC 3339, in UTC and whole seconds.
pub(super) fn time(milliseconds: Option<i64>) -> String {
    let time = milliseconds.and_then(|ms| jiff::Timestamp::from_second(ms / 1000).ok());
    time.map(|time| time.to_string()).unwrap_or_default()
}

/// A time in RFC 3339 as Unix milliseconds.
pub(super) fn milliseconds(time: &str) -> Option<i64> {
    Some(time.parse::<jiff::Timestamp>().ok()?.as_millisecond())
}
