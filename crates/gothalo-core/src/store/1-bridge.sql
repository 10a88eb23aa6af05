-- Times are Unix milliseconds.
CREATE TABLE devices (
    id          TEXT PRIMARY KEY,
    name        TEXT NOT NULL,
    bearer_hash BLOB NOT NULL UNIQUE,
    paired_at   INTEGER NOT NULL,
    last_seen   INTEGER,
    read_only   INTEGER NOT NULL DEFAULT 0,
    expires_at  INTEGER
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

-- Who did what. `device` is null for the admin token, and outlives the device's own row.
CREATE TABLE audit (
    id      INTEGER PRIMARY KEY,
    at      INTEGER NOT NULL,
    device  TEXT,
    name    TEXT NOT NULL,
    action  TEXT NOT NULL,
    target  TEXT NOT NULL,
    outcome TEXT NOT NULL
) STRICT;

-- The terminals whose agent has no session id and has shared its directory with another.
CREATE TABLE crowded (terminal TEXT PRIMARY KEY) STRICT;
