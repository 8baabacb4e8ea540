//! Time-based one-time passwords (RFC 6238), and recovery codes.
//!
//! The shared secret is derived from the master secret and a salt, so the database alone gives no code.

use ebbgate_model::{AccountId, Actor, Invalid, SessionId};
use secrecy::SecretString;
use totp_rs::{Builder, Secret, Totp};

use super::{AccountRow, Client, members};
use crate::{
    Error, Result, Service,
    change::{Change, Entry},
    credential::{Digest, random_text},
};

const RECOVERY_CODES: usize = 10;

/// What an authenticator app is given.
pub struct Enrolment {
    /// To be sent back with the first code.
    pub salt: String,
    /// In base 32, for typing.
    pub secret: String,
    /// For a QR code.
    pub uri: String,
}

impl Service {
    /// Nothing is stored until a code confirms it. `salt` shows the same one again.
    pub async fn enrolment(&self, actor: &Actor, salt: Option<String>) -> Result<Enrolment> {
        let row = AccountRow::of(&self.database.pool, actor).await?;
        if row.totp_salt.is_some() {
            return Err(Error::Conflict("this account has a second factor already".to_owned()));
        }
        let salt = salt.filter(|salt| is_salt(salt)).unwrap_or_else(|| random_text(22));
        let totp = self.totp(&row, &salt)?;
        Ok(Enrolment {
            secret: totp.secret().to_base32(),
            uri: totp.to_url().map_err(internal)?,
            salt,
        })
    }

    /// Returns the recovery codes, and ends their other sessions.
    pub async fn enable_second_factor(
        &self,
        actor: &Actor,
        session: SessionId,
        (salt, code): (&str, &str),
        password: SecretString,
        client: &Client,
    ) -> Result<Vec<String>> {
        let row = self.confirm_password(actor, password, client).await?;
        let step = self
            .totp(&row, salt)?
            .check(&digits(code), self.now().millis() / 1000)
            .filter(|_| is_salt(salt));
        let step = step.ok_or_else(|| {
            Invalid::new("code", "is not the one that the app should show now; check its clock")
        })?;
        let mut change = self.database.change(actor.id).await?;
        sqlx::query("UPDATE accounts SET totp_salt = $1, totp_step = $2 WHERE id = $3")
            .bind(salt)
            .bind(step.cast_signed())
            .bind(&row.id)
            .execute(change.sql())
            .await?;
        change.end_sessions(&row.id, Some(session)).await?;
        change.audit(Entry::new("account.add_second_factor", row.tenant()?, &row.id))?;
        let codes = new_recovery_codes(&mut change, &row).await?;
        change.commit().await.map(|()| codes)
    }

    /// The earlier ones stop working.
    pub async fn renew_recovery_codes(
        &self,
        actor: &Actor,
        password: SecretString,
        client: &Client,
    ) -> Result<Vec<String>> {
        let row = self.confirm_password(actor, password, client).await?;
        let mut change = self.database.change(actor.id).await?;
        change.audit(Entry::new("account.renew_recovery_codes", row.tenant()?, &row.id))?;
        let codes = new_recovery_codes(&mut change, &row).await?;
        change.commit().await.map(|()| codes)
    }

    pub async fn recovery_codes_left(&self, actor: &Actor) -> Result<u64> {
        let row = AccountRow::of(&self.database.pool, actor).await?;
        let count = sqlx::query_scalar::<_, i64>(
            "SELECT COUNT(*) FROM recovery_codes WHERE account_id = $1",
        )
        .bind(&row.id);
        Ok(count.fetch_one(&self.database.pool).await?.cast_unsigned())
    }

    pub async fn disable_second_factor(
        &self,
        actor: &Actor,
        password: SecretString,
        client: &Client,
    ) -> Result<()> {
        let row = self.confirm_password(actor, password, client).await?;
        let mut change = self.database.change(actor.id).await?;
        remove(&mut change, &row).await?;
        change.commit().await
    }

    /// For someone who has lost theirs. Owners cannot do it: with a reset link too, they could take
    /// any member's place.
    pub async fn remove_second_factor(&self, actor: &Actor, id: AccountId) -> Result<()> {
        let mut change = self.administer(actor).await?;
        let row = members::managed(&mut change, actor, id, None).await?;
        remove(&mut change, &row).await?;
        change.commit().await
    }

    /// Each code works once.
    pub(super) async fn spend_code(&self, row: &AccountRow, code: &str) -> Result<bool> {
        let Some(salt) = &row.totp_salt else { return Ok(false) };
        let spent = match self.totp(row, salt)?.check(&digits(code), self.now().millis() / 1000) {
            Some(step) => {
                sqlx::query("UPDATE accounts SET totp_step = $1 WHERE id = $2 AND totp_step < $1")
                    .bind(step.cast_signed())
            }
            None => sqlx::query("DELETE FROM recovery_codes WHERE hash = $1 AND account_id = $2")
                .bind(recovery_hash(code)),
        };
        Ok(spent.bind(&row.id).execute(&self.database.pool).await?.rows_affected() == 1)
    }

    fn totp(&self, row: &AccountRow, salt: &str) -> Result<Totp> {
        let key =
            self.secret.derive("ebbgate 1 second factors", &format!("{} {salt}", row.id)).expose();
        // Apps read a colon as the end of the issuer.
        let builder = Builder::new()
            .with_issuer(Some("Ebbgate"))
            .with_account_name(row.email.replace(':', "_"));
        builder.with_secret(Secret::new(key[..20].into())).build().map_err(internal)
    }
}

pub(super) async fn remove(change: &mut Change, row: &AccountRow) -> Result<()> {
    if row.totp_salt.is_some() {
        for statement in [
            "UPDATE accounts SET totp_salt = NULL WHERE id = $1",
            "DELETE FROM recovery_codes WHERE account_id = $1",
        ] {
            sqlx::query(statement).bind(&row.id).execute(change.sql()).await?;
        }
        change.audit(Entry::new("account.remove_second_factor", row.tenant()?, &row.id))?;
    }
    Ok(())
}

/// 16 hexadecimal digits would be within reach of whoever has the hashes, so they have 20.
async fn new_recovery_codes(change: &mut Change, row: &AccountRow) -> Result<Vec<String>> {
    sqlx::query("DELETE FROM recovery_codes WHERE account_id = $1")
        .bind(&row.id)
        .execute(change.sql())
        .await?;
    let code = || rand::random::<[[u8; 2]; 5]>().map(hex::encode).join("-");
    let codes: Vec<_> = std::iter::repeat_with(code).take(RECOVERY_CODES).collect();
    for code in &codes {
        sqlx::query("INSERT INTO recovery_codes (hash, account_id) VALUES ($1, $2)")
            .bind(recovery_hash(code))
            .bind(&row.id)
            .execute(change.sql())
            .await?;
    }
    Ok(codes)
}

fn recovery_hash(code: &str) -> String {
    Digest::of(&digits(code).to_lowercase()).to_hex()
}

/// Without the spaces and hyphens that codes are shown with.
fn digits(code: &str) -> String {
    code.chars().filter(char::is_ascii_alphanumeric).collect()
}

fn is_salt(text: &str) -> bool {
    text.len() == 22 && digits(text) == text
}

fn internal(error: impl std::fmt::Display) -> Error {
    Error::Internal(format!("a second factor could not be set up: {error}"))
}
