//! When to alert, and the record of why.
