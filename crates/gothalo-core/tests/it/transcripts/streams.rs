//! The backlog, pages, resuming, and following a pane from one session to the next.

use std::os::unix::fs::FileExt;
use std::sync::Arc;

use gothalo_core::transcript::{Entry, Locator, StreamRequest};
use serde_json::json;

use super::home::{CWD, Client, Home, agent, append, numbered, texts, user};

/// Checks that these are exactly the numbered entries in `seqs`.
fn assert_run(entries: &[Arc<Entry>], seqs: std::ops::Range<u64>) {
    let found: Vec<_> = entries
        .iter()
        .map(|entry| (entry.seq, entry.text.clone()))
        .collect();
    assert_eq!(
        found,
        seqs.map(|seq| (seq, seq.to_string())).collect::<Vec<_>>()
    );
}

async fn resume(home: &Home, session: &str, seq: u64) -> Client {
    let mut request = StreamRequest::new("w1:p1");
    request.resume = Some((session.into(), seq));
    home.view_with(agent("claude", "s"), request).await
}

#[tokio::test]
async fn the_newest_page_comes_first_and_older_ones_on_request() {
    let home = Home::new();
    home.claude("s", numbered(1..=2_000));
    let mut client = home.view(agent("claude", "s")).await;
    assert_eq!(
        json!(client.hello),
        json!({"protocol": 5, "pane": "w1:p1", "agent_kind": "claude", "session_id": "s", "backlog_count": 150,
            "total": 2_000, "oldest_loaded_seq": 1_851, "has_older": true, "has_more": true})
    );
    assert_run(&client.backlog, 1_851..2_001);
    for (before, limit, seqs) in [
        (1_851, None, 1_701..1_851),
        (900, Some(-3), 750..900),
        (900, Some(i64::MAX), 400..900),
        (4, Some(10), 1..4),
        (i64::MAX, Some(2), 1_999..2_001),
        (1, None, 0..0),
        (i64::MIN, None, 0..0),
    ] {
        let (entries, end) = client.page(before, limit).await;
        assert_eq!(
            end,
            json!({"type": "page_complete", "requested_before_seq": before, "oldest_loaded_seq": seqs.start, "has_older": seqs.start > 1})
        );
        assert_run(&entries, seqs);
    }
}

#[tokio::test]
async fn viewers_share_one_reader_and_miss_nothing_in_a_burst() {
    let home = Home::new();
    let file = home.claude("s", numbered(1..=1));
    let (mut one, mut other) = (
        home.view(agent("claude", "s")).await,
        home.view(agent("claude", "s")).await,
    );
    assert!(Arc::ptr_eq(&one.backlog[0], &other.backlog[0]));
    append(&file, numbered(2..=1_500));
    // The second does not read until the first has everything.
    for client in [&mut one, &mut other] {
        for seq in 2..=1_500 {
            assert_eq!(client.said().await, (seq, seq.to_string()));
        }
    }
}

#[tokio::test]
async fn reopening_and_paging_do_not_read_the_whole_file_again() {
    let home = Home::new();
    let file = home.claude("s", numbered(1..=5_000));
    drop(home.view(agent("claude", "s")).await);
    // Anything that counted the lines again would now find fewer.
    let blanked = numbered(1_001..=2_000).len();
    let writer = std::fs::File::options().write(true).open(&file).unwrap();
    writer
        .write_all_at(&vec![b'\n'; blanked], numbered(1..=1_000).len() as u64)
        .unwrap();
    append(&file, numbered(5_001..=5_001));
    let mut client = home.view(agent("claude", "s")).await;
    assert_run(&client.backlog, 4_852..5_002);
    assert_run(&client.page(4_000, None).await.0, 3_850..4_000);
}

#[tokio::test]
async fn a_client_that_returns_gets_only_what_it_missed() {
    let home = Home::new();
    let file = home.claude("s", numbered(1..=1_000));
    for seq in [1_000, 997, 100, 0] {
        let client = resume(&home, "s", seq).await;
        assert_eq!(client.hello.after_seq, Some(seq));
        assert_run(&client.backlog, seq + 1..1_001);
    }
    let mut client = resume(&home, "s", 1_000).await;
    append(&file, numbered(1_001..=1_001));
    assert_eq!(client.said().await, (1_001, "1001".into()));
}

#[tokio::test]
async fn numbers_that_cannot_be_trusted_get_the_whole_backlog() {
    let home = Home::new();
    home.claude("s", numbered(1..=9));
    for (session, seq) in [("another", 5), ("", 5), ("s", 10)] {
        let client = resume(&home, session, seq).await;
        assert_eq!((client.hello.after_seq, client.backlog.len()), (None, 9));
    }
    home.claude("s", numbered(11..=17));
    let client = resume(&home, "s", 5).await;
    assert_eq!((client.hello.after_seq, client.backlog.len()), (None, 7));
}

#[tokio::test]
async fn the_stream_follows_the_pane_into_each_new_session() {
    let home = Home::new();
    let first = home.claude("first", numbered(1..=2));
    let mut client = home.view(agent("claude", "first")).await;

    client
        .locator
        .send_replace(Some(agent("claude", "cleared")));
    assert_eq!(client.session_change().await, ["first", "cleared"]);
    assert_eq!(
        (&*client.hello.session_id, client.hello.total),
        ("cleared", 0)
    );
    append(&first, numbered(3..=3));
    home.claude("cleared", user("fresh"));
    assert_eq!(client.said().await, (1, "fresh".into()));

    client.locator.send_replace(Some(agent("claude", "first")));
    assert_eq!(client.session_change().await, ["cleared", "first"]);
    assert_run(&client.backlog, 1..4);
}

#[tokio::test]
async fn the_old_stream_runs_on_while_there_is_no_new_session_to_show() {
    let home = Home::new();
    let file = home.claude("s", "");
    let mut client = home.view(agent("claude", "s")).await;
    for (locator, seq) in [
        None,
        Some(agent("hermes", "unknown")),
        Some(Locator::new("claude", CWD)),
    ]
    .into_iter()
    .zip(1..)
    {
        home.claude("neighbour", user("not mine"));
        client.locator.send_replace(locator);
        assert!(client.page(1, None).await.0.is_empty());
        append(&file, user("mine").replace(CWD, "/moved"));
        assert_eq!(client.said().await, (seq, "mine".into()));
    }
}

#[tokio::test]
async fn an_id_that_arrives_late_changes_the_session_only_if_it_is_another() {
    let home = Home::new();
    let file = home.claude("s", user("one"));
    let (mut same, mut other) = (
        home.view(Locator::new("claude", CWD)).await,
        home.view(Locator::new("claude", CWD)).await,
    );
    assert_eq!(
        (&*same.hello.session_id, texts(&same.backlog)),
        ("", vec!["one"])
    );
    other.locator.send_replace(Some(agent("claude", "t")));
    assert_eq!(other.naming().await, "s");
    assert_eq!(other.session_change().await, ["s", "t"]);
    same.locator.send_replace(Some(agent("claude", "s")));
    append(&file, user("two"));
    assert_eq!(same.said().await, (2, "two".into()));
}

#[tokio::test]
async fn an_agent_that_never_reports_an_id_is_followed_from_one_named_session_to_another() {
    let home = Home::new();
    let first = std::fs::File::open(home.claude("first", user("one"))).unwrap();
    first.set_modified(std::time::UNIX_EPOCH).unwrap();
    let mut client = home.view(Locator::new("claude", CWD)).await;
    home.claude("cleared", user("fresh"));
    assert_eq!(client.naming().await, "first");
    assert_eq!(client.session_change().await, ["first", "cleared"]);
    assert_eq!(texts(&client.backlog), ["fresh"]);
}
