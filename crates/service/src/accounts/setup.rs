//! The first administrator comes in through a single-use link. There is no default password.

use ebbgate_model::{Account, AccountId, ActorId, Invalid, Role, Span};
use secrecy::SecretString;
use sqlx::AnyExecutor;

use super::{Admitted, stored_form};
use crate::{
    Error, Result, Service,
    change::Entry,
    credential::{Digest, Kind, alphanumeric},
    database::millis,
};

const LINK_LIFE: Span = Span::hours(24);

impl Service {
    pub async fn needs_setup(&self) -> Result<bool> {
        let any = sqlx::query("SELECT id FROM accounts LIMIT 1")
            .fetch_optional(&self.database.pool)
            .await?;
        Ok(any.is_none())
    }

    /// The secret part of a new set-up link, unless there is an account already.
    pub async fn issue_setup_link(&self) -> Result<Option<String>> {
        if !self.needs_setup().await? {
            return Ok(None);
        }
        let credential = Kind::SetupLink.issue();
        sqlx::query("INSERT INTO setup_links (hash, expires_at) VALUES ($1, $2)")
            .bind(credential.digest().to_hex())
            .bind(millis(self.now() + LINK_LIFE))
            .execute(&self.database.pool)
            .await?;
        Ok(Some(credential.reveal()))
    }

    pub async fn check_setup_link(&self, link: &str) -> Result<()> {
        self.check_link(&self.database.pool, link).await
    }

    /// Makes the first administrator and signs them in. Every set-up link ends with this.
    pub async fn set_up(
        &self,
        link: &str,
        email: &Account,
        password: SecretString,
    ) -> Result<Admitted> {
        self.check_setup_link(link).await?;
        let address = stored_form(email);
        let plausible = address
            .split_once('@')
            .is_some_and(|(name, host)| !name.is_empty() && !host.is_empty());
        if !plausible || address.contains(|c: char| c.is_whitespace() || c.is_control()) {
            return Err(Invalid::new("email", "must be an email address").into());
        }
        let password_hash = self.passwords.hash(password).await?;

        let id = AccountId::generate(alphanumeric);
        let mut change = self.database.change(ActorId::Account(id)).await?;
        // Again, now that no other writer can come between.
        self.check_link(change.sql(), link).await?;
        sqlx::query("DELETE FROM setup_links").execute(change.sql()).await?;
        sqlx::query("INSERT INTO accounts (id, email, password_hash, role, created_at) VALUES ($1, $2, $3, $4, $5)")
            .bind(id.as_str())
            .bind(address)
            .bind(password_hash)
            .bind(Role::Admin.as_str())
            .bind(millis(change.now))
            .execute(change.sql())
            .await?;
        change
            .audit(Entry::new("account.create", None, id.as_str()).states(None, Some(&Role::Admin)))
            .await?;
        self.commit(change).await?;
        Ok(Admitted {
            account: id,
            device: Some(self.limiter.device_token(&self.sign_in_policy, email).await),
        })
    }

    async fn check_link(&self, sql: impl AnyExecutor<'_>, link: &str) -> Result<()> {
        let found = sqlx::query(
            "SELECT hash FROM setup_links WHERE hash = $1 AND expires_at > $2 AND NOT EXISTS (SELECT id FROM accounts)",
        )
        .bind(Digest::of(link).to_hex())
        .bind(millis(self.now()))
        .fetch_optional(sql)
        .await?;
        found.map(drop).ok_or(Error::NotFound("set-up link"))
    }
}
