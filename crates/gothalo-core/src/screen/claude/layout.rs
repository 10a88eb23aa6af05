//! Cuts the bottom of the screen into a dialog's head, menu and footer.

use unicode_width::UnicodeWidthStr;

use crate::screen::line::Line;
use crate::screen::{Screen, menu, text};

/// What marks the highlighted option. Terminals without Unicode get the second.
const MARKERS: &[char] = &['❯', '>'];
/// What a message, a tool call or the spinner starts with.
const BULLETS: &[char] = &['●', '⏺', '❯', '>', '✻', '✽', '✶', '✳', '✢', '·', '*'];
/// One of these is in the key hints of every dialog, and in none of the message box's.
const HINTS: &[&str] = &[
    "esc to cancel",
    "esc to close",
    "esc to exit",
    "esc to go back",
    "enter to confirm",
    "enter to continue",
    "enter to select",
    "to amend",
    "to edit in",
];
/// The key hints wrap to three rows at 40 columns.
const FOOTER_ROWS: usize = 4;
/// The deepest indent of a dialog's own text. Descriptions and typed text are deeper.
const MARGIN: usize = 3;
/// Stands for the top and bottom of a box.
const RULE: &str = "────────";

/// The rows of the screen. The box that older versions draw around the dialog or the message box
/// becomes the rule, or pair of rules, that newer ones draw.
pub(super) fn lines(screen: &Screen) -> Vec<Line<'_>> {
    let mut lines = Line::all(screen);
    let Some(bottom) = lines.iter().rposition(|line| line.text.starts_with('╰')) else {
        return lines;
    };
    let top = lines[..bottom]
        .iter()
        .rposition(|line| !line.text.starts_with('│'));
    let later = |line: &Line| line.text.starts_with(BULLETS) || is_edge(line);
    let Some(top) = top.filter(|&top| lines[top].text.starts_with('╭')) else {
        return lines;
    };
    if lines[bottom..].iter().any(later) {
        return lines;
    }
    for line in &mut lines[top + 1..bottom] {
        let inside = line.text.strip_prefix('│').unwrap_or(line.text);
        line.text = inside.strip_suffix('│').unwrap_or(inside).trim_end();
    }
    let is_composer = lines[top + 1].text.starts_with(" >");
    if is_composer {
        for line in &mut lines[top + 1..bottom] {
            line.text = line.text.strip_prefix(' ').unwrap_or(line.text);
        }
    }
    lines[top].text = RULE;
    lines[bottom].text = if is_composer { RULE } else { "" };
    lines
}

/// Whether this is a rule from the first column, which opens a dialog or borders the message box.
pub(super) fn is_edge(line: &Line) -> bool {
    line.text.starts_with("───") || line.text.starts_with("▔▔▔")
}

/// Whether this is one of the dashed rules around a command, a diff or a plan.
pub(super) fn is_fence(line: &Line, margin: usize) -> bool {
    line.indent() == margin && text::is_rule(line.text, '╌')
}

/// The last rule or bullet in the first column. A dialog starts at it or after it.
fn last_opener(lines: &[Line]) -> Option<usize> {
    lines
        .iter()
        .rposition(|line| is_edge(line) || line.text.starts_with(BULLETS))
}

/// Where a dialog starts that has key hints or a highlighted option, whatever else it holds.
pub(super) fn unknown_dialog(lines: &[Line]) -> Option<usize> {
    let top = last_opener(lines);
    let below = &lines[top.map_or(0, |top| top + 1)..];
    let framed = top.is_some_and(|top| is_edge(&lines[top]));
    let (rest, footer) = split_footer(below);
    let hinted = !footer.is_empty() && (framed || below.last()?.indent() <= 1);
    let highlighted = |l: &Line| menu::entry(l.text, MARKERS).is_some_and(|entry| entry.selected);
    (hinted || framed && rest.iter().any(highlighted)).then(|| top.unwrap_or(0))
}

/// The parts of a dialog that ends in a menu.
pub(super) struct Dialog<'a> {
    /// The row at which it starts.
    pub(super) top: usize,
    /// Whether its opening rule is in view, and so all of it.
    pub(super) whole: bool,
    /// The width of the screen, as far as it shows.
    pub(super) width: usize,
    /// Everything above the first option.
    pub(super) head: &'a [Line<'a>],
    pub(super) items: Vec<Item<'a>>,
    /// Whether the options have numbers.
    pub(super) numbered: bool,
    /// Whether the highlight is on the button that ends a list of checkboxes.
    pub(super) on_button: bool,
    /// The key hints on one line, or nothing.
    pub(super) footer: String,
}

/// One option, with the screen rows that it was read from.
pub(super) struct Item<'a> {
    pub(super) entry: menu::Entry<'a>,
    pub(super) lines: Vec<Line<'a>>,
}

impl<'a> Dialog<'a> {
    pub(super) fn find(lines: &'a [Line<'a>]) -> Option<Self> {
        let (mut rest, footer) = split_footer(lines);
        let mut whole = true;
        if let [above @ .., last] = rest
            && last.text.starts_with(" ↑ ")
        {
            (rest, whole) = (above, false);
        }
        let (start, items, on_button, numbered) = match numbered(rest) {
            Some((start, items, on_button)) => (start, items, on_button, true),
            None => unnumbered(rest).map(|(start, items)| (start, items, false, false))?,
        };
        let above = &rest[..start];
        let mut opener = last_opener(above);
        // Outside full-screen mode, the rule between a plan and its question starts in the first
        // column too.
        if let Some(rule) = opener.filter(|&at| is_edge(&above[at]))
            && text::join(&above[rule..]).ends_with("Would you like to proceed?")
            && !above[rule..].iter().any(|line| is_fence(line, 0))
            && let earlier = last_opener(&above[..rule])
            && above[earlier.unwrap_or(0)..rule]
                .iter()
                .any(|line| is_fence(line, 0))
            && above[rule].text.starts_with('─')
        {
            opener = earlier;
        }
        let framed = opener.is_some_and(|at| is_edge(&above[at]));
        let mut top = opener.map_or(0, |at| at + 1);
        if !framed && opener.is_some() {
            let message = above[top..]
                .iter()
                .take_while(|l| l.is_blank() || l.indent() > 1);
            top += message.count();
        }
        let head = Line::trimmed(&above[top..]);
        // Without its rule, only the indent of its question tells a dialog from a message.
        if !framed && head.last()?.indent() > 1 || head.is_empty() {
            return None;
        }
        let highlights = items.iter().filter(|item| item.entry.selected).count();
        if highlights + usize::from(on_button) != 1 {
            return None;
        }
        let widths = lines[opener.unwrap_or(0)..]
            .iter()
            .map(|line| line.row.text.width());
        Some(Self {
            top: top - usize::from(framed),
            whole: whole && framed,
            width: widths.max()?,
            head,
            items,
            numbered,
            on_button,
            footer,
        })
    }

    /// Whether the key hints hold this lower-case phrase.
    pub(super) fn hints(&self, phrase: &str) -> bool {
        self.footer.to_lowercase().contains(phrase)
    }
}

/// Takes the key hints off the end, and the blank rows above them.
fn split_footer<'a>(lines: &'a [Line<'a>]) -> (&'a [Line<'a>], String) {
    let end = lines.iter().rposition(|line| !line.is_blank());
    let lines = &lines[..end.map_or(0, |at| at + 1)];
    let margin = lines.last().map_or(0, Line::indent);
    let is_hint = |line: &&Line| {
        !line.is_blank()
            && line.indent() == margin
            && !line.text.starts_with(" ↑ ")
            && menu::entry(line.text, MARKERS).is_none()
    };
    let rows = lines
        .iter()
        .rev()
        .take(FOOTER_ROWS)
        .take_while(is_hint)
        .count();
    let (rest, footer) = lines.split_at(lines.len() - rows);
    let footer = text::join(footer.iter().map(|line| line.text));
    let lower = footer.to_lowercase();
    if margin > MARGIN || !HINTS.iter().any(|hint| lower.contains(hint)) {
        return (lines, String::new());
    }
    let end = rest.iter().rposition(|line| !line.is_blank());
    (&rest[..end.map_or(0, |at| at + 1)], footer)
}

/// The numbered menu that `lines` end with: its first row, its options, and whether its button is
/// highlighted.
fn numbered<'a>(lines: &[Line<'a>]) -> Option<(usize, Vec<Item<'a>>, bool)> {
    let mut found = None;
    // Text typed into an option may hold a list of its own, so the outermost menu wins.
    let mut outermost = MARGIN + "> 1. ".len() + 1;
    for (start, line) in lines.iter().enumerate().rev() {
        let Some(first) = menu::entry(line.text, MARKERS) else {
            continue;
        };
        if first.number != 1 || first.column >= outermost {
            continue;
        }
        outermost = first.column;
        // Older versions rule off a question's last option.
        let is_option = |line: &&Line| !line.is_blank() && !text::is_rule(line.text, '─');
        let mut rows: Vec<Line> = lines[start..].iter().filter(is_option).copied().collect();
        if lines.last().is_some_and(is_edge) {
            return None;
        }
        let button = rows.iter().rposition(|line| {
            let label = line.text.trim_start_matches([' ', '❯']);
            first.rows[0].starts_with('[') && ["Submit", "Next"].contains(&label)
        });
        let on_button = button.is_some_and(|at| rows.remove(at).text.contains('❯'));
        if let Some(entries) = menu::entries(rows.iter().map(|line| line.text), MARKERS) {
            let mut rows = rows.into_iter();
            let items = entries.into_iter().map(|entry| Item {
                lines: rows.by_ref().take(entry.rows.len()).collect(),
                entry,
            });
            found = Some((start, items.collect(), on_button));
        }
    }
    found
}

/// The menu without numbers that `lines` end with. Nothing tells a wrapped label from the next
/// option, so only a menu of yeses and noes is read.
fn unnumbered<'a>(lines: &[Line<'a>]) -> Option<(usize, Vec<Item<'a>>)> {
    let start = lines.iter().rposition(Line::is_blank)? + 1;
    let mut items: Vec<Item> = Vec::new();
    for line in &lines[start..] {
        let marked = line.text.trim_start().strip_prefix(MARKERS);
        let label = marked.unwrap_or(line.text).trim_start();
        let column = line.text.width().saturating_sub(label.width());
        if items
            .first()
            .is_some_and(|first| first.entry.column != column)
        {
            return None;
        }
        if matches!(label.split([',', ' ']).next(), Some("Yes" | "No")) {
            let entry = menu::Entry {
                number: u32::try_from(items.len() + 1).ok()?,
                selected: marked.is_some(),
                column,
                rows: vec![label],
            };
            items.push(Item {
                entry,
                lines: vec![*line],
            });
        } else {
            let last = items.last_mut().filter(|_| marked.is_none())?;
            last.entry.rows.push(label);
            last.lines.push(*line);
        }
    }
    (items.len() > 1).then_some((start, items))
}
