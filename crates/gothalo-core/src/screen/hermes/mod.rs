//! The screens of Hermes.
