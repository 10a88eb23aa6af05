//! A store that holds as much as it keeps.

use rusqlite::Connection;
use rustix::process::Signal;
use serde_json::json;

use gothalo_testkit::eventually;

use super::Bridge;
use super::cap::{self, Cap};

/// Each table, what it keeps, and the columns and values of a row numbered `n`.
#[rustfmt::skip]
const TABLES: [(&str, i64, &str); 3] = [
    ("audit", 100_000, "(at, name, action, target, outcome) SELECT n, 'old', 'send', 'w9:p9', 'done'"),
    ("writes", 100_000, "(key_hash, request, started_at) SELECT randomblob(32), randomblob(32), unixepoch() * 1000"),
    ("alerts", 5000, "(at, pane, agent, title, to_state, decision, reason, ended_at) \
                      SELECT n, 'w9:p9', 'any', '', 'blocked', 'alerted', '', nullif(n, 1)"),
];

#[tokio::test]
async fn the_oldest_entry_key_and_decision_make_room_but_an_outstanding_alert_stays() {
    let mut bridge = Bridge::start().await;
    bridge.daemon.stop(Signal::TERM).await;
    let home = bridge.daemon.program.home.path();
    let db = Connection::open(home.join(".gothalo/gothalo.db")).unwrap();
    for (table, kept, row) in TABLES {
        let numbers = format!(
            "numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n <= {kept})"
        );
        let fill =
            format!("DELETE FROM {table}; WITH {numbers} INSERT INTO {table} {row} FROM numbers");
        db.execute_batch(&fill).unwrap();
    }
    let number = |query: String| {
        db.query_row(&query, [], |row| row.get::<_, i64>(0))
            .unwrap()
    };
    bridge.daemon.resume().await;
    bridge.cap = Cap::on(bridge.daemon.pid(), cap::GROWTH);

    let (phone, backend) = (&bridge.daemon.phone, &bridge.daemon.backend);
    let case = async {
        let pane = backend.shell(None).await;
        let body = json!({"pane": pane, "text": "true"}).to_string();
        let key = [("idempotency-key", "new")];
        phone.request("POST", "/send", &key, body).await.json();
        for state in ["working", "blocked"] {
            let agent = json!({"pane_id": pane, "source": "test", "agent": "any", "state": state});
            backend.call("pane.report_agent", agent).await;
            phone.seq_when(&pane, state).await;
        }
        for (table, kept, _) in TABLES {
            let last = || number(format!("SELECT max(rowid) FROM {table}"));
            eventually("a new row", async || (last() > kept + 1).then_some(())).await;
            let span = format!("SELECT max(rowid) - min(rowid) + 1 FROM {table} WHERE rowid > 1");
            assert_eq!(number(span), kept, "{table}");
            let first = number(format!("SELECT count(*) FROM {table} WHERE rowid = 1"));
            assert_eq!(first, i64::from(table == "alerts"), "{table}");
        }
    };
    bridge.case("a full store", case).await;
}
