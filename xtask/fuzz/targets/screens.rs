#![no_main]

use gothalo_core::fuzz::screens::{check, seeds};

libfuzzer_sys::fuzz_target!(init: gothalo_fuzz::sow("screens", seeds()), |data: &[u8]| check(data));
