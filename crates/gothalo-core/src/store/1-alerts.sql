-- Where each device is reached. An address belongs to the device that gave it last, so a phone that
-- is paired twice is alerted once. `keys` is the JSON of a Web Push subscription's keys.
CREATE TABLE push_targets (
    device  TEXT NOT NULL REFERENCES devices (id) ON DELETE CASCADE,
    service TEXT NOT NULL,
    address TEXT NOT NULL UNIQUE,
    keys    TEXT,
    PRIMARY KEY (device, service)
) STRICT;

-- An `owner` is a device's id, or `ntfy` for the topic.
CREATE TABLE alert_rules (owner TEXT PRIMARY KEY, rules TEXT NOT NULL) STRICT;

-- What the policy last knew of each agent, as JSON.
CREATE TABLE alert_memory (pane TEXT PRIMARY KEY, memory TEXT NOT NULL) STRICT;

-- One row for each decision. An alert is outstanding until `ended_at` is set.
CREATE TABLE alerts (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    at          INTEGER NOT NULL,
    pane        TEXT NOT NULL,
    agent       TEXT NOT NULL,
    title       TEXT NOT NULL,
    from_state  TEXT,
    to_state    TEXT NOT NULL,
    decision    TEXT NOT NULL,
    reason      TEXT NOT NULL,
    ended_at    INTEGER,
    end_reason  TEXT
) STRICT;
CREATE INDEX alerts_by_pane ON alerts (pane);

-- One row for each message to each recipient. `service` is empty for a device that has no address.
CREATE TABLE alert_deliveries (
    alert           INTEGER NOT NULL REFERENCES alerts (id) ON DELETE CASCADE,
    owner           TEXT NOT NULL,
    name            TEXT NOT NULL,
    service         TEXT NOT NULL,
    purpose         TEXT NOT NULL,
    at              INTEGER NOT NULL,
    result          TEXT NOT NULL,
    detail          TEXT NOT NULL,
    receipt_hash    BLOB UNIQUE,
    acknowledged_at INTEGER,
    UNIQUE (alert, owner, service, purpose)
) STRICT;

-- Notifications that may be on a screen, and so are owed a dismiss.
CREATE TABLE alerts_showing (
    pane    TEXT NOT NULL,
    owner   TEXT NOT NULL,
    service TEXT NOT NULL,
    alert   INTEGER NOT NULL,
    PRIMARY KEY (pane, owner, service)
) STRICT;

CREATE TRIGGER forget_alerts_of_device AFTER DELETE ON devices BEGIN
    DELETE FROM alert_rules WHERE owner = old.id;
    DELETE FROM alerts_showing WHERE owner = old.id;
END;

CREATE TABLE timeline (
    id          INTEGER PRIMARY KEY,
    at          INTEGER NOT NULL,
    pane        TEXT NOT NULL,
    agent       TEXT NOT NULL,
    workspace   TEXT NOT NULL,
    title       TEXT NOT NULL,
    from_status TEXT,
    to_status   TEXT NOT NULL,
    prev_ms     INTEGER
) STRICT;
