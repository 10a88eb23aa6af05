//! The one thread that owns the state, and the handle through which everything else reaches it.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc,
        mpsc::{self, Receiver, RecvTimeoutError, SyncSender, TrySendError},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use herdr_proto::Method;
use tokio::sync::oneshot;

use crate::{
    Error, HostConfig,
    answer::{Outcome, panicked, stopping},
    hub::Hub,
    limits::{WRITER_QUEUE, WRITER_TIME},
    state::{State, Store},
};

/// How long a stopping host waits for its panes' processes. SIGKILL comes well within it.
const END_TIME: Duration = Duration::from_secs(5);

type Job = Box<dyn FnOnce(&mut State) + Send>;

/// The way to the writer, and to what never changes.
#[derive(Clone)]
pub(crate) struct Handle {
    /// `None` asks the writer to stop.
    jobs: SyncSender<Option<Job>>,
    pub(crate) hub: Arc<Hub>,
    pub(crate) config: Arc<HostConfig>,
}

impl Handle {
    /// Runs `job` on the writer. It must be short: every other request waits behind it.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut State) -> Outcome<T> + Send + 'static,
    ) -> Outcome<T> {
        let (reply, answer) = oneshot::channel();
        let job = Box::new(move |state: &mut State| {
            if reply.is_closed() {
                return;
            }
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                let outcome = job(state);
                state.settle();
                outcome
            }));
            let _ = reply.send(outcome.unwrap_or_else(|_| Err(panicked())));
        });
        self.jobs.try_send(Some(job)).map_err(|error| match error {
            TrySendError::Full(_) => refusal!(ServerUnavailable, "the host has too many requests"),
            TrySendError::Disconnected(_) => stopping(),
        })?;
        match tokio::time::timeout(WRITER_TIME, answer).await {
            Ok(answer) => answer.map_err(|_| stopping())?,
            Err(_) => Err(refusal!(
                ServerUnavailable,
                "timed out after {} ms waiting for the host",
                WRITER_TIME.as_millis()
            )),
        }
    }

    /// Runs a method that the writer answers by itself: not a read, a wait or a prompt.
    pub(crate) async fn call(&self, method: Method) -> Outcome {
        self.run(move |state| state.call(method)).await
    }

    /// Queues `job` from a terminal's thread, which may wait for room.
    pub(crate) fn tell(&self, job: impl FnOnce(&mut State) + Send + 'static) {
        let _ = self.jobs.send(Some(Box::new(|state| {
            job(state);
            state.settle();
        })));
    }
}

/// Owns the writer's thread. Dropping it saves the layout and ends the panes.
pub(crate) struct Writer {
    jobs: SyncSender<Option<Job>>,
    thread: Option<JoinHandle<()>>,
}

impl Writer {
    pub(crate) fn start(config: Arc<HostConfig>) -> Result<(Self, Handle), Error> {
        let store = config.state_dir.as_deref().map(Store::open).transpose()?;
        let (jobs, queue) = mpsc::sync_channel(WRITER_QUEUE);
        let handle = Handle {
            jobs: jobs.clone(),
            hub: Arc::default(),
            config,
        };
        let own = handle.clone();
        let thread = thread::Builder::new()
            .name("writer".into())
            .spawn(move || {
                let (running, ended) = mpsc::channel();
                let mut state = State::new(own, running, store);
                work(&mut state, queue);
                state.stop();
                // Nothing is ever sent: the channel closes when the last terminal lets go of it.
                let _ = ended.recv_timeout(END_TIME);
            })
            .map_err(Error::Thread)?;
        Ok((
            Self {
                jobs,
                thread: Some(thread),
            },
            handle,
        ))
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        let _ = self.jobs.send(None);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn work(state: &mut State, queue: Receiver<Option<Job>>) {
    loop {
        let now = Instant::now();
        let next = match state.alarm() {
            Some(alarm) if alarm <= now => Ok(Some(Box::new(State::tick) as Job)),
            Some(alarm) => queue.recv_timeout(alarm - now),
            None => queue.recv().map_err(RecvTimeoutError::from),
        };
        match next {
            // The agents in the panes are worth more than one job that has failed.
            Ok(Some(job)) => drop(catch_unwind(AssertUnwindSafe(|| job(state)))),
            Err(RecvTimeoutError::Timeout) => {}
            Ok(None) | Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}
