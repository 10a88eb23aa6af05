//! `/diff`, `/diff/expand` and the snapshot's `branch`.

use gothalo_testkit::{Phone, ReplayAgent, Reply, TestBridge};
use serde_json::{Value, json};

use super::Shop;

impl Shop {
    /// An agent in a subdirectory.
    async fn agent(&self) -> ReplayAgent {
        ReplayAgent::start(&self.bridge.backend, "claude", Some(&self.root.join("src"))).await
    }

    async fn get(&self, route: &str, agent: &ReplayAgent, query: &str) -> Reply {
        let path = format!("{route}?pane={}&{query}", agent.pane);
        self.bridge.phone.get(&path).await
    }
}

fn column<'a>(rows: &'a Value, key: &str) -> Vec<&'a str> {
    let rows = rows.as_array().unwrap().iter();
    rows.map(|row| row[key].as_str().unwrap()).collect()
}

#[tokio::test]
async fn a_home_that_is_a_repository_does_not_show_the_bridges_own_files() {
    let shop = Shop::open().await;
    shop.git("init -b main ..");
    shop.bridge
        .home
        .write(".gothalo/config.json", "the admin token");
    shop.bridge.home.write("notes.txt", "a note");
    let agent = shop.bridge.agent("claude").await;

    let diff = shop.get("/diff", &agent, "").await.text;
    assert!(
        diff.contains("a note") && !diff.contains(".gothalo"),
        "{diff}"
    );
    let lines = "path=.gothalo/config.json&start=1&count=5";
    assert_ne!(shop.get("/diff/expand", &agent, lines).await.status, 200);
}

#[tokio::test]
async fn a_diff_has_the_shape_that_the_app_reads() {
    let shop = Shop::open().await;
    let agent = shop.agent().await;
    shop.write("src/cart.rs", "one\n2\nthree\n");
    shop.write("notes.txt", "hello\n");
    let mut expected = json!({
        "branch": "main",
        "git": {
            "repo": true, "root": shop.root, "branch": "main", "default_branch": "main",
            "default_ref": "refs/heads/main", "remote": "", "upstream": "", "ahead": 0, "behind": 0,
            "dirty": true, "changed": 2,
        },
        "files": [
            { "path": "src/cart.rs", "status": "modified", "additions": 1, "deletions": 1,
              "diff": shop.git("diff HEAD") },
            { "path": "notes.txt", "status": "untracked", "additions": 1, "deletions": 0,
              "diff": "--- /dev/null\n+++ b/notes.txt\n@@ -0,0 +1 @@\n+hello" },
        ],
    });
    for query in ["", "context=0", "base=&path="] {
        assert_eq!(shop.get("/diff", &agent, query).await.json(), expected);
    }
    expected["files"] = json!([]);
    for query in ["context=1", "context=true"] {
        assert_eq!(shop.get("/diff", &agent, query).await.json(), expected);
    }
}

#[tokio::test]
async fn outside_a_repository_every_field_is_empty() {
    let shop = Shop::open().await;
    let agent = shop.bridge.agent("claude").await;
    let git = json!({
        "repo": false, "root": "", "branch": "", "default_branch": "", "default_ref": "",
        "remote": "", "upstream": "", "ahead": 0, "behind": 0, "dirty": false, "changed": 0,
    });
    let expected = json!({ "branch": "", "git": git, "files": [] });
    assert_eq!(shop.get("/diff", &agent, "").await.json(), expected);
}

#[tokio::test]
async fn committed_work_is_reviewed_from_a_base() {
    let shop = Shop::open().await;
    let agent = shop.agent().await;
    shop.git("switch -c fix/cart");
    for (path, subject) in [("src/cart.rs", "Cart"), ("café.txt", "Menu")] {
        shop.write(path, "new\n");
        shop.git("add .");
        shop.git(&format!("commit -m {subject}"));
    }
    let diff = async |query: &str| shop.get("/diff", &agent, query).await.json();
    assert_eq!(diff("").await["files"], json!([]));

    let branch = diff("base=branch").await;
    assert_eq!(
        column(&branch["files"], "diff").join("\n"),
        shop.git("diff main")
    );
    assert_eq!(column(&branch["commits"], "subject"), ["Menu", "Cart"]);
    assert_eq!(branch["base"], shop.git("rev-parse main"));

    let last = diff(&format!("base={}", column(&branch["commits"], "sha")[1])).await;
    assert_eq!(column(&last["files"], "path"), ["café.txt"]);
    let one = diff("base=branch&path=caf%C3%A9.txt").await;
    assert_eq!(one["files"], json!([branch["files"][0]]));
    let list = diff("base=branch&files_only=1").await;
    assert_eq!(column(&list["files"], "diff"), ["", ""]);
    assert_eq!(list["files"][1]["deletions"], 3);
}

#[tokio::test]
async fn a_named_session_has_its_diffs_too() {
    let mut shop = Shop::open().await;
    let lab = shop.bridge.add_session("lab").await;
    let agent = ReplayAgent::start(&lab, "claude", Some(&shop.root)).await;
    assert_eq!(shop.get("/diff", &agent, "").await.json()["branch"], "main");
}

#[tokio::test]
async fn each_failure_of_a_diff_has_its_status() {
    let shop = Shop::open().await;
    let agent = shop.agent().await;
    let shell = shop.bridge.backend.shell(Some(&shop.root)).await;
    let phone = &shop.bridge.phone;
    for route in ["/diff?path=src/cart.rs", "/diff/expand?path=src/cart.rs"] {
        for (pane, status) in [
            ("", 400),
            (shell.as_str(), 404),
            ("w9:p9", 404),
            ("nowhere/w1:p1", 404),
        ] {
            assert_eq!(
                phone.get(&format!("{route}&pane={pane}")).await.error().0,
                status,
                "{pane}"
            );
        }
        assert_eq!(phone.get(route).await.error().0, 400);
        let stranger = Phone::new(&phone.addr, "");
        assert_eq!(
            stranger
                .get(&format!("{route}&pane={}", agent.pane))
                .await
                .status,
            401
        );
    }
    for (query, status) in [
        ("base=nothing", 404),
        ("base=:/First", 400),
        ("path=../x", 400),
    ] {
        assert_eq!(
            shop.get("/diff", &agent, query).await.error().0,
            status,
            "{query}"
        );
    }
    shop.git("branch -m unusual");
    let reply = shop.get("/diff", &agent, "base=branch").await;
    assert_eq!(
        reply.error(),
        (409, "the repository's default branch is unknown")
    );
    shop.write(".git/index", "damaged");
    let reply = shop.get("/diff", &agent, "").await;
    assert!(matches!(reply.error(), (502, line) if line.starts_with("could not read the index")));
}

#[tokio::test]
async fn a_bridge_without_git_says_so() {
    let bridge = TestBridge::start().await;
    let agent = bridge.agent("claude").await;
    let reply = bridge
        .phone
        .get(&format!("/diff?pane={}", agent.pane))
        .await;
    assert_eq!(reply.error(), (503, "this bridge was built without git"));
}

#[tokio::test]
async fn expansion_forgives_its_numbers() {
    let shop = Shop::open().await;
    let agent = shop.agent().await;
    for (range, start, lines, eof) in [
        ("start=2&count=5", 2, json!(["two", "three"]), true),
        ("", 1, json!(["one"]), false),
        ("start=-4&count=many", 1, json!(["one"]), false),
        ("start=99999999999999999999999", 4, json!([]), true),
    ] {
        let reply = shop
            .get("/diff/expand", &agent, &format!("path=src/cart.rs&{range}"))
            .await;
        let expected = json!({ "path": "src/cart.rs", "start": start, "lines": lines, "eof": eof, "total": 3 });
        assert_eq!(reply.json(), expected);
    }
}

#[tokio::test]
async fn expansion_refuses_what_no_diff_shows() {
    let shop = Shop::open().await;
    let agent = shop.agent().await;
    shop.write(".env", "KEY=1\n");
    shop.write("logo.png", b"\x89PNG");
    std::os::unix::fs::symlink("../.gitconfig", shop.root.join("link")).unwrap();
    for (status, paths) in [
        (
            400,
            &[
                "",
                "../.gitconfig",
                "%2e%2e%2f.gitconfig",
                "/shop/src/cart.rs",
                "a%00",
            ][..],
        ),
        (404, &[".env", ".git/config", "link", "src", "cart.rs"]),
        (415, &["logo.png"]),
    ] {
        for path in paths {
            let reply = shop
                .get("/diff/expand", &agent, &format!("path={path}"))
                .await;
            assert_eq!(reply.error().0, status, "{path}");
        }
    }
}

#[tokio::test]
async fn the_snapshot_follows_a_change_of_branch() {
    let shop = Shop::open().await;
    let agent = shop.agent().await;
    let phone = &shop.bridge.phone;
    phone
        .agent_when(&agent.pane, |row| row["branch"] == "main")
        .await;
    shop.git("switch -c fix/cart");
    phone
        .agent_when(&agent.pane, |row| row["branch"] == "fix/cart")
        .await;
}
