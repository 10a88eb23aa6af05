//! Who can be alerted, at which address, and under which rules.

use rusqlite::{Connection, OptionalExtension, Result, params};

use super::Rules;
use super::sql::{Text, column};
use crate::push::{Service, Subscription, Target};

/// The owner of the ntfy topic, which belongs to no device.
pub(super) const NTFY: &str = "ntfy";

/// One way of reaching one owner: a device, or [`NTFY`].
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Recipient {
    pub(super) owner: String,
    pub(super) service: Service,
}

/// A recipient as it stands now.
pub(super) struct Contact {
    pub(super) name: String,
    pub(super) target: Target,
    pub(super) rules: Rules,
    pub(super) read_only: bool,
}

/// Every device's id and name, once for each service that reaches it, or once with none.
pub(super) fn everyone(
    db: &Connection,
    ntfy: bool,
) -> Result<Vec<(String, String, Option<Service>)>> {
    let mut query = db.prepare_cached(
        "SELECT id, name, service FROM devices LEFT JOIN push_targets ON device = id ORDER BY paired_at, service",
    )?;
    let devices = query.query_map([], |row| Ok((row.get(0)?, row.get(1)?, column(row, 2)?)))?;
    let topic = ntfy.then(|| Ok((NTFY.into(), NTFY.into(), Some(Service::Ntfy))));
    devices.chain(topic).collect()
}

/// `None` if the device was revoked, or its address dropped.
pub(super) fn contact(db: &Connection, to: &Recipient) -> Result<Option<Contact>> {
    let rules = rules(db, &to.owner)?;
    if to.service == Service::Ntfy {
        return Ok(Some(Contact {
            name: NTFY.into(),
            target: Target::Ntfy,
            rules,
            read_only: false,
        }));
    }
    let query =
        "SELECT name, address, keys, read_only FROM push_targets JOIN devices ON id = device
                 WHERE device = ? AND service = ?";
    let found = db.query_row(query, params![to.owner, Text(to.service)], |row| {
        let target = match column(row, 2)? {
            Some(keys) => Target::WebPush(Subscription {
                endpoint: row.get(1)?,
                keys,
            }),
            None => Target::Fcm(row.get(1)?),
        };
        Ok(Contact {
            name: row.get(0)?,
            target,
            rules,
            read_only: row.get(3)?,
        })
    });
    found.optional()
}

/// Gives a device this address in place of its last, and takes it from any other device.
pub(crate) fn register(db: &Connection, device: &str, target: &Target) -> Result<()> {
    let keys = match target {
        Target::WebPush(subscription) => Some(Text(&subscription.keys)),
        _ => None,
    };
    let row = params![device, Text(target.service()), address(target), keys];
    db.execute("REPLACE INTO push_targets VALUES (?, ?, ?, ?)", row)
        .map(drop)
}

pub(super) fn unregister(db: &Connection, device: &str, service: Service) -> Result<()> {
    let delete = "DELETE FROM push_targets WHERE device = ? AND service = ?";
    db.execute(delete, params![device, Text(service)]).map(drop)
}

/// Drops a dead address. A newer one that the device has given meanwhile stays.
pub(super) fn forget(db: &Connection, target: &Target) -> Result<()> {
    db.execute(
        "DELETE FROM push_targets WHERE address = ?",
        [address(target)],
    )
    .map(drop)
}

fn address(target: &Target) -> &str {
    match target {
        Target::Fcm(token) => token,
        Target::WebPush(subscription) => &subscription.endpoint,
        Target::Ntfy => "",
    }
}

pub(super) fn rules(db: &Connection, owner: &str) -> Result<Rules> {
    let found = db.query_row(
        "SELECT rules FROM alert_rules WHERE owner = ?",
        [owner],
        |row| column(row, 0),
    );
    Ok(found.optional()?.unwrap_or_default())
}

pub(super) fn set_rules(db: &Connection, owner: &str, rules: &Rules) -> Result<()> {
    db.execute(
        "REPLACE INTO alert_rules VALUES (?, ?)",
        params![owner, Text(rules)],
    )
    .map(drop)
}
