//! The Host allowlist.

use gothalo_http::HttpConfig;
use gothalo_testkit::{ALLOWED_ORIGIN, Phone, TestBridge};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

#[tokio::test]
async fn only_known_hosts_are_answered_however_they_are_spelt() {
    let bridge = TestBridge::start_with(|config, _| {
        config.public_url = "https://Box.tail.example:5338".into();
    })
    .await;
    let mut config = HttpConfig::default();
    let hosts = [
        " Lab.example ",
        "https://tunnel.example:8443/",
        "port.example:80",
        "2001:db8::7",
        "192.0.2.9",
        "",
        "*",
        "*.any.example",
    ];
    config.allowed_hosts = hosts.map(String::from).into();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let phone = Phone::new(listener.local_addr().unwrap(), &bridge.phone.token);
    let server = gothalo_http::serve(listener, bridge.core().clone(), config);
    let _server = AbortOnDropHandle::new(tokio::spawn(server));
    let status = async |path, host| {
        phone
            .request("GET", path, &[("host", host)], "")
            .await
            .status
    };

    for host in [
        "localhost",
        "LOCALHOST.:80",
        "127.0.0.1:1",
        "[::1]:5338",
        "box.tail.example",
        "lab.example.:443",
        "tunnel.example",
        "port.example",
        "[2001:DB8:0::7]:5338",
        "192.0.2.9",
    ] {
        assert_eq!(status("/info", host).await, 200, "{host}");
    }
    for host in [
        "other.example",
        "localhost.other.example",
        "127.0.0.1.other.example",
        "x.lab.example",
        "other.example@localhost",
        "192.0.2.8",
        "x.any.example",
        "*",
        "two words",
    ] {
        for path in ["/info", "/pair", "/healthz", "/"] {
            assert_eq!(status(path, host).await, 403, "{host}{path}");
        }
    }
}

#[tokio::test]
async fn a_refusal_names_the_setting_on_requests_and_upgrades() {
    let bridge = TestBridge::start().await;
    let says = "this bridge does not answer to the host \"box.example:5338\"; \
                add it to transport.allowed_hosts or GOTHALO_ALLOWED_HOSTS";
    let headers = [
        ("host", "box.example:5338"),
        ("x-forwarded-host", "localhost"),
        ("origin", ALLOWED_ORIGIN),
    ];
    let reply = bridge.phone.request("GET", "/snapshot", &headers, "").await;
    assert_eq!(reply.error(), (403, says));
    assert_eq!(reply.header("access-control-allow-origin"), ALLOWED_ORIGIN);

    let path = format!("/events?token={}", bridge.phone.token);
    let refused = bridge.phone.socket_with(&path, &headers).await;
    assert_eq!(refused.unwrap_err(), (403, says.into()));

    let long = "a".repeat(2000);
    let reply = bridge
        .phone
        .request("GET", "/info", &[("host", &long)], "")
        .await;
    assert!(reply.error().1.ends_with("GOTHALO_ALLOWED_HOSTS"));
}
