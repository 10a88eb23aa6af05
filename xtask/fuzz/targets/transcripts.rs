#![no_main]

use gothalo_core::fuzz::transcripts::{check, seeds};

libfuzzer_sys::fuzz_target!(init: gothalo_fuzz::sow("transcripts", seeds()), |data: &[u8]| check(data));
