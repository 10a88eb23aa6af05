//! With 1,000 open waits, a short call must take at most twice its idle time.

use std::{
    error::Error,
    io::{BufRead, BufReader, Write},
    os::unix::net::UnixStream,
    path::Path,
    process::ExitCode,
    time::{Duration, Instant},
};

use herdr_host::{Host, HostConfig};
use serde_json::{Value, json};

type Fallible<T> = Result<T, Box<dyn Error>>;

const WAITS: usize = 1000;
const CALLS: usize = 1000;
/// Idle and loaded rounds alternate, so that a busy spell of the machine falls on both.
const ROUNDS: usize = 5;
const ALLOWED_RATIO: f64 = 2.0;

fn main() -> Fallible<ExitCode> {
    let dir = tempfile::tempdir()?;
    let socket = dir.path().join("herdr.sock");
    let mut config = HostConfig::new(&socket);
    config.env.insert("HOME".into(), dir.path().into());
    let runtime = tokio::runtime::Runtime::new()?;
    let _host = runtime.block_on(Host::start(config))?;
    for _ in 0..2 {
        call(&socket, "workspace.create", json!({}))?;
    }

    let (mut idle, mut loaded) = ([Vec::new(), Vec::new()], [Vec::new(), Vec::new()]);
    for _ in 0..ROUNDS {
        report(&socket, "w1:p1", "working")?;
        time_calls(&socket, &mut idle)?;
        let waits = open_waits(&socket)?;
        time_calls(&socket, &mut loaded)?;

        // Every wait must still be open, and must answer.
        report(&socket, "w1:p1", "blocked")?;
        call(
            &socket,
            "pane.send_text",
            json!({"pane_id": "w1:p1", "text": "x"}),
        )?;
        for wait in waits {
            finish(wait)?;
        }
    }

    let mut status = ExitCode::SUCCESS;
    for (index, name) in ["pane.get", "pane.report_agent"].into_iter().enumerate() {
        let (idle, loaded) = (median(&mut idle[index]), median(&mut loaded[index]));
        let ratio = loaded.div_duration_f64(idle);
        println!(
            "{name}: {idle:.1?} idle, {loaded:.1?} with {WAITS} open waits: {ratio:.2}x (at most {ALLOWED_RATIO}x)"
        );
        if ratio > ALLOWED_RATIO {
            status = ExitCode::FAILURE;
        }
    }
    Ok(status)
}

/// Opens waits of all three kinds on the first pane.
fn open_waits(socket: &Path) -> Fallible<Vec<UnixStream>> {
    let screen = call(
        socket,
        "pane.read",
        json!({"pane_id": "w1:p1", "source": "visible"}),
    )?;
    let typed = screen["read"]["text"].to_string().matches('x').count();
    let output = json!({"type": "substring", "value": "x".repeat(typed + 1)});
    let status = json!({"event": "pane_agent_status_changed", "pane_id": "w1:p1", "agent_status": "blocked"});
    let kinds = [
        ("agent.wait", json!({"target": "w1:p1"})),
        ("events.wait", json!({"match_event": status})),
        (
            "pane.wait_for_output",
            json!({"pane_id": "w1:p1", "source": "visible", "match": output}),
        ),
    ];
    let waits = kinds.iter().cycle().take(WAITS).map(|(method, params)| {
        let wait = begin(socket, method, params.clone())?;
        // A round trip after each keeps the listener's backlog from filling.
        call(socket, "pane.list", json!({}))?;
        Ok(wait)
    });
    waits.collect()
}

/// Times a read of the awaited pane, and a change to another that publishes events.
fn time_calls(socket: &Path, times: &mut [Vec<Duration>; 2]) -> Fallible<()> {
    for state in ["working", "blocked"].into_iter().cycle().take(CALLS) {
        let began = Instant::now();
        call(socket, "pane.get", json!({"pane_id": "w1:p1"}))?;
        times[0].push(began.elapsed());
        let began = Instant::now();
        report(socket, "w2:p1", state)?;
        times[1].push(began.elapsed());
    }
    Ok(())
}

fn median(times: &mut [Duration]) -> Duration {
    *times.select_nth_unstable(times.len() / 2).1
}

fn report(socket: &Path, pane: &str, state: &str) -> Fallible<Value> {
    let params =
        json!({"pane_id": pane, "source": "custom:bench", "agent": "bench", "state": state});
    call(socket, "pane.report_agent", params)
}

fn call(socket: &Path, method: &str, params: Value) -> Fallible<Value> {
    finish(begin(socket, method, params)?)
}

fn begin(socket: &Path, method: &str, params: Value) -> Fallible<UnixStream> {
    let line = format!(
        "{}\n",
        json!({"id": "b", "method": method, "params": params})
    );
    let mut stream = UnixStream::connect(socket)?;
    stream.set_read_timeout(Some(Duration::from_secs(60)))?;
    stream.write_all(line.as_bytes())?;
    Ok(stream)
}

fn finish(stream: UnixStream) -> Fallible<Value> {
    let mut line = String::new();
    BufReader::new(stream).read_line(&mut line)?;
    let mut response: Value = serde_json::from_str(&line)?;
    Ok(response.get_mut("result").ok_or(line)?.take())
}
