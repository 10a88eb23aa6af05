//! Signed JSON Web Tokens.

use std::time::{SystemTime, UNIX_EPOCH};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use ring::error::Unspecified;
use serde_json::{Value, json};

/// Encodes `claims` and appends what `sign` makes of them.
pub(crate) fn encode(
    algorithm: &str,
    claims: &Value,
    sign: impl FnOnce(&[u8]) -> Result<Vec<u8>, Unspecified>,
) -> Result<String, Unspecified> {
    let header = BASE64.encode(json!({"typ": "JWT", "alg": algorithm}).to_string());
    let signed = format!("{header}.{}", BASE64.encode(claims.to_string()));
    let signature = BASE64.encode(sign(signed.as_bytes())?);
    Ok(format!("{signed}.{signature}"))
}

/// The time as claims state it.
pub(crate) fn now() -> u64 {
    let elapsed = SystemTime::now().duration_since(UNIX_EPOCH);
    elapsed.unwrap_or_default().as_secs()
}
