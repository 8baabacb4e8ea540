//! Signing in to the dashboard, behind the same login protection that tenants get.

use std::sync::Arc;

use ebbgate_limiter::TenantPolicy;
use ebbgate_model::{
    Account, AccountId, Actor, ActorId, Address, Email, Invalid, SessionId, Span, TenantId, words,
};
use secrecy::SecretString;
use serde::{Deserialize, Serialize};

use super::AccountRow;
use crate::{
    Error, Result, Service,
    change::{Change, Entry},
    database::millis,
};

const CODE_WITHIN: Span = Span::minutes(10);

/// Where an attempt comes from.
#[derive(Clone)]
pub struct Client {
    pub ip: Address,
    /// The token from this browser's last sign-in.
    pub device: Option<String>,
    /// It came by a way that is only for tenants' members, where the staff's accounts do not exist.
    pub members_only: bool,
}

pub struct Admitted {
    pub account: AccountId,
    /// For the browser to keep, and to show at its next sign-in.
    pub device: Option<String>,
}

pub enum SignIn {
    Admitted(Admitted),
    /// The password is right. The ticket goes with the second factor.
    NeedsCode {
        ticket: String,
    },
    /// The password or code is wrong, or the account unknown; nothing tells which.
    Refused,
    TooManyAttempts {
        wait: Span,
    },
}

/// Proof of the password. It is signed together with the password's hash, so a new one voids it.
#[derive(Serialize, Deserialize)]
struct Ticket {
    expires: u64,
    /// It counts as a failure until the code is right too.
    attempt: String,
}

impl Service {
    pub async fn sign_in(
        &self,
        typed: &Account,
        password: SecretString,
        client: &Client,
    ) -> Result<SignIn> {
        let attempt = match self.attempt(typed, client).await? {
            Ok(attempt) => attempt,
            Err(wait) => return Ok(SignIn::TooManyAttempts { wait }),
        };
        let row = match typed.expose().parse::<Email>() {
            Ok(email) => AccountRow::find(&self.database.pool, "email", &email).await?,
            Err(_) => None,
        };
        let row = row.filter(|row| row.tenant_id.is_some() || !client.members_only);
        let correct = self
            .passwords
            .verify(password, row.as_ref().and_then(|row| row.password_hash.clone()))
            .await?;
        match row {
            Some(row) if correct && row.totp_salt.is_some() => {
                let ticket = Ticket { expires: (self.now() + CODE_WITHIN).millis(), attempt };
                Ok(SignIn::NeedsCode {
                    ticket: format!("{}.{}", row.id, self.ticket_key(&row).seal(b"", &ticket)),
                })
            }
            Some(row) if correct => self.admit(&row, &[attempt]).await,
            row => Ok(self.refuse(row)),
        }
    }

    /// `code` is from the authenticator app, or a recovery code.
    pub async fn sign_in_with_code(
        &self,
        ticket: &str,
        code: &str,
        client: &Client,
    ) -> Result<SignIn> {
        let stale = || Error::NotFound("sign-in under way");
        let (id, sealed) = ticket.split_once('.').ok_or_else(stale)?;
        let row = AccountRow::get(&self.database.pool, id.parse().map_err(|_| stale())?).await?;
        let ticket = self
            .ticket_key(&row)
            .open::<Ticket>(b"", sealed)
            .filter(|ticket| self.now().millis() < ticket.expires);
        let first = ticket.ok_or_else(stale)?.attempt;
        match self.attempt(&row.read()?.email.to_account(), client).await? {
            Ok(second) if self.spend_code(&row, code).await? => {
                self.admit(&row, &[first, second]).await
            }
            Ok(_) => Ok(self.refuse(Some(row))),
            Err(wait) => Ok(SignIn::TooManyAttempts { wait }),
        }
    }

    /// Ends their other sessions.
    pub async fn change_password(
        &self,
        actor: &Actor,
        session: SessionId,
        current: SecretString,
        new: SecretString,
        client: &Client,
    ) -> Result<()> {
        let row = self.confirm_password(actor, current, client).await?;
        let password_hash = self.passwords.hash(new).await?;
        let mut change = self.database.change(actor.id).await?;
        change.set_password(&row, &password_hash, Some(session)).await?;
        change.commit().await
    }

    /// Guesses from a stolen session count like any others.
    pub(super) async fn confirm_password(
        &self,
        actor: &Actor,
        password: SecretString,
        client: &Client,
    ) -> Result<AccountRow> {
        let row = AccountRow::of(&self.database.pool, actor).await?;
        let attempt =
            self.attempt(&row.read()?.email.to_account(), client).await?.map_err(|wait| {
                Invalid::new(
                    "current",
                    format_args!("has been wrong too often; try again in {}", words::roughly(wait)),
                )
            })?;
        if !self.passwords.verify(password, row.password_hash.clone()).await? {
            return Err(Invalid::new("current", "is wrong").into());
        }
        self.take_back(&attempt).await;
        Ok(row)
    }

    pub(super) fn sign_in_policy(&self) -> Result<Arc<TenantPolicy>> {
        self.policy_of(TenantId::INSTALLATION)
            .ok_or_else(|| Error::Internal("the sign-in's row in `tenants` is missing".to_owned()))
    }

    /// The attempt, or how long to wait.
    async fn attempt(&self, account: &Account, client: &Client) -> Result<Result<String, Span>> {
        let decide = || async {
            Ok(self
                .limiter
                .login_attempt(
                    &*self.sign_in_policy()?,
                    account,
                    client.ip,
                    client.device.as_deref(),
                )
                .await?)
        };
        let decision = self.following_moves(decide).await?;
        self.usage.count_login(TenantId::INSTALLATION, decision.allowed, self.now());
        Ok(decision.attempt.ok_or_else(|| {
            Span::seconds(decision.refusal.map_or(0, |refusal| refusal.retry_after))
        }))
    }

    /// Returns a device token. A store that fails just now costs that and one attempt, no more.
    async fn take_back(&self, attempt: &str) -> Option<String> {
        self.usage.count_login_success(TenantId::INSTALLATION, self.now());
        let attempt = self.limiter.open_attempt(attempt).ok()?;
        self.limiter.login_result(&*self.sign_in_policy().ok()?, attempt, true).await.ok()?
    }

    async fn admit(&self, row: &AccountRow, attempts: &[String]) -> Result<SignIn> {
        let account = row.id.parse()?;
        let mut change = self.database.change(ActorId::Account(account)).await?;
        if AccountRow::get(change.sql(), account).await?.password_hash != row.password_hash {
            return Ok(SignIn::Refused);
        }
        change.note_sign_in(row).await?;
        change.commit().await?;
        let mut device = None;
        for attempt in attempts {
            device = self.take_back(attempt).await;
        }
        Ok(SignIn::Admitted(Admitted { account, device }))
    }

    /// The audit entry is written aside, so that its time does not tell that the account exists.
    fn refuse(&self, row: Option<AccountRow>) -> SignIn {
        if let Some(row) = row {
            let database = self.database.clone();
            tokio::spawn(async move {
                let note = async {
                    let mut change = database.change(ActorId::System).await?;
                    change.audit(Entry::new("account.sign_in_failed", row.tenant()?, &row.id))?;
                    change.commit().await
                };
                note.await.inspect_err(
                    |error| tracing::warn!(%error, "a failed sign-in is not in the audit log"),
                )
            });
        }
        SignIn::Refused
    }

    fn ticket_key(&self, row: &AccountRow) -> ebbgate_limiter::Key {
        self.secret
            .derive("ebbgate 1 sign-in tickets", row.password_hash.as_deref().unwrap_or(&row.id))
    }
}

impl Change {
    pub(super) async fn note_sign_in(&mut self, row: &AccountRow) -> Result<()> {
        sqlx::query("UPDATE accounts SET signed_in_at = $1 WHERE id = $2")
            .bind(millis(self.now))
            .bind(&row.id)
            .execute(self.sql())
            .await?;
        self.audit(Entry::new("account.sign_in", row.tenant()?, &row.id)).map(drop)
    }

    /// Ends the account's links, and its sessions but for `kept`.
    pub(super) async fn set_password(
        &mut self,
        row: &AccountRow,
        password_hash: &str,
        kept: Option<SessionId>,
    ) -> Result<()> {
        sqlx::query("UPDATE accounts SET password_hash = $1 WHERE id = $2")
            .bind(password_hash)
            .bind(&row.id)
            .execute(self.sql())
            .await?;
        sqlx::query("DELETE FROM links WHERE account_id = $1")
            .bind(&row.id)
            .execute(self.sql())
            .await?;
        self.end_sessions(&row.id, kept).await?;
        self.audit(Entry::new("account.set_password", row.tenant()?, &row.id)).map(drop)
    }
}
