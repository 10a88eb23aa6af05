//! One viewer's keys and sizes, on their way to the pane in order.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use futures_util::FutureExt;
use herdr_client::{InputDecoder, TerminalInput};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, watch};

use super::upstream::Upstream;
use super::{End, Size};
use crate::{Bridge, ErrorKind, PaneRef, Result};

/// Viewers of one pane. A person has a few devices; more is a client that leaks sockets.
const VIEWERS: usize = 256;
/// Bytes of input that may wait for the pane: four of the longest paste.
const WAITING_BYTES: usize = 4 << 20;
/// What an order counts for besides its bytes, so that empty ones are bounded too.
const ORDER_BYTES: usize = 64;
/// Input other than cursor keys that moves within a dialog, or that is no key at all: arrows in
/// their application form, Tab, Backspace, and reports of focus. Anything else may answer.
const MOVES: [&str; 8] = [
    "\x1bOA", "\x1bOB", "\x1bOC", "\x1bOD", "\t", "\x7f", "\x1b[I", "\x1b[O",
];

pub(super) enum Order {
    Input(Bytes),
    Resize(Option<Size>),
}

type Orders = mpsc::UnboundedReceiver<(Order, OwnedSemaphorePermit)>;

/// The viewer's side of its task. The queue is bounded by `room`.
pub(super) struct Typist {
    orders: mpsc::UnboundedSender<(Order, OwnedSemaphorePermit)>,
    room: Arc<Semaphore>,
    failure: watch::Receiver<Option<End>>,
}

struct Task {
    bridge: Bridge,
    pane: PaneRef,
    upstream: Arc<Upstream>,
    number: u64,
}

impl Typist {
    pub(super) fn start(bridge: &Bridge, pane: &PaneRef, upstream: &Arc<Upstream>) -> Result<Self> {
        static NUMBERS: AtomicU64 = AtomicU64::new(0);
        // A viewer and its task each hold the upstream once.
        if Arc::strong_count(upstream) > 2 * VIEWERS {
            return Err(
                ErrorKind::Busy.because(format_args!("this pane has {VIEWERS} viewers already"))
            );
        }
        let (orders, queue) = mpsc::unbounded_channel();
        let (fail, failure) = watch::channel(None);
        let (pane, upstream) = (pane.clone(), Arc::clone(upstream));
        bridge.background(|bridge| async move {
            let task = Task {
                bridge,
                pane,
                upstream,
                number: NUMBERS.fetch_add(1, Ordering::Relaxed),
            };
            if let Err(end) = task.work(queue).await {
                fail.send_replace(Some(end));
            }
            task.upstream.resize(task.number, None).await;
        });
        Ok(Self {
            orders,
            room: Arc::new(Semaphore::new(WAITING_BYTES)),
            failure,
        })
    }

    pub(super) fn order(&self, order: Order) -> Result<(), End> {
        let bytes = match &order {
            Order::Input(bytes) => bytes.len(),
            Order::Resize(_) => 0,
        };
        let cost = u32::try_from(ORDER_BYTES + bytes).unwrap_or(u32::MAX);
        let permit = Arc::clone(&self.room)
            .try_acquire_many_owned(cost)
            .map_err(|_| {
                // Nothing may be typed after a gap.
                self.room.close();
                End::InputLost(format!(
                    "over {} MiB is waiting for the pane",
                    WAITING_BYTES >> 20
                ))
            })?;
        // If the task is over, the viewer's next output says why.
        let _ = self.orders.send((order, permit));
        Ok(())
    }

    pub(super) fn check(&self) -> Result<(), End> {
        self.failure.borrow().clone().map_or(Ok(()), Err)
    }

    /// Completes when [`check`](Self::check) has something to say.
    pub(super) async fn failed(&mut self) {
        if self.failure.changed().await.is_err() {
            std::future::pending().await
        }
    }
}

impl Task {
    /// Works until the viewer has left and all that it sent is typed.
    async fn work(&self, mut orders: Orders) -> Result<(), End> {
        let mut decoder = InputDecoder::default();
        loop {
            let inputs = tokio::select! {
                biased;
                order = orders.recv() => match order {
                    Some((Order::Input(bytes), _)) => decoder.push(&bytes),
                    Some((Order::Resize(size), _)) => {
                        self.upstream.resize(self.number, size).await;
                        continue;
                    }
                    None => return self.press(decoder.flush()).await,
                },
                inputs = decoder.overdue() => inputs,
            };
            self.press(inputs).await?;
        }
    }

    /// Takes a turn in the pane's queue. It reads no screen: the model knows whether a prompt is up.
    async fn press(&self, inputs: Vec<TerminalInput>) -> Result<(), End> {
        if inputs.is_empty() {
            return Ok(());
        }
        let Some(handle) = self.upstream.handle().await else {
            return Ok(());
        };
        let prompt = || {
            let agent = self.bridge.0.model.agent(&self.pane);
            agent
                .filter(|agent| agent.waits())
                .map(|agent| agent.ticket)
        };
        let meant_for = prompt();
        // The budget of a busy task must not look like a queue.
        let mut turn = std::pin::pin!(tokio::task::unconstrained(self.bridge.hand(&self.pane)));
        let (hand, waited) = match turn.as_mut().now_or_never() {
            Some(hand) => (hand, false),
            None => (turn.await, true),
        };
        let _hand = hand.map_err(|error| End::InputLost(error.to_string()))?;
        let only_moves = inputs.iter().all(moves);
        if waited && !only_moves && meant_for.is_some_and(|ticket| ticket.answered().is_some()) {
            // These keys would land on whatever came after the prompt that their sender saw.
            return Err(End::InputLost(
                "another request answered the prompt first".to_owned(),
            ));
        }
        let prompt = prompt();
        if let Some(ticket) = prompt.as_ref().filter(|_| !only_moves) {
            ticket.claim();
        }
        let echo = self.upstream.echo();
        for input in inputs {
            if let Err(error) = handle.press(input).await {
                // If the pane has just ended, that is the better reason.
                self.upstream.echo().await;
                return match self.upstream.handle().await {
                    Some(_) => Err(End::InputLost(error.kind().to_string())),
                    None => Ok(()),
                };
            }
        }
        // The guard picks its keys by the highlight, so it must not look before that has moved.
        if prompt.is_some() && only_moves {
            echo.await;
        }
        Ok(())
    }
}

fn moves(input: &TerminalInput) -> bool {
    match input {
        TerminalInput::Cursor(_) => true,
        TerminalInput::Text(text) => MOVES.contains(&text.as_str()),
        _ => false,
    }
}
