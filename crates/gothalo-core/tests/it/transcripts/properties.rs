//! What holds for any input.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::home::{Home, agent, append, lines, read, recorded, user};

const LOGS: [(&str, &str); 5] = [
    ("claude", "claude/tour.jsonl"),
    ("codex", "codex/scripted.jsonl"),
    ("codex", "codex/events.jsonl"),
    ("codex", "codex/bare.jsonl"),
    ("pi", "pi/tour.jsonl"),
];

/// Text that is rich in what JSON has to escape.
const AWKWARD: &str = r#"([\\"\[\]{},:\n\t\x00\x1b\u{2028} u]|\PC){0,60}"#;

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

    #[test]
    fn text_arrives_as_it_was_written_however_it_was_escaped(text in AWKWARD) {
        let units: String = text.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect();
        let escaped = format!(r#"{{ "type" : "user", "message" : {{ "content" : "{units}" }} }}"#);
        for line in [user(&text), escaped] {
            let shown: String = read("claude", line).into_iter().map(|entry| entry.text).collect();
            prop_assert_eq!(shown, text.trim());
        }
    }

    #[test]
    fn a_long_line_gives_the_start_of_its_text(piece in AWKWARD, padding in 0..300_000usize) {
        let text = format!("x{}x", format!("{piece}.").repeat(280_000 / (piece.len() + 1)));
        let line = json!({"padding": "p".repeat(padding), "message": {"content": text}, "type": "user"});
        let entries = read("claude", lines(&[line]));
        prop_assert!(entries[0].text.chars().eq(text.chars().take(20_000)));
    }

    #[test]
    fn damage_to_some_lines_costs_no_line_after_them(
        (kind, name) in prop::sample::select(&LOGS[..]),
        damage in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(&b"\"\\{}[]<>@:,0 \n\xff\xe2"[..])), 1..200),
    ) {
        let mut bytes = recorded(name).into_bytes();
        for (place, byte) in damage {
            *place.get_mut(&mut bytes) = byte;
        }
        bytes.extend(b"\n{\"type\":\"last\"}\n");
        let entries = read(kind, bytes);
        prop_assert!(entries.iter().map(|entry| entry.seq).eq(1..=entries.len() as u64));
        prop_assert_eq!(&entries.last().unwrap().text, "[unknown record: last]");
    }

    #[test]
    fn any_page_of_a_file_written_in_any_pieces_matches_one_whole_reading(
        (kind, name) in prop::sample::select(&LOGS[..]),
        cuts in prop::collection::vec(any::<prop::sample::Index>(), 1..6),
        pages in prop::collection::vec((any::<prop::sample::Index>(), 0..40usize), 6),
    ) {
        let (home, log) = (Home::new(), recorded(name).repeat(3).into_bytes());
        let whole = read(kind, &log);
        let file = home.write(match kind {
            "claude" => ".claude/projects/any/s.jsonl",
            "codex" => ".codex/archived_sessions/rollout-2026-01-01T00-00-00-s.jsonl",
            _ => ".pi/agent/sessions/any/2026_s.jsonl",
        }, "");
        let mut cuts: Vec<_> = cuts.iter().map(|cut| cut.index(log.len())).chain([0, log.len()]).collect();
        cuts.sort_unstable();
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
            for piece in cuts.windows(2) {
                append(&file, &log[piece[0]..piece[1]]);
                home.transcripts.open(&agent(kind, "s")).await.unwrap().recent().await.unwrap();
            }
            let conversation = home.transcripts.open(&agent(kind, "s")).await.unwrap();
            assert_eq!(conversation.total(), whole.len() as u64);
            for (start, length) in pages {
                let start = start.index(whole.len());
                let page = conversation.entries(start as u64 + 1..(start + length) as u64 + 1).await.unwrap();
                assert!(page.iter().map(|entry| &**entry).eq(whole.iter().skip(start).take(length)));
            }
        });
    }
}
