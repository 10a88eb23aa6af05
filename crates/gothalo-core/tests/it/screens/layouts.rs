//! Screens of Claude Code and Codex without colours, and in the layouts of older versions.
//!
//! The older layouts are written by a model from descriptions, not captured.

use gothalo_core::screen::Meaning::{AllowAlways, AllowOnce, Decline, Other};
use gothalo_core::screen::{Focus, Meaning, Prompt, PromptKind, Screen};

use super::fixtures::{Fixture, prompt_in, read};

const RULE: &str = "────────────────────────────────────────────────────────────";
const SHELL: &str = " Bash command

   rm -rf build
   Remove the build directory

 Do you want to proceed?
 ❯ 1. Yes
   2. Yes, and don't ask again for rm commands in
      /home/dev/demo
   3. No, and tell Claude what to do differently (esc)";

fn prompt(kind: &str, text: &str) -> Prompt {
    prompt_in(kind, text).unwrap_or_else(|| panic!("no prompt in:\n{text}"))
}

fn meanings(prompt: &Prompt) -> Vec<(u32, Meaning)> {
    prompt
        .choices
        .iter()
        .map(|c| (c.index, c.meaning))
        .collect()
}

fn boxed(text: &str) -> String {
    let rows: String = text.lines().map(|row| format!("│{row:60}│\n")).collect();
    format!("╭{RULE}╮\n{rows}╰{RULE}╯")
}

#[test]
fn a_saved_text_file_reads_like_the_screen() {
    for fixture in Fixture::all()
        .iter()
        .filter(|f| ["claude", "codex"].contains(&f.reader.kind()))
        // This draft has pushed the footer away, so only its shade tells it from a message.
        .filter(|f| f.scene() != "shaded-scrolled")
    {
        let plain = fixture.plain().replace('\n', "  \r\n");
        let mut saved = read(fixture.reader.kind(), &format!("\u{feff}{plain}\r\n\r\n"));
        let mut coloured = fixture.read();
        if fixture.scene() == "ask-yes" || fixture.name.ends_with(".40") {
            // Only colour tells a description from the rest of a label that fills its row.
            for reading in [&mut saved, &mut coloured] {
                if let Focus::Prompt(prompt) = &mut reading.focus {
                    for choice in &mut prompt.choices {
                        choice
                            .label
                            .extend(choice.description.take().map(|text| format!(" {text}")));
                    }
                }
            }
        }
        assert_eq!(saved, coloured, "{fixture}");
    }
}

#[test]
fn an_older_shell_dialog_reads_with_any_frame_and_footer() {
    let flush: String = SHELL
        .lines()
        .map(|row| format!("{}\n", row.get(1..).unwrap_or("")))
        .collect();
    for dialog in [
        format!("{RULE}\n{SHELL}"),
        format!("{RULE}\n{flush}"),
        boxed(SHELL),
    ] {
        for footer in ["", "\n\n Esc to cancel", "\n Esc to cancel · Tab to amend"] {
            let screen = format!(
                "⏺ I will clean up.\n\n⏺ Bash(rm -rf build)\n  ⎿  Running…\n\n{dialog}{footer}"
            );
            let prompt = prompt("claude", &screen);
            assert_eq!(prompt.kind, PromptKind::Shell);
            assert_eq!(prompt.question, "Do you want to proceed?");
            assert_eq!(prompt.detail, "rm -rf build\nRemove the build directory");
            assert!(!prompt.detail_cut);
            assert_eq!(
                meanings(&prompt),
                [(1, AllowOnce), (2, AllowAlways), (3, Decline)]
            );
            assert_eq!(
                prompt.choices[1].label,
                "Yes, and don't ask again for rm commands in /home/dev/demo"
            );
            assert_eq!(read("claude", &screen).prose, ["I will clean up."]);
        }
    }
}

#[test]
fn a_dialog_whose_rule_is_out_of_view_is_marked_cut() {
    let prompt = prompt("claude", SHELL);
    assert!(prompt.detail_cut && prompt.detail.contains("rm -rf build"));
}

#[test]
fn a_menu_in_an_older_dialogs_command_is_part_of_the_command() {
    let quoting = SHELL.replace(
        "   rm -rf build",
        "   cat <<END\n   Do you want to proceed?\n   1. No\n   2. Yes\n   END",
    );
    let prompt = prompt("claude", &format!("{RULE}\n{quoting}"));
    assert_eq!(
        meanings(&prompt),
        [(1, AllowOnce), (2, AllowAlways), (3, Decline)]
    );
    assert!(
        prompt
            .detail
            .starts_with("cat <<END\nDo you want to proceed?\n1. No\n2. Yes\nEND")
    );
}

#[test]
fn a_lone_yes_gains_a_refusal_and_an_unknown_yes_no_meaning() {
    for (label, meaning) in [("Yes", AllowOnce), ("Yes, for a while", Other)] {
        let screen = format!(
            "{RULE}\n Tool use\n\n Do you want to proceed?\n ❯ 1. {label}\n\n Esc to cancel"
        );
        let prompt = prompt("claude", &screen);
        assert_eq!(meanings(&prompt), [(1, meaning), (0, Decline)]);
        assert_eq!(
            (&*prompt.choices[1].label, prompt.choices[1].key.as_deref()),
            ("No", Some("esc"))
        );
    }
}

#[test]
fn an_older_question_runs_across_its_rule() {
    let screen = format!(
        "{RULE}\n←  ☒ Name  ☐ Deploy  ✔ Submit  →\n\nDo you want to proceed?\n\n❯ 1. Yes\n     Ship it\n  2. No\n  3. Type something.\n\
         {RULE}\n  4. Chat about this\n\nEnter to select · ↑/↓ to navigate · Esc to cancel"
    );
    let prompt = prompt("claude", &screen);
    assert_eq!(prompt.kind, PromptKind::SingleChoice);
    assert_eq!(
        meanings(&prompt),
        [(1, Other), (2, Other), (3, Other), (4, Other), (0, Decline)]
    );
    assert_eq!(prompt.choices[0].description.as_deref(), Some("Ship it"));
    assert!(prompt.choices[2].opens_text);
    assert_eq!(
        prompt.form.map(|form| (form.page, form.questions)),
        Some((2, 2))
    );
}

#[test]
fn an_older_trust_dialog_is_lasting() {
    let dialog = " Do you trust the files in this folder?\n\n /home/dev/demo\n\n ❯ 1. Yes, proceed\n   2. No, exit";
    let prompt = prompt(
        "claude",
        &format!("{}\n   Enter to confirm · Esc to exit", boxed(dialog)),
    );
    assert_eq!(
        (prompt.kind, &*prompt.detail),
        (PromptKind::Trust, "/home/dev/demo")
    );
    assert_eq!(meanings(&prompt), [(1, AllowAlways), (2, Decline)]);
}

#[test]
fn an_answered_dialog_above_the_message_box_is_not_live() {
    for composer in [format!("{RULE}\n> \n{RULE}"), boxed(" > ")] {
        let screen = format!(
            "{RULE}\n{SHELL}\n\n✻ Working… (esc to interrupt)\n\n{composer}\n  ⏵⏵ Accept Edits on"
        );
        let reading = read("claude", &screen);
        assert_eq!(
            reading.focus,
            Focus::Composer {
                draft: String::new()
            }
        );
        assert!(reading.busy);
        assert_eq!(reading.permission_mode.as_deref(), Some("acceptEdits"));
    }
}

#[test]
fn a_suggestion_is_not_a_draft() {
    let draft = |row: &str| read("claude", &format!("{RULE}\n❯ {row}\x1b[0m\n{RULE}")).focus;
    let holding = |draft: &str| Focus::Composer {
        draft: draft.to_owned(),
    };
    assert_eq!(draft("\x1b[7mr\x1b[0;2mun the tests"), holding(""));
    assert_eq!(
        draft("\x1b[7mr\x1b[0mun the tests"),
        holding("run the tests")
    );
    assert_eq!(draft("Try \"fix the lint errors\""), holding(""));
}

#[test]
fn older_codex_has_no_rules_and_lists_the_diff_in_the_dialog() {
    let idle = read("codex", "• Done.\n\n› Fix it\n\n  100% context left");
    assert_eq!(
        idle.focus,
        Focus::Composer {
            draft: "Fix it".to_owned()
        }
    );
    let screen = "• Edited old.py (+1 -0)\n    1 +old\n\n  Would you like to make the following edits?\n\n  new.py (+1 -0)\n\n    1 +new\n\n\
                  › 1. Yes, proceed (y)\n  2. No, and tell Codex what to do differently (esc)\n\n  Press enter to confirm or esc to cancel";
    let prompt = prompt("codex", screen);
    assert_eq!(
        (prompt.kind, &*prompt.detail),
        (PromptKind::Edit, "new.py (+1 -0)\n\n  1 +new")
    );
}

#[test]
fn a_command_that_quotes_codexs_title_hides_none_of_itself() {
    let fixture = Fixture::named("codex", "forged.80");
    let quoting = fixture.text.replace(
        "Bash command",
        "Would you like to run the following command?\n\n  $ ls",
    );
    for text in [Screen::parse(&quoting).text(), quoting] {
        assert!(prompt("codex", &text).detail.starts_with("cat > menu.txt"));
    }
}

#[test]
fn text_typed_after_yes_is_not_taken_for_a_label() {
    let amending = Fixture::named("claude", "shell+amend.80").text;
    let typed = amending.replace("nd tell Claude what to do next", "lways log it");
    let prompt = prompt("claude", &typed);
    assert_eq!(prompt.typed.as_deref(), Some("always log it"));
    assert_eq!(meanings(&prompt)[0], (1, Other));
}

/// Claude Code draws this frame first, and the diff some milliseconds later.
#[test]
fn an_edit_is_not_offered_before_its_diff_is_drawn() {
    for name in ["edit.40", "edit.80"] {
        let drawn = Fixture::named("claude", name).plain();
        assert!(prompt("claude", &drawn).detail.contains("Hello"), "{name}");
        let (above, _) = drawn.split_once("╌\n").unwrap();
        let (_, below) = drawn.rsplit_once("\n╌").unwrap();
        let loading = format!("{above}╌\n…\n╌{below}");
        assert_eq!(read("claude", &loading).focus, Focus::UnknownDialog);
    }
}
