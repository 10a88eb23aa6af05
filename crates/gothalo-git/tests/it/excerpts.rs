//! The lines around a hunk.

use std::os::unix::fs::symlink;

use gothalo_core::git::{Excerpt, Git, GitError, LineRange};

use crate::{Repo, gix, lines};

fn excerpt(repo: &Repo, path: &str, start: usize, count: usize) -> Result<Excerpt, GitError> {
    gix(repo).excerpt(repo.path(), path, LineRange::new(start, count))
}

#[test]
fn a_range_is_brought_within_the_file() {
    let long = lines("n", 500);
    let repo = Repo::with(&[
        ("src/a", "1\r\n\n3\n"),
        ("open", "1\n2"),
        ("empty", ""),
        ("long", &long),
    ]);
    let agent = repo.inside("src");
    for (path, start, count, expected) in [
        ("src/a", 1, 2, (1, &["1\r", ""][..], false, 3)),
        ("src/a", 0, 0, (1, &["1\r"], false, 3)),
        ("src/../src//a", 3, 9, (3, &["3"], true, 3)),
        ("src/a", usize::MAX, usize::MAX, (4, &[], true, 3)),
        ("open", 2, 1, (2, &["2"], true, 2)),
        ("empty", 1, 1, (1, &[], true, 0)),
    ] {
        let got = excerpt(&agent, path, start, count).unwrap();
        let lines: Vec<_> = got.lines.iter().map(String::as_str).collect();
        assert_eq!(
            (got.start, &lines[..], got.eof, got.total),
            expected,
            "{path} {start}"
        );
        assert_eq!(got.path, path);
    }
    assert_eq!(excerpt(&repo, "long", 1, 500).unwrap().lines.len(), 400);
}

#[test]
fn only_what_a_diff_could_show_is_served() {
    let repo = Repo::with(&[("kept.env", "tracked\n"), ("dir/a", "a\n")]);
    repo.write(".gitignore", "*.env\nbuild/\n!build/back\n");
    repo.write(".git/info/exclude", "private\n");
    repo.beside("").write(".config/git/ignore", "*.pem\n");
    repo.git("init nested");
    for path in [
        "a.env",
        "build/deep/out",
        "build/back",
        "private",
        "key.pem",
        "nested/a",
        "../outside",
        "new",
    ] {
        repo.write(path, "text\n");
    }
    for (name, target) in [
        ("out", "../outside"),
        ("up", ".."),
        ("alias", "a.env"),
        ("meta", ".git"),
    ] {
        symlink(target, repo.path().join(name)).unwrap();
    }

    for path in ["kept.env", "new"] {
        assert_eq!(excerpt(&repo, path, 1, 1).unwrap().total, 1);
    }
    for path in [
        "a.env",
        "dir/../a.env",
        "build/deep/out",
        "build/back",
        "private",
        "key.pem",
        "nested/a",
        "nested/.git/config",
        ".git/config",
        ".GIT/config",
        "dir/../.git/HEAD",
        "out",
        "up/outside",
        "alias",
        "meta/config",
        "dir",
        ".",
        "missing",
        "new/below",
        &"x".repeat(5000),
    ] {
        assert!(
            matches!(excerpt(&repo, path, 1, 1), Err(GitError::NotFound(_))),
            "{path}"
        );
    }
    for path in [
        "../outside",
        "dir/../../outside",
        repo.path().join("new").to_str().unwrap(),
        "new\0",
    ] {
        assert!(
            matches!(excerpt(&repo, path, 1, 1), Err(GitError::Invalid(_))),
            "{path}"
        );
    }
    assert!(matches!(
        excerpt(&repo.beside(""), "outside", 1, 1),
        Err(GitError::NotFound(_))
    ));
}

#[test]
fn a_git_directory_under_another_name_is_not_served() {
    let repo = Repo::uninitialised();
    repo.git("init --separate-git-dir meta");
    for path in ["meta/config", ".git"] {
        assert!(
            matches!(excerpt(&repo, path, 1, 1), Err(GitError::NotFound(_))),
            "{path}"
        );
    }
}

#[test]
fn only_text_of_a_sane_size_is_served() {
    let repo = Repo::empty();
    repo.write("latin", b"caf\xe9");
    repo.write("largest", "x".repeat(4 << 20));
    repo.write("over", "x".repeat((4 << 20) + 1));
    assert_eq!(excerpt(&repo, "largest", 2, 1).unwrap().total, 1);
    for path in ["latin", "over"] {
        assert!(
            matches!(excerpt(&repo, path, 1, 1), Err(GitError::NotText(_))),
            "{path}"
        );
    }
}
