//! Dashboard accounts.

mod passwords;
mod sessions;
mod setup;
mod sign_in;

use ebbgate_model::{Account, AccountId, Actor, ActorId};

pub(crate) use self::passwords::Passwords;
pub use self::{
    sessions::SessionStore,
    sign_in::{Admitted, SignIn},
};
use crate::{Result, Service};

/// The person behind a session.
#[derive(Debug, Clone)]
pub struct SignedIn {
    pub actor: Actor,
    pub email: String,
}

impl Service {
    /// Read for each request, so that a change to the account applies to its open sessions.
    pub async fn signed_in(&self, id: AccountId) -> Result<Option<SignedIn>> {
        let row: Option<(String, String, Option<String>)> =
            sqlx::query_as("SELECT email, role, tenant_id FROM accounts WHERE id = $1")
                .bind(id.as_str())
                .fetch_optional(&self.database.pool)
                .await?;
        let Some((email, role, tenant)) = row else { return Ok(None) };
        let tenant = tenant.as_deref().map(str::parse).transpose()?;
        Ok(Some(SignedIn {
            actor: Actor { id: ActorId::Account(id), role: role.parse()?, tenant },
            email,
        }))
    }
}

/// How an email address is stored and looked up. PostgreSQL takes no NUL in text.
fn stored_form(email: &Account) -> String {
    email.expose().to_lowercase().replace('\0', " ")
}
