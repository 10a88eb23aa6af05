//! What no client library would send.

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;

use super::Bridge;

/// Sends `start`, and then `piece` over and over, or nothing more if it is empty. Gives what was
/// said until the other side closed.
pub(super) async fn never_finish(
    stream: impl AsyncRead + AsyncWrite,
    start: &[u8],
    piece: &[u8],
) -> String {
    let (mut incoming, mut outgoing) = tokio::io::split(stream);
    let talk = async {
        let mut sent = outgoing.write_all(start).await;
        while sent.is_ok() && !piece.is_empty() {
            sent = outgoing.write_all(piece).await;
        }
        std::future::pending().await
    };
    let mut said = Vec::new();
    tokio::select! {
        // Unread input makes the close a reset, which Linux reports after what came before it.
        _ = incoming.read_to_end(&mut said) => {}
        () = talk => {}
    }
    String::from_utf8_lossy(&said).into_owned()
}

/// One piece of a body whose length is not declared.
pub(super) fn chunk(bytes: &[u8]) -> Vec<u8> {
    [format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat()
}

pub(super) const CHUNKED: &str = "Transfer-Encoding: chunked";

pub(super) const UPGRADE: &str = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
                       Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==";

impl Bridge {
    pub(super) async fn connect(&self) -> TcpStream {
        TcpStream::connect(&self.daemon.phone.addr).await.unwrap()
    }

    /// The head of the paired phone's request, such as `POST /send`, with more headers.
    pub(super) fn head(&self, request: &str, headers: &str) -> Vec<u8> {
        let token = &self.daemon.phone.token;
        let fixed = format!("Host: localhost\r\nAuthorization: Bearer {token}");
        format!("{request} HTTP/1.1\r\n{fixed}\r\n{headers}\r\n\r\n").into()
    }

    /// Requires this status and sentence for a request that is never finished.
    pub(super) async fn refuses(&self, start: &[u8], piece: &[u8], status: u16, sentence: &str) {
        let said = never_finish(self.connect().await, start, piece).await;
        super::assert_says(&said, &format!("HTTP/1.1 {status} "));
        assert!(said.contains(sentence), "want {sentence:?} in {said:?}");
    }
}
