//! Remembers, across restarts, which agents have had a neighbour in their directory. The newest
//! conversation there may be that neighbour's long after it has left.

use crate::{Bridge, Result};

/// Terminals remembered. One that closes while the bridge is down is forgotten only by this limit.
const KEPT: u32 = 1000;

impl Bridge {
    /// Whether the agent in this terminal has ever shared its directory, given whether it does now.
    pub(super) async fn has_been_crowded(&self, terminal: String, now: bool) -> Result<bool> {
        let ask = move |db: &mut rusqlite::Connection| {
            let known = db
                .prepare_cached("SELECT 1 FROM crowded WHERE terminal = ?")?
                .exists([&terminal])?;
            if now && !known {
                db.execute("INSERT INTO crowded VALUES (?)", [&terminal])?;
                db.execute(
                    "DELETE FROM crowded WHERE rowid <= last_insert_rowid() - ?",
                    [KEPT],
                )?;
            }
            Ok(now || known)
        };
        self.0.store.run(ask).await
    }

    /// The agent has left, so the next one in its terminal starts afresh.
    pub(super) fn forget_crowd(&self, terminal: String) {
        self.background(|bridge| async move {
            let forget = |db: &mut rusqlite::Connection| {
                db.execute("DELETE FROM crowded WHERE terminal = ?", [terminal])
            };
            if let Err(error) = bridge.0.store.run(forget).await {
                tracing::warn!(%error, "cannot forget an agent's neighbours");
            }
        });
    }
}
