//! Terminal streams on the built-in host's socket, where a size belongs to the link that set it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use herdr_proto::PaneId;
use herdr_proto::terminal::ClientMessage;
use tokio_util::task::AbortOnDropHandle;

use super::Size;
use super::link::Link;
use crate::ErrorKind;

/// What a stream on the built-in host knows besides its link.
pub(super) struct Host {
    socket: PathBuf,
    pane: PaneId,
    limit: Duration,
    link_holds_size: bool,
    /// Keeps an earlier link open for the size that it holds. Setting that size again on a new
    /// link would take the pane from a client that has sized it since.
    holder: Option<AbortOnDropHandle<()>>,
}

impl Host {
    pub(super) fn new(socket: &Path, pane: &PaneId, limit: Duration) -> Self {
        Self {
            socket: socket.to_owned(),
            pane: pane.clone(),
            limit,
            link_holds_size: false,
            holder: None,
        }
    }

    pub(super) async fn connect(&self) -> Result<Link, ErrorKind> {
        Link::connect(&self.socket, &self.pane, self.limit).await
    }

    /// Holds a size, or with `None` gives it back.
    pub(super) async fn hold(
        &mut self,
        link: &mut Link,
        size: Option<Size>,
    ) -> Result<(), ErrorKind> {
        let resize = |size: Size| ClientMessage::resize(size.cols, size.rows);
        link.write(&size.map_or_else(ClientMessage::release, resize))
            .await?;
        self.link_holds_size = size.is_some();
        self.holder = None;
        Ok(())
    }

    /// Only a new link begins with a full frame.
    pub(super) async fn repaint(&mut self, link: &mut Link) -> Result<(), ErrorKind> {
        let mut old = std::mem::replace(link, self.connect().await?);
        if std::mem::take(&mut self.link_holds_size) {
            let discard = async move { while old.next().await.is_ok() {} };
            self.holder = Some(AbortOnDropHandle::new(tokio::spawn(discard)));
        }
        Ok(())
    }

    /// Types on a link of its own, which the host closes only after it has taken all the input.
    pub(super) async fn deliver(&self, bytes: &[u8]) -> Result<(), ErrorKind> {
        let mut link = self.connect().await?;
        link.write_input(bytes).await?;
        link.hang_up().await
    }
}
