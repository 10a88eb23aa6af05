//! The screens of pi.
