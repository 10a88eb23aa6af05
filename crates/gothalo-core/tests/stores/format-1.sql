-- A store of format 1, dumped after a short run of the bridge. Its bearers are `pixel-bearer` and
-- `tablet-bearer`. Every later release must open it, so once it is released it never changes.
PRAGMA foreign_keys = OFF;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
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
INSERT INTO "alert_deliveries" VALUES(2,'0c5e91ab','Pixel','fcm','alert',1798279670697,'skipped','this service is not set up on the bridge',NULL,NULL);
INSERT INTO "alert_deliveries" VALUES(2,'77aa01ff','Tablet','','alert',1798279670690,'skipped','it has no push token or subscription',NULL,NULL);
CREATE TABLE alert_memory (pane TEXT PRIMARY KEY, memory TEXT NOT NULL) STRICT;
INSERT INTO "alert_memory" VALUES('w1:p1','{"state":{"terminal":"term_663869cacf17f1","turn":2,"status":"blocked","dialog":null,"awaited":false},"from":"working","owed":false,"outstanding":true,"asked":false}');
CREATE TABLE alert_rules (owner TEXT PRIMARY KEY, rules TEXT NOT NULL) STRICT;
INSERT INTO "alert_rules" VALUES('0c5e91ab','{"kinds":["blocked","needs_input","done"],"muted_workspaces":["lab/w2"],"quiet_hours":null,"snooze_until":null,"remind_after_s":600,"private":false}');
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
INSERT INTO "alerts" VALUES(1,1798279665660,'w1:p1','claude','',NULL,'working','skipped','it is working, and asks for nothing',NULL,NULL);
INSERT INTO "alerts" VALUES(2,1798279670690,'w1:p1','claude','','working','blocked','alerted','it waits for an answer',NULL,NULL);
CREATE TABLE alerts_showing (
    pane    TEXT NOT NULL,
    owner   TEXT NOT NULL,
    service TEXT NOT NULL,
    alert   INTEGER NOT NULL,
    PRIMARY KEY (pane, owner, service)
) STRICT;
CREATE TABLE crowded (terminal TEXT PRIMARY KEY) STRICT;
INSERT INTO "crowded" VALUES('term_1');
CREATE TABLE audit (
    id      INTEGER PRIMARY KEY,
    at      INTEGER NOT NULL,
    device  TEXT,
    name    TEXT NOT NULL,
    action  TEXT NOT NULL,
    target  TEXT NOT NULL,
    outcome TEXT NOT NULL
) STRICT;
CREATE TABLE devices (
    id          TEXT PRIMARY KEY,
    name        TEXT NOT NULL,
    bearer_hash BLOB NOT NULL UNIQUE,
    paired_at   INTEGER NOT NULL,
    last_seen   INTEGER,
    read_only   INTEGER NOT NULL DEFAULT 0,
    expires_at  INTEGER
) STRICT;
INSERT INTO "devices" VALUES('0c5e91ab','Pixel',X'E3EF9E4ED32400941DD44B2A468E6AC64219317CDC11FD5CD68DC142480FDA6C',1772612102000,1798279665566,0,NULL);
INSERT INTO "devices" VALUES('77aa01ff','Tablet',X'BEBF0422819909230009689B3E4E2A31C2E11A8D79104D637D49BC288F9CC9ED',1772755200000,NULL,0,NULL);
CREATE TABLE imports (file TEXT PRIMARY KEY) STRICT;
INSERT INTO "imports" VALUES('devices.json');
CREATE TABLE push_targets (
    device  TEXT NOT NULL REFERENCES devices (id) ON DELETE CASCADE,
    service TEXT NOT NULL,
    address TEXT NOT NULL UNIQUE,
    keys    TEXT,
    PRIMARY KEY (device, service)
) STRICT;
INSERT INTO "push_targets" VALUES('0c5e91ab','fcm','pixel:test-only',NULL);
CREATE TABLE sequence (next INTEGER NOT NULL) STRICT;
INSERT INTO "sequence" VALUES(1802574632826);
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
INSERT INTO "timeline" VALUES(1,1798279665660,'w1:p1','claude','w1','',NULL,'working',NULL);
INSERT INTO "timeline" VALUES(2,1798279669690,'w1:p1','claude','w1','','working','blocked',4030);
CREATE TABLE writes (
    key_hash   BLOB PRIMARY KEY,
    request    BLOB NOT NULL,
    reply      BLOB,
    started_at INTEGER NOT NULL
) STRICT;
INSERT INTO "writes" VALUES(X'B75808FB810BD3C82AC1261D02A143BD3DBE8A6BF10914E9C4AE402F58DEEB6F',X'9F756F7A816932E98B902415E7453D0E49F692DFEEA29AAFF6E1B2F6D56D0E46',X'1650EC530F81232E942BC9CF2E4A9E656153E16FD89238CC28B708EF11145520A4CDCD74213631FA1B0CC110FD1424F2D846BEFCEAA735AC4E4ED6631048DFEFDCEBF3B6873C32BF1A38484702BE1801C225E99CB5ECE70D82400C407E0382B2F6ACA4BFF4069E821F88C57FFCCC03E82F76AF7C1CBA1DFDBE01F1E25CD14AE1CEC1BA41591ADE542E2CAF03DFD07AF690F6FBA5F50EBAA27A43F7A57B249EB544166B7000686749F4EDA5FA96278B4FA7D29F75F08264A34CD1D616CD2550009086EA7222FB3E40C1AB21757A9BC68B01B3A708AA1F2644FF041DF76E58A9D494FB8DBA2718A08C7EC0D466A18F98DB82CE',1798279665567);
CREATE INDEX writes_by_age ON writes (started_at);
CREATE INDEX alerts_by_pane ON alerts (pane);
CREATE TRIGGER forget_alerts_of_device AFTER DELETE ON devices BEGIN
    DELETE FROM alert_rules WHERE owner = old.id;
    DELETE FROM alerts_showing WHERE owner = old.id;
END;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('alerts',2);
COMMIT;
