//! Starts a target's corpus from the repository's fixtures.

use std::{fs, path::Path};

/// Writes the seeds where `cargo fuzz run` keeps the corpus. libFuzzer reads it afterwards.
pub fn sow(target: &str, seeds: Vec<Vec<u8>>) {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus");
    let corpus = corpus.join(target);
    fs::create_dir_all(&corpus).expect("a directory for the corpus");
    for (number, seed) in seeds.iter().enumerate() {
        fs::write(corpus.join(format!("seed-{number}")), seed).expect("a seed");
    }
}
