//! The `gothalo` program. It builds the parts, waits for a signal, and drains.

mod parts;

use std::io::IsTerminal;
use std::process::ExitCode;

use anyhow::{Result, bail};
use gothalo_cli::{Build, Cli, Next, Serve};
use gothalo_core::{Bridge, Environment};
use herdr_host::{Host, HostConfig};
use tokio::signal::unix::{Signal, SignalKind, signal};

fn main() -> ExitCode {
    let cli = Cli::from_process(Build {
        commit: env!("BUILD_COMMIT"),
        unix_time: env!("BUILD_TIME"),
        rustc: env!("BUILD_RUSTC"),
    });
    let stderr = std::io::stderr;
    tracing_subscriber::fmt()
        .with_writer(stderr)
        .with_ansi(stderr().is_terminal())
        .with_target(false)
        // Its complaint about a log on a full disk would go to that same log, and panic.
        .log_internal_errors(false)
        .init();
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    if cli.is_serve() {
        // Whatever blocks has threads of its own. The rest is quicker without waking a second worker,
        // and each worker would keep memory of its own.
        runtime.worker_threads(1);
    }
    let outcome = runtime
        .enable_all()
        .build()
        .map_err(Into::into)
        .and_then(|runtime| {
            let outcome = runtime.block_on(run(cli));
            // A thread that waits for standard input must not hold the process up.
            runtime.shutdown_background();
            outcome
        });
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

async fn run(cli: Cli) -> Result<ExitCode> {
    match cli.run(Environment::current()).await? {
        Next::Exit(code) => return Ok(code),
        Next::Serve(plan) => serve(*plan).await?,
        Next::Host(config) => host(config).await?,
        _ => bail!("this build cannot run that command"),
    }
    Ok(ExitCode::SUCCESS)
}

async fn serve(mut plan: Serve) -> Result<()> {
    let mut stop = Stop::listen()?;
    parts::add(&mut plan.bridge, &plan.settings).await?;
    let bridge = Bridge::start(plan.bridge).await?;
    let run = async {
        // Tailscale may wait here for its user.
        tokio::select! {
            announced = plan.presence.announce() => announced?,
            () = stop.asked() => return Ok(()),
        }
        gothalo_cli::welcome(&bridge, &plan.settings)?;
        let served = async {
            gothalo_http::serve(plan.listener, bridge.clone(), plan.http).await;
            bridge.shutdown().await;
        };
        let signals = async {
            stop.asked().await;
            tracing::info!("stopping once the work in progress is done; signal again to stop now");
            bridge.drain();
            stop.asked().await;
        };
        tokio::select! {
            () = served => Ok(()),
            () = signals => bail!("stopped with work in progress"),
        }
    };
    let outcome = run.await;
    plan.presence.withdraw().await;
    outcome
}

async fn host(config: HostConfig) -> Result<()> {
    let mut stop = Stop::listen()?;
    let socket = config.socket_path.clone();
    let host = Host::start(config).await?;
    tracing::info!("listening on {}", socket.display());
    tokio::select! {
        () = stop.asked() => {}
        () = host.stopped() => {}
    }
    host.shutdown().await;
    Ok(())
}

/// SIGINT and SIGTERM.
struct Stop([Signal; 2]);

impl Stop {
    /// From now on, neither ends the process by itself.
    fn listen() -> Result<Self> {
        let [interrupt, terminate] = [SignalKind::interrupt(), SignalKind::terminate()].map(signal);
        Ok(Self([interrupt?, terminate?]))
    }

    async fn asked(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}
