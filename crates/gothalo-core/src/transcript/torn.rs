//! Finds the record that follows a torn one.
//!
//! An agent that dies in the middle of a line leaves no line feed, so the first record of its next
//! run lands on the same line.

use super::json::Parser;

/// Where a whole record starts that ends this damaged line, or this end of one.
pub(super) fn last_record(line: &[u8], parser: &mut Parser) -> Option<usize> {
    let start = opening_brace(line)?;
    let record = parser.lenient(&line[start..]);
    // Where a value is due, this may be a part of the torn record. Only records are dated.
    let is_due = matches!(
        line[..start].trim_ascii_end().last(),
        Some(b':' | b',' | b'[')
    );
    let is_record = record.first_of(&["type", "record_type"]).is_string()
        && (!is_due || record.get("timestamp").is_string());
    is_record.then_some(start)
}

/// The brace that the line's last byte closes. It is looked for backwards, because after a tear
/// nothing tells what is inside a string.
fn opening_brace(line: &[u8]) -> Option<usize> {
    let line = line.strip_suffix(b"}")?;
    let (mut depth, mut in_string) = (0_usize, false);
    (0..line.len()).rev().find(|&at| {
        match line[at] {
            b'"' => {
                let escapes = line[..at].iter().rev().take_while(|&&b| b == b'\\');
                in_string ^= escapes.count() % 2 == 0;
            }
            b'}' if !in_string => depth += 1,
            b'{' if !in_string && depth == 0 => return true,
            b'{' if !in_string => depth -= 1,
            _ => {}
        }
        false
    })
}
