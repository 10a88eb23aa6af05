//! Asserts that our answer is the git program's.

use std::collections::HashMap;
use std::path::Path;

use gothalo_core::git::{Base, Diff, FileChange, FileStatus};

use crate::{Repo, ask, diff, since};

/// Checks the uncommitted changes against `git status`, `git diff HEAD` and `git apply`.
#[track_caller]
pub(crate) fn agree(repo: &Repo) -> Diff {
    let ours = diff(repo);
    let listed: Vec<_> = ours.files.iter().map(row).collect();
    assert_eq!(listed, status(repo));
    assert_eq!(ours.git.changed, listed.len());
    assert_eq!(ours.git.dirty, !listed.is_empty());

    let base = match repo.attempt("rev-parse --verify HEAD") {
        true => "HEAD".to_owned(),
        false => repo.git("hash-object -t tree /dev/null"),
    };
    let plain = Patches::of(repo, &[&base, "--no-renames"]);
    for file in tracked(&ours) {
        match &file.old_path {
            None => plain.check(file, &file.path, &file.path),
            Some(old) => {
                // Status has already called it a rename, however little of it is left by now.
                let pair = Patches::of(repo, &[&base, "-M1%", "--", old, &file.path]);
                // A name that was once a directory also selects its files, which git may prefer.
                let only_these = pair.counts.keys().all(|(from, to)| from == to);
                if pair.counts.contains_key(&(old.clone(), file.path.clone())) {
                    pair.check(file, old, &file.path);
                } else if only_these && file.diff.contains("\nrename from ") {
                    assert!(
                        file.diff.contains("\nsimilarity index 0%\n"),
                        "{}",
                        file.diff
                    );
                }
            }
        }
    }
    applies(repo, &base, &ours);
    ours
}

/// Checks the changes since `base` against `git diff COMMIT` and `git apply`.
#[track_caller]
pub(crate) fn agree_since(repo: &Repo, base: Base, commit: &str) -> Diff {
    let ours = ask(repo, since(base));
    assert_eq!(ours.base.as_deref(), Some(commit));
    let whole: String = tracked(&ours)
        .map(|file| format!("{}\n", file.diff))
        .collect();
    assert_eq!(whole, repo.run(&["diff", commit]));
    let theirs = Patches::of(repo, &[commit]);
    for file in tracked(&ours) {
        theirs.check(
            file,
            file.old_path.as_ref().unwrap_or(&file.path),
            &file.path,
        );
    }
    applies(repo, commit, &ours);
    ours
}

fn tracked(diff: &Diff) -> impl Iterator<Item = &FileChange> {
    diff.files
        .iter()
        .filter(|file| file.status != FileStatus::Untracked)
}

type Row = (String, Option<String>, FileStatus, bool);

fn row(file: &FileChange) -> Row {
    (
        file.path.clone(),
        file.old_path.clone(),
        file.status,
        file.conflicted,
    )
}

fn status(repo: &Repo) -> Vec<Row> {
    let output = repo.run(&["status", "--porcelain=v1", "-z", "-uall"]);
    let mut fields = output.split_terminator('\0');
    let (mut rows, mut unstaged_renames) = (Vec::new(), Vec::new());
    while let Some(field) = fields.next() {
        let (code, path) = (&field[..2], &field[3..]);
        let status = match code {
            "??" => FileStatus::Untracked,
            _ if code.contains('R') => FileStatus::Renamed,
            _ if code.contains('A') => FileStatus::Added,
            _ if code.contains('D') => FileStatus::Deleted,
            _ => FileStatus::Modified,
        };
        let old = code
            .contains('R')
            .then(|| fields.next().unwrap().to_owned());
        let conflicted = code.contains('U') || code == "AA" || code == "DD";
        if code.ends_with('R') {
            unstaged_renames.push((rows.len(), code != " R"));
        }
        rows.push((path.to_owned(), old, status, conflicted));
    }
    for (at, onto_staged) in unstaged_renames {
        unfold(&mut rows, at, onto_staged);
    }
    rows.sort_by_key(|row| (row.2 == FileStatus::Untracked, row.0.clone()));
    rows
}

/// After `git add -N`, status can pair two files of which one also has a staged change. No single
/// patch from `HEAD` says that, so we list the two apart.
fn unfold(rows: &mut Vec<Row>, at: usize, onto_staged: bool) {
    let source = rows[at].1.clone().unwrap();
    match rows
        .iter_mut()
        .find(|row| row.0 == source && row.2 != FileStatus::Untracked)
    {
        Some(row) if row.2 == FileStatus::Modified => row.2 = FileStatus::Deleted,
        Some(_) => {}
        None if onto_staged => rows.push((source, None, FileStatus::Deleted, false)),
        None => return,
    }
    (rows[at].1, rows[at].2) = (None, FileStatus::Added);
}

/// The output of one `git diff`.
struct Patches {
    /// By the line that each begins with.
    texts: HashMap<String, String>,
    /// By old and new name.
    counts: HashMap<(String, String), (usize, usize)>,
}

impl Patches {
    fn of(repo: &Repo, arguments: &[&str]) -> Self {
        let command = ["--literal-pathspecs", "diff", "--numstat", "-z", "-p"];
        let output = repo.run(&[&command, arguments].concat());
        let (numbers, patches) = output.split_once("\0\0").unwrap_or((&output, ""));

        let mut counts = HashMap::new();
        let mut fields = numbers.split_terminator('\0');
        while let Some(field) = fields.next() {
            let parts: Vec<_> = field.splitn(3, '\t').collect();
            let (old, new) = match parts[2] {
                "" => (fields.next().unwrap(), fields.next().unwrap()),
                path => (path, path),
            };
            // A binary file's counts are dashes.
            let count = |at: usize| parts[at].parse().unwrap_or(0);
            counts.insert((old.to_owned(), new.to_owned()), (count(0), count(1)));
        }
        let mut texts = HashMap::<_, String>::new();
        let mut header = "";
        for line in patches.split_inclusive('\n') {
            if line.starts_with("diff --git ") {
                header = line.trim_end_matches('\n');
            }
            texts.entry(header.to_owned()).or_default().push_str(line);
        }
        Self { texts, counts }
    }

    #[track_caller]
    fn check(&self, file: &FileChange, old: &str, new: &str) {
        let quote = |path: String| gix::quote::ansi_c::quote(path.as_str().into()).to_string();
        let header = format!(
            "diff --git {} {}",
            quote(format!("a/{old}")),
            quote(format!("b/{new}"))
        );
        let text = self
            .texts
            .get(&header)
            .map_or("", |text| &text[..text.len() - 1]);
        assert_eq!(file.diff, text, "the patch of {new}");
        // Git counts a change of type as an edit, but writes it as a removal and an addition.
        // It also counts no lines for a dirty submodule, but writes two. Ours follow the patch.
        if text.matches(&header).count() < 2 && !text.ends_with("-dirty") {
            let counts = self.counts.get(&(old.to_owned(), new.to_owned()));
            let counts = counts.copied().unwrap_or_default();
            assert_eq!(
                (file.additions, file.deletions),
                counts,
                "the counts of {new}"
            );
        }
    }
}

/// Applies every patch that has its content to `base`, in an index of its own.
#[track_caller]
fn applies(repo: &Repo, base: &str, diff: &Diff) {
    let is_binary = |file: &FileChange| {
        file.diff
            .lines()
            .any(|line| line.starts_with("Binary file"))
    };
    // A binary file's patch cannot be applied, so that file stays in the way of any at its path.
    let (mut left, mut whole): (Vec<_>, Vec<_>) = diff.files.iter().partition(|it| is_binary(it));
    whole.retain(|it| !it.diff.is_empty() && it.note.is_none() && !it.diff.ends_with("-dirty"));
    while let Some(binary) = left.pop() {
        let stays = Path::new(binary.old_path.as_ref().unwrap_or(&binary.path));
        let blocked = |file: &mut &FileChange| {
            Path::new(&file.path).starts_with(stays) || stays.starts_with(&file.path)
        };
        left.extend(whole.extract_if(.., blocked));
    }
    // The blank line keeps a patch that is only a header from running into the next.
    let patches: String = whole
        .iter()
        .map(|file| format!("{}\n\n", file.diff))
        .collect();
    if patches.is_empty() {
        return;
    }
    let scratch = tempfile::tempdir().unwrap();
    let patch_file = scratch.path().join("patch");
    std::fs::write(&patch_file, patches).unwrap();
    let git = |arguments: &[&str]| {
        let mut git = repo.command();
        git.env("GIT_INDEX_FILE", scratch.path().join("index"));
        let output = git.args(arguments).output().unwrap();
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{complaint}\n{:#?}", diff.files);
    };
    git(&["read-tree", "--no-sparse-checkout", base]);
    git(&["apply", "--cached", patch_file.to_str().unwrap()]);
}
