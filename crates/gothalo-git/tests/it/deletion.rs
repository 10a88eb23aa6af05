//! Every rule under which a branch is kept or deleted.

use std::time::{Duration, Instant};

use gothalo_core::git::{DeleteBranch, DeletedBranch, Git, GitError, Refusal};

use crate::{Repo, gix};

fn request(repo: &Repo, branch: &str, force: bool) -> DeleteBranch {
    DeleteBranch {
        repo_root: repo.path().to_owned(),
        branch: branch.into(),
        force,
        tip: None,
    }
}

fn delete(repo: &Repo, branch: &str, force: bool) -> Result<DeletedBranch, GitError> {
    gix(repo).delete_branch(&request(repo, branch, force))
}

/// Why a request is refused. No reference may have changed.
#[track_caller]
fn refusal_of(repo: &Repo, request: &DeleteBranch) -> Refusal {
    let before = repo.git("for-each-ref");
    let outcome = gix(repo).delete_branch(request);
    assert_eq!(repo.git("for-each-ref"), before);
    match outcome {
        Err(GitError::Refused(refusal)) => refusal,
        other => panic!("not refused: {other:?}"),
    }
}

#[track_caller]
fn kept_despite_force(repo: &Repo, branch: &str) -> Refusal {
    refusal_of(repo, &request(repo, branch, true))
}

/// A clone on `main`, with a branch `work` that is two commits ahead and pushed.
fn clone_with_work() -> Repo {
    let origin = Repo::with(&[("a", "0\n")]);
    origin.git("clone . ../clone");
    origin.git("switch --detach");
    let repo = origin.beside("clone");
    repo.git("switch -c work");
    for text in ["1\n", "2\n"] {
        repo.write("a", text);
        repo.commit("Work");
    }
    repo.git("push -u origin work");
    repo.git("switch main");
    repo
}

#[test]
fn a_merged_branch_goes_with_its_log_and_settings_and_nothing_else() {
    for packed in [false, true] {
        let repo = clone_with_work();
        repo.git("merge work");
        repo.git("tag work");
        if packed {
            repo.git("pack-refs --all");
        }
        let expected = DeletedBranch {
            branch: "work".into(),
            deleted: true,
            forced: false,
            merged: true,
            merged_into: "main".into(),
            sha: repo.git("rev-parse --short main"),
            upstream: "origin/work".into(),
            remote_deleted: false,
        };
        assert_eq!(delete(&repo, "work", packed).unwrap(), expected);
        let left = repo.git("for-each-ref --format=%(refname) refs/*/work refs/*/*/work");
        assert_eq!(left, "refs/remotes/origin/work\nrefs/tags/work");
        assert!(!repo.attempt("config branch.work.remote"));
        assert_eq!(repo.git("config branch.main.remote"), "origin");
        assert!(!repo.path().join(".git/logs/refs/heads/work").exists());
        repo.git("fsck");
    }
}

#[test]
fn a_deleted_branchs_directory_does_not_block_its_name() {
    let repo = Repo::with(&[]);
    repo.git("branch fix/login");
    delete(&repo, "fix/login", false).unwrap();
    assert!(repo.attempt("branch fix"));
}

#[test]
fn merged_only_on_the_remote_is_merged() {
    let repo = clone_with_work();
    repo.git("push origin work:main");
    let deleted = delete(&repo, "work", false).unwrap();
    assert_eq!(
        (deleted.merged_into.as_str(), deleted.forced),
        ("origin/main", false)
    );
}

#[test]
fn unmerged_commits_are_dropped_only_by_force() {
    let repo = clone_with_work();
    let refused = || refusal_of(&repo, &request(&repo, "work", false)).to_string();
    assert_eq!(refused(), "work has 2 unmerged commits");
    repo.git("push origin work~:main");
    assert_eq!(refused(), "work has 1 unmerged commit");
    repo.git("merge --squash work");
    repo.commit("Squashed");
    assert_eq!(refused(), "work has 1 unmerged commit");

    let deleted = delete(&repo, "work", true).unwrap();
    assert_eq!((deleted.forced, deleted.merged), (true, false));
    assert!(!repo.attempt("show-ref refs/heads/work"));
    repo.git(&format!("branch back {}", deleted.sha));
}

#[test]
fn the_default_branch_is_kept_whatever_it_is_called() {
    let repo = clone_with_work();
    repo.git("switch --detach");
    assert!(matches!(
        kept_despite_force(&repo, "main"),
        Refusal::IsDefault { .. }
    ));
    repo.git("remote set-head origin work");
    assert!(matches!(
        kept_despite_force(&repo, "work"),
        Refusal::IsDefault { .. }
    ));
    repo.git("remote rename origin upstream");
    assert!(matches!(
        kept_despite_force(&repo, "work"),
        Refusal::IsDefault { .. }
    ));
    repo.git("symbolic-ref refs/remotes/upstream/HEAD refs/remotes/upstream/gone");
    assert!(matches!(
        kept_despite_force(&repo, "main"),
        Refusal::IsDefault { .. }
    ));
    repo.git("symbolic-ref refs/heads/main refs/heads/work");
    assert!(matches!(
        kept_despite_force(&repo, "work"),
        Refusal::IsDefault { .. }
    ));
}

#[test]
fn nothing_is_deleted_when_the_default_is_unknown() {
    let repo = Repo::with(&[]);
    repo.git("branch -m unusual");
    repo.git("branch work");
    assert_eq!(kept_despite_force(&repo, "work"), Refusal::DefaultUnknown);
}

#[test]
fn deleting_an_alias_leaves_what_it_stands_for() {
    let repo = Repo::with(&[]);
    repo.git("symbolic-ref refs/heads/alias refs/heads/main");
    delete(&repo, "alias", false).unwrap();
    assert_eq!(repo.git("branch"), "* main");
}

#[test]
fn a_branch_in_use_by_any_worktree_is_kept() {
    let repo = clone_with_work();
    repo.write("a", "main\n");
    repo.commit("Main");
    repo.git("branch below work~");
    repo.git("worktree add ../linked work");
    let linked = repo.beside("linked");
    let in_use = |branch: &str| {
        let paths = vec![linked.path().display().to_string()];
        let branch = branch.to_owned();
        assert_eq!(
            kept_despite_force(&repo, &branch),
            Refusal::CheckedOut { branch, paths }
        );
    };
    in_use("work");
    for rebase in ["rebase main", "rebase --apply main"] {
        assert!(!linked.attempt(rebase));
        assert_eq!(gix(&linked).branch(linked.path()), None);
        in_use("work");
        linked.git("rebase --abort");
    }
    assert!(!linked.attempt("rebase --update-refs main"));
    in_use("below");
    linked.git("rebase --abort");

    linked.git("bisect start work work~2");
    assert_eq!(gix(&linked).branch(linked.path()), None);
    in_use("work");
    linked.git("bisect reset");

    // The directory may be on a disk that is only unplugged.
    std::fs::remove_dir_all(linked.path()).unwrap();
    in_use("work");
    repo.git("worktree prune");
    repo.git("switch work");
    assert!(matches!(
        kept_despite_force(&repo, "work"),
        Refusal::CheckedOut { .. }
    ));
    repo.git("switch main");
    delete(&repo, "work", true).unwrap();
}

#[test]
fn names_that_are_no_branch_touch_nothing() {
    let repo = clone_with_work();
    repo.git("tag v1");
    for name in ["", " ", "-D", "a\nb", "a\0b"] {
        assert!(
            matches!(delete(&repo, name, true), Err(GitError::Invalid(_))),
            "{name:?}"
        );
    }
    for name in [
        "nothing",
        "WORK",
        "v1",
        "../tags/v1",
        "refs/heads/work",
        "origin/work",
        "HEAD",
        "work~",
        "*",
        "work ",
    ] {
        assert!(
            matches!(
                kept_despite_force(&repo, name),
                Refusal::NoSuchBranch { .. }
            ),
            "{name}"
        );
    }
    repo.write("sub/file", "");
    for place in [repo.beside(""), repo.inside("sub")] {
        assert!(matches!(
            delete(&place, "work", true),
            Err(GitError::NotARepository(_))
        ));
    }
}

#[test]
fn a_lock_file_in_the_way_is_named_and_left() {
    for lock in ["refs/heads/work.lock", "packed-refs.lock"] {
        let repo = clone_with_work();
        repo.git("pack-refs --all");
        repo.git("config core.packedRefsTimeout 0");
        repo.write(&format!(".git/{lock}"), "");
        let refusal = kept_despite_force(&repo, "work");
        assert!(
            matches!(&refusal, Refusal::Locked { reason, .. } if reason.contains(lock)),
            "{refusal}"
        );
        assert!(repo.path().join(".git").join(lock).exists());
    }
}

#[test]
fn a_branch_that_moved_since_the_user_saw_it_is_kept() {
    let repo = clone_with_work();
    let tip = || gix(&repo).branch_facts(repo.path(), "work").unwrap().tip;
    let stale = DeleteBranch {
        tip: tip(),
        ..request(&repo, "work", true)
    };
    repo.git("branch -f work work~");
    assert!(matches!(refusal_of(&repo, &stale), Refusal::Moved { .. }));
    assert!(
        gix(&repo)
            .delete_branch(&DeleteBranch {
                tip: tip(),
                ..stale
            })
            .is_ok()
    );
}

#[test]
fn a_commit_that_lands_between_the_check_and_the_deletion_is_kept() {
    let repo = clone_with_work();
    let unmerged = repo.git("rev-parse work");
    repo.git("branch -f work main");
    repo.git("config core.filesRefLockTimeout 60000");
    // This is a commit in progress: git writes the lock file, and then renames it into place.
    repo.write(".git/refs/heads/work.lock", format!("{unmerged}\n"));
    let git_dir = repo.path().join(".git");
    let outcome = std::thread::scope(|scope| {
        let deleting = scope.spawn(|| delete(&repo, "work", false));
        // The configuration is locked after the checks and before the reference.
        let deadline = Instant::now() + Duration::from_secs(50);
        while !git_dir.join("config.lock").exists() {
            assert!(Instant::now() < deadline && !deleting.is_finished());
            std::thread::sleep(Duration::from_millis(1));
        }
        std::fs::rename(
            git_dir.join("refs/heads/work.lock"),
            git_dir.join("refs/heads/work"),
        )
        .unwrap();
        deleting.join().unwrap()
    });
    assert!(
        matches!(outcome, Err(GitError::Refused(Refusal::Moved { .. }))),
        "{outcome:?}"
    );
    assert_eq!(repo.git("rev-parse work"), unmerged);
}

#[test]
fn deletions_at_once_each_happen_once() {
    let repo = Repo::with(&[]);
    let names = ["a", "b", "c", "a", "b", "c"];
    names[..3]
        .iter()
        .for_each(|name| drop(repo.git(&format!("branch {name}"))));
    repo.git("pack-refs --all");
    let (git, repo) = (&gix(&repo), &repo);
    let outcomes = std::thread::scope(|scope| {
        let all =
            names.map(|name| scope.spawn(move || git.delete_branch(&request(repo, name, false))));
        all.map(|thread| thread.join().unwrap())
    });
    let gone = |outcome: &&Result<_, _>| {
        matches!(
            outcome,
            Err(GitError::Refused(Refusal::NoSuchBranch { .. }))
        )
    };
    assert_eq!(outcomes.iter().filter(|outcome| outcome.is_ok()).count(), 3);
    assert_eq!(outcomes.iter().filter(gone).count(), 3);
    assert_eq!(repo.git("branch"), "* main");
}
