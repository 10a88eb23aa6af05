//! Any text as a screen, for every reader.

use herdr_proto::AgentStatus;

use crate::Card;
use crate::screen::{Answer, Focus, Input, Prompt, READERS, Reader, Screen};

/// Every capture with its colours, and again without, which makes a shorter input.
pub fn seeds() -> Vec<Vec<u8>> {
    let directories = READERS.iter().map(|r| format!("screens/{}", r.kind()));
    let files = directories.flat_map(|directory| super::fixtures(&directory, "ansi"));
    let texts = files.map(|file| super::text_of(&file));
    let both = texts.flat_map(|text| [Screen::parse(&text).text(), text]);
    both.map(String::into_bytes).collect()
}

/// Reads the screen, detects its status, makes its card and plans every answer.
pub fn check(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let screen = Screen::parse(&text);
    let first_row = text.lines().next().unwrap_or_default();
    let argv: Vec<_> = first_row.split(' ').map(str::to_owned).collect();
    for reader in READERS {
        let reading = reader.read(&screen);
        reader.runs_as(&argv);
        reader.is_starting(&screen);
        assert_eq!(reading.status().is_some(), reading.rule().is_some());
        match &reading.focus {
            Focus::Prompt(prompt) => {
                assert_eq!(reading.status(), Some(AgentStatus::Blocked));
                check_prompt(*reader, prompt);
            }
            Focus::Composer { draft } => {
                reader.holds(draft, first_row);
                reader.holds(draft, draft);
            }
            Focus::UnknownDialog => {}
            // A card reads the screen again, and most readers see nothing in another's.
            Focus::Unknown if reading.prose.is_empty() => continue,
            Focus::Unknown => {}
        }
        serde_json::to_string(&Card::of_screen(reader.kind(), &text)).expect("a card is JSON");
    }
}

fn check_prompt(reader: &dyn Reader, prompt: &Prompt) {
    assert!(prompt.fingerprint.matches(&prompt.fingerprint));
    let numbered = || prompt.choices.iter().filter(|choice| choice.key.is_none());
    let indexes: Vec<_> = numbered().map(|choice| choice.index).collect();
    assert!(
        indexes.is_sorted_by(|a, b| a < b),
        "a number names one option: {prompt:?}"
    );
    for choice in numbered() {
        let step = reader.step(prompt, &Answer::Option(choice.index));
        let enter = step.is_ok_and(|step| step.input == Input::Key("enter".into()));
        assert!(
            choice.selected || !enter,
            "Enter is planned for option {} of {prompt:?}",
            choice.index
        );
    }
    let absent = reader.step(prompt, &Answer::Option(u32::MAX));
    assert!(absent.is_err() || indexes.contains(&u32::MAX), "{absent:?}");
    for answer in [
        Answer::Decline,
        Answer::Option(0),
        Answer::Options(Vec::new()),
        Answer::Options(indexes),
        Answer::Text("x".into()),
        Answer::Text(prompt.typed.clone().unwrap_or_default()),
    ] {
        let _ = reader.step(prompt, &answer);
    }
}
