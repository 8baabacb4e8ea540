//! The master secret, and the keys that are derived from it.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD as BASE64};
use secrecy::{ExposeSecret, SecretString};
use serde::{Serialize, de::DeserializeOwned};

/// Keys every pseudonym and signature. It is in neither the database nor a store.
#[derive(Debug, Clone)]
pub struct MasterSecret(SecretString);

impl MasterSecret {
    pub const MIN_LEN: usize = 32;

    /// `None` if the text is too short to be a secret.
    pub fn new(text: &str) -> Option<Self> {
        let text = text.trim();
        (text.len() >= Self::MIN_LEN).then(|| Self(text.into()))
    }

    pub fn generate() -> Self {
        Self(BASE64.encode(rand::random::<[u8; 32]>()).into())
    }

    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }

    /// Tells two secrets apart, and reveals nothing of either.
    pub fn fingerprint(&self) -> String {
        BASE64.encode(self.derive("ebbgate 1 fingerprint", "").0)
    }

    pub fn derive(&self, purpose: &'static str, salt: &str) -> Key {
        let root = blake3::derive_key(purpose, self.expose().as_bytes());
        Key(blake3::keyed_hash(&root, salt.as_bytes()).into())
    }
}

/// A key for one purpose.
#[derive(Clone)]
pub struct Key([u8; 32]);

impl Key {
    /// `message` as a signature in hexadecimal.
    pub fn signature(&self, message: &[u8]) -> String {
        self.hash(message).to_string()
    }

    /// The key itself, for a second factor.
    pub fn expose(&self) -> [u8; 32] {
        self.0
    }

    pub(crate) fn hash(&self, message: &[u8]) -> blake3::Hash {
        blake3::keyed_hash(&self.0, message)
    }

    /// `value` as text that only this key can have made, and only for `context`.
    /// It is signed, not encrypted.
    pub fn seal(&self, context: &[u8], value: &impl Serialize) -> String {
        let mut bytes = postcard::to_stdvec(value).expect("sealed values are plain data");
        let signature = self.sign(context, &bytes);
        bytes.extend(signature.as_bytes());
        BASE64.encode(bytes)
    }

    pub fn open<T: DeserializeOwned>(&self, context: &[u8], sealed: &str) -> Option<T> {
        let bytes = BASE64.decode(sealed).ok()?;
        let (payload, signature) = bytes.split_last_chunk::<{ blake3::OUT_LEN }>()?;
        // `Hash` compares in constant time.
        (self.sign(context, payload) == *signature).then(|| postcard::from_bytes(payload).ok())?
    }

    fn sign(&self, context: &[u8], payload: &[u8]) -> blake3::Hash {
        blake3::keyed_hash(self.hash(context).as_bytes(), payload)
    }
}

/// The leading bytes of `bytes` as `N` characters that are safe in a store key.
pub(crate) fn abbreviate<const N: usize>(bytes: &[u8]) -> [u8; N] {
    let mut text = [0; N];
    BASE64.encode_slice(&bytes[..N / 4 * 3], &mut text).expect("3 bytes make 4 characters");
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seal_opens_only_unchanged_with_its_key_and_context() {
        let secret = MasterSecret::generate();
        let key = secret.derive("test", "a");
        let sealed = key.seal(b"context", &7_u64);

        assert_eq!(key.open(b"context", &sealed), Some(7_u64));
        assert_eq!(key.open::<u64>(b"other", &sealed), None);
        assert_eq!(secret.derive("test", "b").open::<u64>(b"context", &sealed), None);
        assert_eq!(key.open::<u64>(b"context", &format!("C{}", &sealed[1..])), None);
        assert_eq!(key.open::<u64>(b"context", ""), None);
    }
}
