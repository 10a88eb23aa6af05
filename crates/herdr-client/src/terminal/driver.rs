//! The task behind a terminal stream: it passes frames one way and commands the other.

use std::time::Duration;

use herdr_proto::{PaneId, call};
use tokio::sync::{mpsc, oneshot};
use tokio::time::MissedTickBehavior;

use super::herdr::Herdr;
use super::host::Host;
use super::key_link::KeyLink;
use super::keyboard::Keyboard;
use super::link::Link;
use super::{Size, TerminalUpdate};
use crate::{Client, Error, ErrorKind, HerdrCli};

/// How often an observed pane is measured. Herdr has no event for a resized window.
const SIZE_CHECK: Duration = Duration::from_secs(1);

pub(super) struct Order {
    pub(super) name: &'static str,
    pub(super) command: Command,
    pub(super) done: oneshot::Sender<Result<(), Error>>,
}

pub(super) enum Command {
    Input(Vec<u8>),
    /// Input that is done only once the server has taken it.
    Deliver(Vec<u8>),
    Resize(Size),
    Release,
    Repaint,
}

enum Server {
    Host(Host),
    Herdr(Herdr),
}

pub(super) struct Driver {
    pub(super) keyboard: Keyboard,
    link: Link,
    server: Server,
    /// Why the link cannot be used any more.
    ended: Option<String>,
}

impl Driver {
    pub(super) async fn open(
        client: &Client,
        cli: Option<&HerdrCli>,
        pane: &PaneId,
    ) -> Result<Self, Error> {
        let capabilities = client
            .call(call::Ping::default())
            .await?
            .capabilities
            .unwrap_or_default();
        let error = |kind| client.error("terminal.open", kind);
        let (server, link) = match (capabilities.terminal_socket(), cli) {
            (Some(socket), _) => {
                let host = Host::new(socket, pane, client.timeout());
                let link = host.connect().await.map_err(error)?;
                (Server::Host(host), link)
            }
            (None, Some(cli)) => {
                let (herdr, link) = Herdr::open(client, cli, pane).await?;
                (Server::Herdr(herdr), link)
            }
            (None, None) => return Err(error(ErrorKind::NoTerminalStreams)),
        };
        let mut keyboard = Keyboard::new(client, pane, matches!(server, Server::Host(_)));
        let keys = capabilities
            .terminal_socket()
            .filter(|_| capabilities.has_terminal_keyboard());
        keyboard.link = keys.map(|socket| KeyLink::new(socket, pane).into());
        Ok(Self {
            keyboard,
            link,
            server,
            ended: None,
        })
    }

    /// Runs until the link ends or the stream is dropped. Commands are served even while the
    /// consumer reads no frames, so that awaiting one between two reads cannot deadlock.
    pub(super) async fn run(
        mut self,
        mut orders: mpsc::Receiver<Order>,
        updates: mpsc::Sender<TerminalUpdate>,
    ) {
        let mut size_check = tokio::time::interval(SIZE_CHECK);
        size_check.set_missed_tick_behavior(MissedTickBehavior::Delay);
        size_check.reset();
        while self.ended.is_none() {
            let observing = matches!(&self.server, Server::Herdr(herdr) if !herdr.controlling());
            tokio::select! {
                () = updates.closed() => break,
                Some(order) = orders.recv() => {
                    let outcome = self.obey(order.name, order.command).await;
                    // The sender may have stopped waiting.
                    let _ = order.done.send(outcome);
                }
                (Ok(room), frame) = async { (updates.reserve().await, self.link.next().await) } => {
                    match frame {
                        Ok(frame) => room.send(TerminalUpdate::Frame(self.keyboard.adapt(frame))),
                        Err(cause) => self.ended = Some(reason(&cause)),
                    }
                    // The frame goes on its way before this task waits for everything anew.
                    tokio::task::yield_now().await;
                }
                _ = size_check.tick(), if observing => {
                    // If the pane or the server is gone, the link says so.
                    if let Server::Herdr(herdr) = &mut self.server
                        && let Err(error) = herdr.follow_size(&mut self.link).await
                    {
                        tracing::debug!(%error, "cannot follow a pane's size");
                    }
                    size_check.reset();
                }
            }
        }
        drop(orders);
        if let Some(reason) = self.finish().await {
            let _ = updates.send(TerminalUpdate::Closed(reason)).await;
        }
    }

    /// Gives back a size that is still held, and closes the link.
    async fn finish(mut self) -> Option<String> {
        if let Server::Herdr(herdr) = &mut self.server
            && herdr.controlling()
            && let Err(error) = herdr.let_go(&mut self.link).await
        {
            tracing::debug!(%error, "cannot give a pane's size back");
        }
        self.ended
    }

    async fn obey(&mut self, name: &str, command: Command) -> Result<(), Error> {
        let (link, client) = (&mut self.link, &self.keyboard.client);
        let written = match (command, &mut self.server) {
            (Command::Resize(Size { cols: 0, .. } | Size { rows: 0, .. }), _) => {
                let reason = "a size needs at least one column and one row".to_owned();
                return Err(client.error(name, ErrorKind::Terminal(reason)));
            }
            (Command::Input(bytes), Server::Host(_)) => link.write_input(&bytes).await,
            (Command::Deliver(bytes), Server::Host(host)) => host.deliver(&bytes).await,
            (Command::Resize(size), Server::Host(host)) => host.hold(link, Some(size)).await,
            (Command::Release, Server::Host(host)) => host.hold(link, None).await,
            (Command::Repaint, Server::Host(host)) => host.repaint(link).await,
            (command, Server::Herdr(herdr)) if !herdr.controlling() => {
                return match command {
                    Command::Input(bytes) | Command::Deliver(bytes) => {
                        self.keyboard.text(&herdr.whole_text(bytes)?).await
                    }
                    Command::Resize(size) => herdr.control(link, size).await,
                    Command::Release => Ok(()),
                    Command::Repaint => herdr.observe().await.map(|observer| *link = observer),
                };
            }
            (Command::Input(bytes), Server::Herdr(herdr)) => {
                link.write_input(&herdr.after_partial(bytes)).await
            }
            (Command::Deliver(bytes), Server::Herdr(herdr)) => herdr.deliver(link, bytes).await,
            (Command::Resize(size), Server::Herdr(herdr)) => herdr.resize(link, Some(size)).await,
            (Command::Repaint, Server::Herdr(herdr)) => herdr.resize(link, None).await,
            (Command::Release, Server::Herdr(herdr)) => match herdr.let_go(link).await {
                Ok(()) => {
                    let observer = herdr.observe().await;
                    *link =
                        observer.inspect_err(|error| self.ended = Some(reason(error.kind())))?;
                    Ok(())
                }
                failure => failure,
            },
        };
        // After a timeout half a line may be out, and the next would be glued to it. After any
        // other failure the other side has gone, and its last line says why.
        if let Err(cause @ ErrorKind::Timeout(_)) = &written {
            self.ended = Some(reason(cause));
        }
        written.map_err(|kind| client.error(name, kind))
    }
}

pub(super) fn reason(cause: &ErrorKind) -> String {
    match cause {
        ErrorKind::Closed => "the server went away".to_owned(),
        cause => cause.to_string(),
    }
}
