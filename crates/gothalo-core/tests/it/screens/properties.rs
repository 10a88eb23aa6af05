//! What holds for any screen, however damaged or misleading.

use gothalo_core::screen::{Answer, Fingerprint, Focus, Input, READERS, Screen};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use super::fixtures::Fixture;

fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(4),
        cases: 1500,
        failure_persistence: None,
        ..Config::default()
    }
}

fn claude_and_codex() -> impl Iterator<Item = Fixture> {
    Fixture::all()
        .into_iter()
        .filter(|f| ["claude", "codex"].contains(&f.reader.kind()))
}

#[test]
fn a_mangled_screen_is_read_and_answered_without_a_panic() {
    let fixtures = Fixture::all();
    let pieces = [
        "",
        "\n",
        " ",
        "❯",
        "›",
        "│",
        "╭─",
        "╰",
        "────────",
        "╌╌╌╌╌╌╌╌",
        "1. ",
        "[ ]",
        "日",
        "\u{301}",
        "·",
        "\x1b[7m",
    ];
    let edits = prop::collection::vec(
        (
            any::<Index>(),
            prop_oneof![0..3_usize, 0..200_usize],
            select(pieces.to_vec()),
        ),
        1..5,
    );
    proptest!(seeded(), |(which: Index, edits in edits)| {
        let mut text: Vec<char> = which.get(&fixtures).plain().chars().collect();
        for (at, length, piece) in edits {
            let at = at.index(text.len() + 1);
            text.splice(at..(at + length).min(text.len()), piece.chars());
        }
        let screen = Screen::parse(&text.into_iter().collect::<String>());
        for reader in READERS {
            let Focus::Prompt(prompt) = reader.read(&screen).focus else { continue };
            for answer in [Answer::Decline, Answer::Options(vec![1]), Answer::Text("x".into())] {
                _ = reader.step(&prompt, &answer);
            }
            for choice in prompt.choices.iter().filter(|choice| choice.key.is_none()) {
                let input = reader.step(&prompt, &Answer::Option(choice.index)).map(|step| step.input);
                prop_assert!(choice.selected || input != Ok(Input::Key("enter".into())));
            }
        }
    });
}

#[test]
fn a_half_drawn_screen_gives_the_right_prompt_or_none() {
    for fixture in claude_and_codex().filter(|fixture| !fixture.name.ends_with(".200")) {
        let mut screen = Screen::parse(&fixture.text);
        let whole = fixture.prompt();
        while screen.rows.pop().is_some() {
            if let Focus::Prompt(part) = fixture.reader.read(&screen).focus {
                let whole = whole
                    .as_ref()
                    .unwrap_or_else(|| panic!("{fixture} gave {part:?}"));
                assert!(
                    part.fingerprint.matches(&whole.fingerprint),
                    "{fixture} gave {part:?}"
                );
                assert_eq!(part.typed, whole.typed, "{fixture}:\n{}", screen.text());
            }
        }
    }
}

#[test]
fn a_dialog_quoted_in_a_message_or_a_draft_is_no_prompt() {
    let dialogs: Vec<_> = claude_and_codex()
        .filter(|fixture| fixture.prompt().is_some())
        .collect();
    proptest!(seeded(), |(which: Index, skipped: Index, in_draft: bool, drawn: bool)| {
        let fixture = which.get(&dialogs);
        let text = fixture.plain();
        let rows: Vec<_> = text.lines().filter(|row| !row.is_empty()).collect();
        let quote = rows[skipped.index(rows.len())..].join("\n  ");
        let (bullet, cursor) = if fixture.reader.kind() == "claude" { ('●', '❯') } else { ('•', '›') };
        let rule = "─".repeat(80);
        let screen = match (in_draft, drawn) {
            (true, true) => format!("{rule}\n{cursor} See:\n  {quote}\n{rule}"),
            (true, false) => format!("{rule}\n{cursor} See:\n  {quote}"),
            (false, true) => format!("{bullet} See:\n  {quote}\n\n{rule}\n{cursor}\n{rule}"),
            (false, false) => format!("{bullet} See:\n  {quote}"),
        };
        let focus = fixture.reader.read(&Screen::parse(&screen)).focus;
        prop_assert!(!matches!(focus, Focus::Prompt(_)), "{screen}");
        prop_assert_eq!(matches!(focus, Focus::Composer { .. }), drawn, "{}", screen);
    });
}

fn wrapped(text: &str, width: usize) -> Fingerprint {
    let characters: Vec<char> = text.chars().collect();
    Fingerprint::of(characters.chunks(width).map(String::from_iter))
}

#[test]
fn a_fingerprint_ignores_wrapping_and_nothing_else() {
    let command = "[a-cé日/]{1,9}( [a-cé日/]{1,9}){1,12}";
    proptest!(seeded(), |(text in command, a in 2..30_usize, b in 2..30_usize, at: Index)| {
        prop_assert!(wrapped(&text, a).matches(&wrapped(&text, b)));
        let places: Vec<_> = text.char_indices().collect();
        let (at, old) = *at.get(&places);
        let with = |new: &str| format!("{}{new}{}", &text[..at], &text[at + old.len_utf8()..]);
        prop_assert!(!wrapped(&text, a).matches(&wrapped(&with("x"), b)));
        // Within a row, even a space counts.
        prop_assert!(!Fingerprint::of([&text]).matches(&Fingerprint::of([with("")])));
    });
}
