//! Stores that an earlier release wrote, that a later one wrote, and that are damaged.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use gothalo_core::{Bridge, BridgeConfig, Holder};
use gothalo_testkit::Home;
use rusqlite::Connection;
use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;

/// One for each format, oldest first.
const FIXTURES: &[&str] = &[include_str!("../stores/format-1.sql")];

async fn start(home: &Home) -> gothalo_core::Result<Bridge> {
    let (data, socket) = (home.path().join("data"), home.path().join("absent.sock"));
    Bridge::start(BridgeConfig::new(data, socket)).await
}

fn store_from(home: &Home, fixture: &str) -> PathBuf {
    let path = home.write("data/gothalo.db", "");
    let db = Connection::open(&path).unwrap();
    db.execute_batch("PRAGMA journal_mode = WAL").unwrap();
    db.execute_batch(fixture).unwrap();
    path
}

fn format_and_schema(home: &Home) -> (i64, Vec<String>) {
    let db = Connection::open(home.path().join("data/gothalo.db")).unwrap();
    let format = db.pragma_query_value(None, "user_version", |row| row.get(0));
    let query = "SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY name";
    let mut query = db.prepare(query).unwrap();
    let schema = query.query_map([], |row| row.get(0)).unwrap();
    (format.unwrap(), schema.map(Result::unwrap).collect())
}

#[tokio::test]
async fn the_store_of_every_format_keeps_its_devices_and_ends_up_as_a_new_one_does() {
    let fresh = Home::default();
    start(&fresh).await.unwrap().shutdown().await;
    let newest = format_and_schema(&fresh);
    assert_eq!(
        newest.0,
        FIXTURES.len() as i64,
        "each format needs a fixture"
    );

    for fixture in FIXTURES {
        let home = Home::default();
        let path = store_from(&home, fixture);
        // The timeline shows only the last three days.
        let recent = "UPDATE timeline SET at = unixepoch() * 1000";
        Connection::open(path).unwrap().execute(recent, []).unwrap();
        let changed = "store/*.sql and tests/stores differ; a released format takes a new entry";
        let bridge = start(&home).await.expect(changed);
        assert_eq!(format_and_schema(&home), newest, "{changed}");

        let names: Vec<_> = bridge.devices().into_iter().map(|it| it.name).collect();
        assert_eq!(names, ["Tablet", "Pixel"]);
        let pixel = bridge.authenticate("pixel-bearer").unwrap();
        let rules = bridge.alert_rules(&pixel, None).await.unwrap();
        assert_eq!(rules.muted_workspaces, ["lab/w2"]);
        let alert = bridge.alert_log(None, 1).await.unwrap().remove(0);
        assert_eq!((alert.to.as_str(), alert.deliveries.len()), ("blocked", 2));
        let entry = bridge.timeline(None, 1).await.unwrap().entries.remove(0);
        assert_eq!(
            (entry.from.unwrap(), entry.to),
            ("working".into(), "blocked".into())
        );
    }
}

/// The store and its journal. `-shm` is only an index of the journal, which every reader rebuilds.
fn files(path: &Path) -> BTreeMap<&'static str, Vec<u8>> {
    let read = |end| Some((end, fs::read(path.with_extension(end)).ok()?));
    ["db", "db-wal"].into_iter().filter_map(read).collect()
}

/// Runs `sql` as a bridge would that is then killed, so that the change is only in the journal.
fn in_journal(path: &Path, sql: &str) {
    let db = Connection::open(path).unwrap();
    db.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)
        .unwrap();
    db.execute_batch(sql).unwrap();
}

fn edit(path: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(path).unwrap();
    change(&mut bytes);
    fs::write(path, bytes).unwrap();
}

#[tokio::test]
async fn a_store_that_is_newer_or_damaged_is_refused_with_not_a_byte_changed() {
    type Harm = fn(&Path);
    let cases: [(&str, Harm); 8] = [
        ("from a newer gothalo", |path| {
            in_journal(path, "PRAGMA user_version = 99")
        }),
        ("its format is -1", |path| {
            in_journal(path, "PRAGMA user_version = -1")
        }),
        ("tables, but no format", |path| {
            in_journal(path, "PRAGMA user_version = 0")
        }),
        ("lacks the column timeline.", |path| {
            in_journal(path, "DROP TABLE timeline")
        }),
        ("is damaged", |path| {
            edit(path, |bytes| bytes.truncate(bytes.len() / 2))
        }),
        ("is damaged", |path| {
            edit(path, |bytes| bytes[5 * 4096..6 * 4096].fill(0xAA))
        }),
        // One changed letter, which only the table's index contradicts.
        ("is damaged", |path| {
            edit(path, |bytes| {
                let at = bytes.windows(13).position(|it| it == b"0c5e91abPixel");
                bytes[at.unwrap()] = b'1';
            });
        }),
        ("its journal is not", |path| {
            in_journal(path, "DELETE FROM timeline");
            edit(path, Vec::clear);
        }),
    ];
    for (complaint, harm) in cases {
        let home = Home::default();
        let path = store_from(&home, FIXTURES[0]);
        harm(&path);
        let before = files(&path);
        let refusal = start(&home).await.err().expect(complaint).to_string();
        assert!(refusal.contains(complaint), "{refusal}");
        assert!(files(&path) == before, "changed: {refusal}");
    }
}

#[tokio::test]
async fn a_second_bridge_is_told_which_process_holds_the_directory() {
    let home = Home::default();
    let data = home.path().join("data");
    assert_eq!(Holder::of(&data), None);
    let _first = start(&home).await.unwrap();
    let pid = std::process::id();
    assert_eq!(Holder::of(&data).unwrap().pid, pid);
    let refusal = start(&home).await.err().unwrap().to_string();
    assert!(refusal.contains(&format!("data: pid {pid} (")), "{refusal}");
}
