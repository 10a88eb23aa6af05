-- Times are Unix milliseconds.
CREATE TABLE devices (
    id          TEXT PRIMARY KEY,
    name        TEXT NOT NULL,
    bearer_hash BLOB NOT NULL UNIQUE,
    paired_at   INTEGER NOT NULL,
    last_seen   INTEGER
) STRICT;

-- One row: no sequence number at or above `next` has been handed out.
CREATE TABLE sequence (next INTEGER NOT NULL) STRICT;
INSERT INTO sequence VALUES (0);

-- Writes made under an idempotency key. `reply` is null until the write has finished.
CREATE TABLE writes (
    key_hash   BLOB PRIMARY KEY,
    request    BLOB NOT NULL,
    reply      BLOB,
    started_at INTEGER NOT NULL
) STRICT;
CREATE INDEX writes_by_age ON writes (started_at);
