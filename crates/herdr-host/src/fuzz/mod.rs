//! The bodies of the fuzz targets in `xtask/fuzz`. They live here so that the tests compile them and
//! run them over their seeds. Each `check` panics when a promise is broken.

pub mod keys;
pub mod requests;

#[test]
fn the_key_target_passes_its_seeds() {
    keys::seeds().iter().for_each(|seed| keys::check(seed));
}

#[test]
fn the_request_target_passes_its_seeds() {
    let seeds = requests::seeds();
    seeds.iter().for_each(|seed| requests::check(seed));
}
