//! The forward protocol's shared-key handshake: HELO from us, PING from the client, PONG from us.

use sha2::{Digest, Sha512};
use subtle::ConstantTimeEq;

use super::msgpack::{Reader, Token, Writer};
use crate::options::{Access, Secret};
use crate::reject::{Reason, Rejection};

/// The client only needs our name to differ from its own.
const HOST: &[u8] = b"logweir-server";

/// What makes one connection's digests worthless on another.
pub(crate) struct Challenge {
    pub(crate) nonce: [u8; 16],
    pub(crate) user_salt: [u8; 16],
}

impl Challenge {
    pub(crate) fn random() -> Challenge {
        // Version 4 UUIDs come from the system's generator.
        Challenge { nonce: uuid::Uuid::new_v4().into_bytes(), user_salt: uuid::Uuid::new_v4().into_bytes() }
    }

    pub(crate) fn helo(&self, access: &Access) -> Vec<u8> {
        let salt = if access.users.is_empty() { &[][..] } else { &self.user_salt };
        let mut out = Writer::default();
        out.array(2).text("HELO").map(3).text("nonce").binary(&self.nonce).text("auth").binary(salt);
        out.text("keepalive").boolean(true).finish()
    }

    /// The PONG for a client that knows the key and, if there are users, a password.
    pub(crate) fn answer(&self, ping: &[u8], key: &Secret, access: &Access) -> Result<Vec<u8>, Rejection> {
        let refused = |why| Rejection::new(Reason::Unauthorized, why);
        let [host, salt, proof, user, user_proof] =
            read_ping(ping).ok_or_else(|| refused("no shared key was given"))?;
        if !bool::from(digest(&[salt, host, &self.nonce, key.bytes()]).ct_eq(proof)) {
            return Err(refused("the shared key is wrong"));
        }
        let is_user = |(name, password): &(String, Secret)| {
            name.as_bytes() == user && digest(&[&self.user_salt, user, password.bytes()]).ct_eq(user_proof).into()
        };
        if !access.users.is_empty() && !access.users.iter().any(is_user) {
            return Err(refused("the user or the password is wrong"));
        }
        Ok(pong(true, "", &digest(&[salt, HOST, &self.nonce, key.bytes()])))
    }
}

pub(crate) fn refusal(rejection: &Rejection) -> Vec<u8> {
    pong(false, &rejection.to_string(), b"")
}

fn pong(is_accepted: bool, reason: &str, proof: &[u8]) -> Vec<u8> {
    Writer::default().array(5).text("PONG").boolean(is_accepted).text(reason).text(HOST).text(proof).finish()
}

fn read_ping(ping: &[u8]) -> Option<[&[u8]; 5]> {
    let mut reader = Reader::new(ping);
    if reader.token().ok()? != Token::Array(6) || reader.bytes().ok()? != b"PING" {
        return None;
    }
    let mut next = || reader.bytes().ok();
    Some([next()?, next()?, next()?, next().unwrap_or_default(), next().unwrap_or_default()])
}

fn digest(parts: &[&[u8]]) -> Vec<u8> {
    let hash = parts.iter().fold(Sha512::new(), Sha512::chain_update).finalize();
    hash.iter().flat_map(|byte| [byte >> 4, byte & 15]).map(|digit| b"0123456789abcdef"[usize::from(digit)]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What the server sent when the captures were made.
    const CAPTURED: Challenge = Challenge { nonce: *b"0123456789abcdef", user_salt: *b"fedcba9876543210" };

    fn answer(capture: &str, challenge: &Challenge, key: &str, password: Option<&str>) -> Result<Vec<u8>, Rejection> {
        let bytes =
            std::fs::read(format!("{}/../../tests/fluent-bit/{capture}.bin", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let users = Vec::from_iter(password.map(|password| ("collector".to_owned(), Secret::new(password))));
        challenge.answer(
            Reader::new(&bytes).value().unwrap(),
            &Secret::new(key),
            &Access { users, ..Access::default() },
        )
    }

    #[test]
    fn fluent_bits_ping_passes_only_with_its_nonce_key_and_password() {
        let (key, password) = ("example-shared-key", Some("example-password"));
        assert!(answer("forward-shared-key", &CAPTURED, key, None).unwrap().starts_with(b"\x95\xa4PONG\xc3"));
        assert!(answer("forward-shared-key-user", &CAPTURED, key, password).is_ok());
        for (capture, challenge, key, password) in [
            ("forward-shared-key", &Challenge::random(), key, None),
            ("forward-shared-key", &CAPTURED, "another key", None),
            ("forward-shared-key", &CAPTURED, key, password),
            ("forward-shared-key-user", &CAPTURED, key, Some("another password")),
            ("forward-ack", &CAPTURED, key, None),
        ] {
            assert_eq!(answer(capture, challenge, key, password).unwrap_err().reason, Reason::Unauthorized);
        }
    }
}
