//! The list `plugins.enabled` in Hermes's settings.
//!
//! No YAML library writes a file back as it was. So a few small edits of the text are tried, and
//! the one is taken after which a real parser reads the same settings but for our name.

use regex::Regex;
use yaml_rust2::{Yaml, YamlLoader};

use super::{
    Goal,
    agents::NAME,
    files::{Refusal, appendix, newline},
};

/// Places where an edit is tried. Each try parses the whole file.
const TRIES: usize = 16;

pub(super) fn set_enabled(text: &str, goal: Goal) -> Result<String, Refusal> {
    let (others, present) = reading(text)?;
    if present == goal {
        return Ok(text.to_owned());
    }
    let (edits, verb) = match goal {
        Goal::Present => (additions(text)?, "add it to"),
        Goal::Absent => (removals(text)?, "take it out of"),
    };
    let wanted = (others, goal);
    let mut edits = edits.into_iter();
    edits
        .find(|edit| reading(edit).is_ok_and(|reading| reading == wanted))
        .ok_or_else(|| {
            Refusal(format!(
                "cannot safely edit the list plugins.enabled for {NAME}; {verb} that list by hand"
            ))
        })
}

/// The settings without our name and whatever is empty without it, and whether it was there.
fn reading(text: &str) -> Result<(Yaml, Goal), Refusal> {
    fn strip(node: &mut Yaml, path: &[&str]) -> bool {
        let (found, empty) = match (&mut *node, path) {
            (Yaml::Array(names), []) => {
                let before = names.len();
                names.retain(|name| name.as_str() != Some(NAME));
                (names.len() < before, names.is_empty())
            }
            (Yaml::Hash(members), [key, rest @ ..]) => {
                let key = Yaml::String((*key).into());
                let found = members
                    .get_mut(&key)
                    .is_some_and(|inner| strip(inner, rest));
                if members.get(&key).is_some_and(Yaml::is_null) {
                    members.remove(&key);
                }
                (found, members.is_empty())
            }
            _ => (false, false),
        };
        if empty {
            *node = Yaml::Null;
        }
        found
    }
    let documents = YamlLoader::load_from_str(text)?;
    let mut root = documents
        .into_iter()
        .next()
        .filter(|root| !root.is_badvalue())
        .unwrap_or(Yaml::Null);
    let found = strip(&mut root, &["plugins", "enabled"]);
    Ok((root, if found { Goal::Present } else { Goal::Absent }))
}

fn additions(text: &str) -> Result<Vec<String>, Refusal> {
    let key = Regex::new(r#"["']?\b(plugins|enabled)["']?[ \t]*:[ \t]*"#)?;
    let start = Regex::new(r#"(?m)^["']?plugins["']?[ \t]*:"#)?.find(text);
    let Some(start) = start.map(|found| found.start()) else {
        let lines = ["plugins:", &format!("  enabled: [{NAME}]")];
        return Ok(vec![format!("{text}{}", appendix(text, &lines))]);
    };
    let mut edits = Vec::new();
    for found in key.find_iter(&text[start..]).take(TRIES) {
        let at = start + found.end();
        let (before, after) = text.split_at(at);
        let member = match found.as_str().contains("plugins") {
            true => format!("enabled: [{NAME}]"),
            false => NAME.to_owned(),
        };
        if let Some(null) = ["null", "~"]
            .into_iter()
            .find(|null| after.starts_with(null))
        {
            let value = if member == NAME {
                format!("[{member}]")
            } else {
                format!("{{{member}}}")
            };
            edits.push(format!("{before}{value}{}", &after[null.len()..]));
        } else if after.starts_with(['[', '{']) {
            let comma = if after[1..].trim_start().starts_with([']', '}']) {
                ""
            } else {
                ", "
            };
            edits.push(format!("{}{member}{comma}{}", &text[..=at], &after[1..]));
        } else {
            // The new line goes first in the block, indented as the next one or deeper than its key.
            let (head, tail) = text.split_at(at + after.find(['\r', '\n']).unwrap_or(after.len()));
            let indent = |line: &str| line.len() - line.trim_start().len();
            let mut later = tail.lines();
            let next = later.find(|line| !matches!(line.trim().chars().next(), None | Some('#')));
            let own = indent(head.lines().last().unwrap_or_default());
            let dash = if member == NAME { "- " } else { "" };
            for width in next.map(indent).into_iter().chain([own + 2]) {
                edits.push(format!(
                    "{head}{}{:width$}{dash}{member}{tail}",
                    newline(text),
                    ""
                ));
            }
        }
    }
    Ok(edits)
}

/// The reverses of [`additions`], largest first, and the forms in which Hermes rewrites the list.
fn removals(text: &str) -> Result<Vec<String>, Refusal> {
    let (name, line) = (format!(r#"["']?{NAME}["']?"#), r"\r?\n[ \t]*");
    let patterns = [
        format!(r"\Aplugins:{line}enabled: \[{NAME}\]\r?\n"),
        format!(r"\r?\nplugins:{line}enabled: \[{NAME}\]"),
        format!(r"{line}enabled: \[{NAME}\]"),
        format!(r"enabled: \[{NAME}\](, )?"),
        format!(r"{line}-[ \t]+{name}"),
        format!(r"{name}\s*,\s*"),
        format!(r"(,\s*)?{name}"),
    ];
    let mut edits = Vec::new();
    for pattern in patterns {
        for found in Regex::new(&pattern)?.find_iter(text).take(TRIES) {
            edits.push([&text[..found.start()], &text[found.end()..]].concat());
        }
    }
    Ok(edits)
}
