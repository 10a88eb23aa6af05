//! Message encryption (RFC 8291), as one `aes128gcm` record (RFC 8188).

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD_INDIFFERENT as BASE64;
use gothalo_core::push::SubscriptionKeys;
use ring::aead::{AES_128_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use ring::agreement::{ECDH_P256, EphemeralPrivateKey, UnparsedPublicKey, agree_ephemeral};
use ring::error::Unspecified;
use ring::hkdf::{HKDF_SHA256, KeyType, Salt};
use ring::rand::{SystemRandom, generate};

/// The largest body that every push service must take.
const BODY_BYTES: u32 = 4096;

/// What is left of the body after the header, the delimiter and the tag.
pub(super) const PLAINTEXT_BYTES: usize = BODY_BYTES as usize - 86 - 1 - 16;

/// Encrypts for one browser. It fails if the browser's keys are not real ones.
pub(super) fn encrypt(keys: &SubscriptionKeys, plaintext: &[u8]) -> Result<Vec<u8>, Unspecified> {
    let random = SystemRandom::new();
    let ours = EphemeralPrivateKey::generate(&ECDH_P256, &random)?;
    seal(keys, ours, generate(&random)?.expose(), plaintext)
}

fn seal(
    keys: &SubscriptionKeys,
    ours: EphemeralPrivateKey,
    salt: [u8; 16],
    plaintext: &[u8],
) -> Result<Vec<u8>, Unspecified> {
    let their_public = decode::<65>(&keys.p256dh)?;
    let auth = decode::<16>(&keys.auth)?;
    let our_public = ours.compute_public_key()?;
    let our_public = our_public.as_ref();
    let theirs = UnparsedPublicKey::new(&ECDH_P256, &their_public);
    let material: [u8; 32] = agree_ephemeral(ours, &theirs, |shared| {
        hkdf(
            &auth,
            shared,
            &[b"WebPush: info\0", &their_public, our_public],
        )
    })??;
    let key: [u8; 16] = hkdf(&salt, &material, &[b"Content-Encoding: aes128gcm\0"])?;
    let nonce = hkdf(&salt, &material, &[b"Content-Encoding: nonce\0"])?;

    // The byte 2 marks the last record.
    let mut record = [plaintext, &[2]].concat();
    LessSafeKey::new(UnboundKey::new(&AES_128_GCM, &key)?).seal_in_place_append_tag(
        Nonce::assume_unique_for_key(nonce),
        Aad::empty(),
        &mut record,
    )?;
    let record_size = BODY_BYTES.to_be_bytes();
    Ok([&salt[..], &record_size, &[65], our_public, &record].concat())
}

/// Takes either base64 alphabet, since a page that calls `btoa` gives the standard one.
fn decode<const N: usize>(text: &str) -> Result<[u8; N], Unspecified> {
    let bytes = BASE64.decode(text.replace('+', "-").replace('/', "_"));
    bytes
        .ok()
        .and_then(|b| b.try_into().ok())
        .ok_or(Unspecified)
}

fn hkdf<const N: usize>(
    salt: &[u8],
    secret: &[u8],
    info: &[&[u8]],
) -> Result<[u8; N], Unspecified> {
    struct Length(usize);
    impl KeyType for Length {
        fn len(&self) -> usize {
            self.0
        }
    }
    let mut output = [0; N];
    let extracted = Salt::new(HKDF_SHA256, salt).extract(secret);
    extracted.expand(info, Length(N))?.fill(&mut output)?;
    Ok(output)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The keys are the published ones of RFC 8291, appendix A.
    #[test]
    #[expect(deprecated, reason = "ring has no other way to use a given ECDH key")]
    fn gives_the_message_of_rfc_8291() {
        let keys = SubscriptionKeys {
            p256dh: "BCVxsr7N_eNgVRqvHtD0zTZsEc6-VV-JvLexhqUzORcxaOzi6-AYWXvTBHm4bjyPjs7Vd8pZGH6SRpkNtoIAiw4".into(),
            auth: "BTBZMqHH6r4Tts7J_aSIgg".into(),
        };
        let bytes = &decode::<32>("yfWPiYE-n46HLnH0KqZOF1fJJU3MYrct3AELtAQ-oRw").unwrap();
        let fixed = ring::test::rand::FixedSliceRandom { bytes };
        let ours = EphemeralPrivateKey::generate(&ECDH_P256, &fixed).unwrap();
        let salt = decode("DGv6ra1nlYgDCS1FRnbzlw").unwrap();

        let body = seal(
            &keys,
            ours,
            salt,
            b"When I grow up, I want to be a watermelon",
        );

        assert_eq!(
            BASE64.encode(body.unwrap()),
            "DGv6ra1nlYgDCS1FRnbzlwAAEABBBP4z9KsN6nGRTbVYI_c7VJSPQTBtkgcy27mlmlMoZIIgDll6e3vCYLoc\
             InmYWAmS6TlzAC8wEqKK6PBru3jl7A_yl95bQpu6cVPTpK4Mqgkf1CXztLVBSt2Ks3oZwbuwXPXLWyouBWLV\
             WGNWQexSgSxsj_Qulcy4a-fN"
        );
    }
}
