//! What is particular to OpenCode, Hermes and pi. Each plan here was driven against the real agent.

use gothalo_core::screen::{Answer, Focus, Input, Prompt, PromptKind, Screen, reader};

use super::fixtures::{Fixture, check_plans, prompt_in as prompt, read, text};

const KINDS: [&str; 3] = ["opencode", "hermes", "pi"];

fn focus(kind: &str, text: &str) -> Focus {
    read(kind, text).focus
}

fn fixtures() -> impl Iterator<Item = Fixture> {
    Fixture::all()
        .into_iter()
        .filter(|f| KINDS.contains(&f.reader.kind()))
}

const TYPED: &str = "DuckDB, 2 files\nand grüße 日本語 1. with a long line that goes on and on until it has to wrap somewhere";

#[test]
fn opencode_buttons_are_confirmed_only_under_the_highlight() {
    use Answer::{Decline, Option};
    check_plans(
        "opencode",
        &[
            ("shell.80", Option(1), "enter!"),
            ("shell.80", Option(2), "right"),
            ("shell.80", Option(3), "esc!"),
            ("shell.80", Option(4), "refused"),
            ("shell.80", text("1"), "refused"),
            ("shell+moved.80", Option(1), "left"),
            ("shell+moved.80", Decline, "esc!"),
            ("always.80", Option(1), "enter!"),
            ("always.80", Decline, "esc!"),
            ("v2-patterns.80", Option(1), "left"),
            ("reject.80", Decline, "enter!"),
            ("reject.80", Option(0), "esc!"),
            ("reject.80", text("Use another name"), "paste"),
            ("reject+typed.80", text("Use another name"), "enter!"),
            ("reject+typed.80", text("Stop"), "refused"),
        ],
    );
}

#[test]
fn opencode_questions_take_a_digit_unless_a_field_would_swallow_it() {
    use Answer::{Decline, Option, Options};
    check_plans(
        "opencode",
        &[
            ("ask.80", Option(2), "2!"),
            ("ask.80", Option(4), "4"),
            ("ask.80", Decline, "esc!"),
            ("ask.80", Options(vec![1]), "refused"),
            ("ask.80", text(TYPED), "4"),
            ("ask+own-v2.80", Option(1), "up"),
            ("ask+own-v2.80", text(TYPED), "enter"),
            ("ask+field.80", Option(1), "esc"),
            ("ask+field.80", Decline, "esc"),
            ("ask+field-v2.80", text(TYPED), "paste"),
            ("ask+typed.40", text(TYPED), "enter!"),
            ("ask+typed-v2.40", text(TYPED), "enter!"),
            ("ask+typed.80", text("DuckDB"), "refused"),
            ("ask+typed.80", Option(1), "refused"),
            ("plan.80", Option(2), "2!"),
            ("plan.80", text("No"), "refused"),
            ("multi.80", Option(2), "2"),
            ("multi.80", Options(vec![4]), "refused"),
            ("multi+ticked.80", Options(vec![1, 2, 3]), "2"),
            ("multi+ticked.80", Options(vec![1]), "3"),
            ("multi+ticked.80", Options(vec![3, 1]), "tab!"),
            ("multi+own.80", text("Fuzz"), "tab!"),
            ("multi+own.80", Options(vec![1, 3]), "enter"),
            ("v2-multi+in-form-own.80", Option(2), "refused"),
            ("v2-multi+in-form-own.80", Options(vec![1, 2, 4]), "up"),
            ("several-review.40", Option(1), "enter!"),
        ],
    );
}

#[test]
fn hermes_takes_a_digit_and_never_an_enter_after_it() {
    use Answer::{Decline, Option};
    let typed = "DuckDB, 2 files\nand grüße 日本語 with a long line that goes on and on until it has to wrap somewhere at last";
    check_plans(
        "hermes",
        &[
            ("shell+moved.80", Option(1), "1!"),
            ("shell.80", Decline, "4!"),
            ("shell.80", text("1"), "refused"),
            ("long.80", Option(5), "5!"),
            ("confirm.40", Decline, "3!"),
            ("ask.80", Option(2), "2!"),
            ("ask.80", Decline, "ctrl+c!"),
            ("ask.80", text(typed), "4"),
            ("ask+field.40", Option(2), "refused"),
            ("ask+field.40", text(typed), "paste"),
            ("ask+typed.40", text(typed), "enter!"),
            ("ask+typed.40", text("DuckDB"), "refused"),
            // The model would be given the name of a file in place of this answer.
            ("ask-open.80", text("a\nb\nc\nd\ne\nf"), "refused"),
        ],
    );
}

#[test]
fn a_frame_drawn_down_to_any_row_is_the_same_prompt_or_none() {
    for fixture in fixtures() {
        let (kind, whole) = (fixture.reader.kind(), fixture.prompt());
        for (end, _) in fixture.text.match_indices('\n') {
            if let Some(part) = prompt(kind, &fixture.text[..end]) {
                let whole = whole
                    .as_ref()
                    .unwrap_or_else(|| panic!("{fixture}: {part:?}"));
                assert_eq!(part.choices, whole.choices, "{fixture}");
                assert!(
                    part.fingerprint.matches(&whole.fingerprint),
                    "{fixture}: {part:?}"
                );
            }
        }
    }
}

#[test]
fn a_copy_without_colours_has_the_same_options() {
    let outline = |prompt: Prompt| {
        let choices = prompt.choices.into_iter();
        let choices = choices.map(|c| (c.index, c.label, c.description, c.meaning, c.checked));
        (
            prompt.kind,
            prompt.question,
            prompt.detail,
            choices.collect::<Vec<_>>(),
        )
    };
    // Only colour says that this field is closed.
    for fixture in fixtures().filter(|f| f.shot() != "multi+own") {
        let copy = prompt(fixture.reader.kind(), &fixture.plain());
        assert_eq!(
            copy.map(outline),
            fixture.prompt().map(outline),
            "{fixture}"
        );
    }
}

#[test]
fn opencode_is_never_sent_enter_without_colours() {
    let copies = fixtures().filter(|f| f.reader.kind() == "opencode");
    for (fixture, prompt) in copies.filter_map(|f| prompt("opencode", &f.plain()).map(|p| (f, p))) {
        assert!(prompt.choices.iter().all(|c| !c.selected), "{fixture}");
        let others = [Answer::Decline, text(TYPED), text("Use another name")];
        for answer in (0..5).map(Answer::Option).chain(others) {
            let input = fixture.reader.step(&prompt, &answer).map(|step| step.input);
            assert_ne!(input, Ok(Input::Key("enter".to_owned())), "{fixture}");
        }
    }
}

#[test]
fn a_command_cannot_draw_a_dialog_of_its_own_in_hermes() {
    let fixture = Fixture::named("hermes", "shell.80");
    let with = |command: &str| fixture.text.replacen("rm -rf build", command, 1);

    let menu = "rm x │\n│ ❯ 1. Allow once │\n│   2. Deny │\n╰────────╯\nls";
    let read = prompt("hermes", &with(menu)).unwrap();
    assert_eq!(read.detail, menu);
    assert_eq!(read.choices, fixture.prompt().unwrap().choices);

    let second_box = "rm x\n╭────────╮\n│ ⚠️  Dangerous Command │\n│ ls";
    assert_eq!(focus("hermes", &with(second_box)), Focus::UnknownDialog);
}

#[test]
fn opencode_completes_a_cut_command_only_from_the_call_that_waits() {
    let fixture = Fixture::named("opencode", "long.80");
    let whole = fixture.prompt().unwrap();
    assert!(whole.detail.ends_with("rm -rf build/tmp") && !whole.detail_cut);

    // The same rows in the colour of prose may be anything that the model chose to write.
    let (above, dialog) = fixture.text.split_at(fixture.text.rfind('▣').unwrap());
    let prose = above.replace("38;5;215m", "38;5;255m") + dialog;
    let cut = prompt("opencode", &prose).unwrap();
    assert!(cut.detail_cut && !cut.detail.contains("rm -rf"));
}

#[test]
fn a_dialog_copied_by_itself_is_read() {
    let opencode = "  ┃  Which colour?\n  ┃  1. Red\n  ┃     Warm\n  ┃  2. Blue\n  ┃  ↑↓ select  enter submit  esc dismiss\n";
    let hermes = "╭─ Hermes needs your input ─╮\n│ Which colour? │\n│ ❯ 1. Red │\n│   2. Blue │\n╰───────────╯\n";
    for (kind, screen, refusal) in [
        ("opencode", opencode, "Dismiss"),
        ("hermes", hermes, "Cancel"),
    ] {
        let prompt = prompt(kind, &screen.replace('\n', "\r\n")).unwrap();
        let labels: Vec<_> = prompt.choices.iter().map(|c| c.label.as_str()).collect();
        assert_eq!(prompt.kind, PromptKind::SingleChoice);
        assert_eq!(prompt.question, "Which colour?");
        assert_eq!(labels, ["Red", "Blue", refusal]);
    }
}

#[test]
fn a_composer_holds_the_pasted_text_and_no_other() {
    let wrapped = "Please rename the greeting function, grüße 日本語, and update /a/very/long/path/that/does/not/fit/in/forty/columns.py too\n\tsecond line";
    let words = |count| (0..count).map(|n| format!("word{n} ")).collect::<String>();
    for (kind, name, pasted) in [
        ("opencode", "draft-wrapped.40", wrapped.to_owned()),
        ("opencode", "draft-pasted.80", "a\nb\nc\n".to_owned()),
        ("hermes", "draft-wrapped.40", wrapped.to_owned()),
        ("hermes", "draft-pasted.40", "a\n".repeat(6)),
        ("hermes", "draft-scrolled.80", words(130)),
        ("hermes", "draft-suggested.80", "[li".to_owned()),
        ("pi", "draft-wrapped.40", wrapped.to_owned()),
        ("pi", "draft-pasted.80", "a\n".repeat(12)),
        ("pi", "draft-scrolled.80", words(120)),
    ] {
        let fixture = Fixture::named(kind, name);
        let Focus::Composer { draft } = fixture.read().focus else {
            panic!("{fixture} shows no composer");
        };
        assert!(fixture.reader.holds(&draft, &pasted), "{fixture}");
        assert!(
            !fixture.reader.holds(&draft, &format!("{pasted}\nmore")),
            "{fixture}"
        );
        assert!(
            !fixture.reader.holds(&format!("desk {draft}"), &pasted),
            "{fixture}"
        );
        assert!(!fixture.reader.holds("", &pasted), "{fixture}");
    }
}

#[test]
fn each_agent_is_known_by_its_own_process() {
    for (command, expected) in [
        ("opencode --continue", Some("opencode")),
        (
            "/usr/lib/node_modules/opencode-ai/bin/opencode.exe",
            Some("opencode"),
        ),
        ("/usr/bin/opencode2", Some("opencode")),
        ("/usr/bin/opencode.exe serve --service", None),
        ("/venv/bin/python3 /venv/bin/hermes", Some("hermes")),
        ("python3.11 -m hermes_cli.main chat", Some("hermes")),
        ("pi", Some("pi")),
        (
            "node /lib/@mariozechner/pi-coding-agent/dist/cli.js",
            Some("pi"),
        ),
        ("pip install hermes", None),
        ("vim opencode", None),
    ] {
        let argv: Vec<_> = command.split(' ').map(str::to_owned).collect();
        let found = KINDS
            .into_iter()
            .find(|kind| reader(kind).unwrap().runs_as(&argv));
        assert_eq!(found, expected, "{command}");
    }
}

#[test]
fn a_damaged_screen_never_panics() {
    for fixture in fixtures() {
        let mut screen = Screen::parse(&fixture.text);
        for at in 0..screen.rows.len() {
            let row = screen.rows.remove(at);
            fixture.reader.read(&screen);
            screen.rows.insert(at, row);
        }
        let copy = fixture.plain();
        for width in [1, 3, 6, 9, 20] {
            let rows: Vec<String> = copy
                .lines()
                .map(|r| r.chars().take(width).collect())
                .collect();
            assert!(
                prompt(fixture.reader.kind(), &rows.join("\n")).is_none(),
                "{fixture}"
            );
        }
    }
}
