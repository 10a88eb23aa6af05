//! Diffs against something other than `HEAD`, and the narrower forms.

use gothalo_core::git::{Base, Detail, DiffRequest, FileChange, Git, GitError};

use crate::oracle::agree_since;
use crate::{Repo, ask, diff, gix, lines, paths, since};

/// A branch with two commits, whose default branch has moved on. Returns the fork point too.
fn committed_work() -> (Repo, String) {
    let repo = Repo::with(&[
        ("src/a", "a\n"),
        ("src/old", &lines("old", 20)),
        ("srcs", "s\n"),
    ]);
    let fork = repo.git("rev-parse HEAD");
    repo.write("theirs", "not ours\n");
    repo.commit("Theirs");
    repo.git("switch -c work HEAD~");
    repo.write("src/a", "edited\n");
    repo.write("srcs", "edited\n");
    repo.commit("Edit\ntwo files\n\nBecause.");
    repo.git("mv src/old new");
    repo.commit("Move");
    (repo, fork)
}

#[test]
fn committed_work_shows_since_the_merge_base() {
    let (repo, fork) = committed_work();
    assert_eq!(diff(&repo).files, []);
    repo.write("draft", "uncommitted\n");
    let ours = agree_since(&repo, Base::Branch, &fork);
    assert_eq!(paths(&ours), ["new", "src/a", "srcs", "draft"]);
    assert_eq!(ours.git, diff(&repo).git);

    let commits = ours.commits.unwrap();
    let log = commits
        .iter()
        .map(|it| format!("{}|{}|{}|{}", it.sha, it.subject, it.author, it.ts / 1000));
    assert_eq!(
        log.collect::<Vec<_>>().join("\n"),
        repo.git("log --format=%H|%s|%an|%ct main..HEAD")
    );
}

#[test]
fn merging_the_default_branch_in_moves_the_base() {
    let (repo, _) = committed_work();
    repo.git("merge main");
    let ours = agree_since(&repo, Base::Branch, &repo.git("rev-parse main"));
    assert_eq!(paths(&ours), ["new", "src/a", "srcs"]);
    assert_eq!(ours.commits.unwrap().len(), 3);
}

#[test]
fn a_commit_may_be_named_in_the_usual_ways() {
    let (repo, fork) = committed_work();
    repo.git("tag -a v1 -m v1 HEAD~2");
    for name in [&fork, &fork[..8], "HEAD~2", "main^", "v1"] {
        assert_eq!(
            ask(&repo, since(Base::Commit(name.into()))).base.unwrap(),
            fork
        );
    }
}

#[test]
fn a_base_that_is_no_commit_is_refused() {
    let (repo, _) = committed_work();
    let error = |base| gix(&repo).diff(repo.path(), &since(base)).unwrap_err();
    let blob = repo.git("rev-parse HEAD:new");
    for name in [
        "nothing",
        "HEAD~99",
        "main..work",
        "--help",
        "../../config",
        "",
        "@@",
        "^",
        &blob,
    ] {
        assert!(
            matches!(error(Base::Commit(name.into())), GitError::NotFound(_)),
            "{name}"
        );
    }
    for name in [":/Edit", "HEAD:new", "@{1}", &"a".repeat(2000)] {
        assert!(
            matches!(error(Base::Commit(name.into())), GitError::Invalid(_)),
            "{name}"
        );
    }
    repo.git("checkout --orphan apart");
    repo.commit("Apart");
    assert!(
        error(Base::Branch)
            .to_string()
            .contains("no commit in common with main")
    );
    repo.git("branch -m main unusual");
    assert!(
        error(Base::Branch)
            .to_string()
            .contains("default branch is unknown")
    );
}

#[test]
fn before_the_first_commit_the_branch_is_everything() {
    let repo = Repo::empty();
    repo.write("a", "1\n");
    repo.git("add a");
    let ours = ask(&repo, since(Base::Branch));
    assert_eq!(
        (ours.files, ours.base, ours.commits),
        (diff(&repo).files, None, Some(vec![]))
    );
}

#[test]
fn a_path_picks_a_file_by_either_name_or_a_directory() {
    let (repo, _) = committed_work();
    for (path, expected) in [
        ("src/a", &["src/a"][..]),
        ("./new", &["new"]),
        ("src/old", &["new"]),
        ("src/", &["new", "src/a"]),
        ("sr*", &[]),
    ] {
        let path = Some(path.to_owned());
        assert_eq!(
            paths(&ask(
                &repo,
                DiffRequest {
                    path,
                    ..since(Base::Branch)
                }
            )),
            expected
        );
    }
}

#[test]
fn the_shorter_forms_leave_out_only_what_they_say() {
    let (repo, _) = committed_work();
    repo.write("draft", "1\n2\n");
    let with = |detail| {
        ask(
            &repo,
            DiffRequest {
                detail,
                ..since(Base::Branch)
            },
        )
    };
    let mut expected = with(Detail::Patches);
    expected
        .files
        .iter_mut()
        .for_each(|FileChange { diff, .. }| diff.clear());
    assert_eq!(with(Detail::Files), expected);
    expected.files.clear();
    assert_eq!(with(Detail::State), expected);
}
