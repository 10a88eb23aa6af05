//! Measures the bridge beside its rivals. `cargo xtask bench` builds and runs it, on Linux.
//!
//! It knows the contenders only as a phone does, over loopback, and links none of the bridge's code.
//! `docs/performance.md` gives the method.

mod bare;
mod contender;
mod measure;
mod plan;
mod process;
mod relay;
mod report;
mod stage;
mod targets;
mod wire;

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use clap::{Parser, Subcommand, ValueEnum};

/// Measures gothalo beside its rivals. One that is not given is reported as not run.
#[derive(Parser)]
#[command(bin_name = "cargo xtask bench")]
struct Args {
    /// The gothalo to measure [default: the one beside this program]
    #[arg(long, value_name = "FILE")]
    gothalo: Option<PathBuf>,
    /// Herdr's program. The rivals need it.
    #[arg(long, value_name = "FILE")]
    herdr: Option<PathBuf>,
    /// A checkout of AltanS/collie
    #[arg(long, value_name = "DIR", requires = "bun")]
    collie: Option<PathBuf>,
    /// Bun, which runs Collie
    #[arg(long, value_name = "FILE")]
    bun: Option<PathBuf>,
    /// The program of alecuba16/herdr-webui
    #[arg(long, value_name = "FILE")]
    webui: Option<PathBuf>,
    /// ttyd, the floor for terminals
    #[arg(long, value_name = "FILE")]
    ttyd: Option<PathBuf>,
    /// Run only these parts
    #[arg(long, value_delimiter = ',')]
    only: Vec<Part>,
    /// Take a few samples of a small herd, to see that everything runs. No target is judged.
    #[arg(long)]
    quick: bool,
    #[arg(long, hide = true)]
    confined: bool,
    #[command(subcommand)]
    role: Option<Role>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Status,
    Echo,
    Snapshot,
    Approve,
    Idle,
    Scale,
}

#[derive(Subcommand)]
enum Role {
    /// Be the bare hyper server.
    #[command(hide = true)]
    Bare {
        port: u16,
        body: PathBuf,
        headers: Vec<String>,
    },
    /// Be a program that takes a while to echo.
    #[command(hide = true)]
    Slow,
}

impl Args {
    fn wants(&self, part: Part) -> bool {
        self.only.is_empty() || self.only.contains(&part)
    }
}

fn main() -> Result<ExitCode> {
    let mut args = Args::parse();
    match &args.role {
        Some(Role::Bare {
            port,
            body,
            headers,
        }) => {
            return bare::serve(*port, body, headers).map(|never| match never {});
        }
        Some(Role::Slow) => return measure::echo::slowly().map(|()| ExitCode::SUCCESS),
        None => {}
    }
    let own = std::env::current_exe()?;
    args.gothalo.get_or_insert(own.with_file_name("gothalo"));
    if !args.confined && (args.collie.is_some() || args.webui.is_some()) {
        // Collie asks GitHub for updates, and has no switch for it. In there, only loopback exists.
        let error = Command::new("unshare")
            .args(["--map-root-user", "--net", "sh", "-c"])
            .args([r#"ip link set lo up && exec "$@" --confined"#, "sh"])
            .arg(own)
            .args(std::env::args_os().skip(1))
            .exec();
        return Err(error).context("cannot run unshare, which keeps the rivals off the network");
    }
    let paths = [
        &mut args.gothalo,
        &mut args.herdr,
        &mut args.collie,
        &mut args.bun,
        &mut args.webui,
        &mut args.ttyd,
    ];
    for path in paths.into_iter().flatten() {
        let whole = path.canonicalize();
        *path = whole.with_context(|| format!("cannot find {}", path.display()))?;
    }
    process::allow_many_files()?;
    // On one thread, the phones can take no more than one core from what they measure.
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let report = runtime.block_on(async {
        tokio::select! {
            report = plan::run(&args) => report,
            _ = tokio::signal::ctrl_c() => anyhow::bail!("interrupted"),
        }
    })?;
    print!("{report}");
    Ok(match args.quick || targets::judge(&report) {
        true => ExitCode::SUCCESS,
        false => ExitCode::FAILURE,
    })
}
