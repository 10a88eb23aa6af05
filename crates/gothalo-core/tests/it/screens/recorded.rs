//! Checks that hold for the recorded screens of every agent.

use std::fmt::Write;

use gothalo_core::screen::{Focus, Prompt, Reading, Screen};

use super::fixtures::{Fixture, directory};

/// Each scene has one snapshot, beside its screens. `INSTA_UPDATE=always` rewrites them.
#[test]
fn each_screen_reads_as_its_snapshot() {
    let mut fixtures = Fixture::all();
    let scene = |f: &Fixture| (f.reader.kind(), f.scene().to_owned());
    fixtures.sort_by_key(scene);
    for shots in fixtures.chunk_by(|a, b| scene(a) == scene(b)) {
        let (kind, name) = scene(&shots[0]);
        let readings: Vec<_> = shots
            .iter()
            .map(|f| (&f.name, describe(&f.read())))
            .collect();
        let mut text = String::new();
        for alike in readings.chunk_by(|a, b| a.1 == b.1) {
            let names: Vec<_> = alike.iter().map(|(name, _)| name.as_str()).collect();
            writeln!(text, "== {}\n{}", names.join(", "), alike[0].1).unwrap();
        }
        insta::with_settings!({
            snapshot_path => directory(kind),
            prepend_module_to_snapshot => false,
            omit_expression => true,
        }, { insta::assert_snapshot!(name, text) });
    }
}

#[test]
fn screens_name_their_version_and_no_real_home() {
    for fixture in Fixture::all() {
        assert!(
            directory(fixture.reader.kind()).join("VERSION").is_file(),
            "{fixture}"
        );
        for path in ["/root/", "/opt/", "/Users/"] {
            assert!(!fixture.text.contains(path), "{fixture} shows {path}");
        }
    }
}

#[test]
fn a_scene_reads_the_same_at_every_width() {
    let outline = |fixture: &Fixture| {
        fixture.prompt().map(|prompt| {
            let choices = prompt.choices.iter().map(|c| {
                // An agent may cut a label short, or wrap it inside a word.
                let label: String = c.label.split_whitespace().collect();
                let start: String = label.chars().take(12).collect();
                (
                    c.index,
                    start,
                    c.meaning,
                    c.selected,
                    c.checked,
                    c.opens_text,
                )
            });
            (
                prompt.kind,
                prompt.form,
                prompt.takes_text,
                choices.collect::<Vec<_>>(),
            )
        })
    };
    for pair in Fixture::all().windows(2) {
        let [a, b] = pair else { continue };
        if a.reader.kind() == b.reader.kind() && a.shot() == b.shot() {
            assert_eq!(outline(a), outline(b), "{a} and {b}");
        }
    }
}

#[test]
fn fingerprints_match_within_a_scene_and_never_across_scenes() {
    let fixtures = Fixture::all();
    let prompts: Vec<_> = fixtures
        .iter()
        .filter_map(|f| Some((f, f.prompt()?)))
        .collect();
    let mut wrong = Vec::new();
    for (at, (a, ours)) in prompts.iter().enumerate() {
        for (b, theirs) in prompts[..at]
            .iter()
            .filter(|(b, _)| a.reader.kind() == b.reader.kind())
        {
            let (ours, theirs) = (&ours.fingerprint, &theirs.fingerprint);
            if ours.matches(theirs) != (a.scene() == b.scene()) {
                wrong.push(format!("{a}: {ours:?}\n{b}: {theirs:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

fn describe(reading: &Reading) -> String {
    let mut lines = match &reading.focus {
        Focus::Prompt(prompt) => describe_prompt(prompt),
        other => vec![format!("{other:?}")],
    };
    lines.extend(reading.busy.then(|| "busy".to_owned()));
    lines.extend(
        reading
            .permission_mode
            .iter()
            .map(|mode| format!("mode: {mode}")),
    );
    lines.extend(
        reading
            .prose
            .iter()
            .map(|prose| format!("prose: {prose:?}")),
    );
    lines.join("\n")
}

fn describe_prompt(prompt: &Prompt) -> Vec<String> {
    let mut lines = vec![format!("{:?}: {}", prompt.kind, prompt.question)];
    lines.extend(
        prompt
            .detail
            .lines()
            .map(|line| format!("  | {line}").trim_end().to_owned()),
    );
    lines.extend(prompt.detail_cut.then(|| "detail cut".to_owned()));
    for choice in &prompt.choices {
        let marker = if choice.selected { '>' } else { ' ' };
        let mut line = format!(
            "{marker} {}. {} [{:?}]",
            choice.index, choice.label, choice.meaning
        );
        line.extend(choice.key.iter().map(|key| format!(" key={key}")));
        line.extend(choice.checked.map(|checked| format!(" checked={checked}")));
        line.extend(choice.opens_text.then_some(" opens text"));
        line.extend(choice.description.iter().map(|text| format!(" ({text})")));
        lines.push(line);
    }
    lines.extend(
        prompt
            .form
            .map(|form| format!("page {} of {}", form.page, form.questions)),
    );
    lines.extend(prompt.takes_text.then(|| "takes text".to_owned()));
    lines.extend(prompt.typed.iter().map(|typed| format!("typed: {typed:?}")));
    lines
}

#[test]
fn only_the_screen_before_codex_has_started_counts_as_starting() {
    let is_starting = |f: &&Fixture| f.reader.is_starting(&Screen::parse(&f.text));
    let fixtures = Fixture::all();
    let starting: Vec<_> = fixtures
        .iter()
        .filter(is_starting)
        .map(Fixture::to_string)
        .collect();
    assert_eq!(starting, ["codex/shaded-starting.120", "codex/starting.80"]);
}
