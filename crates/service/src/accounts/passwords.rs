//! Argon2id, off the async threads and only a few at a time: each takes 19 MiB.

use std::sync::Arc;

use argon2::{Argon2, PasswordHasher, PasswordVerifier, password_hash::phc::PasswordHash};
use ebbgate_model::Invalid;
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::Semaphore;

use crate::{Error, Result};

const MIN_PASSWORD_LEN: usize = 12;
const MAX_PASSWORD_LEN: usize = 256;

pub(crate) struct Passwords {
    turns: Arc<Semaphore>,
    /// About a second's work.
    line: Semaphore,
}

impl Default for Passwords {
    fn default() -> Self {
        Self { turns: Arc::new(Semaphore::new(2)), line: Semaphore::new(64) }
    }
}

impl Passwords {
    pub async fn hash(&self, password: SecretString) -> Result<String> {
        if !(MIN_PASSWORD_LEN..=MAX_PASSWORD_LEN)
            .contains(&password.expose_secret().chars().count())
        {
            let reason =
                format!("must be {MIN_PASSWORD_LEN} to {MAX_PASSWORD_LEN} characters long");
            return Err(Invalid::new("password", reason).into());
        }
        self.run(move || hash(&password)).await?
    }

    /// Without a hash, as for an unknown account, it takes just as long to say no.
    pub async fn verify(&self, password: SecretString, stored: Option<String>) -> Result<bool> {
        self.run(move || {
            let Some(stored) = stored else { return hash(&password).map(|_| false) };
            let stored = PasswordHash::new(&stored).map_err(internal)?;
            Ok(Argon2::default()
                .verify_password(password.expose_secret().as_bytes(), &stored)
                .is_ok())
        })
        .await?
    }

    async fn run<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        let _place = self.line.try_acquire().map_err(|_| Error::Busy)?;
        // The turn goes with the work, which runs on even if its caller hangs up.
        let turn = self.turns.clone().acquire_owned().await.map_err(internal)?;
        tokio::task::spawn_blocking(move || (work(), turn).0).await.map_err(internal)
    }
}

fn hash(password: &SecretString) -> Result<String> {
    Ok(Argon2::default()
        .hash_password(password.expose_secret().as_bytes())
        .map_err(internal)?
        .to_string())
}

fn internal(error: impl std::fmt::Display) -> Error {
    Error::Internal(format!("a password could not be hashed: {error}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_storm_is_refused_and_not_queued() {
        let passwords = Passwords::default();
        let all = (0..200).map(|_| passwords.run(|| ()));
        let all = futures_util::future::join_all(all);
        let held = passwords.turns.acquire_many(2).await.unwrap();
        let (all, ()) =
            tokio::join!(biased; all, async { tokio::task::yield_now().await; drop(held) });
        assert!(
            matches!(all[0], Ok(()))
                && all.iter().any(|outcome| matches!(outcome, Err(Error::Busy)))
        );
        assert!(passwords.run(|| ()).await.is_ok());
    }
}
