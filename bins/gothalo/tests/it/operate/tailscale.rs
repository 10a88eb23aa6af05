//! `serve --tailscale`, against a stand-in for Tailscale's command line.
//!
//! It follows <https://tailscale.com/docs/reference/tailscale-cli/serve> and the source of 1.103,
//! sharp edges included: a mapping silently replaces the one at its path, `off` without a path ends
//! the whole port, and a tailnet without HTTPS makes the command do nothing and succeed.

use gothalo_testkit::Program;
use rustix::process::Signal;
use serde_json::{Value, json};

use super::stand_in::{Answer, Model, StandIn, unexpected};
use super::{Serving, assert_has, lone_program};

const NAME: &str = "box.tail1234.ts.net";
const OURS: &str = "box.tail1234.ts.net:5338";

struct Tailscale {
    state: &'static str,
    has_https: bool,
    is_operator: bool,
    config: Value,
}

impl Model for Tailscale {
    fn run(&mut self, args: &[&str]) -> Answer {
        match args {
            ["status", "--json"] => Ok(json!({
                "Version": "1.103.0",
                "BackendState": self.state,
                "Self": { "HostName": "Box", "DNSName": format!("{NAME}.") },
                "CertDomains": self.has_https.then_some([NAME]),
            })
            .to_string()),
            ["serve", "status", "--json"] => Ok(format!("{:#}\n", self.config)),
            ["serve", rest @ ..] => self.serve(rest),
            _ => unexpected(args),
        }
    }
}

impl Tailscale {
    fn serve(&mut self, args: &[&str]) -> Answer {
        let (mut background, mut port, mut path) = (false, "443", None);
        // As with any Go program, the flags end at the first other word.
        let (flags, words) =
            args.split_at(args.iter().take_while(|arg| arg.starts_with('-')).count());
        for flag in flags {
            match flag.split_once('=').unwrap_or((flag, "")) {
                ("--bg", "") => background = true,
                ("--https", value) => port = value,
                ("--set-path", value) => path = Some(value),
                _ => return unexpected(args),
            }
        }
        let [target] = words else {
            return unexpected(args);
        };
        if *target != "off" && !self.has_https {
            return Ok("Serve is not enabled on your tailnet.\n".into());
        }
        if !self.is_operator {
            let hint = "To not require root, use 'sudo tailscale set --operator=$USER' once.";
            return Err((1, format!("Access denied: serve config denied\n\n{hint}\n")));
        }
        let (config, site) = (&mut self.config, format!("{NAME}:{port}"));
        if *target == "off" {
            let handlers = config["Web"][&site]["Handlers"].as_object().cloned();
            let mut handlers = handlers.unwrap_or_default();
            let before = handlers.len();
            handlers.retain(|mount, _| path.is_some_and(|path| path != mount));
            if handlers.len() == before {
                return Err((1, "error: handler does not exist\n".into()));
            } else if handlers.is_empty() {
                config["Web"].as_object_mut().unwrap().remove(&site);
                config["TCP"].as_object_mut().unwrap().remove(port);
            } else {
                config["Web"][&site]["Handlers"] = handlers.into();
            }
            return Ok(String::new());
        }
        if !background || !target.starts_with("http://127.0.0.1:") {
            return unexpected(args);
        }
        config["TCP"][port] = json!({ "HTTPS": true });
        config["Web"][&site]["Handlers"][path.unwrap_or("/")] = json!({ "Proxy": target });
        Ok(format!(
            "Available within your tailnet:\n\nhttps://{site}/\n"
        ))
    }
}

/// A blog on 443 that is open to the internet, and a database.
fn others() -> Value {
    json!({
        "TCP": { "443": { "HTTPS": true }, "5432": { "TCPForward": "127.0.0.1:5432" } },
        "Web": { "box.tail1234.ts.net:443": { "Handlers": { "/": { "Path": "/srv/blog" } } } },
        "AllowFunnel": { "box.tail1234.ts.net:443": true },
    })
}

fn with_handler(mut config: Value, mount: &str, handler: Value) -> Value {
    config["TCP"]["5338"] = json!({ "HTTPS": true });
    config["Web"][OURS]["Handlers"][mount] = handler;
    config
}

fn leading_to(config: Value, bridge: &Serving) -> Value {
    with_handler(
        config,
        "/",
        json!({ "Proxy": format!("http://{}", bridge.addr) }),
    )
}

fn install(program: &Program, config: Value) -> StandIn<Tailscale> {
    let model = Tailscale {
        state: "Running",
        has_https: true,
        is_operator: true,
        config,
    };
    StandIn::install(program, "tailscale", model)
}

#[tokio::test]
async fn the_url_is_learned_and_no_other_mapping_is_disturbed() {
    let mut program = lone_program();
    program
        .home
        .env
        .set("GOTHALO_PUBLIC_URL", "https://earlier.example");
    let before = with_handler(others(), "/notes", json!({ "Text": "hello" }));
    let tailscale = install(&program, before.clone());
    let mut bridge = Serving::start(&program, &["--tailscale"]).await;
    assert_eq!(
        tailscale.model().config,
        leading_to(before.clone(), &bridge)
    );
    assert_has(&bridge.log(), &["also serves /notes"]);
    let payload = format!(r#"{{"url":"https://{OURS}","code":"#);
    assert_has(&program.stdout(&["pair"]).await, &[&payload]);
    // Tailscale passes on the phone's Host header.
    for host in [OURS, "earlier.example"] {
        let headers = [("host", host)];
        bridge
            .admin()
            .request("GET", "/info", &headers, "")
            .await
            .json();
    }

    assert!(bridge.stop(Signal::TERM).await.success());
    assert_eq!(tailscale.model().config, before);
}

#[tokio::test]
async fn what_a_killed_bridge_left_is_replaced_and_what_a_person_put_there_since_is_not() {
    let mut program = lone_program();
    program.home.env.set("GOTHALO_TAILSCALE", "1");
    let tailscale = install(&program, Value::Null);
    Serving::start(&program, &[]).await.stop(Signal::KILL).await;
    let mut bridge = Serving::start(&program, &[]).await;
    assert_eq!(tailscale.model().config, leading_to(Value::Null, &bridge));

    let theirs = with_handler(others(), "/", json!({ "Proxy": "http://127.0.0.1:0" }));
    tailscale.model().config = theirs.clone();
    assert!(bridge.stop(Signal::TERM).await.success());
    assert_eq!(tailscale.model().config, theirs);
}

#[tokio::test]
async fn a_mapping_made_with_sudo_is_used_and_stays() {
    let program = lone_program();
    // On Linux, a port that is bound but not listening is given to nobody else, yet can be bound again.
    let reserved = tokio::net::TcpSocket::new_v4().unwrap();
    reserved.set_reuseaddr(true).unwrap();
    reserved.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let addr = reserved.local_addr().unwrap();
    let _reserved = cfg!(target_os = "linux").then_some(reserved);
    let handler = json!({ "Proxy": format!("http://localhost:{}/", addr.port()) });
    let tailscale = install(&program, with_handler(others(), "/", handler));
    tailscale.model().is_operator = false;
    let mut bridge = Serving::start(&program, &["--tailscale", "--addr", &addr.to_string()]).await;
    assert!(bridge.stop(Signal::TERM).await.success());
    // Any attempt at a change would have been refused, and logged.
    assert!(!bridge.log().contains("Access denied"), "{}", bridge.log());
}

#[tokio::test]
async fn a_port_in_other_use_is_left_alone() {
    let program = lone_program();
    let tailscale = install(&program, Value::Null);
    let proxy = with_handler(others(), "/", json!({ "Proxy": "http://127.0.0.1:0" }));
    for (config, what) in [
        (proxy.clone(), "a proxy to http://127.0.0.1:0"),
        (
            with_handler(others(), "/", json!({ "Path": "/srv" })),
            "files or text",
        ),
        (
            json!({ "TCP": { "5338": { "TCPForward": "127.0.0.1:0" } } }),
            "a TCP forwarder",
        ),
        (json!({ "TCP": { "5338": { "HTTP": true } } }), "plain HTTP"),
        (json!({ "Foreground": { "1a2b": proxy } }), "some terminal"),
    ] {
        tailscale.model().config = config.clone();
        let said = program.failure(&["serve", "--tailscale"]).await;
        assert_has(&said, &["error: Tailscale already uses port 5338", what]);
        assert_eq!(tailscale.model().config, config);
    }
}

#[tokio::test]
async fn each_thing_that_tailscale_lacks_is_named_with_its_fix() {
    let program = lone_program();
    let refusal = async || program.failure(&["serve", "--tailscale"]).await;
    // On a Mac, the real one would be found in /Applications.
    if cfg!(target_os = "linux") {
        assert_has(&refusal().await, &["install Tailscale", "not on PATH"]);
    }
    let tailscale = install(&program, others());
    tailscale.model().state = "NeedsLogin";
    assert_has(&refusal().await, &["NeedsLogin", "`tailscale up`"]);
    tailscale.model().state = "Running";
    tailscale.model().has_https = false;
    assert_has(&refusal().await, &["Serve is not enabled", "turn on HTTPS"]);
    tailscale.model().has_https = true;
    tailscale.model().is_operator = false;
    assert_has(&refusal().await, &["sudo tailscale set --operator"]);
    assert_eq!(tailscale.model().config, others());
}
