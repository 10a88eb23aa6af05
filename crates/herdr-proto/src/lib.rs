//! Types of Herdr's JSON API.
