//! Schemathesis, on a bridge that can harm nothing.
//!
//! The fuzzer holds the admin token, and names directories and commands at random. So both run in the
//! rig, which has only loopback, and the bridge runs in a sandbox whose only writable place is its
//! home. It has no shell, git or agent there: a pane runs `cat`.

use gothalo_core::proxy;
use gothalo_testkit::{Daemon, Home, Phone, in_rig};
use serde_json::{Value, json};

const SANDBOX: &str = r#"#!/bin/sh
exec bwrap --die-with-parent --dev /dev --ro-bind /proc /proc \
  --ro-bind /lib /lib --ro-bind-try /lib64 /lib64 --ro-bind /bin/cat /cat --ro-bind 'PROGRAM' /gothalo \
  --bind "$HOME" "$HOME" --remount-ro / --setenv SHELL /cat --setenv PATH "$HOME/bin" /gothalo "$@"
"#;

/// 502 and 503 say that the backend refused, or that the bridge lacks a part.
const SETTINGS: &str = r#"
[phases.fuzzing]
extra-data-sources.responses = false

[checks]
enabled = false
not_a_server_error = { enabled = true, expected-statuses = ["2xx", "3xx", "4xx", "502", "503"] }
status_code_conformance.enabled = true
content_type_conformance.enabled = true
response_schema_conformance.enabled = true
"#;

#[test]
#[ignore = "needs the rig, bubblewrap, and schemathesis in AGENT_PATH"]
fn schemathesis_finds_no_500_and_no_reply_outside_the_document() {
    in_rig(async |home: Home| {
        let mut program = crate::program_in(home);
        let sandbox = SANDBOX.replace("PROGRAM", program.path.to_str().unwrap());
        program.path = program.home.write_program("../sandbox", sandbox);
        program
            .home
            .env
            .set("GOTHALO_ADMIN_TOKEN", "for-the-fuzzer");
        let daemon = Daemon::start_alone(program).await;
        let (home, admin) = (
            &daemon.program.home,
            Phone::new(&daemon.phone.addr, "for-the-fuzzer"),
        );

        let open = json!({ "cwd": home.path().join("demo") });
        for _ in 0..3 {
            daemon.backend.call("workspace.create", open.clone()).await;
        }
        let agent =
            json!({ "pane_id": "w1:p1", "source": "test", "agent": "claude", "state": "blocked" });
        daemon.backend.call("pane.report_agent", agent).await;
        admin.seq_when(&"w1:p1".into(), "blocked").await;
        let outside = json!({ "workspace_id": "w1", "cwd": "/usr/bin" });
        assert_eq!(admin.post("/pane/new", outside).await.status, 400);

        let mut api = admin.get("/openapi.json").await.json();
        for (path, operations) in api["paths"].as_object_mut().unwrap() {
            // What can end a pane gets one of its own.
            let pane = match path.as_str() {
                "/send" => "w2:p1",
                "/pane/close" | "/agent/stop" | "/agent/restart" => "w3:p1",
                _ => "w1:p1",
            };
            name_real_things(operations, pane);
        }
        let (api, settings) = (
            home.write("../openapi.json", api.to_string()),
            home.write("../settings.toml", SETTINGS),
        );
        let mut fuzzer = home.command("schemathesis");
        fuzzer
            .arg("--config-file")
            .arg(settings)
            .arg("run")
            .arg(api);
        fuzzer.args(["--url", &format!("http://{}", admin.addr)]);
        fuzzer.args([
            "--header",
            &format!("Authorization: Bearer {}", admin.token),
        ]);
        let options = "--phases fuzzing --max-examples 15 --workers 2 --seed 1 --suppress-health-check all --warnings off";
        let output = fuzzer.args(options.split(' ')).output().await.unwrap();
        let (said, log) = (String::from_utf8_lossy(&output.stdout), daemon.log());
        println!("{said}{}", String::from_utf8_lossy(&output.stderr));
        assert!(
            output.status.success() && !log.contains("panicked"),
            "{log}"
        );

        // The fuzzer got past the token and the parsers.
        let metrics = admin.get("/metrics").await.text;
        let counts = metrics.lines().filter(|it| it.contains("requests_total"));
        let metrics = counts.collect::<Vec<_>>().join("\n");
        println!("{metrics}");
        for route in ["/send", "/approve", "/agent-state", "/diff", "/commands"] {
            let answered = format!(r#"{{route="{route}",status="200"}}"#);
            assert!(metrics.contains(&answered), "{route}");
        }
        assert!(!metrics.contains(r#"status="500""#));
    });
}

/// Puts real ids and names in the requests, since random ones get no further than 404. The fuzzer still
/// breaks the schema in some of them.
fn name_real_things(value: &mut Value, pane: &str) {
    let offer = |name: &str, schema: &mut Value| {
        let real = match name {
            "pane" | "pane_id" | "agent" => vec![pane],
            "workspace_id" => vec!["w1"],
            "kind" => vec!["claude"],
            "method" => [&proxy::READS[..], &proxy::WRITES].concat(),
            _ => return,
        };
        *schema = json!({ "type": "string", "enum": real });
    };
    match value {
        Value::Array(items) => items.iter_mut().for_each(|it| name_real_things(it, pane)),
        Value::Object(fields) => {
            let parameter = fields
                .get("name")
                .and_then(Value::as_str)
                .map(str::to_owned);
            for (name, field) in fields.iter_mut().filter(|(name, _)| *name != "responses") {
                name_real_things(field, pane);
                offer(
                    parameter
                        .as_deref()
                        .filter(|_| name == "schema")
                        .unwrap_or(name),
                    field,
                );
            }
        }
        _ => {}
    }
}
