//! `gothalo attach`: this terminal becomes a pane's, until the detach key.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use futures_util::StreamExt;
use futures_util::future::select_all;
use gothalo_core::{Environment, PaneRef};
use herdr_client::{
    Client, InputDecoder, TerminalHandle, TerminalInput, TerminalStream, TerminalUpdate,
};
use herdr_proto::{ErrorCode, call};
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{sleep, timeout};

use super::terminal::{self, Raw};
use super::{Target, detach, explain};
use crate::backend::Backend;

/// How long a pane may stay listed after its stream has ended, and its stream go on after that.
const ENDING_TIME: Duration = Duration::from_secs(2);
const ENDING_CHECK: Duration = Duration::from_millis(20);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// An id from `gothalo ls`, such as w1:p1 or work/w1:p1
    pane: String,
    #[command(flatten)]
    target: Target,
}

impl Args {
    pub(super) async fn run(self, env: Environment) -> Result<ExitCode> {
        let pane = match self.pane.trim() {
            qualified if qualified.contains('/') => PaneRef::from(qualified),
            bare => PaneRef::new(self.target.session(), &bare.into()),
        };
        if let Some(session) = &self.target.session {
            ensure!(
                session == pane.session(),
                "{pane} is not in the session {session:?}"
            );
        }
        ensure!(
            terminal::is_present(),
            "attach needs a terminal on standard input and output"
        );
        let backend = self.target.backend(&env).await?;
        let client = backend.client(pane.session(), false).await?;
        let inside = env.text("HERDR_PANE_ID") == Some(pane.pane_id().as_str())
            && env.path("HERDR_SOCKET_PATH") == Some(client.socket());
        ensure!(!inside, "this terminal is {pane} itself");
        Seat::take(&backend, client, pane).await?.sit(None).await
    }
}

/// A pane whose stream is open.
pub(super) struct Seat {
    client: Client,
    pane: PaneRef,
    stream: TerminalStream,
}

/// Why the person is no longer at the pane.
enum Parting {
    Detached,
    Signal(SignalKind),
    /// The stream ended, or would take no input, for this reason.
    Ended(String),
}

impl Seat {
    pub(super) async fn take(backend: &Backend, client: Client, pane: PaneRef) -> Result<Self> {
        let stream =
            TerminalStream::open_or_poll(&client, backend.herdr_cli(), &pane.pane_id()).await;
        let stream = stream.map_err(|error| explain(backend, error))?;
        Ok(Self {
            client,
            pane,
            stream,
        })
    }

    /// Gives the pane this terminal's size, types `first`, and stays until something ends it.
    pub(super) async fn sit(mut self, first: Option<&[u8]>) -> Result<ExitCode> {
        let handle = self.stream.handle();
        let parting = self.show(&handle, first).await;
        // With nobody at its own window, Herdr would keep this size. It fails if the stream is over.
        let _ = handle.release().await;
        let pane = &self.pane;
        match parting? {
            Parting::Detached => eprintln!("Detached. `gothalo attach {pane}` goes back."),
            Parting::Signal(kind) => {
                return Ok(ExitCode::from(128 + u8::try_from(kind.as_raw_value())?));
            }
            Parting::Ended(_) if self.is_gone().await => eprintln!("Pane {pane} has ended."),
            Parting::Ended(reason) => bail!("lost {pane}: {reason}"),
        }
        Ok(ExitCode::SUCCESS)
    }

    async fn show(&mut self, handle: &TerminalHandle, first: Option<&[u8]>) -> Result<Parting> {
        // The handlers come first, so that no signal finds the terminal raw and unguarded.
        let kinds = [
            SignalKind::hangup(),
            SignalKind::interrupt(),
            SignalKind::quit(),
            SignalKind::terminate(),
        ];
        let mut stops = kinds
            .into_iter()
            .map(signal)
            .collect::<Result<Vec<_>, _>>()?;
        let mut resized = signal(SignalKind::window_change())?;
        if let Err(error) = fit(handle).await {
            eprintln!("warning: the pane keeps its own size: {}", error.kind());
        }
        if let Some(first) = first {
            handle.send(first).await?;
        }
        let raw = Raw::enter()?;
        let follow_size = async {
            while resized.recv().await.is_some() {
                // The terminal has moved its text about, so it needs a full frame either way.
                if fit(handle).await.is_err() {
                    let _ = handle.repaint().await;
                }
            }
        };
        let keys = async {
            let parting = forward(&raw, handle).await;
            // If the pane has just ended, its last screen and the real reason are on their way.
            if matches!(parting, Parting::Ended(_)) {
                sleep(ENDING_TIME).await;
            }
            parting
        };
        let draw = async {
            loop {
                match self.stream.next().await {
                    Some(TerminalUpdate::Frame(frame)) => raw.draw(&frame.bytes)?,
                    Some(TerminalUpdate::Closed(reason)) => return Ok(Parting::Ended(reason)),
                    None => bail!("the stream stopped without a reason"),
                }
            }
        };
        let stop = select_all(stops.iter_mut().map(|stop| Box::pin(stop.recv())));
        tokio::select! {
            parting = draw => parting,
            parting = keys => Ok(parting),
            (_, index, _) = stop => Ok(Parting::Signal(kinds[index])),
            () = follow_size => Ok(Parting::Detached),
        }
    }

    /// Tells a program that has ended from a server that was lost or a stream that was taken over.
    async fn is_gone(&self) -> bool {
        let gone = async {
            loop {
                match self
                    .client
                    .call(call::PaneGet(self.pane.pane_id().into()))
                    .await
                {
                    Ok(_) => sleep(ENDING_CHECK).await,
                    Err(error) => return error.code() == Some(&ErrorCode::PaneNotFound),
                }
            }
        };
        timeout(ENDING_TIME, gone).await.unwrap_or(false)
    }
}

async fn fit(handle: &TerminalHandle) -> Result<(), herdr_client::Error> {
    match terminal::size() {
        Some((cols, rows)) => handle.resize(cols, rows).await,
        None => Ok(()),
    }
}

/// Passes keys on, up to the detach key. Inside a paste, that key is only text.
async fn forward(raw: &Raw, handle: &TerminalHandle) -> Parting {
    let (mut keys, mut decoder) = (raw.keys(), InputDecoder::default());
    loop {
        let inputs = tokio::select! {
            biased;
            bytes = keys.recv() => match bytes {
                Some(bytes) => decoder.push(&bytes),
                None => return Parting::Signal(SignalKind::hangup()),
            },
            inputs = decoder.overdue() => inputs,
        };
        for mut input in inputs {
            let mut detached = false;
            if let TerminalInput::Text(text) = &mut input
                && let Some(at) = detach::position(text)
            {
                text.truncate(at);
                detached = true;
            }
            match handle.press(input).await {
                _ if detached => return Parting::Detached,
                Err(error) => return Parting::Ended(error.kind().to_string()),
                Ok(()) => {}
            }
        }
    }
}
