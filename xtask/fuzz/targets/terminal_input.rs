#![no_main]

use gothalo_core::fuzz::input;
use herdr_host::fuzz::keys;

libfuzzer_sys::fuzz_target!(
    init: gothalo_fuzz::sow("terminal_input", [input::seeds(), keys::seeds()].concat()),
    |data: &[u8]| {
        input::check(data);
        keys::check(data);
    }
);
