//! What a server costs while nothing happens: in CPU, in calls to its host, and in bytes to a phone.

use std::time::Duration;

use anyhow::{Result, bail};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::time::sleep;

use crate::contender::Contender;
use crate::process::cpu_time;
use crate::relay::Relay;

pub(crate) struct Cost {
    pub(crate) percent_of_a_core: f64,
    pub(crate) calls_a_minute: f64,
    /// To one phone.
    pub(crate) bytes_a_minute: f64,
}

/// Leaves `phones` open for `settle`, and then measures for `time`.
pub(crate) async fn measure(
    server: &Contender<'_>,
    relay: &Relay,
    phones: usize,
    [settle, time]: [Duration; 2],
) -> Result<Cost> {
    let counters = || {
        let calls = relay.calls();
        anyhow::Ok((cpu_time(server.pid)?, calls, server.address.received()))
    };
    let watch = async {
        sleep(settle).await;
        let before = counters()?;
        sleep(time).await;
        let (after, minutes) = (counters()?, time.as_secs_f64() / 60.0);
        Ok(Cost {
            percent_of_a_core: (after.0 - before.0).div_duration_f64(time) * 100.0,
            calls_a_minute: (after.1 - before.1) as f64 / minutes,
            bytes_a_minute: (after.2 - before.2) as f64 / minutes / phones as f64,
        })
    };
    let phone = |_| server.phone(|| {}, |_, _| {});
    let mut open: FuturesUnordered<_> = (0..phones).map(phone).collect();
    tokio::select! {
        Some(Err(error)) = open.next() => bail!(error),
        cost = watch => cost,
    }
}
