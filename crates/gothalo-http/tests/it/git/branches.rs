//! `/branch-info` and `/branch-delete`.

use gothalo_testkit::{Phone, Reply};
use serde_json::{Value, json};

use super::Shop;

impl Shop {
    /// Opens a worktree on a new branch. Gives its workspace and its path.
    async fn worktree(&self, branch: &str) -> (String, String) {
        let params = json!({ "cwd": self.root, "branch": branch });
        let made = self.bridge.backend.call("worktree.create", params).await;
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        (
            text(&made["workspace"]["workspace_id"]),
            text(&made["worktree"]["path"]),
        )
    }

    async fn info(&self, workspace: &str) -> Reply {
        let path = format!("/branch-info?workspace_id={workspace}");
        self.bridge.phone.get(&path).await
    }

    /// The reason that a workspace's branch cannot be deleted, with the rest of the answer.
    async fn blocked(&self, workspace: &str) -> (String, Value) {
        let info = self.info(workspace).await.json();
        assert_eq!(info["deletable"], false, "{info}");
        (info["blocked_reason"].as_str().unwrap().to_owned(), info)
    }

    async fn delete(&self, mut body: Value) -> Reply {
        let fields = body.as_object_mut().unwrap();
        fields.entry("repo_root").or_insert(json!(self.root));
        self.bridge.phone.post("/branch-delete", body).await
    }
}

#[tokio::test]
async fn a_worktrees_branch_is_checked_then_deleted_after_it() {
    let shop = Shop::open().await;
    let (workspace, path) = shop.worktree("fix/cart").await;
    let tip = shop.git("rev-parse main");
    let expected = json!({
        "workspace_id": workspace, "repo_root": shop.root, "checkout_path": path, "branch": "fix/cart",
        "tip": tip, "default_branch": "main", "is_default": false, "checked_out_elsewhere": [],
        "merged": true, "merged_into": "main", "unmerged_commits": 0, "upstream": "",
        "deletable": true, "blocked_reason": "",
    });
    assert_eq!(shop.info(&workspace).await.json(), expected);

    let request = json!({ "branch": "fix/cart", "force": true, "tip": tip });
    let early = shop.delete(request.clone()).await.json_error();
    assert_eq!(early, (409, format!("fix/cart is checked out in {path}")));

    let remove = json!({ "workspace_id": workspace });
    shop.bridge.backend.call("worktree.remove", remove).await;
    let expected = json!({
        "branch": "fix/cart", "deleted": true, "forced": false, "merged": true, "merged_into": "main",
        "sha": shop.git("rev-parse --short main"), "upstream": "", "remote_deleted": false,
    });
    assert_eq!(shop.delete(request.clone()).await.json(), expected);
    assert_eq!(shop.git("branch"), "* main");
    assert_eq!(shop.delete(request).await.json_error().0, 404);
}

#[tokio::test]
async fn unmerged_work_needs_force_and_the_tip_that_was_shown() {
    let shop = Shop::open().await;
    let (workspace, path) = shop.worktree("work").await;
    shop.git(&format!("-C {path} commit --allow-empty -m One"));
    let info = shop.info(&workspace).await.json();
    let verdict = [
        &info["deletable"],
        &info["merged"],
        &info["unmerged_commits"],
    ];
    assert_eq!(json!(verdict), json!([true, false, 1]));
    shop.git(&format!("-C {path} commit --allow-empty -m Two"));
    shop.git(&format!("worktree remove {path}"));

    let unforced = shop.delete(json!({ "branch": "work" })).await.json_error();
    assert_eq!(unforced, (409, "work has 2 unmerged commits".into()));
    let stale = shop
        .delete(json!({ "branch": "work", "force": true, "tip": info["tip"] }))
        .await;
    assert_eq!(
        stale.json_error(),
        (409, "work has moved since it was checked".into())
    );
    let forced = shop
        .delete(json!({ "branch": "work", "force": true }))
        .await;
    assert_eq!(forced.json()["forced"], true);
}

#[tokio::test]
async fn nothing_to_offer_is_an_answer_with_a_reason() {
    let shop = Shop::open().await;
    let workspace_in = async |dir| {
        let pane = shop.bridge.backend.shell(dir).await;
        pane.as_str().split(':').next().unwrap().to_owned()
    };
    let (reason, info) = shop.blocked(&workspace_in(None).await).await;
    assert_eq!(
        (reason.as_str(), &info["branch"]),
        ("this workspace is not in a git repository", &json!(""))
    );
    let (reason, info) = shop.blocked(&workspace_in(Some(&shop.root)).await).await;
    assert_eq!(
        (reason.as_str(), &info["branch"]),
        ("this is the repository's main checkout", &json!("main"))
    );

    let (workspace, path) = shop.worktree("work").await;
    shop.git("switch --ignore-other-worktrees work");
    let (reason, info) = shop.blocked(&workspace).await;
    assert_eq!(
        reason,
        format!("work is checked out in {}", shop.root.display())
    );
    assert_eq!(info["checked_out_elsewhere"], json!([shop.root]));

    shop.git(&format!("-C {path} switch main"));
    let (reason, info) = shop.blocked(&workspace).await;
    assert_eq!(reason, "main is the default branch");
    assert_eq!(
        json!([info["is_default"], info["merged"]]),
        json!([true, false])
    );

    shop.git("branch -m main unusual");
    assert!(
        shop.blocked(&workspace)
            .await
            .0
            .contains("default branch is unknown")
    );
    shop.git(&format!("-C {path} switch --orphan unborn"));
    assert_eq!(
        shop.blocked(&workspace).await.0,
        "there is no local branch named unborn"
    );
    shop.git(&format!("-C {path} switch --detach work"));
    let (reason, info) = shop.blocked(&workspace).await;
    assert_eq!(reason, "this worktree is not on a branch");
    assert_eq!(info["checkout_path"], path);
}

#[tokio::test]
async fn a_workspace_of_a_named_session_keeps_its_id() {
    let mut shop = Shop::open().await;
    let lab = shop.bridge.add_session("lab").await;
    let made = lab
        .call(
            "worktree.create",
            json!({ "cwd": shop.root, "branch": "work" }),
        )
        .await;
    let workspace = format!(
        "lab/{}",
        made["workspace"]["workspace_id"].as_str().unwrap()
    );
    let info = shop.info(&workspace).await.json();
    assert_eq!(
        json!([info["workspace_id"], info["deletable"]]),
        json!([workspace, true])
    );
}

#[tokio::test]
async fn bad_requests_delete_nothing() {
    let mut shop = Shop::open().await;
    shop.git("branch work");
    let root = shop.root.to_str().unwrap();
    let home = shop.bridge.home.path().to_str().unwrap();
    for root in [
        "",
        "shop",
        &format!("{root}/"),
        &format!("{root}/src/.."),
        &format!("{root}/gone"),
        &format!("{root}\0"),
        home,
    ] {
        let reply = shop
            .delete(json!({ "repo_root": root, "branch": "work" }))
            .await;
        assert_eq!(reply.json_error().0, 400, "{root}");
    }
    for body in [
        json!({}),
        json!({ "branch": "" }),
        json!({ "branch": "-D" }),
        json!({ "branch": "work", "force": "yes" }),
    ] {
        assert_eq!(shop.delete(body).await.json_error().0, 400);
    }
    assert_eq!(
        shop.delete(json!({ "branch": "main", "force": true }))
            .await
            .json_error()
            .0,
        409
    );
    let phone = &shop.bridge.phone;
    assert_eq!(phone.get("/branch-delete").await.json_error().0, 405);
    let request = json!({ "repo_root": root, "branch": "work" });
    assert_eq!(
        Phone::new(&phone.addr, "")
            .post("/branch-delete", request)
            .await
            .error()
            .0,
        401
    );
    assert_eq!(shop.git("branch"), "* main\n  work");

    for (workspace, status) in [
        ("", 400),
        ("default/", 400),
        ("w99", 404),
        ("nowhere/w1", 404),
    ] {
        assert_eq!(
            shop.info(workspace).await.json_error().0,
            status,
            "{workspace}"
        );
    }
    shop.bridge.backend.stop().await;
    assert_eq!(shop.info("w1").await.json_error().0, 502);
}
