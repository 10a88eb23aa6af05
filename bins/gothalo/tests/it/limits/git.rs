//! A work tree far past the limits of a diff. `gothalo-git` tests each of them to the byte.

use std::fs::File;

use serde_json::json;

use super::{Bridge, MIB, assert_says};

#[tokio::test]
async fn a_huge_work_tree_is_cut_down_to_size() {
    let bridge = Bridge::start().await;
    let daemon = &bridge.daemon;
    let (home, phone) = (&daemon.program.home, &daemon.phone);
    let tracked = home.write("shop/a-tracked", "one\n");
    home.write("shop/a-long", "one\n");
    let root = tracked.parent().unwrap();
    home.write("shop/a-video.bin", "one\n");
    let pane = bridge.repository(root).await;
    home.write("shop/.git/info/attributes", "*.bin filter=lfs\n");
    home.write(
        ".gitconfig",
        "[filter \"lfs\"]\nprocess = git-lfs filter-process\n",
    );
    // These take up no disk.
    for path in [&tracked, &root.join("a-untracked")] {
        File::create(path).unwrap().set_len(64 << 30).unwrap();
    }
    let video = File::create(root.join("a-video.bin")).unwrap();
    video.set_len((1 << 30) + 1).unwrap();
    home.write("shop/a-long", format!("{:99}\n", "line").repeat(50_000));
    for number in 0..3000 {
        home.write(&format!("shop/new/{number}"), "x".repeat(2000));
    }

    let path = format!("/diff?pane={pane}");
    let diff = bridge.case("a diff", phone.get(&path)).await.json();
    let files = diff["files"].as_array().unwrap();
    assert_eq!((files.len(), &diff["files_omitted"]), (3000, &json!(4)));
    assert_eq!(files[0]["truncated"], true);
    assert_eq!(files[1]["note"], "it is over 32 MiB");
    let video = files.iter().find(|file| file["path"] == "a-video.bin");
    assert_eq!(video.unwrap()["note"], "it is over 1024 MiB");
    let patches = files.iter().map(|file| file["diff"].as_str().unwrap());
    let shown = patches.filter(|patch| !patch.starts_with("Binary file not shown"));
    let lengths = shown.map(|patch| patch.trim_end_matches("… (truncated)").len());
    let bytes = lengths.sum::<usize>();
    assert!((3 * MIB..=4 * MIB).contains(&bytes), "{bytes}");

    for file in ["a-long", "a-untracked"] {
        let path = format!("/diff/expand?pane={pane}&path={file}&start=1&count=1");
        let reply = bridge.case("an excerpt", phone.get(&path)).await;
        assert_eq!(reply.error().0, 415);
        assert_says(&reply.text, "4 MiB");
    }
}
