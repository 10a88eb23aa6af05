//! Seeded histories of edits, each compared with git. `PROPTEST_CASES=2000` runs a longer search.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use gothalo_core::git::Base;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::Repo;
use crate::oracle::{agree, agree_since};

/// Names that sort around a slash, turn from files into directories, and need quoting.
const PATHS: &[&str] = &[
    "a",
    "a/x.rs",
    "a.b",
    "a-b",
    "a0",
    "src/lib.rs",
    "src/deep/lib.rs",
    "src/deep/er/z",
    "read me.md",
    "x b/y",
    "файл.txt",
    "日本/語 .txt",
    "quo\"te",
    "tab\there",
    "line\nbreak",
    "-dash",
    "out.log",
];

/// Lines that repeat, indent and look like a patch's own, so that a diff has choices to make.
const LINES: &[&str] = &[
    "",
    "",
    "}",
    "    }",
    "fn main() {",
    "    let x = 1;",
    "        deeper();",
    "\ttabbed",
    "-- dashes",
    "++ pluses",
    "@@ -1 +1 @@",
    "\\ backslash",
    "naïve ☃",
    "_private:  ",
    "// note",
    "a_function_with_a_name_so_long_that_git_must_cut_it_where_it_heads_a_hunk_ééééééééé() {",
];

const SETTINGS: &[(&str, &str)] = &[
    ("", ""),
    ("", ""),
    ("autocrlf = true", ""),
    ("autocrlf = input", ""),
    ("fileMode = false", ""),
    ("", "* text=auto\n"),
    ("", "*.rs text eol=crlf\n*.md -diff\n"),
];

#[derive(Debug, Clone)]
enum Step {
    Write(&'static str, String),
    Edit(Index, Vec<(Index, usize, Vec<String>)>),
    Remove(Index),
    Move(Index, &'static str),
    ToggleExecutable(Index),
    ToCrlf(Index),
    Rewrite(Index),
    Link(&'static str),
    /// Arguments for git, to which a file's name is added.
    Git(&'static str, Index),
    AddAll,
    Commit,
}

fn line() -> impl Strategy<Value = String> {
    prop_oneof![
        select(LINES).prop_map(str::to_owned),
        (0..500).prop_map(|n| format!("  value {n}")),
    ]
}

fn content() -> impl Strategy<Value = String> {
    let text = |end: &'static str, last: &'static str| {
        vec(line(), 1..60).prop_map(move |lines| lines.join(end) + last)
    };
    prop_oneof![
        8 => text("\n", "\n"),
        2 => text("\n", ""),
        2 => text("\r\n", "\r\n"),
        1 => text("\0\n", "\0"),
        1 => Just(String::new()),
    ]
}

fn step() -> impl Strategy<Value = Step> {
    let file = any::<Index>;
    let splices = vec((file(), 0..4usize, vec(line(), 0..4)), 1..5);
    let commands = select(&["add", "add -N", "rm --cached -f", "reset"][..]);
    prop_oneof![
        3 => (select(PATHS), content()).prop_map(|(path, content)| Step::Write(path, content)),
        8 => (file(), splices).prop_map(|(file, splices)| Step::Edit(file, splices)),
        1 => file().prop_map(Step::Remove),
        4 => (file(), select(PATHS)).prop_map(|(from, to)| Step::Move(from, to)),
        1 => file().prop_map(Step::ToggleExecutable),
        1 => file().prop_map(Step::ToCrlf),
        1 => file().prop_map(Step::Rewrite),
        1 => select(PATHS).prop_map(Step::Link),
        3 => (commands, file()).prop_map(|(command, file)| Step::Git(command, file)),
        2 => Just(Step::AddAll),
        1 => Just(Step::Commit),
    ]
}

/// Clears the way for a file at `path`.
fn vacate(repo: &Repo, path: &str) -> PathBuf {
    let path = repo.path().join(path);
    let is_dir = |path: &std::path::Path| path.symlink_metadata().map(|it| it.is_dir()).ok();
    if is_dir(&path) == Some(true) {
        fs::remove_dir_all(&path).unwrap();
    }
    for blocker in path.ancestors().filter(|it| is_dir(it) == Some(false)) {
        fs::remove_file(blocker).unwrap();
    }
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    path
}

fn take(repo: &Repo, step: &Step) {
    let present = PATHS.iter().map(|path| repo.path().join(path));
    let files: Vec<_> = present.filter(|path| path.is_file()).collect();
    let read = |file: &Index| fs::read_to_string(file.get(&files)).unwrap();
    let write = |file: &Index, text: String| fs::write(file.get(&files), text).unwrap();
    match step {
        Step::Write(path, content) => fs::write(vacate(repo, path), content).unwrap(),
        Step::Link(path) => symlink("nowhere", vacate(repo, path)).unwrap(),
        Step::AddAll => drop(repo.git("add -A")),
        Step::Commit => drop(repo.git("commit --allow-empty -m Next")),
        _ if files.is_empty() => {}
        Step::Edit(file, splices) => {
            let mut lines: Vec<_> = read(file)
                .split_inclusive('\n')
                .map(str::to_owned)
                .collect();
            for (at, removed, added) in splices {
                let at = at.index(lines.len() + 1);
                let added = added.iter().map(|line| format!("{line}\n"));
                lines.splice(at..lines.len().min(at + removed), added);
            }
            write(file, lines.concat());
        }
        Step::Remove(file) => fs::remove_file(file.get(&files)).unwrap(),
        Step::Move(file, to) => {
            let aside = repo.beside("moving");
            fs::rename(file.get(&files), aside.path()).unwrap();
            fs::rename(aside.path(), vacate(repo, to)).unwrap();
        }
        Step::ToggleExecutable(file) => {
            let mode = file.get(&files).metadata().unwrap().permissions().mode();
            fs::set_permissions(file.get(&files), fs::Permissions::from_mode(mode ^ 0o111))
                .unwrap();
        }
        Step::ToCrlf(file) => write(file, read(file).replace('\r', "").replace('\n', "\r\n")),
        Step::Rewrite(file) => write(file, read(file)),
        // Git may refuse, as it does to add an ignored file. Either outcome is a state to compare.
        Step::Git(command, file) => {
            let mut git = repo.command();
            git.args(command.split(' ')).arg("--").arg(file.get(&files));
            git.output().unwrap();
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_history_of_edits_gives_gits_answer(
        (core, attributes) in select(SETTINGS),
        first in vec((select(PATHS), content()), 4..12),
        committed in prop::bool::weighted(0.9),
        steps in vec(step(), 4..24),
    ) {
        let repo = Repo::empty();
        repo.write(".gitignore", "*.log\n");
        repo.write(".gitattributes", attributes);
        let config = fs::read_to_string(repo.path().join(".git/config")).unwrap();
        repo.write(".git/config", format!("{config}[core]\n{core}\n"));
        for (path, content) in first {
            take(&repo, &Step::Write(path, content));
        }
        let first = committed.then(|| repo.commit("First"));
        for step in &steps {
            take(&repo, step);
        }
        agree(&repo);
        if let Some(first) = first {
            agree_since(&repo, Base::Commit(first.clone()), &first);
        }
    }
}
