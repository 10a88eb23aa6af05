//! What `gothalo serve` does about a bad start.

use std::process::Stdio;

use gothalo_testkit::{Daemon, Phone};
use rustix::process::Signal;
use tokio::net::{TcpStream, UnixStream};

use crate::program;

#[tokio::test]
async fn a_low_limit_on_open_files_is_raised() {
    let program = program();
    let mut command = program.home.command("sh");
    let script = r#"ulimit -Sn 64 && exec "$0" serve --addr 127.0.0.1:0"#;
    command.args(["-c", script]).arg(&program.path);
    let mut bridge = command.stderr(Stdio::null()).spawn().unwrap();
    let address = &program.address_of(&mut bridge).await;

    // These would be closed after a minute, and make room, so the answer must come while they are open.
    let mut idle = Vec::new();
    for _ in 0..100 {
        idle.push(TcpStream::connect(address).await.unwrap());
    }
    Phone::new(address, "").get("/healthz").await.json();
    let is_open = |it: &TcpStream| {
        it.try_read(&mut [0])
            .is_err_and(|it| it.kind() == std::io::ErrorKind::WouldBlock)
    };
    assert!(idle.iter().all(is_open));
}

#[tokio::test]
async fn a_refused_start_stops_the_host_that_it_started() {
    let program = program();
    program
        .home
        .write(".gothalo/gothalo.db", "not a database, ".repeat(100));
    let said = program.failure(&["serve", "--addr", "127.0.0.1:0"]).await;
    assert!(said.contains("it is damaged"), "{said}");
    assert!(UnixStream::connect(program.host_socket()).await.is_err());
}

#[tokio::test]
async fn a_refused_start_leaves_a_host_that_was_running() {
    let mut daemon = Daemon::start_alone(program()).await;
    let shell = daemon.backend.shell(None).await;
    assert!(daemon.stop(Signal::TERM).await.success());
    daemon
        .program
        .home
        .write(".gothalo/gothalo.db", "not a database, ".repeat(100));

    let said = daemon
        .program
        .failure(&["serve", "--addr", "127.0.0.1:0"])
        .await;
    assert!(said.contains("it is damaged"), "{said}");
    daemon.backend.run(&shell, "echo still-$((1 + 1))").await;
    daemon.backend.wait_for(&shell, "still-2").await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_log_that_cannot_be_written_stops_nothing() {
    let program = program();
    let full = std::fs::File::options()
        .write(true)
        .open("/dev/full")
        .unwrap();
    let mut command = program.command(&["serve", "--addr", "127.0.0.1:0"]);
    let mut bridge = command.stderr(full).spawn().unwrap();
    Phone::new(program.address_of(&mut bridge).await, "")
        .get("/healthz")
        .await
        .json();
}
