//! The bridge's identity towards push services (RFC 8292).

use std::collections::HashMap;
use std::fs::DirBuilder;
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use http::Uri;
use parking_lot::Mutex;
use ring::error::Unspecified;
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING as ES256, EcdsaKeyPair, KeyPair};
use serde_json::json;

use crate::jwt;
use crate::settings::SetupError;

const KEY_FILE: &str = "web-push-key.der";

/// Apple insists on a contact with a real top-level domain. This one tells it nothing of the user.
const DEFAULT_SUBJECT: &str = "mailto:gothalo@example.com";

/// Services refuse a token that lasts over a day. Half of that allows for a wrong clock.
const TOKEN_LIFE: u64 = 12 * 3600;

/// A token is kept this long, since Apple asks not to be given a new one more than hourly.
const TOKEN_REUSE: u64 = 2 * 3600;

pub(super) struct Vapid {
    key: EcdsaKeyPair,
    pub(super) public_key: String,
    subject: String,
    /// The token for each origin, and when it was made.
    tokens: Mutex<HashMap<String, (String, u64)>>,
}

impl Vapid {
    pub(super) fn open(data_dir: &Path, subject: &str) -> Result<Self, SetupError> {
        let subject = contact(subject).ok_or(SetupError::Setting {
            key: "web_push_subject",
            problem: "must be a mailto: or https: address on a public domain, or Apple refuses it",
        })?;
        let path = data_dir.join(KEY_FILE);
        let document = match std::fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => create_key(data_dir, &path),
            found => found,
        };
        let document = match document {
            Ok(document) => document,
            Err(source) => return Err(SetupError::File { path, source }),
        };
        let Ok(key) = EcdsaKeyPair::from_pkcs8(&ES256, &document, &SystemRandom::new()) else {
            let problem = "not a P-256 key: restore it, or delete it and subscribe again".into();
            return Err(SetupError::Content { path, problem });
        };
        Ok(Self {
            public_key: BASE64.encode(key.public_key()),
            key,
            subject,
            tokens: Mutex::default(),
        })
    }

    /// The `Authorization` header for a request to `origin`.
    pub(super) fn authorization(&self, origin: &str) -> Result<String, Unspecified> {
        let now = jwt::now();
        let mut tokens = self.tokens.lock();
        tokens.retain(|_, (_, made)| (*made..*made + TOKEN_REUSE).contains(&now));
        if !tokens.contains_key(origin) {
            let claims = json!({"aud": origin, "exp": now + TOKEN_LIFE, "sub": self.subject});
            let token = jwt::encode("ES256", &claims, |text| {
                Ok(self.key.sign(&SystemRandom::new(), text)?.as_ref().into())
            })?;
            tokens.insert(origin.into(), (token, now));
        }
        let (token, _) = &tokens[origin];
        Ok(format!("vapid t={token}, k={}", self.public_key))
    }
}

/// The file appears whole or not at all, and only its owner can read it.
fn create_key(data_dir: &Path, path: &Path) -> io::Result<Vec<u8>> {
    let document = EcdsaKeyPair::generate_pkcs8(&ES256, &SystemRandom::new())
        .map_err(|_| io::Error::other("the system gives no random numbers"))?;
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(data_dir)?;
    let mut file = tempfile::NamedTempFile::new_in(data_dir)?;
    file.write_all(document.as_ref())?;
    file.as_file().sync_all()?;
    file.persist_noclobber(path)?;
    Ok(document.as_ref().into())
}

/// The subject claim for what the operator wrote, which may be a bare e-mail address.
fn contact(written: &str) -> Option<String> {
    const NOT_PUBLIC: [&str; 6] = [
        "example",
        "internal",
        "invalid",
        "local",
        "localhost",
        "test",
    ];
    let written = written.trim();
    if written.is_empty() {
        return Some(DEFAULT_SUBJECT.into());
    }
    let (subject, host) = if written.starts_with("https://") {
        let host = written.parse::<Uri>().ok()?.host()?.to_owned();
        (written.to_owned(), host)
    } else {
        let address = written.strip_prefix("mailto:").unwrap_or(written).trim();
        let (_, host) = address.split_once('@')?;
        (format!("mailto:{address}"), host.to_owned())
    };
    let ending = host.rsplit_once('.')?.1.to_ascii_lowercase();
    let public = ending.starts_with(char::is_alphabetic) && !NOT_PUBLIC.contains(&ending.as_str());
    (public && !subject.contains([' ', '<', '>'])).then_some(subject)
}
