//! A client for Herdr's JSON API.
