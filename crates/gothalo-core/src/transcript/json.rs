//! A view of JSON that decodes only what is asked for.
//!
//! `serde_json` does not fit here for two reasons. It refuses a whole record for half a surrogate
//! pair or one bad byte, which agents write whenever they cut a string. And indexing a long session
//! has to count entries at close to the speed of reading the file, so strings are passed over
//! without being checked or copied.

use std::borrow::Cow;

/// Space to parse in, kept between records so that parsing does not allocate.
#[derive(Default)]
pub(super) struct Parser {
    nodes: Vec<Node>,
    open: Vec<usize>,
}

/// One value. The nodes of its members follow it, a key before each value in an object.
#[derive(Clone, Copy)]
struct Node {
    start: u32,
    end: u32,
    /// How many nodes it takes up, itself included.
    size: u32,
}

/// A value, or the absence of one. Asking for the wrong type gives an empty answer.
#[derive(Clone, Copy, Default)]
pub(super) struct Json<'a> {
    bytes: &'a [u8],
    nodes: &'a [Node],
}

impl Parser {
    /// Finds the structure of one value. Commas and colons are not checked.
    pub(super) fn parse<'a>(&'a mut self, bytes: &'a [u8]) -> Option<Json<'a>> {
        u32::try_from(bytes.len()).ok()?;
        self.nodes.clear();
        self.open.clear();
        let mut at = 0;
        while let Some(&byte) = bytes.get(at) {
            let start = at;
            at += 1;
            match byte {
                b'"' => at = string_end(bytes, at)?,
                b',' | b':' | b' ' | b'\t' | b'\r' | b'\n' => continue,
                b'{' | b'[' => self.open.push(self.nodes.len()),
                b'}' | b']' => {
                    let index = self.open.pop()?;
                    let size = (self.nodes.len() - index) as u32;
                    let node = &mut self.nodes[index];
                    let opener = if byte == b'}' { b'{' } else { b'[' };
                    if bytes[node.start as usize] != opener {
                        return None;
                    }
                    (node.end, node.size) = (at as u32, size);
                    continue;
                }
                b'-' | b'0'..=b'9' => {
                    let numeric =
                        |b: &&u8| matches!(b, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-');
                    at += bytes[at..].iter().take_while(numeric).count();
                }
                b't' if bytes[at..].starts_with(b"rue") => at += 3,
                b'f' if bytes[at..].starts_with(b"alse") => at += 4,
                b'n' if bytes[at..].starts_with(b"ull") => at += 3,
                _ => return None,
            }
            self.nodes.push(Node {
                start: start as u32,
                end: at as u32,
                size: 1,
            });
            // A separator nearly always follows, and is cheaper to pass here than by another round.
            if let Some(b',' | b':') = bytes.get(at) {
                at += 1;
            }
        }
        let whole = self.open.is_empty() && self.nodes.first()?.size as usize == self.nodes.len();
        whole.then_some(Json {
            bytes,
            nodes: &self.nodes,
        })
    }

    /// Like [`Parser::parse`], with text that is not JSON counting as absent.
    pub(super) fn lenient<'a>(&'a mut self, bytes: &'a [u8]) -> Json<'a> {
        self.parse(bytes).unwrap_or_default()
    }
}

/// The position after the quote that closes the string whose content starts at `at`.
#[inline(always)]
fn string_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += next_quote(&bytes[at..])?;
        let before = bytes[..at].iter().rev();
        at += 1;
        if bytes[at - 2] != b'\\' || before.take_while(|&&b| b == b'\\').count() % 2 == 0 {
            return Some(at);
        }
    }
}

/// Most strings are keys and ids, for which a few word-wide comparisons beat a call to `memchr`.
#[inline(always)]
fn next_quote(bytes: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::MAX / 0xff;
    const SHORT: usize = 48;
    let mut at = 0;
    while let Some(word) = bytes[at..].first_chunk().filter(|_| at < SHORT) {
        let zeroed = u64::from_le_bytes(*word) ^ (ONES * b'"' as u64);
        let found = zeroed.wrapping_sub(ONES) & !zeroed & (ONES * 0x80);
        if found != 0 {
            return Some(at + found.trailing_zeros() as usize / 8);
        }
        at += word.len();
    }
    Some(at + memchr::memchr(b'"', &bytes[at..])?)
}

impl<'a> Json<'a> {
    /// The value as it was written, or nothing if it is absent.
    #[inline(always)]
    pub(super) fn raw(self) -> &'a [u8] {
        let span = |node: &Node| &self.bytes[node.start as usize..node.end as usize];
        self.nodes.first().map_or(&[], span)
    }

    /// Whether there is a value other than null.
    pub(super) fn exists(self) -> bool {
        !matches!(self.raw(), b"" | b"null")
    }

    #[inline(always)]
    pub(super) fn is_object(self) -> bool {
        self.raw().starts_with(b"{")
    }

    pub(super) fn is_array(self) -> bool {
        self.raw().starts_with(b"[")
    }

    pub(super) fn is_string(self) -> bool {
        self.raw().starts_with(b"\"")
    }

    pub(super) fn is_true(self) -> bool {
        self.raw() == b"true"
    }

    pub(super) fn is_false(self) -> bool {
        self.raw() == b"false"
    }

    pub(super) fn integer(self) -> Option<i64> {
        let number: f64 = str::from_utf8(self.raw()).ok()?.parse().ok()?;
        Some(number as i64)
    }

    /// An object's member. Keys are compared as written.
    pub(super) fn get(self, key: &str) -> Self {
        // This is `members().find(..)` by hand, since an index spends much of its time here.
        let mut rest = if self.is_object() {
            &self.nodes[1..]
        } else {
            &[]
        };
        // In a damaged object a key may have members, which ends the search.
        while let [name @ Node { size: 1, .. }, value, ..] = rest {
            let nodes;
            (nodes, rest) = rest[1..].split_at(value.size as usize);
            if (name.end - name.start) as usize == key.len() + 2
                && let [b'"', name @ .., _] = &self.bytes[name.start as usize..name.end as usize]
                && name.first() == key.as_bytes().first()
                && name == key.as_bytes()
            {
                return Self { nodes, ..self };
            }
        }
        Self::default()
    }

    /// The first of several members that exists.
    pub(super) fn first_of(self, keys: &[&str]) -> Self {
        let mut values = keys.iter().map(|key| self.get(key));
        values.find(|value| value.exists()).unwrap_or_default()
    }

    /// An object's keys and values.
    pub(super) fn members(self) -> impl Iterator<Item = (Self, Self)> {
        let mut children = self.children(self.is_object());
        std::iter::from_fn(move || Some((children.next()?, children.next()?)))
    }

    /// An array's elements.
    pub(super) fn items(self) -> impl Iterator<Item = Self> {
        self.children(self.is_array())
    }

    fn children(self, any: bool) -> impl Iterator<Item = Self> {
        let mut rest = if any { &self.nodes[1..] } else { &[] };
        std::iter::from_fn(move || {
            let nodes;
            (nodes, rest) = rest.split_at(rest.first()?.size as usize);
            Some(Self {
                bytes: self.bytes,
                nodes,
            })
        })
    }

    /// A string's content with its escapes still in it.
    #[inline]
    pub(super) fn escaped(self) -> &'a [u8] {
        match self.raw() {
            [b'"', content @ .., b'"'] => content,
            _ => &[],
        }
    }

    /// A string that needs no decoding, such as the name of a type.
    pub(super) fn word(self) -> &'a str {
        str::from_utf8(self.escaped()).unwrap_or_default()
    }

    /// A string's text. Whatever is not a whole character becomes U+FFFD.
    pub(super) fn text(self) -> Cow<'a, str> {
        let escaped = self.escaped();
        match str::from_utf8(escaped) {
            Ok(plain) if !plain.contains('\\') => Cow::Borrowed(plain),
            _ => Cow::Owned(unescape(&String::from_utf8_lossy(escaped))),
        }
    }

    /// Whether [`Json::text`] is only white space. Usually the first byte tells.
    pub(super) fn is_blank(self) -> bool {
        match self.escaped().first() {
            Some(&byte) if byte.is_ascii_graphic() && byte != b'\\' => false,
            _ => self.text().trim().is_empty(),
        }
    }
}

fn unescape(mut rest: &str) -> String {
    let mut text = String::with_capacity(rest.len());
    while let Some(at) = rest.find('\\') {
        text.push_str(&rest[..at]);
        rest = &rest[at..];
        if code_unit(rest).is_some() {
            let units = std::iter::from_fn(|| {
                let unit = code_unit(rest)?;
                rest = &rest[6..];
                Some(unit)
            });
            text.extend(
                char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)),
            );
            continue;
        }
        let mut after = rest[1..].chars();
        text.extend(after.next().map(|letter| match letter {
            'n' => '\n',
            't' => '\t',
            'r' => '\r',
            'b' => '\u{8}',
            'f' => '\u{c}',
            other => other,
        }));
        rest = after.as_str();
    }
    text + rest
}

fn code_unit(text: &str) -> Option<u16> {
    u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok()
}
