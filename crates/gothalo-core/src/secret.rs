//! Tokens: making them, hashing them and keeping them out of logs.

use std::fmt;

use ring::digest::{SHA256, digest};
use ring::rand::{SystemRandom, generate};
use serde::{Deserialize, Serialize};

/// Text that must not reach a log.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(transparent)]
pub struct Secret(String);

impl Secret {
    /// `BYTES` random bytes, in hex.
    pub fn random<const BYTES: usize>() -> Self {
        Self(random_hex::<BYTES>())
    }

    /// The text itself.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl<T: Into<String>> From<T> for Secret {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}

/// `BYTES` random bytes, in hex.
pub fn random_hex<const BYTES: usize>() -> String {
    let random =
        generate::<[u8; BYTES]>(&SystemRandom::new()).expect("the system has a random source");
    hex::encode(random.expose())
}

pub(crate) type Hash = [u8; 32];

/// Tokens are long and random, so a fast unsalted hash hides them. Looking one up by its hash also
/// means that timing says nothing about how much of a guess was right.
pub(crate) fn hash(bytes: impl AsRef<[u8]>) -> Hash {
    let mut hash = Hash::default();
    hash.copy_from_slice(digest(&SHA256, bytes.as_ref()).as_ref());
    hash
}
