#![no_main]

use herdr_host::fuzz::requests::{check, seeds};

libfuzzer_sys::fuzz_target!(init: gothalo_fuzz::sow("host_requests", seeds()), |data: &[u8]| check(data));
