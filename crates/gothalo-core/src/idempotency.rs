//! Makes a write happen once, however often a client retries it.

use std::time::Duration;

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, Nonce, UnboundKey};
use rusqlite::{OptionalExtension, params};

use crate::clock::unix_ms;
use crate::secret::{Hash, hash};
use crate::{Bridge, Caller, ErrorKind, Result};

/// How long a key is remembered: far longer than any client goes on retrying.
const KEY_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
/// Keys remembered at once, which is more than one a second for a whole day.
const MAX_KEYS: i64 = 100_000;
const MAX_KEY_LENGTH: usize = 255;

/// One write under one caller's key.
pub struct KeyedWrite {
    key: Hash,
    request: Hash,
    /// A reply can hold a bearer or screen text. It is stored sealed with a key that only a repeat
    /// of the request can make again.
    seal: Hash,
}

impl KeyedWrite {
    /// `request` is everything that makes this write what it is: its route, query and body.
    pub fn new(caller: Option<&Caller>, key: &str, request: &[u8]) -> Result<Self> {
        if key.is_empty() || key.len() > MAX_KEY_LENGTH {
            let reason = format_args!("Idempotency-Key must be 1 to {MAX_KEY_LENGTH} characters");
            return Err(ErrorKind::Invalid.because(reason));
        }
        let scope = caller.map_or("anyone", |caller| {
            caller.device().map_or("admin", |id| id.as_str())
        });
        let key = format!("{scope}\0{key}");
        let derive = |purpose: &[u8]| hash([purpose, key.as_bytes(), &hash(request)].concat());
        Ok(Self {
            key: hash(&key),
            request: derive(b"request"),
            seal: derive(b"seal"),
        })
    }

    /// The nonce is the time at which the write began, since a key may come back once it has expired.
    fn cipher(&self, started_at: i64) -> (LessSafeKey, Nonce) {
        let key =
            UnboundKey::new(&CHACHA20_POLY1305, &self.seal).expect("a hash is as long as a key");
        let mut nonce = [0; 12];
        nonce[..8].copy_from_slice(&started_at.to_le_bytes());
        (LessSafeKey::new(key), Nonce::assume_unique_for_key(nonce))
    }
}

/// How a keyed write ended, in the caller's own encoding.
pub enum WriteReply {
    /// Every retry gets this.
    Final(Vec<u8>),
    /// The write was turned away before it did anything, so a retry may run it.
    NotRun(Vec<u8>),
}

impl Bridge {
    /// Runs `work` unless this write ran before, and gives the first run's reply.
    ///
    /// The key is on disk before the work starts. If the bridge dies in between, a retry is told
    /// that the outcome is unknown: pressing a key twice is worse than not knowing.
    pub async fn once(
        &self,
        write: KeyedWrite,
        work: impl Future<Output = WriteReply> + Send + 'static,
    ) -> Result<Vec<u8>> {
        self.finish(|bridge| async move {
            let _turn = bridge.0.keyed_writes.turn(&write.key).await?;
            let (store, key, now) = (&bridge.0.store, write.key, unix_ms());
            if let Some(earlier) = store
                .run(move |db| begin(db, key, write.request, now))
                .await?
            {
                return earlier.reply_to(&write);
            }
            let (reply, saved) = match work.await {
                WriteReply::Final(reply) => {
                    let (cipher, nonce) = write.cipher(now);
                    let mut sealed = reply.clone();
                    cipher
                        .seal_in_place_append_tag(nonce, Aad::empty(), &mut sealed)
                        .expect("a reply is small");
                    let save = "UPDATE writes SET reply = ? WHERE key_hash = ?";
                    (
                        reply,
                        store
                            .run(move |db| db.execute(save, params![sealed, key]))
                            .await,
                    )
                }
                WriteReply::NotRun(reply) => (
                    reply,
                    store
                        .run(move |db| db.execute("DELETE FROM writes WHERE key_hash = ?", [key]))
                        .await,
                ),
            };
            if let Err(error) = saved {
                tracing::warn!(%error, "could not keep a write's reply for retries");
            }
            Ok(reply)
        })
        .await
    }
}

struct Earlier {
    request: Hash,
    sealed: Option<Vec<u8>>,
    started_at: i64,
}

impl Earlier {
    fn reply_to(self, write: &KeyedWrite) -> Result<Vec<u8>> {
        if self.request != write.request {
            return Err(ErrorKind::KeyReused
                .because("this Idempotency-Key was used for a different request"));
        }
        let (cipher, nonce) = write.cipher(self.started_at);
        let opened = self.sealed.and_then(|mut sealed| {
            Some(
                cipher
                    .open_in_place(nonce, Aad::empty(), &mut sealed)
                    .ok()?
                    .to_vec(),
            )
        });
        opened.ok_or_else(|| {
            ErrorKind::Conflict.because("the bridge stopped during this request, so its outcome is unknown; it was not repeated")
        })
    }
}

/// Finds the key's earlier use, or else records this one.
fn begin(
    db: &mut rusqlite::Connection,
    key: Hash,
    request: Hash,
    now: i64,
) -> rusqlite::Result<Option<Earlier>> {
    let tx = db.transaction()?;
    let expire = "DELETE FROM writes WHERE started_at < ?";
    tx.execute(expire, [now - KEY_LIFETIME.as_millis() as i64])?;
    let find = "SELECT request, reply, started_at FROM writes WHERE key_hash = ?";
    let earlier = tx
        .query_row(find, [key], |row| {
            Ok(Earlier {
                request: row.get(0)?,
                sealed: row.get(1)?,
                started_at: row.get(2)?,
            })
        })
        .optional()?;
    if earlier.is_none() {
        tx.execute(
            "INSERT INTO writes (key_hash, request, started_at) VALUES (?, ?, ?)",
            params![key, request, now],
        )?;
        tx.execute(
            "DELETE FROM writes WHERE rowid <= ?",
            [tx.last_insert_rowid() - MAX_KEYS],
        )?;
    }
    tx.commit()?;
    Ok(earlier)
}
