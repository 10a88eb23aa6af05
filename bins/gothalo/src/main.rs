//! The `gothalo` program. It builds the parts, waits for a signal, and drains.

mod parts;

use std::io::IsTerminal;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use gothalo_cli::{Cli, Next, Serve};
use gothalo_core::{Bridge, Environment};
use herdr_host::{Host, HostConfig};
use tokio::signal::unix::{SignalKind, signal};

fn main() -> ExitCode {
    let cli = Cli::from_process();
    let stderr = std::io::stderr;
    tracing_subscriber::fmt()
        .with_writer(stderr)
        .with_ansi(stderr().is_terminal())
        .with_target(false)
        .init();
    let outcome = tokio::runtime::Runtime::new()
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
    let stop = stop_signal()?;
    parts::add(&mut plan.bridge, &plan.settings).await?;
    let bridge = Bridge::start(plan.bridge).await?;
    let addr = plan.listener.local_addr()?;
    std::fs::write(&plan.address_file, format!("{addr}\n"))
        .with_context(|| format!("cannot write {}", plan.address_file.display()))?;
    tracing::info!("listening on http://{addr}");
    gothalo_cli::welcome(&bridge, &plan.settings)?;
    tokio::join!(
        gothalo_http::serve(plan.listener, bridge.clone(), plan.http),
        async {
            stop.await;
            tracing::info!("stopping");
            bridge.shutdown().await;
        }
    );
    // If it is gone already, so much the better.
    let _ = std::fs::remove_file(&plan.address_file);
    Ok(())
}

async fn host(config: HostConfig) -> Result<()> {
    let stop = stop_signal()?;
    let socket = config.socket_path.clone();
    let host = Host::start(config).await?;
    tracing::info!("listening on {}", socket.display());
    tokio::select! {
        () = stop => {}
        () = host.stopped() => {}
    }
    host.shutdown().await;
    Ok(())
}

/// Completes at SIGINT or SIGTERM, counting from now.
fn stop_signal() -> Result<impl Future<Output = ()>> {
    let (mut interrupt, mut terminate) = (
        signal(SignalKind::interrupt())?,
        signal(SignalKind::terminate())?,
    );
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
