//! The bridge behind real nginx, configured by the manual.

use futures_util::SinkExt;
use gothalo_testkit::{Message, TestBackend, eventually};
use rustix::process::Signal;
use serde_json::{Value, json};
use tokio::net::UnixStream;

use super::secure::{Certificate, read_until, request, socket};
use super::{Serving, program};

/// The manual's one nginx block, with its addresses and files replaced.
fn from_the_manual(replacements: &[(&str, &str)]) -> String {
    let page = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/reaching.md");
    let page = std::fs::read_to_string(page).unwrap();
    let (_, block) = page.split_once("```nginx\n").unwrap();
    let mut block = block.split_once("```").unwrap().0.to_owned();
    for (from, to) in replacements {
        assert!(block.contains(from), "the manual no longer has {from}");
        block = block.replace(from, to);
    }
    block
}

#[tokio::test]
#[ignore = "needs nginx"]
async fn a_phone_pairs_watches_types_and_uploads_through_nginx() {
    let mut program = program();
    program
        .home
        .env
        .set("GOTHALO_PUBLIC_URL", "https://box.example");
    let mut bridge = Serving::start(&program, &[]).await;
    let (home, certificate) = (&program.home, Certificate::new());
    let dir = home.path().to_str().unwrap();
    home.write("fullchain.pem", &certificate.pem);
    home.write("privkey.pem", &certificate.key);
    let door = format!("{dir}/nginx.sock");
    let site = from_the_manual(&[
        ("listen 443", &format!("listen unix:{door}")),
        ("127.0.0.1:5338", &bridge.addr),
        ("/etc/ssl/box.example", dir),
    ]);
    let scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path {dir}/nginx-{kind};"))
        .concat();
    // Both logs are on around the site, as a distribution has them.
    let config = home.write(
        "nginx.conf",
        format!(
            "daemon off; master_process off; pid {dir}/nginx.pid; error_log {dir}/nginx.log info;\n\
             events {{}}\nhttp {{ access_log {dir}/nginx.log; {scratch}\n{site}}}"
        ),
    );
    let log = std::fs::File::options()
        .create(true)
        .append(true)
        .open(format!("{dir}/nginx.log"));
    let mut nginx = home.command("nginx");
    nginx.env(
        "PATH",
        format!("{}:/usr/sbin", std::env::var("PATH").unwrap()),
    );
    nginx.args(["-e", "stderr", "-p", dir, "-c"]).arg(config);
    let mut nginx = nginx.stderr(log.unwrap()).spawn().unwrap();
    let log = || std::fs::read_to_string(format!("{dir}/nginx.log")).unwrap();
    eventually("nginx", async || {
        assert!(nginx.try_wait().unwrap().is_none(), "{}", log());
        UnixStream::connect(&door).await.ok()
    })
    .await;
    let connect = async || {
        let stream = UnixStream::connect(&door).await.unwrap();
        certificate.connect(stream).await.unwrap()
    };

    let printed = program.stdout(&["pair"]).await;
    let code: Value = printed.lines().last().unwrap().parse().unwrap();
    assert_eq!(code["url"], "https://box.example");
    let body = json!({ "code": code["code"] }).to_string();
    let (_, paired) = request(connect().await, "POST /pair", "", body.as_bytes()).await;
    let paired: Value = paired.parse().unwrap();
    let token = paired["bearer"].as_str().unwrap();
    assert_eq!(request(connect().await, "GET /", "", b"").await.0, 200);
    // nginx calls from loopback, which earns it nothing.
    assert_eq!(
        request(connect().await, "GET /snapshot", "", b"").await.0,
        401
    );

    let mut events = socket(connect().await, &format!("/events?token={token}")).await;
    read_until(&mut events, "snapshot").await;
    let backend = TestBackend::at(home, program.host_socket());
    let pane = backend.shell(None).await;
    read_until(&mut events, pane.as_str()).await;
    let mut terminal = socket(
        connect().await,
        &format!("/attach?pane={pane}&token={token}"),
    )
    .await;
    let typed = Message::binary("echo through-$((6 * 7))\r");
    terminal.send(typed).await.unwrap();
    read_until(&mut terminal, "through-42").await;

    let mut largest = b"%PDF-1.7\n".to_vec();
    largest.resize(25 * 1024 * 1024, b' ');
    let upload = format!("POST /file?pane={pane}");
    let (status, reply) = request(connect().await, &upload, token, &largest).await;
    assert_eq!(status, 200, "{reply}");

    assert!(bridge.stop(Signal::TERM).await.success());
    read_until(&mut events, "the bridge is stopping").await;
    let refused = request(
        connect().await,
        &format!("GET /events?token={token}"),
        "",
        b"",
    )
    .await;
    assert_eq!(refused.0, 502);
    assert!(!log().contains(token), "{}", log());
}
