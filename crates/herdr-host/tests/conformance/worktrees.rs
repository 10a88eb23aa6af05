//! Git worktrees as workspaces.

use std::path::Path;

use serde_json::json;

use crate::harness::{Session, either, has};

/// Where the branch `feat/Api` of `app` is checked out by default.
const CHECKOUT: &str = ".herdr/worktrees/app/feat-api";

fn git(s: &Session, args: &[&str]) -> String {
    let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
    let output = s.command("git").args(identity).args(args).output().unwrap();
    assert!(output.status.success(), "git {args:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// `w1` is a repository with one commit on `main`.
fn in_repository() -> Session {
    let s = Session::start();
    git(&s, &["init", "-b", "main"]);
    s.write("app/file", "one\n");
    git(&s, &["add", "file"]);
    git(&s, &["commit", "-m", "One"]);
    s
}

/// Besides, `w2` is a worktree on `feat/Api`.
fn with_worktree() -> Session {
    let s = in_repository();
    s.call(
        "worktree.create",
        json!({"workspace_id": "w1", "branch": "feat/Api"}),
    );
    s
}

#[test]
fn create_checks_out_a_new_branch_in_a_new_workspace() {
    let s = in_repository();
    let mut events = s.events();
    let (app, checkout) = (s.path("app"), s.path(CHECKOUT));
    let created = json!({
        "workspace": {"workspace_id": "w2", "label": "feat-api", "focused": false,
            "worktree": {"repo_key": s.path("app/.git"), "repo_name": "app", "repo_root": app,
                "checkout_path": checkout, "is_linked_worktree": true}},
        "worktree": {"path": checkout, "branch": "feat/Api", "label": "app", "is_bare": false,
            "is_detached": false, "is_prunable": false, "is_linked_worktree": true,
            "open_workspace_id": "w2"}});
    let params = json!({"workspace_id": "w1", "branch": "feat/Api"});
    let result = s.check("worktree.create", params, created.clone());
    has(
        &result,
        json!({"type": "worktree_created", "root_pane": {"cwd": checkout}}),
    );
    assert_eq!(
        git(&s, &["-C", &checkout, "branch", "--show-current"]),
        "feat/Api"
    );

    let seen = events.expect(
        "worktree_created w2, workspace_updated w1, workspace_created w2, tab_created w2:t1,
         pane_created w2:p1, layout_updated w2:t1",
    );
    has(seen.data("worktree_created"), created);
    let parent = json!({"worktree": {"checkout_path": app, "is_linked_worktree": false}});
    has(&seen.data("workspace_updated")["workspace"], parent);
}

#[test]
fn create_honours_a_base_a_path_and_an_existing_branch() {
    let s = in_repository();
    git(&s, &["branch", "old"]);
    s.write("app/file", "two\n");
    git(&s, &["commit", "-am", "Two"]);
    let params = json!({"cwd": s.path("app"), "branch": "fix", "base": "old",
        "path": s.path("my fix"), "label": "Fix", "focus": true});
    let expected = json!({"workspace": {"label": "Fix", "focused": true},
        "worktree": {"path": s.path("my fix")}});
    s.check("worktree.create", params, expected);
    assert_eq!(s.file("my fix/file"), "one\n");

    s.call(
        "worktree.create",
        json!({"workspace_id": "w1", "branch": "old"}),
    );
    assert_eq!(s.file(".herdr/worktrees/app/old/file"), "one\n");
    let unnamed = s.call("worktree.create", json!({"workspace_id": "w1"}));
    let branch = unnamed["worktree"]["branch"].as_str().unwrap();
    assert!(branch.starts_with("worktree/"), "{branch}");
    assert_eq!(git(&s, &["log", "-1", "--format=%s", branch]), "Two");
}

#[test]
fn list_is_the_same_from_any_checkout() {
    let s = with_worktree();
    git(&s, &["worktree", "add", "--detach", &s.path("loose")]);
    let expected = json!({"type": "worktree_list",
        "source": {"repo_key": s.path("app/.git"), "repo_name": "app", "repo_root": s.path("app"),
            "source_checkout_path": s.path("app"), "source_workspace_id": "w1"},
        "worktrees": [
            {"path": s.path("app"), "branch": "main", "is_linked_worktree": false,
                "open_workspace_id": "w1"},
            {"path": s.path(CHECKOUT), "branch": "feat/Api", "open_workspace_id": "w2"},
            {"path": s.path("loose"), "branch": null, "is_detached": true,
                "open_workspace_id": null}]});
    for params in [
        json!({}),
        json!({"workspace_id": "w2"}),
        json!({"cwd": s.path("app")}),
    ] {
        s.check("worktree.list", params, expected.clone());
    }
}

#[test]
fn open_finds_the_workspace_or_makes_one() {
    let s = with_worktree();
    let mut events = s.events();
    let found = json!({"type": "worktree_opened", "already_open": true,
        "workspace": {"workspace_id": "w2"}, "root_pane": {"pane_id": "w2:p1"}});
    s.check(
        "worktree.open",
        json!({"workspace_id": "w1", "branch": "feat/Api"}),
        found,
    );
    let seen = events.expect("worktree_opened w2");
    assert_eq!(seen.data("worktree_opened")["already_open"], true);

    s.ok("workspace.close", json!({"workspace_id": "w2"}));
    events.expect("workspace_closed w2");
    let params = json!({"cwd": s.path("app"), "path": s.path(CHECKOUT), "label": "Again"});
    let made =
        json!({"already_open": false, "workspace": {"workspace_id": "w3", "label": "Again"}});
    s.check("worktree.open", params, made);
    events.expect(
        "worktree_opened w3, workspace_created w3, tab_created w3:t1, pane_created w3:p1,
         layout_updated w3:t1",
    );
}

#[test]
fn remove_deletes_the_checkout_and_keeps_the_branch() {
    let s = with_worktree();
    let mut events = s.events();
    let removed = json!({"type": "worktree_removed", "workspace_id": "w2",
        "path": s.path(CHECKOUT), "forced": false});
    assert_eq!(
        s.call("worktree.remove", json!({"workspace_id": "w2"})),
        removed
    );
    assert!(!Path::new(&s.path(CHECKOUT)).exists());
    assert_eq!(git(&s, &["branch", "--list", "feat/*"]), "feat/Api");
    // Whether Herdr reports the workspace's end as a closing or as an exit depends on a race.
    let event = json!({"workspace_id": "w2", "forced": false, "worktree": {"branch": "feat/Api"}});
    has(events.take().data("worktree_removed"), event);
    s.until(
        "workspace.list",
        json!({}),
        json!({"workspaces": [{"workspace_id": "w1"}]}),
    );
}

#[test]
fn unsaved_work_is_removed_only_by_force() {
    let s = with_worktree();
    let draft = format!("{CHECKOUT}/draft");
    s.write(&draft, "unsaved");
    s.refuses(
        "worktree.remove",
        json!({"workspace_id": "w2"}),
        "dirty_worktree_requires_force",
    );
    assert_eq!(s.file(&draft), "unsaved");
    assert_eq!(s.pane("w2:p1")["workspace_id"], "w2");
    let params = json!({"workspace_id": "w2", "force": true});
    s.check("worktree.remove", params, json!({"forced": true}));
    assert!(!Path::new(&s.path(CHECKOUT)).exists());
}

#[test]
fn closing_the_parent_closes_its_worktrees_and_keeps_their_files() {
    let s = with_worktree();
    // Protocol 22 has the caller ask for this, since agents may be at work in the worktrees.
    let params = either(
        json!({"workspace_id": "w1"}),
        json!({"workspace_id": "w1", "close_group": true}),
    );
    s.ok("workspace.close", params);
    s.check("workspace.list", json!({}), json!({"workspaces": []}));
    assert_eq!(s.file(&format!("{CHECKOUT}/file")), "one\n");
}

#[test]
fn each_mistake_has_its_code() {
    let s = with_worktree();
    for (method, params, code) in [
        ("list", json!({"cwd": s.home}), "not_git_worktree"),
        ("list", json!({"cwd": "app"}), "invalid_request"),
        (
            "list",
            json!({"cwd": s.path("app"), "workspace_id": "w1"}),
            "invalid_request",
        ),
        (
            "create",
            json!({"workspace_id": "w2", "branch": "x"}),
            "linked_worktree_source",
        ),
        (
            "create",
            json!({"branch": "x", "path": "relative"}),
            "invalid_request",
        ),
        (
            "create",
            json!({"branch": "feat/Api"}),
            "worktree_create_failed",
        ),
        (
            "create",
            json!({"branch": "a..b"}),
            "worktree_create_failed",
        ),
        (
            "create",
            json!({"branch": "x", "base": "absent"}),
            "worktree_create_failed",
        ),
        ("open", json!({}), "invalid_request"),
        ("open", json!({"branch": "absent"}), "worktree_not_found"),
        (
            "open",
            json!({"path": s.path("absent")}),
            "worktree_not_found",
        ),
        (
            "remove",
            json!({"workspace_id": "w1", "force": true}),
            "not_linked_worktree",
        ),
    ] {
        s.refuses(&format!("worktree.{method}"), params, code);
    }
    s.check("workspace.list", json!({}), json!({"workspaces": [{}, {}]}));
}
