//! Dashboard accounts.

mod links;
mod members;
mod passwords;
mod second_factor;
mod sessions;
mod sign_in;

use ebbgate_model::{AccountId, Actor, ActorId, Member, TenantId};
use sqlx::{AnyExecutor, AssertSqlSafe, FromRow};

pub(crate) use self::passwords::Passwords;
pub use self::{
    links::LinkPurpose,
    second_factor::Enrolment,
    sessions::{SessionOwner, SessionStore, SignedIn},
    sign_in::{Admitted, Client, SignIn},
};
use crate::{Error, Result, database::time};

const ACCOUNTS: &str =
    "SELECT accounts.*, slug FROM accounts LEFT JOIN tenants ON tenants.id = tenant_id";

#[derive(FromRow)]
struct AccountRow {
    id: String,
    email: String,
    password_hash: Option<String>,
    role: String,
    tenant_id: Option<String>,
    slug: Option<String>,
    totp_salt: Option<String>,
    created_at: i64,
    signed_in_at: Option<i64>,
}

impl AccountRow {
    async fn find(
        sql: impl AnyExecutor<'_>,
        column: &'static str,
        value: &str,
    ) -> Result<Option<Self>> {
        let query =
            sqlx::query_as(AssertSqlSafe(format!("{ACCOUNTS} WHERE accounts.{column} = $1")));
        Ok(query.bind(value).fetch_optional(sql).await?)
    }

    async fn get(sql: impl AnyExecutor<'_>, id: AccountId) -> Result<Self> {
        Self::find(sql, "id", id.as_str()).await?.ok_or(Error::NotFound("account"))
    }

    /// A token has no account, and cannot act for one.
    async fn of(sql: impl AnyExecutor<'_>, actor: &Actor) -> Result<Self> {
        let ActorId::Account(id) = actor.id else { return Err(Error::Forbidden) };
        Self::get(sql, id).await
    }

    fn tenant(&self) -> Result<Option<TenantId>> {
        Ok(self.tenant_id.as_deref().map(str::parse).transpose()?)
    }

    fn read(&self) -> Result<Member> {
        Ok(Member {
            id: self.id.parse()?,
            email: self.email.parse()?,
            role: self.role.parse()?,
            tenant: self.slug.as_deref().map(str::parse).transpose()?,
            invited: self.password_hash.is_none(),
            two_factor: self.totp_salt.is_some(),
            created_at: time(self.created_at),
            signed_in_at: self.signed_in_at.map(time),
        })
    }
}
