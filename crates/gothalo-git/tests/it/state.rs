//! Branch, remote, default branch, counts and unfinished operations.

use gothalo_core::git::{Git, Operation, RepoState};

use crate::{Repo, gix};

fn state(repo: &Repo) -> RepoState {
    gix(repo).state(repo.path()).unwrap()
}

#[test]
fn a_branch_is_counted_against_the_default_and_not_its_upstream() {
    let origin = Repo::with(&[("a", "1\n")]);
    origin.git("branch -m release");
    origin.git("clone . ../clone");
    origin.commit("Theirs");
    let repo = origin.beside("clone");
    repo.git("remote add aardvark ../work");
    repo.git("switch -c fix/login");
    repo.commit("One");
    repo.commit("Two");
    repo.git("push -u origin fix/login");
    repo.git("fetch");
    repo.write("notes.txt", "hello\n");

    let expected = RepoState {
        repo: true,
        root: repo.path().to_str().unwrap().into(),
        branch: "fix/login".into(),
        default_branch: "release".into(),
        default_ref: "refs/remotes/origin/release".into(),
        remote: "origin".into(),
        upstream: "origin/fix/login".into(),
        ahead: 2,
        behind: 1,
        dirty: true,
        changed: 1,
        operation: None,
    };
    assert_eq!(state(&repo), expected);

    repo.git("push origin --delete fix/login");
    assert_eq!(state(&repo).upstream, "");
    repo.git("branch -u release");
    assert_eq!(state(&repo).upstream, "release");
}

#[test]
fn without_a_remote_head_the_usual_names_are_tried_in_order() {
    let repo = Repo::with(&[]);
    repo.git("branch -m work");
    repo.git("tag main");
    repo.git("remote add fork ../nowhere");
    repo.git("symbolic-ref refs/remotes/fork/HEAD refs/remotes/fork/renamed-away");
    assert_eq!(state(&repo).default_ref, "");
    for name in [
        "heads/develop",
        "heads/trunk",
        "heads/master",
        "remotes/fork/master",
        "heads/main",
    ] {
        repo.git(&format!("update-ref refs/{name} HEAD"));
        let state = state(&repo);
        assert_eq!(state.default_ref, format!("refs/{name}"));
        assert_eq!(state.default_branch, name.rsplit('/').next().unwrap());
        assert_eq!(state.remote, "fork");
    }
}

#[test]
fn a_branch_has_its_name_before_its_first_commit_and_none_when_detached() {
    let repo = Repo::empty();
    repo.git("switch -c größe");
    assert_eq!(state(&repo).branch, "größe");
    assert_eq!(gix(&repo).branch(repo.path()).unwrap(), "größe");
    repo.commit("First");
    repo.git("switch --detach");
    assert_eq!(state(&repo).branch, "");
    assert_eq!(gix(&repo).branch(repo.path()), None);
}

#[test]
fn an_unfinished_operation_belongs_to_its_own_worktree() {
    let main = Repo::with(&[("a", "0\n")]);
    main.git("worktree add ../linked -b work");
    main.write("a", "main\n");
    main.commit("Main");
    let repo = main.beside("linked");
    repo.write("a", "work\n");
    repo.commit("Work");
    for (command, operation) in [
        ("rebase main", Operation::Rebase),
        ("rebase --apply main", Operation::Rebase),
        ("cherry-pick main", Operation::CherryPick),
        ("revert main", Operation::Revert),
        ("merge main", Operation::Merge),
    ] {
        assert!(!repo.attempt(command));
        assert_eq!(state(&repo).operation, Some(operation));
        assert_eq!(state(&main).operation, None);
        repo.git(&format!("{} --abort", operation.as_str()));
    }
}
