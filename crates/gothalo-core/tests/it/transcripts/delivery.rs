//! A message is delivered when it shows up in the agent's own conversation, and not before.

use gothalo_core::transcript::Locator;
use serde_json::json;
use tokio::sync::watch;

use super::home::{CWD, Home, agent, append, lines, soon};

/// The person's words, as recorded this many seconds from now.
fn said(text: &str, seconds: i64) -> String {
    let time = jiff::Timestamp::now() + jiff::SignedDuration::from_secs(seconds);
    lines(&[json!({"type": "user", "cwd": CWD, "timestamp": time, "message": {"content": text}})])
}

#[tokio::test]
async fn only_the_persons_later_message_counts_and_only_once() {
    let (home, locator) = (Home::new(), agent("claude", "s"));
    let file = home.claude("s", said("go on", -5));
    let (_sender, locators) = watch::channel(Some(locator.clone()));
    let bookmarks = [
        home.transcripts.bookmark(&locator).await,
        home.transcripts.bookmark(&locator).await,
    ];
    let echo = lines(&[json!({"type": "assistant", "message": {"content": "go on"}})]);
    append(
        &file,
        echo + &said("go on then", 0) + &said("go\non", 0) + &said("go on", 0),
    );
    for (bookmark, seq) in bookmarks.into_iter().zip([4, 5]) {
        let entry = soon(
            home.transcripts
                .delivered(bookmark, locators.clone(), " go on\r"),
        )
        .await;
        assert_eq!(entry.unwrap().seq, seq);
    }
}

#[tokio::test]
async fn a_first_message_is_found_in_the_session_that_it_starts() {
    let (home, fresh) = (Home::new(), Locator::new("claude", CWD));
    let (sender, locators) = watch::channel(Some(fresh.clone()));
    let bookmark = home.transcripts.bookmark(&fresh).await;
    let (entry, ()) = tokio::join!(
        soon(home.transcripts.delivered(bookmark, locators, "hello")),
        async {
            home.claude("s", said("hello", -3_600) + &said("hello", 0));
            sender.send_replace(Some(agent("claude", "s")));
        }
    );
    assert_eq!(entry.unwrap().seq, 2);
}

#[tokio::test]
async fn a_message_that_never_shows_is_never_delivered() {
    let (home, locator) = (Home::new(), agent("claude", "s"));
    home.claude("s", said("lost", -5));
    let bookmark = home.transcripts.bookmark(&locator).await;
    let (_, locators) = watch::channel(Some(locator));
    assert_eq!(
        soon(home.transcripts.delivered(bookmark, locators, "lost")).await,
        None
    );
}
