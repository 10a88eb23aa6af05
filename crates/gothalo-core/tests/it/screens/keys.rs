//! The input that Claude Code and Codex are sent for an answer, and what their message boxes hold.

use gothalo_core::screen::{Answer, Focus, reader};

use super::fixtures::{Fixture, check_plans, text};

#[test]
fn claude_gets_the_fewest_keys() {
    use Answer::{Decline, Option as Pick, Options};
    let feedback = "Use a different name, because this one is already taken by the release script";
    check_plans(
        "claude",
        &[
            ("shell.80", Pick(1), "1!"),
            ("shell+moved.80", Pick(1), "1!"),
            ("shell.80", Pick(5), "refused"),
            ("shell.80", Decline, "esc!"),
            ("shell.80", Options(vec![1]), "refused"),
            ("shell+amend.80", Pick(1), "enter!"),
            ("shell+feedback.80", Pick(1), "up"),
            ("shell.80", text(feedback), "up"),
            ("shell.80", text(" "), "refused"),
            ("shell+amend.80", text(feedback), "down"),
            ("shell+feedback.80", text(feedback), "paste"),
            ("shell+typed.80", text(feedback), "enter!"),
            ("shell+typed.80", text("Something else"), "refused"),
            ("shell+left.80", Pick(4), "refused"),
            ("fetch.80", text(feedback), "refused"),
            ("trust.80", Pick(2), "down"),
            ("trust+moved.80", Pick(2), "enter!"),
            ("plan.80", text("More"), "3"),
            ("plan+field.80", Pick(2), "up"),
            ("plan+typed.80", text("Cover unicode names too"), "enter!"),
            ("ask.80", Pick(2), "2!"),
            ("ask.80", Pick(4), "4"),
            ("ask.80", Pick(0), "esc!"),
            ("ask+field.80", Pick(4), "refused"),
            ("ask+left.80", Pick(4), "refused"),
            ("multi.80", Pick(2), "2"),
            ("multi+field.80", Pick(2), "refused"),
            ("multi.80", Options(vec![]), "refused"),
            ("multi.80", Options(vec![4]), "refused"),
            ("multi+checked.80", Options(vec![3]), "2"),
            ("multi+checked.80", Options(vec![2]), "tab"),
            ("multi+submit.80", Options(vec![2]), "up"),
            ("multi+submit.80", Options(vec![2, 4]), "enter!"),
            ("multi.80", text("Spelling"), "down"),
            ("multi+typed.80", text("Spelling"), "down"),
            ("multi+submit.80", text("Spelling"), "enter!"),
            ("form-review.80", Pick(1), "1!"),
        ],
    );
}

#[test]
fn codex_gets_the_fewest_keys() {
    use Answer::{Decline, Option as Pick};
    check_plans(
        "codex",
        &[
            ("shell+moved.80", Pick(1), "1!"),
            ("shell.80", Decline, "esc!"),
            ("shell.80", text("No"), "refused"),
            ("trust.80", Pick(1), "enter!"),
            ("trust+moved.80", Pick(1), "up"),
            ("upgrade.80", Decline, "refused"),
            ("plan.80", Pick(3), "3!"),
            ("ask.80", Pick(2), "2!"),
            ("ask.80", text("Redis"), "down"),
            ("ask+notes.80", Pick(1), "tab"),
            ("ask+notes.80", Decline, "tab"),
            ("ask+typed.80", Pick(2), "refused"),
            ("ask+typed.80", text("Redis"), "refused"),
            ("form-unanswered.80", Pick(2), "down"),
        ],
    );
}

#[test]
fn a_draft_holds_its_own_paste_and_no_other() {
    let wrapped = format!(
        "Grüße 日本語 🚀 {}",
        "please look at the greeting and tell me what is wrong with it ".repeat(2)
    );
    let numbers = (0..70)
        .map(|n| n.to_string())
        .collect::<Vec<_>>()
        .join("\n");
    for (kind, name, pasted) in [
        ("claude", "draft-wrapped.40", wrapped.as_str()),
        ("claude", "draft-pasted.80", "a\nb\nc\nd\ne\n"),
        ("claude", "draft-long.80", &"word ".repeat(200)),
        ("codex", "draft-wrapped.40", &wrapped),
        ("codex", "draft-pasted.80", &"wörd\r\n".repeat(250)),
        ("codex", "draft-scrolled.80", &numbers),
    ] {
        let fixture = Fixture::named(kind, name);
        let Focus::Composer { draft } = fixture.read().focus else {
            panic!("{fixture} shows no message box");
        };
        assert!(fixture.reader.holds(&draft, pasted), "{fixture}");
        assert!(
            !fixture.reader.holds(&draft, &format!("{pasted}\nmore")),
            "{fixture}"
        );
        assert!(!fixture.reader.holds(&draft, "Hello"), "{fixture}");
        assert!(
            !fixture.reader.holds(&format!("desk {draft}"), pasted),
            "{fixture}"
        );
    }
}

#[test]
fn a_picture_stands_for_its_path() {
    for (kind, draft, pasted) in [
        ("claude", "[Image #1]", "/a.png"),
        ("claude", "[Image #2] Look", "Look\n/a.png"),
        (
            "claude",
            "[Image #3] [Image #4] One\nTwo",
            "One\n\nTwo\n/a.png\n/b.JPG",
        ),
        (
            "claude",
            "[Image #5] [Pasted text #6 +5 lines]",
            "1\n2\n3\n4\n5\n6\n/a.png",
        ),
        ("codex", "[Image #1]", "/a.png"),
    ] {
        let holds = |draft: &str, pasted: &str| reader(kind).unwrap().holds(draft, pasted);
        assert!(holds(draft, pasted), "{draft}");
        assert!(!holds(draft, &format!("{pasted}\nmore")), "{draft}");
        assert!(!holds(draft, &format!("{pasted}\n/c.png")), "{draft}");
        assert!(!holds(&format!("{draft} desk"), pasted), "{draft}");
        assert!(!holds(draft, &pasted.replace(".png", ".txt")), "{draft}");
    }
}

#[test]
fn an_agent_is_known_by_its_program_and_not_by_its_arguments() {
    for (command, kind) in [
        ("claude --resume", Some("claude")),
        (
            "/usr/lib/node_modules/@anthropic-ai/claude-code/bin/claude.exe",
            Some("claude"),
        ),
        (
            "node --no-warnings /usr/lib/node_modules/@anthropic-ai/claude-code/cli.js",
            Some("claude"),
        ),
        (
            "/home/dev/.local/share/claude/versions/2.1.358",
            Some("claude"),
        ),
        (
            "node /usr/lib/node_modules/@openai/codex/bin/codex.js",
            Some("codex"),
        ),
        ("bun run /usr/bin/codex", Some("codex")),
        ("vim claude", None),
        ("node server.js codex", None),
        ("node -e claude", None),
        ("claude-monitor", None),
        ("", None),
    ] {
        let argv: Vec<_> = command.split_whitespace().map(str::to_owned).collect();
        let found = ["claude", "codex"]
            .into_iter()
            .find(|kind| reader(kind).unwrap().runs_as(&argv));
        assert_eq!(found, kind, "{command}");
    }
}
