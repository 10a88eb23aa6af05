//! Terminal streams through Herdr's CLI.
//!
//! | | `terminal session observe` | `terminal session control` |
//! |---|---|---|
//! | Size (120 by 40 if not given) | crops or pads the picture | resizes the pane at once |
//! | At one time | any number | one; a second is refused unless it takes over |
//! | Input | none | any bytes |
//! | Ending | changes nothing | the size goes back only if someone is at the desk |
//!
//! So a stream observes at the pane's own size and types with `pane.send_text`, which writes its
//! text untouched. It controls only while it holds a size, never takes over, and puts the old size
//! back itself. Both commands stream agent panes, so `agent attach` and its PTY are never needed.

use herdr_proto::terminal::ClientMessage;
use herdr_proto::{PaneId, TerminalId, call};

use super::Size;
use super::link::Link;
use super::pane_size::Gauge;
use crate::{Client, Error, ErrorKind, HerdrCli};

/// What a stream on Herdr knows besides its link.
pub(super) struct Herdr {
    client: Client,
    cli: HerdrCli,
    /// The CLI's target. It is Herdr's own text, so it cannot be an option or an agent's name.
    terminal: TerminalId,
    gauge: Gauge,
    /// The pane's own size: the one observed, or the one to put back.
    own_size: Size,
    /// The size that a controller has set.
    held: Option<Size>,
    partial: Partial,
}

impl Herdr {
    pub(super) async fn open(
        client: &Client,
        cli: &HerdrCli,
        pane: &PaneId,
    ) -> Result<(Self, Link), Error> {
        let pane = client.call(call::PaneGet(pane.clone().into())).await?.pane;
        let gauge = Gauge::new(client, &pane).await;
        let herdr = Self {
            client: client.clone(),
            cli: cli.clone(),
            terminal: pane.terminal_id,
            own_size: gauge.read(client).await?,
            gauge,
            held: None,
            partial: Partial::default(),
        };
        let link = herdr.spawn("observe", herdr.own_size).await?;
        Ok((herdr, link))
    }

    pub(super) fn controlling(&self) -> bool {
        self.held.is_some()
    }

    /// Observes afresh if the pane was resized, since an observer keeps the size it began with.
    pub(super) async fn follow_size(&mut self, link: &mut Link) -> Result<(), Error> {
        let size = self.gauge.read(&self.client).await?;
        if size != self.own_size {
            *link = self.spawn("observe", size).await?;
            self.own_size = size;
        }
        Ok(())
    }

    /// Replaces the observer with a controller, unless Herdr refuses.
    pub(super) async fn control(&mut self, link: &mut Link, size: Size) -> Result<(), Error> {
        let own_size = self.gauge.read(&self.client).await?;
        *link = self.spawn("control", size).await?;
        self.own_size = own_size;
        self.held = Some(size);
        Ok(())
    }

    /// Sets a controller's size, or the same one again. Herdr answers either with a full frame.
    pub(super) async fn resize(
        &mut self,
        link: &mut Link,
        size: Option<Size>,
    ) -> Result<(), ErrorKind> {
        let size = *self
            .held
            .insert(size.or(self.held).unwrap_or(self.own_size));
        link.write(&ClientMessage::resize(size.cols, size.rows))
            .await
    }

    /// Types through the controller, and takes the next full frame as the receipt.
    pub(super) async fn deliver(
        &mut self,
        link: &mut Link,
        bytes: Vec<u8>,
    ) -> Result<(), ErrorKind> {
        link.write_input(&self.after_partial(bytes)).await?;
        self.resize(link, None).await?;
        link.skip_to_full().await
    }

    /// Puts the size back and waits for Herdr to let go, so that input is not lost in the pipe and
    /// the next controller is not refused. The link is spent afterwards.
    pub(super) async fn let_go(&mut self, link: &mut Link) -> Result<(), ErrorKind> {
        self.held = None;
        link.write(&ClientMessage::resize(
            self.own_size.cols,
            self.own_size.rows,
        ))
        .await?;
        link.write(&ClientMessage::release()).await?;
        link.drain().await
    }

    pub(super) async fn observe(&self) -> Result<Link, Error> {
        self.spawn("observe", self.own_size).await
    }

    /// `bytes`, after any that were held back.
    pub(super) fn after_partial(&mut self, bytes: Vec<u8>) -> Vec<u8> {
        self.partial.before(bytes)
    }

    /// What can be typed without a controller.
    pub(super) fn whole_text(&mut self, bytes: Vec<u8>) -> Result<String, Error> {
        self.partial.whole_text(bytes).ok_or_else(|| {
            let reason = "Herdr takes input that is not UTF-8 only after a resize".to_owned();
            self.client
                .error("terminal.input", ErrorKind::Terminal(reason))
        })
    }

    async fn spawn(&self, verb: &str, size: Size) -> Result<Link, Error> {
        let mut command = self
            .cli
            .command(&["terminal", "session", verb, self.terminal.as_str()]);
        command.args([
            "--cols",
            &size.cols.to_string(),
            "--rows",
            &size.rows.to_string(),
        ]);
        // The socket, rather than the session's name, makes the CLI reach the client's own server.
        command.env("HERDR_SOCKET_PATH", self.client.socket());
        let link = Link::spawn(command, self.client.timeout()).await;
        link.map_err(|kind| self.client.error(&format!("terminal session {verb}"), kind))
    }
}

/// The first bytes of a character whose rest has not come yet. JSON carries only whole characters.
#[derive(Default)]
pub(super) struct Partial(Vec<u8>);

impl Partial {
    fn before(&mut self, bytes: Vec<u8>) -> Vec<u8> {
        [std::mem::take(&mut self.0), bytes].concat()
    }

    /// The characters that `bytes` completes, or `None` if they can never be UTF-8.
    pub(super) fn whole_text(&mut self, bytes: Vec<u8>) -> Option<String> {
        let mut bytes = self.before(bytes);
        if let Err(error) = std::str::from_utf8(&bytes)
            && error.error_len().is_none()
        {
            self.0 = bytes.split_off(error.valid_up_to());
        }
        String::from_utf8(bytes).ok()
    }
}
