//! Claude's quota, asked for sparingly and never passed off as newer than it is.

use std::ops::Not;
use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::{Bridge, Result};

/// An answer this young is given again without asking. The app asks once a minute.
const FRESH: Duration = Duration::from_secs(60);
/// Past this an old answer says too little about a five-hour window to stand in for a new one.
const TOO_OLD: Duration = Duration::from_secs(60 * 60);
/// After a failure, before the provider is asked again.
const PAUSE: Duration = Duration::from_secs(15);
/// The same after a 429, whatever it asks for.
const LONGEST_PAUSE: Duration = Duration::from_secs(15 * 60);

/// Asks Claude's provider, with the credential that Claude Code has stored.
#[async_trait]
pub trait Quota: Send + Sync {
    /// One request, which ends within the 8 s that the app waits.
    async fn fetch(&self) -> Result<Allowance, QuotaError>;
}

/// Why the quota is not known. No variant holds the credential or any text of the provider's.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum QuotaError {
    /// There is no credential, so nothing was asked.
    #[error("Claude Code is not set up with a subscription on this machine")]
    NotSetUp,
    /// The provider refused the credential.
    #[error("Claude Code's sign-in has expired")]
    Expired,
    /// The provider wants a pause, perhaps of a stated length.
    #[error("rate-limited by the provider")]
    RateLimited(Option<Duration>),
    /// No whole reply came.
    #[error("the provider is unreachable")]
    Unreachable,
    /// Any other status but 200.
    #[error("the provider answered HTTP {0}")]
    Status(u16),
    /// The reply is not what was expected.
    #[error("the provider sent bad JSON")]
    BadJson,
}

/// How much of each window is used.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Allowance {
    /// The plan, such as `max`, according to the credential.
    #[serde(skip_serializing_if = "Option::is_none", default)]
    pub subscription_type: Option<String>,
    /// The current session.
    #[serde(skip_serializing_if = "Option::is_none", default)]
    pub five_hour: Option<UsageWindow>,
    /// The week.
    #[serde(skip_serializing_if = "Option::is_none", default)]
    pub seven_day: Option<UsageWindow>,
    /// The week, for Sonnet alone.
    #[serde(skip_serializing_if = "Option::is_none", default)]
    pub seven_day_sonnet: Option<UsageWindow>,
    /// The week, for Opus alone.
    #[serde(skip_serializing_if = "Option::is_none", default)]
    pub seven_day_opus: Option<UsageWindow>,
}

/// One window of a quota.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UsageWindow {
    /// Percent used, from 0 to 100.
    pub utilization: f64,
    /// When it starts again, as the provider wrote it.
    #[serde(skip_serializing_if = "Option::is_none", default)]
    pub resets_at: Option<String>,
}

/// The quota of each provider.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Usage {
    /// When the figures were read from the provider, or now if there are none, in RFC 3339.
    pub fetched_at: String,
    /// Claude's.
    pub claude: ClaudeUsage,
}

/// Claude's quota, or why it is not known.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ClaudeUsage {
    /// There is a five-hour or a seven-day window.
    pub available: bool,
    /// Why there is none, or why the figures are stale.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The latest request failed, and these figures are from an earlier one.
    #[serde(skip_serializing_if = "Not::not")]
    pub stale: bool,
    /// The figures.
    #[serde(flatten)]
    pub allowance: Allowance,
}

/// Whoever holds the lock makes the one request, and the rest get its outcome.
#[derive(Default)]
pub(super) struct Readings(Mutex<Known>);

#[derive(Default)]
struct Known {
    good: Option<Reading>,
    /// The latest request's failure, and when to try again.
    failure: Option<(QuotaError, Instant)>,
}

struct Reading {
    allowance: Allowance,
    at: Timestamp,
    ticked: Instant,
}

impl Reading {
    /// The monotonic clock stops while a laptop sleeps, and the wall clock can be set back.
    fn age(&self) -> Duration {
        let by_wall = Timestamp::now().duration_since(self.at).try_into();
        self.ticked.elapsed().max(by_wall.unwrap_or_default())
    }
}

impl Bridge {
    /// Claude's quota. A provider that fails makes it unavailable or stale, and is not an error.
    pub async fn usage(&self) -> Result<Usage> {
        self.finish(async |bridge| {
            let machine = &bridge.0.machine;
            Ok(machine.usage.read(machine.config.quota.as_deref()).await)
        })
        .await
    }
}

impl Readings {
    async fn read(&self, quota: Option<&dyn Quota>) -> Usage {
        let mut known = self.0.lock().await;
        let due = match (&known.failure, &known.good) {
            (Some((_, again)), _) => Instant::now() >= *again,
            (None, good) => good.as_ref().is_none_or(|good| good.age() >= FRESH),
        };
        if due {
            known.note(match quota {
                Some(quota) => quota.fetch().await,
                None => Err(QuotaError::NotSetUp),
            });
        }
        known.usage()
    }
}

impl Known {
    fn note(&mut self, outcome: Result<Allowance, QuotaError>) {
        let error = match outcome {
            Ok(allowance) => {
                self.failure = None;
                self.good = Some(Reading {
                    allowance,
                    at: Timestamp::now(),
                    ticked: Instant::now(),
                });
                return;
            }
            Err(error) => error,
        };
        if matches!(error, QuotaError::NotSetUp | QuotaError::Expired) {
            self.good = None;
        }
        let pause = match error {
            QuotaError::NotSetUp => Duration::ZERO,
            QuotaError::RateLimited(asked) => asked
                .unwrap_or(FRESH)
                .clamp(Duration::from_secs(1), LONGEST_PAUSE),
            _ => PAUSE,
        };
        self.failure = Some((error, Instant::now() + pause));
    }

    fn usage(&self) -> Usage {
        let good = self.good.as_ref().filter(|good| good.age() < TOO_OLD);
        let allowance = good.map(|good| good.allowance.clone()).unwrap_or_default();
        let available = allowance.five_hour.is_some() || allowance.seven_day.is_some();
        let failure = self.failure.as_ref().map(|(error, _)| error.to_string());
        let at = good.map_or_else(Timestamp::now, |good| good.at);
        Usage {
            fetched_at: format!("{at:.0}"),
            claude: ClaudeUsage {
                available,
                stale: good.is_some() && failure.is_some(),
                reason: failure
                    .or_else(|| (!available).then(|| "the provider reports no quota".to_owned())),
                allowance,
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Once(parking_lot::Mutex<Option<Result<Allowance, QuotaError>>>);

    #[async_trait]
    impl Quota for Once {
        async fn fetch(&self) -> Result<Allowance, QuotaError> {
            self.0
                .lock()
                .take()
                .expect("the provider was asked too soon")
        }
    }

    #[tokio::test(start_paused = true)]
    async fn the_provider_is_asked_only_when_due_and_old_figures_say_so() {
        use QuotaError::{Expired, NotSetUp, RateLimited, Status, Unreachable};
        let good = || {
            Some(Ok(Allowance {
                five_hour: Some(UsageWindow {
                    utilization: 23.0,
                    resets_at: None,
                }),
                ..Allowance::default()
            }))
        };
        let a_day = Some(Duration::from_secs(86_400));
        // Seconds that pass, what the provider says if it must be asked, available, stale.
        let steps = [
            (0, Some(Err(NotSetUp)), false, false),
            (0, good(), true, false),
            (59, None, true, false),
            (1, Some(Err(Status(500))), true, true),
            (14, None, true, true),
            (1, Some(Err(RateLimited(None))), true, true),
            (59, None, true, true),
            (1, Some(Err(RateLimited(a_day))), true, true),
            (899, None, true, true),
            (1, Some(Err(Unreachable)), true, true),
            (3600, Some(Err(Unreachable)), false, false),
            (15, good(), true, false),
            (60, Some(Err(Expired)), false, false),
            (15, Some(Err(Unreachable)), false, false),
        ];
        let readings = Readings::default();
        for (step, (seconds, outcome, available, stale)) in steps.into_iter().enumerate() {
            tokio::time::advance(Duration::from_secs(seconds)).await;
            let provider = Once(outcome.into());
            let claude = readings.read(Some(&provider)).await.claude;
            assert_eq!(
                (
                    claude.available,
                    claude.stale,
                    claude.reason.is_some(),
                    provider.0.into_inner()
                ),
                (available, stale, stale || !available, None),
                "step {step}"
            );
        }
    }

    #[test]
    fn figures_carry_the_time_of_their_reading_and_age_through_a_sleep() {
        let mut known = Known::default();
        known.note(Ok(Allowance::default()));
        let at = Timestamp::now() - Duration::from_secs(600);
        known.good.as_mut().unwrap().at = at;
        assert_eq!(known.usage().fetched_at, at.strftime("%FT%TZ").to_string());
        assert!(known.good.unwrap().age() > FRESH);
    }
}
