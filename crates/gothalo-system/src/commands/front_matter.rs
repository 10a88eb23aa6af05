//! The YAML at the top of a command or a skill.
//!
//! Much of it in the wild is not valid YAML, such as `argument-hint: [from] [to]`. So each field is
//! parsed alone, and one that is not a YAML scalar is taken as it is written.

use std::path::Path;

use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

use crate::text::read_start;

/// Bytes read from the top of a file.
const MAX_BYTES: u64 = 16 * 1024;

#[derive(Debug, Default, PartialEq)]
pub(super) struct FrontMatter {
    pub(super) name: Option<String>,
    pub(super) description: Option<String>,
    pub(super) argument_hint: Option<String>,
    /// Only the model may call it.
    pub(super) hidden: bool,
}

impl FrontMatter {
    /// Nothing means that there is no such file to read.
    pub(super) fn read(file: &Path) -> Option<Self> {
        read_start(file, MAX_BYTES).map(|text| Self::parse(&text))
    }

    fn parse(text: &str) -> Self {
        let mut front = Self::default();
        for field in fields(text) {
            let Some((key, written)) = field.split_once(':') else {
                continue;
            };
            let value = scalar(&field).unwrap_or_else(|| written.to_owned());
            let words = value.split(|c: char| c.is_whitespace() || c.is_control());
            let value = words
                .filter(|it| !it.is_empty())
                .collect::<Vec<_>>()
                .join(" ");
            let value = Some(value).filter(|it| !it.is_empty());
            match key.trim().trim_matches(['"', '\'']).to_lowercase().as_str() {
                "name" => front.name = value,
                "description" => front.description = value,
                "argument-hint" => front.argument_hint = value,
                "user-invocable" => {
                    front.hidden = value.is_some_and(|it| it.eq_ignore_ascii_case("false"))
                }
                _ => {}
            }
        }
        front
    }
}

/// Each unindented line between the two `---`, with the indented lines that follow it.
fn fields(text: &str) -> Vec<String> {
    let mut lines = text.trim_start().lines().map(str::trim_end);
    let mut fields = Vec::<String>::new();
    if lines.next() == Some("---") {
        for line in lines {
            let continues = line.is_empty() || line.starts_with([' ', '\t']);
            match fields.last_mut() {
                _ if line == "---" => return fields,
                Some(field) if continues => field.extend(["\n", line]),
                _ if continues || line.starts_with('#') => {}
                _ => fields.push(line.to_owned()),
            }
        }
    }
    Vec::new()
}

/// The value of `key: value`. Only its first few events are read, so no alias is ever expanded.
fn scalar(field: &str) -> Option<String> {
    let mut parser = Parser::new_from_str(field);
    let events: Vec<_> = (0..6)
        .map_while(|_| Some(parser.next_token().ok()?.0))
        .collect();
    let [
        ..,
        Event::Scalar(..),
        Event::Scalar(value, style, ..),
        Event::MappingEnd,
    ] = &events[..]
    else {
        return None;
    };
    let null = *style == TScalarStyle::Plain && matches!(value.as_str(), "~" | "null");
    Some(if null { String::new() } else { value.clone() })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_description_is_read_as_yaml_or_else_as_written() {
        let cases = [
            ("description: Plain  words # and a comment", "Plain words"),
            ("Description: 'It''s quoted'", "It's quoted"),
            ("description: \"Caf\\u00e9\\n\\e\"", "Café"),
            (
                "description: >-\n  Folded\n\n  text\nmodel: x",
                "Folded text",
            ),
            (
                "description: |\n  Literal: text\n  # not a comment",
                "Literal: text # not a comment",
            ),
            (
                "description:\n  On the next\n  two lines",
                "On the next two lines",
            ),
            ("description: Use when: it fails", "Use when: it fails"),
            ("description: \"Half\" quoted", "\"Half\" quoted"),
            ("description: [message]", "[message]"),
            (
                "hint: [a] [b]\ndescription: After a bad line",
                "After a bad line",
            ),
            ("hooks:\n  description: Nested", ""),
            ("description:", ""),
            ("description: null", ""),
        ];
        for (yaml, expected) in cases {
            let clean = format!("---\n{yaml}\n---\ndescription: In the body\n");
            let untidy = format!("\n{clean}").replace('\n', " \r\n");
            for text in [clean, untidy] {
                let found = FrontMatter::parse(&text).description;
                assert_eq!(found.unwrap_or_default(), expected, "{text:?}");
            }
        }
        for text in [
            "description: No fence\n---\n",
            "---\ndescription: Never closed\n",
        ] {
            assert_eq!(FrontMatter::parse(text), FrontMatter::default());
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_value_gives_one_tidy_line(value in r#"[-a é:#>|&*!%?"'\[\]{},\\\n\t\x1b]{0,40}"#) {
            let found = FrontMatter::parse(&format!("---\ndescription: {value}\n---\n")).description;
            prop_assert!(found.is_none_or(|it| it == it.trim() && !it.contains(char::is_control)));
        }
    }
}
