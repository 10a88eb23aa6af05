//! Code generation, checks and benchmarks for the workspace. Run it as `cargo xtask`.

mod bench;
mod edges;
mod order;
mod schema;
mod web;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Code generation, checks and benchmarks for the workspace.
#[derive(Parser)]
struct Args {
    /// The workspace to work on.
    #[arg(long, global = true, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/.."), hide_default_value = true)]
    root: PathBuf,
    #[command(subcommand)]
    task: Task,
}

#[derive(Subcommand)]
enum Task {
    /// Write the schemas of Herdr's API and the bridge's into schemas/.
    Schema,
    /// Fail if the types differ from schemas/.
    SchemaCheck {
        /// Check instead that the types fit this schema, as published by Herdr.
        #[arg(long, value_name = "FILE")]
        against: Option<PathBuf>,
    },
    /// Fail if a crate depends on something that it must not know, or the binary grows.
    Edges,
    /// Build the web app into crates/gothalo-http/web/dist. It needs Node.js.
    Web {
        /// Fail instead if dist differs from a fresh build.
        #[arg(long)]
        check: bool,
    },
    /// Measure a release build beside its rivals, and fail if it misses a target.
    #[command(disable_help_flag = true)]
    Bench {
        /// Where the rivals are, and what to run. `--help` lists them.
        #[arg(allow_hyphen_values = true)]
        options: Vec<OsString>,
    },
    /// Trace the benchmark, and write the order of the release's code. It needs valgrind and nm.
    Order {
        /// Options of the benchmark. Give `--herdr FILE`, or the code for Herdr is left out.
        #[arg(allow_hyphen_values = true)]
        options: Vec<OsString>,
    },
}

fn main() -> ExitCode {
    let Args { root, task } = Args::parse();
    let outcome = match task {
        Task::Schema => schema::write(&root),
        Task::SchemaCheck { against: None } => schema::check(&root),
        Task::SchemaCheck {
            against: Some(file),
        } => schema::check_against(&file),
        Task::Edges => edges::check(&root),
        Task::Web { check: false } => web::write(&root),
        Task::Web { check: true } => web::check(&root),
        Task::Bench { options } => bench::run(&root, &options),
        Task::Order { options } => order::write(&root, &options),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Fails with the heading and one line for each problem, if there are any.
fn report(heading: &str, problems: &[String]) -> anyhow::Result<()> {
    anyhow::ensure!(
        problems.is_empty(),
        "{heading}\n  {}",
        problems.join("\n  ")
    );
    Ok(())
}
