//! Finds listening sockets, and asks one whether it speaks HTTP.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::Path;
use std::time::Duration;

use async_trait::async_trait;
use gothalo_core::machine::{Listener, Ports, Protocol};
use listeners::SocketState;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

/// Processes between a listener and its pane.
const MAX_LINEAGE: usize = 64;
/// For the first bytes of an answer. A dev server may compile the page first.
const ANSWER_TIME: Duration = Duration::from_secs(60);
/// For the text of a refusal, and how much of it is read.
const REFUSAL_TIME: Duration = Duration::from_millis(500);
const REFUSAL_BYTES: u64 = 2048;

/// This computer's TCP sockets.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Sockets;

#[async_trait]
impl Ports for Sockets {
    async fn listeners(&self) -> io::Result<Vec<Listener>> {
        tokio::task::spawn_blocking(scan).await?
    }

    async fn probe(&self, mut address: SocketAddr) -> Option<Protocol> {
        match address {
            _ if !address.ip().is_unspecified() => {}
            SocketAddr::V4(_) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
            SocketAddr::V6(_) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
        }
        timeout(ANSWER_TIME, ask(address)).await.ok()?.ok()
    }
}

fn scan() -> io::Result<Vec<Listener>> {
    let sockets = listeners::get_all().map_err(|error| io::Error::other(error.to_string()))?;
    let mut system = System::new().map_err(|error| io::Error::other(error.to_string()))?;
    let mut parent = |pid: &u32| {
        let (pid, nothing) = (
            Pid::from_u32(*pid),
            ProcessRefreshKind::nothing().without_tasks(),
        );
        if system.process(pid).is_none() {
            system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, nothing);
        }
        Some(system.process(pid)?.parent()?.as_u32())
    };
    let listening = sockets
        .into_iter()
        .filter(|it| it.state == SocketState::Listen);
    let found = listening.map(
        |listeners::Listener {
             process, socket, ..
         }| {
            // The kernel's name for a process is that of a thread, such as Node's `MainThread`.
            let program = Path::new(&process.path)
                .file_name()
                .and_then(|it| it.to_str());
            let program = program.map_or(&*process.name, |it| it.trim_end_matches(" (deleted)"));
            let lineage = std::iter::successors(Some(process.pid), &mut parent);
            Listener {
                address: SocketAddr::new(socket.ip().to_canonical(), socket.port()),
                pid: process.pid,
                program: program.to_owned(),
                lineage: lineage.take(MAX_LINEAGE).collect(),
            }
        },
    );
    Ok(found.collect())
}

async fn ask(address: SocketAddr) -> io::Result<Protocol> {
    let mut stream = TcpStream::connect(address).await?;
    stream
        .write_all(b"GET / HTTP/1.0\r\nHost: localhost\r\n\r\n")
        .await?;
    let mut version = [0; 5];
    stream.read_exact(&mut version).await?;
    if version != *b"HTTP/" {
        return Ok(Protocol::Other);
    }
    let mut rest = Vec::new();
    // Whatever has come by then is enough.
    let _ = timeout(
        REFUSAL_TIME,
        stream.take(REFUSAL_BYTES).read_to_end(&mut rest),
    )
    .await;
    Ok(if wants_tls(&String::from_utf8_lossy(&rest)) {
        Protocol::Other
    } else {
        Protocol::Http
    })
}

/// nginx, Apache, Tomcat and Go answer plain text on a TLS port with a 400 that says so.
fn wants_tls(reply: &str) -> bool {
    let body = reply.split_once("\r\n\r\n").unwrap_or_default().1;
    let says = ["HTTPS port", "HTTPS server", "SSL-enabled", "requires TLS"];
    reply.split(' ').nth(1) == Some("400") && says.iter().any(|words| body.contains(words))
}
