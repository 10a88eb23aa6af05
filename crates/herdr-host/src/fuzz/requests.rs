//! Any lines as requests, each on its own connection to one host.
//!
//! The host's panes have no programs, and it has no state directory. The methods that run git or a
//! plugin, or edit an agent's settings, are only decoded. So no input starts or signals a process,
//! or names a file that is then looked at.

use std::{future::pending, path::Path, sync::Arc};

use herdr_proto::{ErrorCode, Request, Response, terminal::ClientMessage};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::UnixStream,
};
use tokio_util::sync::CancellationToken;

use crate::{
    HostConfig,
    server::Server,
    writer::{Handle, Writer},
};

/// The families of methods that are served.
const SERVED: [&str; 10] = [
    "agent",
    "events",
    "layout",
    "notification",
    "pane",
    "ping",
    "server",
    "session",
    "tab",
    "workspace",
];
/// Requests of one input. Each may make many panes.
const REQUESTS: usize = 8;
/// Jobs that a wait gives the writer before it sleeps, at most.
const JOBS_OF_A_WAIT: usize = 3;

/// The requests that Herdr was recorded with, alone and in runs, and a frame client's messages.
pub fn seeds() -> Vec<Vec<u8>> {
    let file = "../herdr-proto/tests/recordings/messages.jsonl";
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
    let recorded = std::fs::read_to_string(file).expect("the recordings");
    let messages = recorded.lines().map(serde_json::from_str::<Value>);
    let requests = messages.map(|message| message.expect("JSON")["request"].take());
    let frames = [
        json!({"type": "terminal.open", "pane_id": "w1:p1"}),
        json!({"type": "terminal.input", "text": "a", "bytes": "Gw=="}),
        json!({"type": "terminal.resize", "cols": 80, "rows": 24}),
    ];
    let all = requests.filter(Value::is_object).chain(frames);
    let lines: Vec<_> = all.map(|line| format!("{line}\n").into_bytes()).collect();
    let runs = lines.chunks(3).map(<[_]>::concat);
    runs.chain(lines.iter().cloned()).collect()
}

/// Sends each line, and then takes a snapshot of what they left.
pub fn check(data: &[u8]) {
    let lines = data.split(|byte| *byte == b'\n').take(REQUESTS);
    let lines: Vec<_> = lines.filter_map(harmless).collect();
    if lines.is_empty() {
        return;
    }
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_all().build().expect("a runtime");
    let mut config = HostConfig::new("");
    config.without_programs = true;
    let (_writer, handle) = Writer::start(Arc::new(config)).expect("a writer");
    let server = Server::new(handle.clone(), "".into(), CancellationToken::new());
    runtime.block_on(async {
        call(&handle, furniture()).await;
        for line in lines {
            let reply = exchange(&server, &handle, &line).await;
            let Some(reply) = reply.lines().next() else {
                continue;
            };
            let reply: Response = serde_json::from_str(reply).expect("a response");
            let error = reply.into_result().err();
            assert_ne!(error.map(|e| e.code), Some(ErrorCode::InternalError));
        }
        call(&handle, vec![("session.snapshot", json!({}))]).await;
    });
}

/// What there is for a request to name: two workspaces, a tab of two panes, and an agent.
fn furniture() -> Vec<(&'static str, Value)> {
    let agent = json!({"pane_id": "w1:p2", "source": "s", "agent": "claude", "state": "idle"});
    let split = json!({"target_pane_id": "w1:p1", "direction": "right"});
    vec![
        ("workspace.create", json!({})),
        ("pane.split", split),
        ("tab.create", json!({"workspace_id": "w1"})),
        ("workspace.create", json!({})),
        ("pane.report_agent", agent),
    ]
}

async fn call(handle: &Handle, calls: Vec<(&'static str, Value)>) {
    let job = handle.run(|state| {
        for (method, params) in calls {
            let request = json!({"id": "", "method": method, "params": params});
            let request: Request = serde_json::from_value(request).expect("a request");
            state.call(request.method)?;
            state.settle();
        }
        Ok(())
    });
    job.await.expect("the host serves");
}

/// Checks the decoding of a line, and gives what may be served of it.
fn harmless(line: &[u8]) -> Option<Vec<u8>> {
    // The host would strip these, and then read another line than the one that was judged here.
    let line = line.trim_ascii();
    if line.is_empty() || line.starts_with("\u{feff}".as_bytes()) {
        return None;
    }
    if let Ok(message) = serde_json::from_slice::<ClientMessage>(line) {
        let again = serde_json::from_value(json!(message));
        assert_eq!(again.ok(), Some(message));
    }
    let Ok(request) = serde_json::from_slice::<Request>(line) else {
        return Some(line.to_vec());
    };
    let mut written = json!(request);
    let again = serde_json::from_value(written.clone());
    assert_eq!(again.ok().as_ref(), Some(&request));
    let family = request.method.name().split('.').next()?;
    forget_directories(&mut written);
    SERVED.contains(&family).then(|| written.to_string().into())
}

fn forget_directories(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.remove("cwd");
            members.values_mut().for_each(forget_directories);
        }
        Value::Array(items) => items.iter_mut().for_each(forget_directories),
        _ => {}
    }
}

/// All that the host says to a client that sends this line, and leaves if it is made to wait.
async fn exchange(server: &Server, handle: &Handle, line: &[u8]) -> String {
    let (ours, theirs) = UnixStream::pair().expect("a socket");
    let (mut incoming, mut outgoing) = ours.into_split();
    let ask = async {
        let _ = outgoing.write_all(&[line, b"\n"].concat()).await;
        for _ in 0..JOBS_OF_A_WAIT {
            tokio::task::yield_now().await;
            handle.run(|_| Ok(())).await.expect("the writer works");
        }
        drop(outgoing);
        pending().await
    };
    let mut said = String::new();
    let listen = async {
        tokio::select! {
            _ = incoming.read_to_string(&mut said) => {}
            () = ask => {}
        }
    };
    tokio::join!(server.serve_stream(theirs), listen);
    said
}
