//! Single-use links that set a password, so that no mail server and no default password is needed.

use ebbgate_model::{AccountId, Actor, ActorId, Email, Invalid, IssuedLink, Role, Span};
use secrecy::SecretString;
use sqlx::AnyExecutor;

use super::{AccountRow, Admitted, members, second_factor};
use crate::{
    Database, Error, Result, Service,
    change::{Change, Entry},
    credential::{Digest, Kind, alphanumeric},
    database::millis,
};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum LinkPurpose {
    FirstAdministrator,
    Invitation,
    Reset,
}

impl LinkPurpose {
    const fn life(self) -> Span {
        match self {
            Self::Invitation => Span::days(7),
            Self::FirstAdministrator | Self::Reset => Span::hours(24),
        }
    }
}

impl Change {
    /// It ends the account's earlier links.
    pub(super) async fn issue_link(
        &mut self,
        id: AccountId,
        purpose: LinkPurpose,
        public_url: &str,
    ) -> Result<IssuedLink> {
        sqlx::query("DELETE FROM links WHERE account_id = $1")
            .bind(id.as_str())
            .execute(self.sql())
            .await?;
        let (credential, expires_at) = (Kind::Link.issue(), self.now + purpose.life());
        sqlx::query(
            "INSERT INTO links (hash, account_id, expires_at, issued_by) VALUES ($1, $2, $3, $4)",
        )
        .bind(credential.digest().to_hex())
        .bind(id.as_str())
        .bind(millis(expires_at))
        .bind(self.actor.to_string())
        .execute(self.sql())
        .await?;
        Ok(IssuedLink {
            id,
            link: format!("{public_url}/setup?token={}", credential.reveal()),
            expires_at,
        })
    }

    /// Whoever made a link may have kept it.
    pub(super) async fn end_links_by(&mut self, id: AccountId) -> Result<()> {
        sqlx::query("DELETE FROM links WHERE issued_by = $1")
            .bind(ActorId::Account(id).to_string())
            .execute(self.sql())
            .await?;
        Ok(())
    }

    async fn renew_link(&mut self, row: &AccountRow, public_url: &str) -> Result<IssuedLink> {
        let purpose =
            if row.password_hash.is_some() { LinkPurpose::Reset } else { LinkPurpose::Invitation };
        self.audit(Entry::new("account.issue_link", row.tenant()?, &row.id))?;
        self.issue_link(row.id.parse()?, purpose, public_url).await
    }
}

impl Database {
    /// The way back in for someone who has lost their password, their second factor or both.
    pub async fn recover(&self, email: &Email, public_url: &str) -> Result<IssuedLink> {
        let mut change = self.change(ActorId::Operator).await?;
        let row = AccountRow::find(change.sql(), "email", email)
            .await?
            .ok_or(Error::NotFound("account"))?;
        second_factor::remove(&mut change, &row).await?;
        let link = change.renew_link(&row, public_url).await?;
        change.commit().await.map(|()| link)
    }
}

impl Service {
    pub async fn needs_setup(&self) -> Result<bool> {
        needs_setup(&self.database.pool).await
    }

    /// The secret part of a new set-up link, unless there is an administrator already.
    pub async fn issue_setup_link(&self) -> Result<Option<String>> {
        if !self.needs_setup().await? {
            return Ok(None);
        }
        let credential = Kind::Link.issue();
        sqlx::query("INSERT INTO links (hash, expires_at) VALUES ($1, $2)")
            .bind(credential.digest().to_hex())
            .bind(millis(self.now() + LinkPurpose::FirstAdministrator.life()))
            .execute(&self.database.pool)
            .await?;
        Ok(Some(credential.reveal()))
    }

    /// A new invitation, or a link that resets the password. The old password works until it is used.
    pub async fn issue_link(
        &self,
        actor: &Actor,
        id: AccountId,
        public_url: &str,
    ) -> Result<IssuedLink> {
        let mut change = self.database.change(actor.id).await?;
        let row = members::managed(&mut change, actor, id, None).await?;
        let link = change.renew_link(&row, public_url).await?;
        change.commit().await.map(|()| link)
    }

    /// What a link is for, and whose it is.
    pub async fn read_link(&self, link: &str) -> Result<(LinkPurpose, Option<Email>)> {
        let account = self.account_behind(&mut *self.database.pool.acquire().await?, link).await?;
        Ok(match account.as_ref().map(AccountRow::read).transpose()? {
            None => (LinkPurpose::FirstAdministrator, None),
            Some(member) if member.invited => (LinkPurpose::Invitation, Some(member.email)),
            Some(member) => (LinkPurpose::Reset, Some(member.email)),
        })
    }

    /// Sets the password and ends the account's sessions. It signs them in, unless they have a
    /// second factor to show. Only the first administrator gives an `email`.
    pub async fn use_link(
        &self,
        link: &str,
        email: Option<Email>,
        password: SecretString,
    ) -> Result<Option<Admitted>> {
        let (_, owner) = self.read_link(link).await?;
        let email = owner.or(email).ok_or_else(|| Invalid::new("email", "is required"))?;
        let password_hash = self.passwords.hash(password).await?;

        let mut change = self.database.change(ActorId::System).await?;
        // Again, now that no other writer can come between.
        let account = self.account_behind(change.sql(), link).await?;
        let id = account
            .as_ref()
            .map_or_else(|| Ok(AccountId::generate(alphanumeric)), |row| row.id.parse())?;
        change.actor = ActorId::Account(id);
        if account.is_none() {
            members::create(&mut change, id, &email, Role::Admin, None).await?;
        }
        let row = AccountRow::get(change.sql(), id).await?;
        change.set_password(&row, &password_hash, None).await?;
        if row.totp_salt.is_none() {
            change.note_sign_in(&row).await?;
        }
        change.commit().await?;

        let device = self.limiter.device_token(&*self.sign_in_policy()?, &email.to_account()).await;
        Ok(row.totp_salt.is_none().then_some(Admitted { account: id, device: Some(device) }))
    }

    async fn account_behind(
        &self,
        sql: &mut sqlx::AnyConnection,
        link: &str,
    ) -> Result<Option<AccountRow>> {
        let found: Option<Option<String>> =
            sqlx::query_scalar("SELECT account_id FROM links WHERE hash = $1 AND expires_at > $2")
                .bind(Digest::of(link).to_hex())
                .bind(millis(self.now()))
                .fetch_optional(&mut *sql)
                .await?;
        match found {
            Some(Some(id)) => AccountRow::get(sql, id.parse()?).await.map(Some),
            Some(None) if needs_setup(sql).await? => Ok(None),
            _ => Err(Error::NotFound("link")),
        }
    }
}

async fn needs_setup(sql: impl AnyExecutor<'_>) -> Result<bool> {
    let any = sqlx::query(
        "SELECT id FROM accounts WHERE role = 'admin' AND password_hash IS NOT NULL LIMIT 1",
    );
    Ok(any.fetch_optional(sql).await?.is_none())
}
