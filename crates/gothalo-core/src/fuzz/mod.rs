//! The bodies of the fuzz targets in `xtask/fuzz`. They live here so that the tests compile them and
//! run them over their seeds. Each `check` panics when a promise is broken.

pub mod input;
pub mod screens;
pub mod transcripts;

use std::path::{Path, PathBuf};

/// The files of one directory of fixtures that end in `extension`, in order of name.
fn fixtures(directory: &str, extension: &str) -> Vec<PathBuf> {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let entries = tests.join(directory).read_dir().expect("fixtures");
    let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|end| end == extension));
    assert!(!files.is_empty(), "{directory} has no .{extension} file");
    files.sort();
    files
}

fn text_of(file: &Path) -> String {
    std::fs::read_to_string(file).expect("a fixture")
}

#[test]
fn the_screen_target_passes_its_seeds() {
    // Each width of a capture is a seed. One in seven reaches every reader and width.
    let seeds = screens::seeds();
    seeds.iter().step_by(7).for_each(|s| screens::check(s));
}

#[test]
fn the_transcript_target_passes_its_seeds() {
    let seeds = transcripts::seeds();
    seeds.iter().for_each(|seed| transcripts::check(seed));
}

#[test]
fn the_input_target_passes_its_seeds() {
    input::seeds().iter().for_each(|seed| input::check(seed));
}
