//! `gothalo doctor`: each problem is found, and its fix mends it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use gothalo_testkit::Program;
use gothalo_testkit::push::MockPush;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream, UnixListener};
use tokio::sync::Mutex;

use super::stand_in::{StandIn, unexpected};
use super::{ADMIN, Serving, assert_has, json, lone_program};

/// The findings of one check, a line each: `level: detail => fix`.
async fn findings(program: &Program, check: &str) -> String {
    let output = program.output(&["doctor", "--json"]).await;
    let report = json(&output);
    let all = report["findings"].as_array().unwrap();
    let fails = all.iter().any(|finding| finding["level"] == "fail");
    assert_eq!(output.status.code(), Some(fails.into()), "{report}");
    let line = |finding: &Value| {
        let [level, detail, fix] =
            ["level", "detail", "fix"].map(|key| finding[key].as_str().unwrap_or_default());
        assert_eq!(level == "ok", fix.is_empty(), "{finding}");
        format!("{level}: {detail} => {fix}\n")
    };
    all.iter()
        .filter(|it| it["check"] == check)
        .map(line)
        .collect()
}

/// Pastes each fix into a shell.
async fn apply_fixes(program: &Program, findings: &str) {
    let path = format!("{}:/usr/bin:/bin", program.path.parent().unwrap().display());
    for (_, fix) in findings.lines().filter_map(|line| line.split_once(" => ")) {
        let mut shell = program.home.command("/bin/sh");
        let output = shell
            .env("PATH", &path)
            .args(["-c", fix])
            .output()
            .await
            .unwrap();
        assert!(output.status.success(), "{fix}: {output:?}");
    }
}

fn executable(program: &Program, path: &str) {
    program.home.write_program(path, "#!/bin/sh\n");
}

#[tokio::test]
async fn an_empty_home_is_told_what_to_do_and_stays_empty() {
    let program = lone_program();
    let output = program.output(&["doctor"]).await;
    assert_eq!(output.status.code(), Some(1));
    let said = String::from_utf8(output.stdout).unwrap();
    assert_has(
        &said,
        &[
            "FAIL bridge     not running\n",
            "fix: run `gothalo serve`",
            "warn agents",
            "warn public URL",
        ],
    );
    assert!(!program.home.path().join(".gothalo").exists());

    program
        .home
        .write(".gothalo/config.json", "{\n\"server_nam\": 1}");
    assert_has(
        &findings(&program, "config").await,
        &["warn: ", "did you mean \"server_name\""],
    );
    program.home.write(".gothalo/config.json", "{\n\n,}");
    assert_has(&findings(&program, "config").await, &["fail: ", "line 3"]);
}

#[tokio::test]
async fn loose_modes_and_a_missing_integration_are_mended_by_their_fixes() {
    let mut program = lone_program();
    executable(&program, "bin/claude");
    program.home.write(".claude/settings.json", "{}");
    let old = program.home.write(".gothalo/devices.json", "[]");
    fs::set_permissions(old.parent().unwrap(), PermissionsExt::from_mode(0o700)).unwrap();
    fs::set_permissions(old, PermissionsExt::from_mode(0o600)).unwrap();
    let _bridge = Serving::start(&program, &[]).await;
    program.stdout(&["doctor"]).await;

    for (name, mode) in [(".gothalo", 0o755), (".gothalo/config.json", 0o644)] {
        let path = program.home.path().join(name);
        fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
    }
    let loose = findings(&program, "files").await;
    assert_has(
        &loose,
        &[
            ".gothalo has mode 755",
            "config.json has mode 644",
            "bearers in clear",
        ],
    );
    apply_fixes(&program, &loose).await;
    let mended = findings(&program, "files").await;
    assert!(
        mended.starts_with("ok: ") && mended.lines().count() == 1,
        "{mended}"
    );

    let unhooked = findings(&program, "agents").await;
    assert_has(&unhooked, &["warn: claude has no integration"]);
    // In this shell `auto` means Herdr, and the fix must still go to the bridge's own host.
    let herdrs = program.home.write(".config/herdr/herdr.sock", "");
    apply_fixes(&program, &unhooked).await;
    fs::remove_file(herdrs).unwrap();
    assert_has(
        &findings(&program, "agents").await,
        &["ok: claude is", "with its integration"],
    );

    executable(&program, "later/codex");
    let later = program.home.path().join("later");
    program.home.env.set("PATH", later);
    assert_has(
        &findings(&program, "agents").await,
        &["codex, which is not on the running bridge's PATH"],
    );
    program.home.env.set("GOTHALO_ADMIN_TOKEN", "another");
    assert_has(
        &findings(&program, "bridge").await,
        &["fail: ", "another admin token"],
    );
}

#[tokio::test]
async fn skew_between_herdrs_program_and_server_is_found() {
    let mut program = lone_program();
    let socket = program.home.path().join("herdr.sock");
    program.home.env.set("HERDR_SOCK", &socket);
    assert_has(
        &findings(&program, "backend").await,
        &["fail: ", "start Herdr"],
    );

    // Herdr 0.8.2, which has no `integration.list`.
    let server = UnixListener::bind(socket).unwrap();
    tokio::spawn(async move {
        while let Ok((stream, _)) = server.accept().await {
            let (mut stream, mut line) = (BufReader::new(stream), String::new());
            stream.read_line(&mut line).await.unwrap();
            let call: Value = line.parse().unwrap();
            let reply = match call["method"].as_str().unwrap() {
                "ping" => {
                    json!({ "id": call["id"], "result": { "type": "pong", "version": "0.8.2", "protocol": 20 } })
                }
                _ => {
                    json!({ "id": "", "error": { "code": "invalid_request", "message": "unknown variant" } })
                }
            };
            stream
                .write_all(format!("{reply}\n").as_bytes())
                .await
                .unwrap();
        }
    });
    assert_has(
        &findings(&program, "versions").await,
        &["fail: ", "put herdr 0.8.2 on PATH"],
    );

    let own = Arc::new(std::sync::Mutex::new(Value::Null));
    let told = Arc::clone(&own);
    let _herdr = StandIn::install(&program, "herdr", move |args: &[&str]| match args {
        ["status", "client", "--json"] => Ok(told.lock().unwrap().to_string()),
        ["integration", "status"] => Ok(
            "pi: not installed (/p)\nclaude: current (v7) (/c)\ncodex: outdated (v1 < v2) (/x)\n"
                .into(),
        ),
        _ => unexpected(args),
    });
    for (version, protocol, expected) in [
        ("0.9.0", 22, ["fail: ", "`herdr server stop`"]),
        ("0.7.5", 17, ["fail: ", "put herdr 0.8.2 first on PATH"]),
        (
            "0.8.3",
            20,
            ["warn: ", "is 0.8.3 (protocol 20), and its server 0.8.2"],
        ),
        ("0.8.2", 20, ["ok: ", "both 0.8.2"]),
    ] {
        *own.lock().unwrap() =
            json!({ "version": version, "channel": "stable", "protocol": protocol });
        assert_has(&findings(&program, "versions").await, &expected);
    }
    for agent in ["bin/claude", "bin/codex", "bin/pi"] {
        executable(&program, agent);
    }
    assert_has(
        &findings(&program, "agents").await,
        &[
            "ok: claude",
            "warn: codex has an outdated",
            "warn: pi has no",
            "=> herdr integration install pi",
        ],
    );
}

#[tokio::test]
async fn the_public_url_is_tried_without_the_token() {
    let mut program = lone_program();
    let proxy = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", proxy.local_addr().unwrap());
    program.home.env.set("GOTHALO_PUBLIC_URL", url);
    let bridge = Serving::start(&program, &[]).await;
    // A reply to give in place of the bridge's, and the last request.
    let state = Arc::new(Mutex::new((None::<&str>, String::new())));
    let (shared, behind) = (Arc::clone(&state), bridge.addr.clone());
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = proxy.accept().await {
            let mut state = shared.lock().await;
            state.1.clear();
            while !state.1.ends_with("\r\n\r\n") {
                state.1.push(stream.read_u8().await.unwrap().into());
            }
            if let Some(reply) = state.0 {
                stream.write_all(reply.as_bytes()).await.unwrap();
                continue;
            }
            let mut bridge = TcpStream::connect(&behind).await.unwrap();
            bridge.write_all(state.1.as_bytes()).await.unwrap();
            let _ = tokio::io::copy_bidirectional(&mut stream, &mut bridge).await;
        }
    });
    for (reply, expected) in [
        (
            None,
            ["warn: ", "leads to a bridge, but only on this machine"],
        ),
        (Some(""), ["fail: ", "cannot be reached"]),
        (
            Some("HTTP/1.1 200 OK\r\n\r\nWelcome"),
            ["fail: ", "answers 200 OK"],
        ),
        (
            Some("HTTP/1.1 302 Found\r\n\r\n"),
            ["fail: ", "no redirect"],
        ),
    ] {
        state.lock().await.0 = reply;
        assert_has(&findings(&program, "public URL").await, &expected);
        let request = &state.lock().await.1;
        assert!(
            request.starts_with("GET /info ") && !request.contains(ADMIN),
            "{request}"
        );
    }
}

#[tokio::test]
async fn push_is_checked_by_a_dry_run_and_by_the_last_alert() {
    let (mut program, mock) = (lone_program(), MockPush::start().await);
    let keys = json!({ "push": { "fcm_url": mock.origin(), "ntfy_url": "ntfy.example/herd" } });
    program.home.write(".gothalo/config.json", keys.to_string());
    program.home.write(".gothalo/serviceAccount.json", "{}");
    let broken = findings(&program, "push").await;
    assert_has(
        &broken,
        &[
            "fail: push.ntfy_url",
            "serviceAccount.json: neither",
            "gothalo push login",
        ],
    );

    program.home.write(
        ".gothalo/serviceAccount.json",
        mock.service_account().to_string(),
    );
    program
        .home
        .env
        .set("GOTHALO_NTFY_URL", format!("{}/herd", mock.origin()));
    mock.protect_ntfy("a token that the bridge lacks");
    let bridge = Serving::start(&program, &[]).await;
    let mended = findings(&program, "push").await;
    assert_has(
        &mended,
        &["ok: Web Push", "ok: ntfy", "ok: Firebase accepts"],
    );
    assert!(mock.requests("herd").is_empty());
    assert_eq!(
        json(&program.output(&["push", "status", "--json"]).await)["can_send"],
        true
    );

    bridge.admin().post("/testpush", json!({})).await;
    gothalo_testkit::eventually("the refusal", async || {
        let found = findings(&program, "push").await;
        found
            .contains("warn: the last alert did not reach ntfy")
            .then_some(())
    })
    .await;
}
