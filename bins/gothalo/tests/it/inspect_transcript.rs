//! `gothalo inspect transcript`.

use serde_json::Value;

use crate::program;

const RECORDING: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../crates/gothalo-core/tests/transcripts/codex/bare.jsonl"
);

#[tokio::test]
async fn it_prints_one_entry_a_line() {
    let printed = program()
        .stdout(&["inspect", "transcript", "--kind", "Codex", RECORDING])
        .await;
    let entries: Vec<Value> = printed.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(entries.len(), 10);
    assert_eq!(
        [&entries[0]["text"], &entries[3]["tool"]["command"]],
        ["Tour. [tour]", "touch marker.txt"]
    );
    assert_eq!(entries[4]["result"]["for_id"], entries[3]["tool"]["id"]);
}

#[tokio::test]
async fn it_names_the_file_and_what_is_wrong_with_it() {
    let program = program();
    for (kind, path, cause) in [
        ("claude", "missing.jsonl", "no such file"),
        ("pi", ".", "not a regular file"),
        ("hermes", RECORDING, "not a database"),
    ] {
        let complaint = program
            .failure(&["inspect", "transcript", "--kind", kind, path])
            .await;
        assert!(
            complaint.contains(path) && complaint.contains(cause),
            "{complaint}"
        );
    }
}
