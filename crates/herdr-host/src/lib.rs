//! A headless server for Herdr's JSON API.
