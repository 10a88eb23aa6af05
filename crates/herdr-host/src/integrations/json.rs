//! One entry of a list in a JSON file, added or taken out with no other byte changed.

use jsonc_parser::{
    ParseOptions,
    ast::Value as Node,
    common::{Range, Ranged},
};
use serde_json::{Value, json};

use super::files::Refusal;

/// What a new file starts as. The space tells it from an empty object that the user wrote.
pub(super) const BLANK: &str = "{ }\n";

/// JSON with comments and trailing commas.
pub(super) fn parse(text: &str) -> Result<Option<Node<'_>>, Refusal> {
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
    };
    Ok(jsonc_parser::parse_to_ast(text, &Default::default(), &options)?.value)
}

/// Refuses what an agent that reads plain JSON would. It takes a blank file for an empty one.
pub(super) fn strict(text: &str) -> Result<Value, Refusal> {
    match text.trim() {
        "" => Ok(Value::Null),
        _ => Ok(serde_json::from_str(text)?),
    }
}

/// Makes `entry` the only one of ours in the list at `path`, or leaves none there.
pub(super) fn set(
    text: &str,
    path: &[&str],
    entry: Option<&Value>,
    is_ours: &dyn Fn(&Value) -> bool,
) -> Result<String, Refusal> {
    let mut text = text.to_owned();
    while let Some(next) = step(&text, path, entry, is_ours)? {
        text = next;
    }
    Ok(text)
}

/// The text after one change, or `None` when it needs no more.
fn step(
    text: &str,
    path: &[&str],
    entry: Option<&Value>,
    is_ours: &dyn Fn(&Value) -> bool,
) -> Result<Option<String>, Refusal> {
    let Some(root) = parse(text)? else {
        let newline = if text.trim().is_empty() { "" } else { "\n" };
        return Ok(entry.map(|_| format!("{text}{newline}{BLANK}")));
    };
    let misshapen = |node: &Node<'_>, shape: &str| {
        let line = text[..node.start()].matches('\n').count() + 1;
        Refusal(format!("expected {shape} at line {line}"))
    };

    // The members of each container on the way, and which of them leads on.
    let mut trail: Vec<(Vec<Range>, usize)> = Vec::new();
    let mut node = &root;
    for (depth, key) in path.iter().enumerate() {
        let object = node
            .as_object()
            .ok_or_else(|| misshapen(node, "an object"))?;
        let members: Vec<_> = object.properties.iter().map(Ranged::range).collect();
        // Of two members with one name, agents read the last.
        let mut properties = object.properties.iter();
        let Some(index) = properties.rposition(|member| member.name.as_str() == *key) else {
            return Ok(entry.map(|entry| {
                let inner = path[depth + 1..].iter().rev();
                let value = inner.fold(json!([entry]), |value, key| json!({ *key: value }));
                append(text, node, &members, &format!("\"{key}\": {value}"))
            }));
        };
        trail.push((members, index));
        node = &object.properties[index].value;
    }

    let list = &node
        .as_array()
        .ok_or_else(|| misshapen(node, "a list"))?
        .elements;
    let members: Vec<_> = list.iter().map(Ranged::range).collect();
    let values: Vec<Value> = list.iter().cloned().map(Value::from).collect();
    let kept = values.iter().position(|value| Some(value) == entry);
    let stale = (0..values.len()).find(|index| Some(*index) != kept && is_ours(&values[*index]));
    Ok(match (stale, entry.filter(|_| kept.is_none())) {
        (None, None) => None,
        (None, Some(entry)) => Some(append(text, node, &members, &entry.to_string())),
        (Some(index), Some(entry)) => {
            let Range { start, end } = members[index];
            Some(format!("{}{entry}{}", &text[..start], &text[end..]))
        }
        (Some(index), None) => {
            // A container that holds nothing else goes too, unless it has the user's comments.
            let mut doomed = (members, index);
            while let ([only], Some(outer)) = (&doomed.0[..], trail.pop()) {
                let member = outer.0[outer.1];
                let around = [&text[member.start..only.start], &text[only.end..member.end]];
                if around.iter().any(|text| text.contains('/')) {
                    break;
                }
                doomed = outer;
            }
            Some(remove(text, &doomed.0, doomed.1))
        }
    })
}

/// Adds a member, spaced as the last one is.
fn append(text: &str, container: &Node<'_>, members: &[Range], member: &str) -> String {
    let (at, lead) = match members.last() {
        Some(last) => {
            let before = &text[..last.start];
            (last.end, format!(",{}", &before[before.trim_end().len()..]))
        }
        None => (container.start() + 1, String::new()),
    };
    format!("{}{lead}{member}{}", &text[..at], &text[at..])
}

/// Takes out a member with one comma, and leaves the comments around it.
fn remove(text: &str, members: &[Range], index: usize) -> String {
    let Range { start, end } = members[index];
    let (before, after) = (&text[..start], &text[end..]);
    if let Some(previous) = index.checked_sub(1).map(|index| members[index].end) {
        let between = without_comma(&text[previous..start]);
        let between = if between.trim().is_empty() {
            ""
        } else {
            &between
        };
        return format!("{}{between}{after}", &text[..previous]);
    }
    format!("{before}{}", without_comma(after))
}

/// The text without the comma that it starts with, if it does, after any space and comments.
fn without_comma(text: &str) -> String {
    let mut scanner = jsonc_parser::Scanner::new(text, &Default::default());
    loop {
        use jsonc_parser::tokens::Token::{Comma, CommentBlock, CommentLine};
        match scanner.scan() {
            Ok(Some(CommentBlock(_) | CommentLine(_))) => {}
            Ok(Some(Comma)) => {
                return [&text[..scanner.token_start()], &text[scanner.token_end()..]].concat();
            }
            _ => return text.to_owned(),
        }
    }
}
