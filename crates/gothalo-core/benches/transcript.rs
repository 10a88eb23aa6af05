//! What a 200 MB session costs: to open, to reopen, to page through, to follow, and in memory.
//!
//! It exits with a failure when a target is missed.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use gothalo_core::transcript::{
    ClientFrame, Frame, Locator, StreamRequest, TranscriptStream, Transcripts,
};
use serde_json::json;
use sysinfo::{ProcessesToUpdate, System};
use tokio::sync::watch;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

const MB: usize = 1_000_000;
const CLAUDE: &str = include_str!("../tests/transcripts/claude/tour.jsonl");
const CODEX: &str = include_str!("../tests/transcripts/codex/direct.jsonl");

struct Session {
    home: PathBuf,
    file: PathBuf,
    locator: watch::Sender<Option<Locator>>,
}

impl Session {
    fn write(home: &Path, kind: &str, unit: &str, size: usize) -> Outcome<Self> {
        let id = format!("session-{size}");
        let file = home.join(match kind {
            "claude" => format!(".claude/projects/-demo/{id}.jsonl"),
            _ => format!(".codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-{id}.jsonl"),
        });
        fs::create_dir_all(file.parent().ok_or("no directory")?)?;
        let mut writer = BufWriter::new(File::create(&file)?);
        for _ in 0..size.div_ceil(unit.len()) {
            writer.write_all(unit.as_bytes())?;
        }
        writer.into_inner()?.sync_all()?;
        let locator = watch::Sender::new(Some(Locator::new(kind, "/demo").with_session(id)));
        Ok(Self {
            home: home.to_owned(),
            file,
            locator,
        })
    }

    fn transcripts(&self) -> Transcripts {
        Transcripts::new([("HOME", &self.home)].into_iter().collect(), None)
    }

    /// Opens a stream and reads its backlog, as a phone does.
    async fn open(&self, transcripts: &Transcripts) -> Outcome<TranscriptStream> {
        let mut stream = transcripts
            .stream(StreamRequest::new("pane"), self.locator.subscribe())
            .await?;
        until(&mut stream, |frame| {
            matches!(frame, Frame::BacklogComplete { count: 150, .. })
        })
        .await?;
        Ok(stream)
    }
}

async fn until(stream: &mut TranscriptStream, last: impl Fn(&Frame) -> bool) -> Outcome<()> {
    let patience = Duration::from_secs(60);
    while !last(
        &tokio::time::timeout(patience, stream.next())
            .await?
            .ok_or("the stream ended")?,
    ) {}
    Ok(())
}

/// The median time of several runs, in milliseconds.
async fn median<T>(runs: usize, mut run: impl AsyncFnMut() -> Outcome<T>) -> Outcome<f64> {
    let mut times = Vec::new();
    for _ in 0..runs {
        let started = Instant::now();
        let kept = run().await?;
        times.push(started.elapsed());
        drop(kept);
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    times.sort();
    Ok(times[runs / 2].as_secs_f64() * 1e3)
}

/// How far resident memory rises above its present level while `work` runs, in MiB.
async fn extra_memory<T>(work: impl Future<Output = Outcome<T>>) -> Outcome<f64> {
    let (pid, mut system) = (sysinfo::get_current_pid()?, System::new()?);
    let mut resident = || {
        system.refresh_processes(ProcessesToUpdate::Some(&[pid]), false);
        system
            .process(pid)
            .map(sysinfo::Process::memory)
            .ok_or("cannot read this process's memory")
    };
    let before = resident()?;
    let (mut peak, mut work) = (before, std::pin::pin!(work));
    loop {
        let finished = tokio::time::timeout(Duration::from_millis(2), &mut work).await;
        peak = peak.max(resident()?);
        if let Ok(outcome) = finished {
            return outcome.map(|_| (peak - before) as f64 / f64::from(1 << 20));
        }
    }
}

async fn measure(name: &str, kind: &str, unit: &str) -> Outcome<bool> {
    let home = tempfile::tempdir()?;
    let large = Session::write(home.path(), kind, unit, 200 * MB)?;
    let small = Session::write(home.path(), kind, unit, MB)?;

    let transcripts = large.transcripts();
    let memory = extra_memory(large.open(&transcripts)).await?;
    let count = median(5, async || {
        Ok(Command::new("wc").arg("-l").arg(&large.file).output()?)
    })
    .await?;
    let first = median(5, async || large.open(&large.transcripts()).await).await?;
    let reopen = median(41, async || large.open(&transcripts).await).await?;
    let reopen_small = median(41, async || small.open(&transcripts).await).await?;

    let mut stream = large.open(&transcripts).await?;
    let page = median(21, async || {
        assert!(stream.request(ClientFrame::LoadOlder {
            before_seq: 5_000,
            limit: None
        }));
        until(&mut stream, |frame| {
            matches!(
                frame,
                Frame::PageComplete {
                    has_older: true,
                    ..
                }
            )
        })
        .await
    })
    .await?;
    let line = match kind {
        "claude" => json!({"type": "user", "message": {"content": "More"}}),
        _ => json!({"type": "message", "role": "assistant", "content": [{"text": "More"}]}),
    };
    let mut file = File::options().append(true).open(&large.file)?;
    let tail = median(21, async || {
        file.write_all(format!("{line}\n").as_bytes())?;
        until(&mut stream, |frame| {
            matches!(frame, Frame::Entry { live: true, .. })
        })
        .await
    })
    .await?;

    println!("{name}");
    let met = [
        report(
            &format!("first open {first:.0} ms, wc -l {count:.0} ms"),
            first / count,
            15.0,
            "times",
        ),
        report(
            &format!("reopen {reopen:.2} ms, of 1 MB {reopen_small:.2} ms"),
            reopen / reopen_small,
            2.0,
            "times",
        ),
        report("extra memory", memory, 32.0, "MiB"),
    ];
    println!("  an old page {page:.2} ms, from a write to its frame {tail:.2} ms");
    Ok(!met.contains(&false))
}

/// What the list of agents costs: every conversation is indexed and followed, and none is viewed.
async fn herd() -> Outcome<()> {
    let home = tempfile::tempdir()?;
    let sessions =
        (0..300).map(|number| Session::write(home.path(), "claude", CLAUDE, MB / 4 + number));
    let sessions = sessions.collect::<Outcome<Vec<_>>>()?;
    let transcripts = sessions[0].transcripts();
    let memory = extra_memory(async {
        let mut followed = Vec::new();
        for session in &sessions {
            let locator = session.locator.borrow().clone().ok_or("no locator")?;
            followed.push(transcripts.open(&locator).await?);
        }
        Ok(followed)
    });
    println!("Following 300 sessions: {:.1} MiB", memory.await?);
    Ok(())
}

fn report(what: &str, value: f64, target: f64, unit: &str) -> bool {
    let verdict = if value <= target { "met" } else { "MISSED" };
    println!("  {what}: {value:.1} {unit} (target {target}, {verdict})");
    value <= target
}

#[tokio::main]
async fn main() -> Outcome<ExitCode> {
    // A recording alone is all small records. Sessions that grow large are mostly tools' output.
    let output = "    let name = format!(\"{}/{}\", directory.display(), entry);\n".repeat(150);
    let result = json!({"type": "user", "uuid": "result", "toolUseResult": {"stdout": output},
        "message": {"content": [{"type": "tool_result", "tool_use_id": "call", "content": output}]}});
    let with_output = CLAUDE.to_owned() + &format!("{result}\n").repeat(10);

    let met = [
        measure("Claude Code, with long tool output", "claude", &with_output).await?,
        measure("Claude Code, small records only", "claude", CLAUDE).await?,
        measure("Codex, small records only", "codex", CODEX).await?,
    ];
    herd().await?;
    Ok(if met.contains(&false) {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}
