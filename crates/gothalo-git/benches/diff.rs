//! Times a whole diff against `git status` plus `git diff HEAD`, and fails if it is the slower.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use gothalo_core::git::{DiffRequest, Git};
use gothalo_git::Gix;

#[allow(dead_code)]
#[path = "../tests/it/repo.rs"]
mod repo;
use repo::Repo;

const FILES: usize = 50_000;
const CHANGED: usize = 100;
/// `cargo test --all-targets` runs this unoptimised, where only the answer is worth checking.
const TIMED: bool = !cfg!(debug_assertions);
const ROUNDS: usize = if TIMED { 21 } else { 1 };

fn main() -> ExitCode {
    let repo = build();
    let gix = Gix::new(&repo.environment());
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    // Taking turns gives both the same caches and the same share of a busy machine.
    for _ in 0..ROUNDS {
        let start = Instant::now();
        let diff = gix
            .diff(repo.path(), &DiffRequest::default())
            .expect("a diff");
        std::hint::black_box(serde_json::to_vec(&diff).expect("JSON"));
        ours.push(start.elapsed());

        let start = Instant::now();
        let status = repo.git("status --porcelain");
        let patches = repo.git("diff HEAD");
        theirs.push(start.elapsed());

        assert_eq!(
            (diff.files.len(), status.lines().count()),
            (CHANGED, CHANGED)
        );
        let same: Vec<_> = diff.files.into_iter().map(|file| file.diff).collect();
        assert_eq!(same.join("\n"), patches);
    }

    let (ours, theirs) = (median(ours), median(theirs));
    println!("{FILES} files, {CHANGED} changed, median of {ROUNDS}");
    println!("gothalo diff, as JSON       {ours:.1?}");
    println!(
        "git status + git diff HEAD  {theirs:.1?} ({})",
        repo.git("version")
    );
    if !TIMED || ours <= theirs {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

/// A packed repository with 20 files in each directory. Half of the changes are staged.
fn build() -> Repo {
    let repo = Repo::empty();
    let path = |n: usize| format!("part{}/module{}/file{n}.rs", n / 1000, n / 20);
    let text = |n: usize, edit: &str| -> String {
        let edit = |line| if line % 25 == 10 { edit } else { "" };
        (0..60)
            .map(|line| format!("let value_{line} = {n}{};\n", edit(line)))
            .collect()
    };
    repo.write(".gitignore", "target/\n*.log\n");
    (0..FILES).for_each(|n| repo.write(&path(n), text(n, "")));
    repo.commit("First");
    repo.git("repack -ad --window=0");
    // Git rereads every file that was written in the same second as its index.
    std::thread::sleep(Duration::from_millis(1100));
    for (turn, n) in (0..FILES).step_by(FILES / CHANGED).enumerate() {
        if turn == CHANGED / 2 {
            repo.git("add -u");
        }
        repo.write(&path(n), text(n, " + 1"));
    }
    repo
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort_unstable();
    times[times.len() / 2]
}
