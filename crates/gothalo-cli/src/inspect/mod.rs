//! `gothalo inspect`: what the bridge's readers make of a file.

mod transcript;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gothalo_core::Card;
use gothalo_core::screen::{READERS, reader};

use crate::input::read_text;
use crate::output::print;

/// MiB in a screen: a thousand rows of a thousand columns, with room for colours.
const SCREEN_MIB: u64 = 4;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Print the card that a screen gives, with the status that it implies
    Screen {
        /// The kind of agent, such as claude
        #[arg(long)]
        kind: String,
        /// The screen's text, plain or with colours; - for standard input
        file: PathBuf,
    },
    /// Print a transcript's entries, one JSON object a line
    Transcript(transcript::Args),
}

impl Command {
    pub(crate) fn run(self) -> Result<()> {
        match self {
            Self::Screen { kind, file } => screen(&kind.trim().to_lowercase(), &file),
            Self::Transcript(args) => args.run(),
        }
    }
}

fn screen(kind: &str, file: &Path) -> Result<()> {
    let read = || {
        let source: Box<dyn Read> = if file == "-" {
            Box::new(std::io::stdin())
        } else {
            Box::new(File::open(file)?)
        };
        read_text(source, SCREEN_MIB)
    };
    let text = read().with_context(|| format!("cannot read {}", file.display()))?;
    if reader(kind).is_none() {
        let known: Vec<_> = READERS.iter().map(|reader| reader.kind()).collect();
        eprintln!(
            "warning: {kind:?} has no reader; these do: {}",
            known.join(", ")
        );
    }
    Ok(print(serde_json::to_string_pretty(&Card::of_screen(
        kind, &text,
    ))?)?)
}
