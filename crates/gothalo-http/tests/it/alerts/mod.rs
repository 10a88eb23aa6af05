//! Push registration, the alert log and the timeline.
