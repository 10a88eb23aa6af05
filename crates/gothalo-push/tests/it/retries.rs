//! Waits are checked on a paused clock, where real sockets would race the timers. So the service
//! here is a list of replies.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use bytes::Bytes;
use gothalo_core::outbound::{Limits, Outbound, OutboundError};
use gothalo_core::push::{Channel, Fate, Message, Target};
use gothalo_push::{Ntfy, Settings};
use http::{Request, Response};
use parking_lot::Mutex;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::{dismiss, subject};

const NO_CONNECTION: u16 = 0;

struct Service {
    /// Each reply's status and `Retry-After`. After the last, every reply is 200.
    replies: Vec<(u16, String)>,
    started: Instant,
    asked_at_ms: Mutex<Vec<u128>>,
}

#[async_trait]
impl Outbound for Service {
    async fn send(&self, _: Request<Bytes>, _: Limits) -> Result<Response<Bytes>, OutboundError> {
        let mut asked = self.asked_at_ms.lock();
        asked.push(self.started.elapsed().as_millis());
        let reply = match self.replies.get(asked.len() - 1) {
            Some((NO_CONNECTION, _)) => return Err(OutboundError::Connect("no route".into())),
            Some((status, wait)) => Response::builder()
                .status(*status)
                .header("retry-after", wait),
            None => Response::builder(),
        };
        Ok(reply.body(Bytes::new()).unwrap())
    }
}

fn service(replies: &[(u16, &str)]) -> (Ntfy, Arc<Service>) {
    let service = Arc::new(Service {
        replies: replies.iter().map(|&(s, wait)| (s, wait.into())).collect(),
        started: Instant::now(),
        asked_at_ms: Mutex::default(),
    });
    let settings = Settings {
        ntfy_url: "http://ntfy.invalid/herd".into(),
        ..Settings::default()
    };
    let channel = Ntfy::new(&settings, "", service.clone());
    (channel.unwrap().unwrap(), service)
}

#[tokio::test(start_paused = true)]
async fn a_brief_fault_gets_three_attempts() {
    let (channel, service) = service(&[(500, ""), (429, "soon"), (NO_CONNECTION, "")]);
    let outcome = dismiss(&channel, &Target::Ntfy).await;
    assert_eq!(outcome.result, Fate::Unreachable);
    assert_eq!(outcome.detail, "could not connect: no route");
    assert_eq!(*service.asked_at_ms.lock(), [0, 250, 750]);
}

#[tokio::test(start_paused = true)]
async fn a_refusal_is_not_repeated() {
    let (channel, service) = service(&[(400, "")]);
    assert_eq!(dismiss(&channel, &Target::Ntfy).await.result, Fate::Refused);
    assert_eq!(*service.asked_at_ms.lock(), [0]);
}

#[tokio::test(start_paused = true)]
async fn retry_after_binds_this_message_and_the_next() {
    let (channel, service) = service(&[(429, "60"), (503, "1"), (429, "9")]);
    assert_eq!(
        dismiss(&channel, &Target::Ntfy).await.result,
        Fate::Unreachable
    );
    assert_eq!(
        dismiss(&channel, &Target::Ntfy).await.result,
        Fate::Accepted
    );
    assert_eq!(*service.asked_at_ms.lock(), [0, 60_000, 61_000, 70_000]);
}

#[tokio::test(start_paused = true)]
async fn retry_after_may_be_a_date() {
    let date = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(60));
    let (channel, service) = service(&[(503, &date)]);
    dismiss(&channel, &Target::Ntfy).await;
    assert!((10_000..=60_001).contains(&service.asked_at_ms.lock()[1]));
}

#[tokio::test(start_paused = true)]
async fn an_endless_retry_after_is_neither_waited_for_nor_kept_for_ever() {
    let (channel, service) = service(&[(429, &u64::MAX.to_string())]);
    for _ in 0..2 {
        assert_eq!(
            dismiss(&channel, &Target::Ntfy).await.result,
            Fate::Unreachable
        );
    }
    assert_eq!(*service.asked_at_ms.lock(), [0]);
    tokio::time::advance(Duration::from_secs(24 * 3600)).await;
    assert_eq!(
        dismiss(&channel, &Target::Ntfy).await.result,
        Fate::Accepted
    );
}

#[tokio::test(start_paused = true)]
async fn an_outdated_message_stops_waiting() {
    let (channel, service) = service(&[(429, "60")]);
    let (message, outdated) = (Message::Dismiss(subject()), CancellationToken::new());
    let (outcome, ()) = tokio::join!(channel.send(&Target::Ntfy, &message, &outdated), async {
        tokio::time::sleep(Duration::from_secs(5)).await;
        outdated.cancel();
    });
    assert_eq!(outcome.result, Fate::Unreachable);
    assert_eq!(service.started.elapsed(), Duration::from_secs(5));
    assert_eq!(*service.asked_at_ms.lock(), [0]);
}
