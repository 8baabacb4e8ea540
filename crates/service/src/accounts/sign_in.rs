//! Signing in to the dashboard, behind the same login protection that tenants get.

use ebbgate_model::{Account, AccountId, ActorId, Address, Span};
use secrecy::SecretString;

use super::stored_form;
use crate::{Result, Service, change::Entry};

pub struct Admitted {
    pub account: AccountId,
    /// For the browser to keep, and to show at its next sign-in.
    pub device: Option<String>,
}

pub enum SignIn {
    Admitted(Admitted),
    /// The password is wrong or the account unknown; nothing tells which.
    Refused,
    TooManyAttempts {
        wait: Span,
    },
}

impl Service {
    pub async fn sign_in(
        &self,
        email: &Account,
        password: SecretString,
        ip: Address,
        device: Option<&str>,
    ) -> Result<SignIn> {
        let decision = self.limiter.login_attempt(&self.sign_in_policy, email, ip, device).await?;
        let Some(attempt) = decision.attempt else {
            let wait = Span::seconds(decision.refusal.map_or(0, |refusal| refusal.retry_after));
            return Ok(SignIn::TooManyAttempts { wait });
        };

        let found: Option<(String, String)> =
            sqlx::query_as("SELECT id, password_hash FROM accounts WHERE email = $1")
                .bind(stored_form(email))
                .fetch_optional(&self.database.pool)
                .await?;
        let (id, password_hash) = found.unzip();
        let correct = self.passwords.verify(password, password_hash).await?;
        let Some(id) = id.filter(|_| correct) else { return Ok(SignIn::Refused) };

        let account: AccountId = id.parse()?;
        let mut change = self.database.change(ActorId::Account(account)).await?;
        change.audit(Entry::new("account.sign_in", None, &id)).await?;
        change.commit().await?;
        // A store that fails just now costs one attempt and the new device token, not the sign-in.
        let result = self.limiter.login_result(
            &self.sign_in_policy,
            self.limiter.open_attempt(&attempt)?,
            true,
        );
        Ok(SignIn::Admitted(Admitted { account, device: result.await.ok().flatten() }))
    }
}
