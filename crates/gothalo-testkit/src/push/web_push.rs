//! A push service with the rules of RFC 8030, Mozilla and Apple together, and the browser behind it.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use bytes::Bytes;
use gothalo_core::push::{Subscription, SubscriptionKeys};
use http::Request;
use ring::aead::{AES_128_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use ring::agreement::{self, ECDH_P256, EphemeralPrivateKey};
use ring::hmac;
use ring::rand::{SystemRandom, generate};
use ring::signature::{ECDSA_P256_SHA256_FIXED, UnparsedPublicKey};
use serde_json::{Value, json};

use super::{Handled, MockPush, State, header, origin, reply, require, verify_jwt};

pub(super) struct Browser {
    private: [u8; 32],
    auth: [u8; 16],
    server_key: String,
}

impl MockPush {
    /// What `pushManager.subscribe` gives for this server key.
    pub fn subscribe(&self, server_key: &str) -> Subscription {
        self.subscribe_at(&self.origin(), server_key)
    }

    /// A subscription that names another service, for a sender that uses [`MockPush::client`].
    pub fn subscribe_at(&self, origin: &str, server_key: &str) -> Subscription {
        let mut private: [u8; 32] = random();
        // This keeps the number below the order of the curve.
        private[0] &= 0x7f;
        let browser = Browser {
            private,
            auth: random(),
            server_key: server_key.into(),
        };
        let subscription = Subscription {
            endpoint: format!("{origin}/subscription/{}", BASE64.encode(random::<18>())),
            keys: SubscriptionKeys {
                p256dh: BASE64.encode(browser.key().compute_public_key().expect("a point")),
                auth: BASE64.encode(browser.auth),
            },
        };
        let endpoint = subscription.endpoint.clone();
        self.state.send_modify(|state| {
            state.browsers.insert(endpoint, browser);
        });
        subscription
    }
}

fn random<const N: usize>() -> [u8; N] {
    generate::<[u8; N]>(&SystemRandom::new())
        .expect("random")
        .expose()
}

pub(super) fn push(state: &mut State, endpoint: &str, request: &Request<Bytes>) -> Handled {
    let refuse = |status, reason| move || reply(status, json!({"reason": reason}));
    require(request.method() == "POST", refuse(405, "MethodNotAllowed"))?;
    require(!state.inbox(endpoint).dead, refuse(410, "Unregistered"))?;
    let browser = state.browsers.get(endpoint);
    let browser = browser.ok_or_else(refuse(404, "BadPath"))?;

    let (token, key) = (header(request, "authorization").strip_prefix("vapid t="))
        .and_then(|rest| rest.split_once(", k="))
        .ok_or_else(refuse(403, "BadAuthorizationHeader"))?;
    require(
        key == browser.server_key,
        refuse(400, "VapidPkHashMismatch"),
    )?;
    let key = BASE64.decode(key).unwrap_or_default();
    let key = UnparsedPublicKey::new(&ECDSA_P256_SHA256_FIXED, &key[..]);
    let valid = verify_jwt(token, "ES256", key).is_some_and(|(claims, left)| {
        let subject = claims["sub"].as_str().unwrap_or_default();
        left <= 24 * 3600
            && claims["aud"] == origin(request)
            && ["mailto:", "https://"]
                .iter()
                .any(|s| subject.starts_with(s))
            && !["localhost", ".local", ".invalid"]
                .iter()
                .any(|s| subject.ends_with(s))
    });
    require(valid, refuse(403, "BadJwtToken"))?;

    let has_ttl = header(request, "ttl").parse::<u32>().is_ok();
    require(has_ttl, refuse(400, "BadTtl"))?;
    let urgency = ["", "very-low", "low", "normal", "high"].contains(&header(request, "urgency"));
    require(urgency, refuse(400, "BadUrgency"))?;
    let topic = header(request, "topic");
    let decodes = topic.len() <= 32 && BASE64.decode(topic).is_ok();
    require(decodes, refuse(400, "BadWebPushTopic"))?;
    require(request.body().len() <= 4096, refuse(413, "PayloadTooLarge"))?;
    let payload = Some(request.body())
        .filter(|_| header(request, "content-encoding") == "aes128gcm")
        .and_then(|body| browser.decrypt(body))
        .ok_or_else(refuse(400, "BadWebPushRequest"))?;

    // Safari ends a subscription after a few pushes that show nothing. This does so after one.
    if endpoint.contains(".push.apple.com/") && payload["title"].is_null() {
        state.inbox(endpoint).dead = true;
    }
    Ok((Some(payload), reply(201, "")))
}

impl Browser {
    #[expect(deprecated, reason = "ring has no other way to use one ECDH key twice")]
    fn key(&self) -> EphemeralPrivateKey {
        let bytes = &self.private;
        let fixed = ring::test::rand::FixedSliceRandom { bytes };
        EphemeralPrivateKey::generate(&ECDH_P256, &fixed).expect("a scalar in range")
    }

    /// RFC 8291, section 3.4, in its own terms of HMAC.
    fn decrypt(&self, body: &[u8]) -> Option<Value> {
        let mac = |key: &[u8], parts: &[&[u8]]| {
            let key = hmac::Key::new(hmac::HMAC_SHA256, key);
            hmac::sign(&key, &parts.concat()).as_ref().to_vec()
        };
        let (salt, rest) = body.split_at_checked(16)?;
        let (record_size, rest) = rest.split_first_chunk()?;
        let (sender, record) = rest.strip_prefix(&[65])?.split_at_checked(65)?;
        if record.len() > u32::from_be_bytes(*record_size) as usize {
            return None;
        }
        let public = self.key().compute_public_key().ok()?;
        let peer = agreement::UnparsedPublicKey::new(&ECDH_P256, sender);
        let secret = agreement::agree_ephemeral(self.key(), &peer, |s| mac(&self.auth, &[s]));
        let info: [&[u8]; 4] = [b"WebPush: info\0", public.as_ref(), sender, &[1]];
        let root = mac(salt, &[&mac(&secret.ok()?, &info)]);
        let key = mac(&root, &[b"Content-Encoding: aes128gcm\0\x01"]);
        let nonce = mac(&root, &[b"Content-Encoding: nonce\0\x01"]);

        let key = LessSafeKey::new(UnboundKey::new(&AES_128_GCM, &key[..16]).ok()?);
        let nonce = Nonce::try_assume_unique_for_key(&nonce[..12]).ok()?;
        let mut record = record.to_vec();
        let padded = key.open_in_place(nonce, Aad::empty(), &mut record).ok()?;
        let end = padded.iter().rposition(|byte| *byte != 0)?;
        serde_json::from_slice(padded[..=end].strip_suffix(&[2])?).ok()
    }
}
