//! Programs in panes: what they are given, what is read from them, and how they end.

use std::fs;

use serde_json::{Value, json};

use crate::support::{TestHost, eventually, is_running, text};

async fn read(
    host: &TestHost,
    pane: &str,
    source: &str,
    format: &str,
    lines: Option<u32>,
) -> Value {
    let params = json!({"pane_id": pane, "source": source, "format": format, "lines": lines});
    host.call("pane.read", params).await["read"].take()
}

#[tokio::test]
async fn a_pane_gets_the_configured_environment_and_none_of_ours() {
    let host = TestHost::start().await;
    let env = json!({"MINE": "a b", "HERDR_PANE_ID": "forged"});
    host.call("workspace.create", json!({"env": env})).await;
    host.run("w1:p1", "env > vars; echo wr''itten").await;
    host.sees("w1:p1", "written").await;

    let vars = String::from_utf8(host.file("vars")).expect("text");
    let socket = format!("HERDR_SOCKET_PATH={}", host.config.socket_path.display());
    for wanted in [
        "MINE=a b",
        "HERDR_ENV=1",
        "HERDR_PANE_ID=w1:p1",
        "HERDR_TAB_ID=w1:t1",
        &socket,
    ] {
        assert!(
            vars.lines().any(|line| line == wanted),
            "{wanted} in {vars}"
        );
    }
    let expected = "MINE HOME PATH SHELL TERM COLORTERM PWD OLDPWD SHLVL _";
    for name in vars.lines().filter_map(|line| line.split('=').next()) {
        assert!(
            name.starts_with("HERDR_") || expected.split(' ').any(|known| known == name),
            "{name} leaked"
        );
    }
}

#[tokio::test]
async fn input_is_bracketed_only_when_pasted_and_asked_for() {
    let host = TestHost::start().await;
    let plain = host.script("stty raw -echo; echo ready; cat > plain").await;
    let modal = host
        .script(r"stty raw -echo; printf '\033[?2004h\033[?1hready'; cat > modal")
        .await;
    for pane in [&plain, &modal] {
        host.sees(pane, "ready").await;
        let bad = json!({"pane_id": pane, "text": "lost", "keys": ["enter", "nonsense"]});
        assert_eq!(host.refused("pane.send_input", bad).await, "invalid_key");
        host.call("pane.send_text", json!({"pane_id": pane, "text": "é\n"}))
            .await;
        host.call(
            "pane.send_input",
            json!({"pane_id": pane, "text": "a\nb", "keys": ["up"]}),
        )
        .await;
        host.call(
            "pane.send_keys",
            json!({"pane_id": pane, "keys": ["ctrl+c", "enter"]}),
        )
        .await;
    }
    eventually("the input arrives", async || {
        ["plain", "modal"]
            .iter()
            .all(|name| host.file(name).ends_with(b"\r"))
    })
    .await;
    assert_eq!(host.file("plain"), "é\na\nb\x1b[A\x03\r".as_bytes());
    assert_eq!(
        host.file("modal"),
        "é\n\x1b[200~a\nb\x1b[201~\x1bOA\x03\r".as_bytes()
    );
}

#[tokio::test]
async fn input_waits_for_a_slow_program_and_is_refused_past_the_limit() {
    let host = TestHost::start().await;
    let pane = host
        .script("stty raw -echo; echo ready; until [ -e go ]; do sleep 0.1; done; cat > got")
        .await;
    host.sees(&pane, "ready").await;
    let mut sent = String::new();
    for digit in 0..4 {
        let chunk = digit.to_string().repeat(1_000_000);
        host.call("pane.send_text", json!({"pane_id": pane, "text": chunk}))
            .await;
        sent += &chunk;
    }
    let more = json!({"pane_id": pane, "text": "x".repeat(1_000_000)});
    assert_eq!(
        host.refused("pane.send_text", more).await,
        "pane_send_failed"
    );

    fs::write(host.home.join("go"), "").expect("a file");
    eventually("all of it arrives", async || {
        host.file("got").len() >= sent.len()
    })
    .await;
    assert!(host.file("got") == sent.as_bytes());
}

#[tokio::test]
async fn each_source_and_format_reads_its_own_view() {
    let host = TestHost::start().await;
    let pane = host
        .script(r"seq 100; printf '%0130d\n\033[2;31mdim\033[0m\t\033[7m \033[0m' 7; cat")
        .await;
    host.sees(&pane, "dim").await;
    let long = format!("{:0130}", 7);

    let visible = text(&read(&host, &pane, "visible", "text", None).await["text"]);
    assert!(
        visible.starts_with("64\n") && visible.ends_with("\n0000000007\ndim\n"),
        "{visible}"
    );
    assert_eq!(
        read(&host, &pane, "detection", "ansi", None).await["text"],
        visible
    );

    let styled = read(&host, &pane, "visible", "ansi", Some(1)).await;
    assert_eq!(
        styled["text"],
        "\x1b[0m\x1b[2m\x1b[38;5;1mdim\x1b[0m     \x1b[0m\x1b[7m \x1b[0m"
    );
    assert_eq!(styled["truncated"], true);

    let recent = read(&host, &pane, "recent", "text", Some(500)).await;
    assert!(text(&recent["text"]).starts_with("1\n2\n") && !text(&recent["text"]).contains(&long));
    assert_eq!(recent["truncated"], false);
    assert_eq!(
        read(&host, &pane, "recent_unwrapped", "text", Some(4)).await["text"],
        format!("100\n{long}\ndim")
    );
}

#[tokio::test]
async fn a_read_has_what_the_program_has_already_written() {
    let host = TestHost::start().await;
    let pane = host
        .script("stty -echo; while read n; do echo \"got $n\"; : > \"ack$n\"; done")
        .await;
    for n in 0..50 {
        host.run(&pane, &n.to_string()).await;
        eventually("the program answers", async || {
            host.home.join(format!("ack{n}")).exists()
        })
        .await;
        let screen = text(&read(&host, &pane, "visible", "text", None).await["text"]);
        assert!(screen.ends_with(&format!("got {n}\n")), "{screen}");
    }
}

#[tokio::test]
async fn queries_are_answered_and_an_abandoned_update_is_shown() {
    let host = TestHost::start().await;
    let script = r"stty raw -echo; printf '\033[3;5H\033[6n\033]11;?\007\033[c\033[?2026hhidden'; cat > answers";
    let pane = host.script(script).await;
    eventually("the last answer", async || {
        host.file("answers").ends_with(b"c")
    })
    .await;
    assert_eq!(
        host.file("answers"),
        b"\x1b[3;5R\x1b]11;rgb:0000/0000/0000\x07\x1b[?6c"
    );
    host.sees(&pane, "hidden").await;
}

#[tokio::test]
async fn the_layout_sets_the_size_that_programs_see() {
    let host = TestHost::start().await;
    let left = host.shell().await;
    let split = host
        .call("pane.split", json!({"direction": "right", "ratio": 0.25}))
        .await;
    let right = text(&split["pane"]["pane_id"]);
    let sized = async |pane: &str, size: &str| {
        host.run(pane, "stty size").await;
        host.sees(pane, &format!("{size}$")).await;
    };
    sized(&left, "40 30").await;
    sized(&right, "40 90").await;
    host.call("pane.zoom", json!({"pane_id": left})).await;
    sized(&left, "40 120").await;
    host.call("pane.close", json!({"pane_id": left})).await;
    sized(&right, "40 120").await;
}

#[tokio::test]
async fn a_layout_that_cannot_start_leaves_nothing_behind() {
    let host = TestHost::start().await;
    host.shell().await;
    for second in [
        json!({"type": "pane", "command": ["no-such-program"]}),
        json!({"type": "pane", "command": ["cat"], "cwd": "/no/such"}),
    ] {
        let root = json!({"type": "split", "direction": "down", "ratio": 0.5, "first": {"type": "pane"}, "second": second});
        let params = json!({"tab_id": "w1:t1", "root": root});
        assert_eq!(
            host.refused("layout.apply", params).await,
            "layout_apply_failed"
        );
    }
    let panes = host.call("pane.list", json!({})).await["panes"].take();
    assert_eq!(
        (panes[0]["pane_id"].as_str(), panes.get(1)),
        (Some("w1:p1"), None)
    );
}

#[tokio::test]
async fn closing_a_pane_ends_its_processes_and_nothing_else() {
    let host = TestHost::start().await;
    let (doomed, spared) = (host.shell().await, host.shell().await);
    let start = async |pane: &str, name: &str, command: &str| -> u32 {
        host.run(
            pane,
            &command.replace("NAP", &format!("echo {name}=$$; exec sleep 100")),
        )
        .await;
        let line = host.sees(pane, &format!(r"{name}=\d+$")).await;
        line.rsplit('=')
            .next()
            .and_then(|pid| pid.parse().ok())
            .expect("a process id")
    };
    let neighbour = start(&spared, "neighbour", "sh -c 'NAP'").await;
    let job = start(&doomed, "job", "sh -c 'NAP' &").await;
    let stubborn = start(&doomed, "stubborn", r#"sh -c 'trap "" HUP TERM; NAP'"#).await;
    let info = host
        .call("pane.process_info", json!({"pane_id": doomed}))
        .await["process_info"]
        .take();
    assert_eq!(info["foreground_process_group_id"], stubborn);
    assert_eq!(info["foreground_processes"][0]["pid"], stubborn);
    let shell = info["shell_pid"].as_u64().expect("a process id") as u32;

    host.call("pane.close", json!({"pane_id": doomed})).await;
    eventually("its processes end", async || {
        ![shell, job, stubborn].into_iter().any(is_running)
    })
    .await;
    assert!(is_running(neighbour));
    drop(host);
    assert!(!is_running(neighbour));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_daemon_outlives_the_pane_that_started_it() {
    let mut host = TestHost::start().await;
    let daemon = "for n in $(seq 600); do [ -e closed ] && break; sleep 0.1; done; : > survived";
    let pane = host
        .script(&format!("setsid sh -c 'echo detached; {daemon}' & cat"))
        .await;
    host.sees(&pane, "detached").await;
    host.restart().await;
    fs::write(host.home.join("closed"), "").expect("a file");
    eventually("the daemon goes on", async || {
        host.home.join("survived").exists()
    })
    .await;
}

#[tokio::test]
async fn closing_a_pane_types_nothing_into_it() {
    let mut host = TestHost::start().await;
    let pane = host
        .script("trap '' HUP; stty raw -echo; echo ready; cat > typed")
        .await;
    host.sees(&pane, "ready").await;
    host.call("pane.send_text", json!({"pane_id": pane, "text": "x"}))
        .await;
    eventually("it reads", async || host.file("typed") == b"x").await;
    host.call("pane.close", json!({"pane_id": pane})).await;
    host.restart().await;
    assert_eq!(host.file("typed"), b"x");
}

#[tokio::test]
async fn a_flood_holds_up_nothing_and_keeps_a_bounded_history() {
    let host = TestHost::start().await;
    let (calm, flood) = (host.shell().await, host.script("yes").await);
    let scrollback = async || {
        host.call("pane.get", json!({"pane_id": flood})).await["pane"]["scroll"]["max_offset_from_bottom"].take()
    };
    eventually("the scrollback fills", async || scrollback().await == 2000).await;

    // The flood never ends, so whatever waited for it would never be answered.
    for n in 0..10 {
        host.run(&calm, &format!("echo $(({n} + 500))")).await;
        host.sees(&calm, &format!("{}$", n + 500)).await;
        assert!(
            text(&read(&host, &flood, "recent", "text", Some(9999)).await["text"])
                .lines()
                .count()
                <= 1000
        );
    }
    let never = json!({"pane_id": flood, "source": "visible", "match": {"type": "substring", "value": "no"}, "timeout_ms": 50});
    assert_eq!(host.refused("pane.wait_for_output", never).await, "timeout");
    assert_eq!(scrollback().await, 2000);
    host.call("pane.close", json!({"pane_id": flood})).await;
}
