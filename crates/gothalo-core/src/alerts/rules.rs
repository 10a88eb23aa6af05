//! What one device wants to be told, and when.

use jiff::Timestamp;
use jiff::civil::Time;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::push::Kind;
use crate::{ErrorKind, Result};

/// Workspaces that a device may mute, and the bytes in each id. Both are far above any real herd.
const MUTED_WORKSPACES: usize = 1000;
const WORKSPACE_ID_BYTES: usize = 256;
/// The latest that a reminder may come: a week.
const LATEST_REMINDER_S: u32 = 7 * 24 * 3600;

/// One device's preferences. The default is every alert, at once, in full.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Rules {
    /// The kinds of alert that are sent.
    pub kinds: Vec<Kind>,
    /// The session-qualified ids of workspaces whose agents send none.
    pub muted_workspaces: Vec<String>,
    /// A daily span during which alerts wait.
    pub quiet_hours: Option<QuietHours>,
    /// Alerts wait until this time, in Unix milliseconds.
    pub snooze_until: Option<i64>,
    /// An agent that still waits this many seconds after its alert is told of once more.
    pub remind_after_s: Option<u32>,
    /// Whether alerts leave out every name, title and question, and the buttons with them.
    pub private: bool,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            kinds: vec![Kind::Blocked, Kind::NeedsInput, Kind::Done],
            muted_workspaces: Vec::new(),
            quiet_hours: None,
            snooze_until: None,
            remind_after_s: None,
            private: false,
        }
    }
}

/// A span of each day, which may cross midnight.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct QuietHours {
    /// Its start, as `22:30`.
    pub from: String,
    /// Its end, which is not part of it.
    pub to: String,
    /// An IANA name, such as `Europe/Paris`. The default is the bridge's own zone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time_zone: Option<String>,
}

/// Why an alert is not sent now.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Objection {
    Never(&'static str),
    NotYet(&'static str),
}

impl Rules {
    pub(super) fn check(&self) -> Result<()> {
        let invalid = |why: &str| Err(ErrorKind::Invalid.because(why));
        let muted = &self.muted_workspaces;
        if muted.len() > MUTED_WORKSPACES || muted.iter().any(|id| id.len() > WORKSPACE_ID_BYTES) {
            return invalid(&format!(
                "muted_workspaces takes up to {MUTED_WORKSPACES} workspace ids, of up to {WORKSPACE_ID_BYTES} bytes each"
            ));
        }
        if self
            .remind_after_s
            .is_some_and(|after| !(1..=LATEST_REMINDER_S).contains(&after))
        {
            return invalid(&format!(
                "remind_after_s must be from 1 to {LATEST_REMINDER_S}, or null"
            ));
        }
        // As milliseconds these lie before 1974, so they are seconds.
        if self
            .snooze_until
            .is_some_and(|until| (1_000_000_000..100_000_000_000).contains(&until))
        {
            return invalid("snooze_until is in milliseconds since 1970");
        }
        match &self.quiet_hours {
            Some(hours) => hours.parsed().map(drop).or_else(invalid),
            None => Ok(()),
        }
    }

    pub(super) fn objection(
        &self,
        kind: Kind,
        workspace: &str,
        now: Timestamp,
    ) -> Option<Objection> {
        if !self.kinds.contains(&kind) {
            Some(Objection::Never("this kind of alert is turned off"))
        } else if self.muted_workspaces.iter().any(|muted| muted == workspace) {
            Some(Objection::Never("the workspace is muted"))
        } else if self
            .snooze_until
            .is_some_and(|until| now.as_millisecond() < until)
        {
            Some(Objection::NotYet("snoozed"))
        } else if self
            .quiet_hours
            .as_ref()
            .is_some_and(|hours| hours.contain(now))
        {
            Some(Objection::NotYet("quiet hours"))
        } else {
            None
        }
    }
}

impl QuietHours {
    fn parsed(&self) -> Result<(Time, Time, TimeZone), &'static str> {
        let time = |text: &str| {
            Time::strptime("%H:%M", text.trim())
                .map_err(|_| "quiet_hours takes times such as 22:30")
        };
        let (from, to) = (time(&self.from)?, time(&self.to)?);
        if from == to {
            return Err("quiet_hours must not start and end at the same time");
        }
        let zone = match self.time_zone.as_deref().map(str::trim) {
            None | Some("") => TimeZone::system(),
            Some(name) => TimeZone::get(name)
                .map_err(|_| "quiet_hours.time_zone is not known to this machine")?,
        };
        Ok((from, to, zone))
    }

    fn contain(&self, now: Timestamp) -> bool {
        self.parsed().is_ok_and(|(from, to, zone)| {
            let now = now.to_zoned_datetime(zone).time();
            if from < to {
                from <= now && now < to
            } else {
                from <= now || now < to
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quiet_hours_include_their_start_and_may_cross_midnight() {
        for (from, to, now, quiet) in [
            ("22:00", "7:00", "21:59:59", false),
            ("22:00", "7:00", "22:00:00", true),
            ("22:00", "7:00", "06:59:59", true),
            ("22:00", "7:00", "07:00:00", false),
            ("12:00", "13:00", "12:30:00", true),
            ("12:00", "13:00", "23:00:00", false),
        ] {
            let hours = QuietHours {
                from: from.into(),
                to: to.into(),
                time_zone: Some("UTC".into()),
            };
            let at = format!("2026-03-04T{now}Z").parse().unwrap();
            assert_eq!(hours.contain(at), quiet, "{from} to {to} at {now}");
        }
    }
}
