//! Stores in another program's SQLite database, while that program writes to it.

use gothalo_core::transcript::{self, Locator, TranscriptError};
use rusqlite::{Connection, params};
use serde_json::{Value, json};

use super::home::{CWD, Home, agent, read_path, texts};

const HERMES: &str = ".hermes/state.db";
const OPENCODE: &str = ".local/share/opencode/opencode.db";

fn hermes(home: &Home) -> Connection {
    let db = home.database(HERMES, "hermes/tour.sql");
    db.execute("INSERT INTO sessions (id) VALUES ('s')", [])
        .unwrap();
    db
}

fn say(db: &Connection, role: &str, content: &str) {
    let sql = "INSERT INTO messages (session_id, role, content, timestamp) VALUES ('s', ?1, ?2, 1800000000.5)";
    db.execute(sql, [role, content]).unwrap();
}

/// A session of OpenCode 1 in which the model is writing message `m`.
fn opencode(home: &Home) -> Connection {
    let db = home.database(OPENCODE, "opencode/parts.sql");
    db.execute("INSERT INTO session (id) VALUES ('s')", [])
        .unwrap();
    db.execute(r#"INSERT INTO message VALUES ('m', 's', 0, 0, '{"role":"assistant","time":{"created":1500}}')"#, []).unwrap();
    db
}

fn part(db: &Connection, id: &str, data: Value) {
    let sql = "INSERT INTO part VALUES (?1, 'm', 's', 0, ?3, ?2) ON CONFLICT (id) DO UPDATE SET data = ?2";
    db.execute(
        sql,
        params![
            id,
            data.to_string(),
            jiff::Timestamp::now().as_millisecond()
        ],
    )
    .unwrap();
}

fn tool(call: &str, status: &str) -> Value {
    json!({"type": "tool", "tool": "bash", "callID": call, "state": {"status": status, "input": {"command": "ls"}, "output": "out"}})
}

#[tokio::test]
async fn hermes_is_followed_without_ever_blocking_it() {
    let home = Home::new();
    let db = hermes(&home);
    db.busy_timeout(std::time::Duration::ZERO).unwrap();
    let mut client = home.view(agent("hermes", "s")).await;
    for seq in 1..=10 {
        say(&db, "user", "again");
        assert_eq!(client.said().await, (seq, "again".into()));
    }
    // A reader that held a transaction open would keep the log from being emptied.
    db.busy_timeout(std::time::Duration::from_secs(30)).unwrap();
    assert_eq!(
        db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0)),
        Ok(0)
    );

    db.execute_batch("BEGIN IMMEDIATE").unwrap();
    say(&db, "narrator", "uncommitted");
    assert_eq!(home.view(agent("hermes", "s")).await.hello.total, 10);
    db.execute_batch("COMMIT").unwrap();
    let entry = client.live().await;
    assert_eq!(
        (&*entry.text, entry.parsed, &*entry.ts),
        ("uncommitted", false, "2027-01-15T08:00:00Z")
    );
}

#[tokio::test]
async fn reading_leaves_the_database_as_it_was() {
    let home = Home::new();
    say(
        &hermes(&home),
        "user",
        "\0json:[{\"type\":\"text\",\"text\":\"Look\"},{\"type\":\"image_url\"}]",
    );
    let before = std::fs::read(home.path(HERMES)).unwrap();
    assert_eq!(
        texts(&home.view(agent("hermes", "s")).await.backlog),
        ["Look", "[image]"]
    );
    assert!(std::fs::read(home.path(HERMES)).unwrap() == before);
}

#[tokio::test]
async fn a_message_that_was_undone_makes_room_for_the_next() {
    let home = Home::new();
    let db = hermes(&home);
    say(&db, "user", "kept");
    say(&db, "user", "undone");
    let mut client = home.view(agent("hermes", "s")).await;
    db.execute(
        "UPDATE messages SET active = 0 WHERE content = 'undone'",
        [],
    )
    .unwrap();
    say(&db, "user", "instead");
    assert_eq!(client.said().await, (3, "instead".into()));
    assert_eq!(
        texts(&home.view(agent("hermes", "s")).await.backlog),
        ["kept", "instead"]
    );
}

#[tokio::test]
async fn a_hermes_session_is_found_in_any_profile() {
    let home = Home::new();
    say(&hermes(&home), "user", "in the profile");
    std::fs::rename(
        home.path(HERMES),
        home.path(".hermes/profiles/work/state.db"),
    )
    .unwrap();
    home.database(HERMES, "hermes/tour.sql");
    assert_eq!(
        texts(&home.view(agent("hermes", "s")).await.backlog),
        ["in the profile"]
    );
}

#[tokio::test]
async fn a_database_needs_an_id_that_it_knows() {
    let home = Home::new();
    let unknown = [
        agent("hermes", "t"),
        Locator::new("hermes", CWD),
        agent("opencode", "t"),
        Locator::new("opencode", CWD),
    ];
    for _ in 0..2 {
        for locator in &unknown {
            assert!(matches!(
                home.transcripts.open(locator).await,
                Err(TranscriptError::NotFound)
            ));
        }
        if !home.path(HERMES).exists() {
            drop((hermes(&home), opencode(&home)));
        }
    }
    let several = transcript::read_store("hermes", &home.path(HERMES), None)
        .err()
        .unwrap();
    assert!(matches!(several, TranscriptError::SeveralSessions(ids) if ids.len() == 3));
    home.write(HERMES, "This is not a database, whatever its name says.");
    assert!(
        !home
            .transcripts
            .open(&agent("hermes", "s"))
            .await
            .err()
            .unwrap()
            .is_unavailable()
    );
}

#[tokio::test]
async fn opencodes_prose_is_sent_only_whole_and_before_the_call_that_follows_it() {
    let home = Home::new();
    let db = opencode(&home);
    part(
        &db,
        "p1",
        json!({"type": "text", "text": "Half", "time": {"start": 1}}),
    );
    part(&db, "p2", tool("c", "running"));
    let mut client = home.view(agent("opencode", "s")).await;
    assert_eq!(client.hello.total, 0);
    part(
        &db,
        "p1",
        json!({"type": "text", "text": "Half and half", "time": {"start": 1, "end": 2}}),
    );
    let entry = client.live().await;
    assert_eq!(
        [&entry.id, &entry.parent_id, &entry.text, &entry.ts],
        ["p1", "m", "Half and half", "1970-01-01T00:00:01Z"]
    );
    assert_eq!(client.live().await.id, "p2#call");
}

#[tokio::test]
async fn a_call_sent_while_running_gets_its_result() {
    let home = Home::new();
    let db = opencode(&home);
    part(&db, "p1", tool("slow", "running"));
    part(&db, "p2", tool("quick", "pending"));
    let mut client = home.view(agent("opencode", "s")).await;
    assert_eq!(client.hello.total, 1);
    part(&db, "p2", tool("quick", "completed"));
    assert_eq!(
        [&client.live().await.id, &client.live().await.id],
        ["p2#call", "p2#result"]
    );
    part(&db, "p1", tool("slow", "error"));
    assert_eq!(
        json!(client.live().await.result),
        json!({"for_id": "slow", "ok": false, "output_summary": "out"})
    );
    part(
        &db,
        "p3",
        json!({"type": "text", "text": "With no times, it is sent once it is quiet."}),
    );
    assert_eq!(client.live().await.id, "p3");
}

#[test]
fn prose_that_was_cut_off_shows_once_the_model_has_moved_on() {
    let home = Home::new();
    let db = opencode(&home);
    part(
        &db,
        "p1",
        json!({"type": "text", "text": "Cut off", "time": {"start": 1}}),
    );
    db.execute_batch(
        r#"INSERT INTO message VALUES ('n', 's', 0, 0, '{"role":"assistant","time":{"completed":3}}');
           INSERT INTO part VALUES ('p2', 'n', 's', 0, 0, '{"type":"text","text":"Next"}'), ('p3', 'n', 's', 0, 0, 'garbage');"#,
    )
    .unwrap();
    assert_eq!(
        texts(&read_path("opencode", &home.path(OPENCODE), Some("s"))),
        ["Cut off", "Next", "[unreadable record]"]
    );
}
