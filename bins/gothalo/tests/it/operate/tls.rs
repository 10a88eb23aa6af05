//! `--tls-cert` and `--tls-key`, and the warning for doing without.

use gothalo_testkit::Phone;
use rustix::process::Signal;
use serde_json::{Value, json};
use tokio::net::TcpStream;

use super::secure::{Certificate, read_until, request, socket};
use super::{ADMIN, Serving, assert_has, program};

const FLAGS: [&str; 4] = ["--tls-cert", "cert.pem", "--tls-key", "key.pem"];

#[tokio::test]
async fn a_renewed_certificate_is_served_at_once_and_half_a_renewal_is_not() {
    let mut program = program();
    program
        .home
        .env
        .set("GOTHALO_PUBLIC_URL", "https://box.example");
    let (old, new) = (Certificate::new(), Certificate::new());
    program.home.write("cert.pem", &old.pem);
    program.home.write("key.pem", &old.key);
    let mut bridge = Serving::start(&program, &FLAGS).await;
    let tcp = async || TcpStream::connect(&bridge.addr).await.unwrap();
    let path = format!("/events?token={ADMIN}");
    let mut events = socket(old.connect(tcp().await).await.unwrap(), &path).await;
    read_until(&mut events, "snapshot").await;

    program.home.write("cert.pem", &new.pem);
    for _ in 0..2 {
        old.connect(tcp().await).await.unwrap();
    }
    let complaint = "is not the key of the first certificate";
    assert_eq!(
        bridge.log().matches(complaint).count(),
        1,
        "{}",
        bridge.log()
    );
    program.stdout(&["devices", "list"]).await;

    // The command's own connection is the one that finds the renewal.
    program.home.write("key.pem", &new.key);
    let printed = program.stdout(&["pair"]).await;
    assert!(old.connect(tcp().await).await.is_err());
    let code: Value = printed.lines().last().unwrap().parse().unwrap();
    let body = json!({ "code": code["code"], "device_name": "Over TLS" }).to_string();
    let stream = new.connect(tcp().await).await.unwrap();
    assert_eq!(
        request(stream, "POST /pair", "", body.as_bytes()).await.0,
        200
    );
    read_until(&mut events, "Over TLS").await;

    let plain = Phone::new(&bridge.addr, "").get("/info").await;
    assert_eq!(plain.error(), (400, "this port speaks TLS: use https://."));
    // A client that never begins its handshake holds nothing up.
    let _silent = tcp().await;
    assert!(bridge.stop(Signal::TERM).await.success());
    read_until(&mut events, "the bridge is stopping").await;
}

#[tokio::test]
async fn commands_give_the_token_only_to_the_bridges_own_certificate() {
    let program = program();
    let certificate = Certificate::new();
    let saved_on_windows = |pem: &str| format!("\u{feff}{}", pem.replace('\n', "\r\n"));
    program
        .home
        .write("cert.pem", saved_on_windows(&certificate.pem));
    program
        .home
        .write("key.pem", saved_on_windows(&certificate.key));
    let keys = json!({ "transport": { "tls_cert": "~/cert.pem", "tls_key": "~/key.pem" } });
    program.home.write(".gothalo/config.json", keys.to_string());
    let bridge = Serving::start(&program, &[]).await;
    let link = format!("https://{}/#pair=", bridge.addr);
    assert_has(&program.stdout(&["pair", "--web"]).await, &[&link]);

    program
        .home
        .write(".gothalo/served-certificate.der", "another");
    assert_has(
        &program.failure(&["pair"]).await,
        &["its certificate is not"],
    );
}

#[tokio::test]
async fn files_that_cannot_be_served_are_named_before_anything_is_made() {
    let program = program();
    let (one, other) = (Certificate::new(), Certificate::new());
    let encrypted = one.key.replace("PRIVATE KEY", "ENCRYPTED PRIVATE KEY");
    let cut_short = one.key[..100].to_owned();
    let serve = [&["serve"], &FLAGS[..]].concat();
    assert_has(&program.failure(&serve).await, &["cert.pem: No such file"]);
    assert_has(&program.failure(&serve[..3]).await, &["needs both"]);
    for (certificate, key, complaint) in [
        (&one.key, &one.pem, "cert.pem: it holds no PEM certificate"),
        (&one.pem, &other.key, "key.pem: it is not the key of"),
        (&one.pem, &encrypted, "without a passphrase"),
        (&one.pem, &cut_short, "key.pem: it is not whole PEM"),
    ] {
        program.home.write("cert.pem", certificate);
        program.home.write("key.pem", key);
        assert_has(&program.failure(&serve).await, &[complaint]);
    }
    assert!(!program.home.path().join(".gothalo").exists());
}

#[tokio::test]
async fn only_plain_http_beyond_loopback_is_warned_of() {
    let mut program = program();
    let certificate = Certificate::new();
    program.home.write("cert.pem", &certificate.pem);
    program.home.write("key.pem", &certificate.key);
    // These bridges can be reached from the network, so nobody may know their token.
    program.home.env.set("GOTHALO_ADMIN_TOKEN", "");
    for (addr, tls, warns) in [("127.0.0.1:0", 0, false), (":0", 0, true), (":0", 4, false)] {
        let flags = [&["--addr", addr], &FLAGS[..tls]].concat();
        let mut bridge = Serving::start(&program, &flags).await;
        program.stdout(&["devices", "list"]).await;
        let log = bridge.log();
        assert_eq!(
            log.contains("is plain HTTP beyond loopback"),
            warns,
            "{log}"
        );
        bridge.stop(Signal::TERM).await;
    }
}
