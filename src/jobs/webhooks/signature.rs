//! The symmetric signature of Standard Webhooks.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

const PREFIX: &str = "whsec_";

pub fn new_secret() -> String {
    format!("{PREFIX}{}", BASE64_STANDARD.encode(rand::random::<[u8; 32]>()))
}

/// `v1,` and the HMAC-SHA256 of `id.timestamp.payload`.
pub fn sign(secret: &str, id: &str, timestamp: i64, payload: &str) -> String {
    let key = BASE64_STANDARD.decode(secret.trim_start_matches(PREFIX)).expect("secrets come from `new_secret`");
    let mut mac = Hmac::<Sha256>::new_from_slice(&key).expect("HMAC takes a key of any length");
    mac.update(format!("{id}.{timestamp}.{payload}").as_bytes());
    format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes()))
}
