//! The wall clock, for stamping what is stored or sent. Waits use the monotonic clock instead.

/// Milliseconds since 1970.
pub(crate) fn unix_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}
