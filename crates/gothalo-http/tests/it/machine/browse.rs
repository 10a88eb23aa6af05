//! `/browse`.

use std::fs::create_dir_all;
use std::os::unix::fs::symlink;

use gothalo_testkit::{Home, TestBridge, eventually};
use serde_json::json;

use super::{add_files, column, with_files};

#[tokio::test]
async fn home_is_listed_without_files_or_links_that_lead_nowhere_or_away() {
    let (mut bridge, away) = (with_files().await, Home::default());
    let home = bridge.home.path().display().to_string();
    for file in [
        "w/shop/.git/HEAD",
        "w/Tree/.git",
        "w/café/a",
        "w/.cache/x/a",
        "w/notes.txt",
    ] {
        bridge.home.write(file, "");
    }
    let links = [
        ("alias", "shop"),
        ("dangling", "gone"),
        ("file", "notes.txt"),
        ("loop", "loop"),
    ];
    for (name, target) in links
        .into_iter()
        .chain([("away", away.path().to_str().unwrap())])
    {
        symlink(target, format!("{home}/w/{name}")).unwrap();
    }
    bridge
        .backend
        .shell(Some(format!("{home}/w/shop").as_ref()))
        .await;
    let phone = bridge.phone.clone();
    let list = async |query: &str| phone.get(&format!("/browse?path={home}{query}")).await;
    let listing = eventually("the workspace", async || {
        Some(list("/w/").await.json())
            .filter(|it| it["entries"][1]["open_workspace_id"].is_string())
    })
    .await;
    let path = |name| format!("{home}/w/{name}");
    assert_eq!(
        listing,
        json!({
            "path": format!("{home}/w"), "parent": home, "is_repo": false,
            "roots": [{ "path": home, "label": "Home", "kind": "home" }],
            "entries": [
                { "name": "Tree", "path": path("Tree"), "is_repo": true, "is_symlink": false },
                { "name": "alias", "path": path("alias"), "is_repo": true, "is_symlink": true, "open_workspace_id": "w1" },
                { "name": "café", "path": path("café"), "is_repo": false, "is_symlink": false },
                { "name": "shop", "path": path("shop"), "is_repo": true, "is_symlink": false, "open_workspace_id": "w1" },
            ],
            "truncated": false, "limit": 500,
        })
    );
    let alias = list("/w/Tree/../alias").await.json();
    assert_eq!(
        [
            &alias["path"],
            &alias["is_repo"],
            &alias["open_workspace_id"]
        ],
        [&json!(path("shop")), &json!(true), &json!("w1")]
    );
    assert_eq!(
        column(&list("/w&hidden=1").await.json()["entries"], "name")[0],
        ".cache"
    );
    assert_eq!(
        column(&list("/w/.cache").await.json()["entries"], "name"),
        ["x"]
    );

    for missing in [
        "/w/gone",
        "/w/notes.txt",
        "/w/notes.txt/x",
        "/w/dangling",
        "/w/loop",
    ] {
        assert_eq!(list(missing).await.error().0, 404, "{missing}");
    }
    let refused = list("/..").await;
    assert_eq!(refused.error().0, 403);
    for outside in [
        "/w/away",
        "/w/away/bin",
        "/w/away/gone",
        "/../gone",
        "/gone/../../x",
        "-sibling",
    ] {
        assert_eq!(list(outside).await.error(), refused.error(), "{outside}");
    }
    for malformed in ["w", "~", "/a%00b"] {
        assert_eq!(
            phone
                .get(&format!("/browse?path={malformed}"))
                .await
                .error()
                .0,
            400
        );
    }

    bridge.backend.stop().await;
    let first = phone.get("/browse?path=").await.json();
    assert_eq!([&first["path"], &first["parent"]], [&*home, ""]);
}

#[tokio::test]
async fn the_parents_of_workspaces_in_every_session_are_roots_unless_above_home() {
    let (mut bridge, away) = (with_files().await, Home::default());
    let lab = bridge.add_session("lab").await;
    for project in ["b/shop", "b/deep/er", "a/site", ""] {
        let dir = away.path().join(project);
        create_dir_all(&dir).unwrap();
        lab.shell(Some(&dir)).await;
    }
    let projects = away.path().join("a").display().to_string();
    let listing = eventually("the roots", async || {
        let reply = bridge.phone.get(&format!("/browse?path={projects}")).await;
        (reply.status == 200).then(|| reply.json())
    })
    .await;
    assert_eq!(column(&listing["roots"], "label"), ["Home", "a", "b"]);
    assert_eq!(
        column(&listing["roots"], "kind"),
        ["home", "project", "project"]
    );
    assert_eq!(column(&listing["entries"], "open_workspace_id"), ["lab/w3"]);
    assert_eq!(listing["parent"], "");
}

#[tokio::test]
async fn a_listing_is_cut_only_when_a_501st_directory_exists() {
    let bridge = with_files().await;
    let many = bridge
        .home
        .write("many/zz.txt", "")
        .parent()
        .unwrap()
        .to_owned();
    symlink("gone", many.join("zz")).unwrap();
    for (count, truncated) in [(500, false), (501, true)] {
        (0..count).for_each(|n| create_dir_all(many.join(format!("{n:03}"))).unwrap());
        let listing = bridge
            .phone
            .get(&format!("/browse?path={}", many.display()))
            .await
            .json();
        let names = column(&listing["entries"], "name");
        assert_eq!(
            (names.len(), names[499], &listing["truncated"]),
            (500, "499", &json!(truncated))
        );
    }
}

#[tokio::test]
async fn with_no_home_and_no_workspace_there_is_nothing_to_browse() {
    let bridge = TestBridge::start_with(|config, home| {
        add_files(config, home);
        config.environment.set("HOME", "");
    })
    .await;
    assert_eq!(
        bridge.phone.get("/browse").await.error(),
        (
            503,
            "there is no home directory or open workspace to browse"
        )
    );
}
