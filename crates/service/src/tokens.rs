//! Tokens: credentials for calling Ebbgate itself.

use ebbgate_model::{
    Actor, Invalid, IssuedToken, KeyStatus, NewToken, Page, PageRequest, Right, Role, Rotation,
    TenantId, Timestamp, Token, TokenChange, TokenId, future_expiry,
};
use sqlx::{AnyExecutor, FromRow};

use crate::{
    Database, Error, Result, Service,
    change::{Change, Entry, require},
    credential::{Digest, Kind, alphanumeric},
    database::{millis, one_more_than, page, time},
    directory::Known,
    keys::edit::ensure_current,
    usage::row_key,
};

#[derive(FromRow)]
pub(crate) struct TokenRow {
    id: String,
    pub hash: String,
    hint: String,
    name: String,
    role: String,
    disabled: i64,
    replaced_by: Option<String>,
    position: i64,
    created_at: i64,
    expires_at: Option<i64>,
    revoked_at: Option<i64>,
}

impl TokenRow {
    pub fn read(&self, now: Timestamp) -> Result<Token> {
        let (expires_at, revoked_at) = (self.expires_at.map(time), self.revoked_at.map(time));
        Ok(Token {
            id: self.id.parse()?,
            name: self.name.parse()?,
            role: self.role.parse()?,
            hint: self.hint.clone(),
            status: KeyStatus::at(now, expires_at, self.disabled != 0, revoked_at.is_some()),
            replaced_by: self.replaced_by.as_deref().map(str::parse).transpose()?,
            created_at: time(self.created_at),
            expires_at,
            revoked_at,
            activity: None,
        })
    }
}

async fn get(sql: impl AnyExecutor<'_>, id: TokenId, now: Timestamp) -> Result<Token> {
    let row: Option<TokenRow> = sqlx::query_as("SELECT * FROM tokens WHERE id = $1")
        .bind(id.as_str())
        .fetch_optional(sql)
        .await?;
    row.ok_or(Error::NotFound("token"))?.read(now)
}

impl Database {
    /// It needs no running node, so that the command line can make the first token.
    pub async fn create_token(&self, actor: &Actor, new: NewToken) -> Result<IssuedToken> {
        require(actor, Right::Administer)?;
        let mut change = self.change(actor.id).await?;
        let issued = issue(&mut change, new, KeyStatus::Active).await?;
        change.commit().await.map(|()| issued)
    }
}

impl Service {
    pub async fn authenticate(&self, token: &str) -> Result<Actor> {
        let (digest, now) = (Digest::of(token), self.now());
        let look = |known: &Known| known.token(&digest).map(|token| token.admit(now));
        let found = match self.directory.read(look) {
            None if Kind::Token.is_well_formed(token) => self.directory.find(look).await,
            found => found,
        };
        found.flatten().ok_or(Error::InvalidToken)
    }

    pub async fn create_token(&self, actor: &Actor, new: NewToken) -> Result<IssuedToken> {
        self.database.create_token(actor, new).await
    }

    /// The newest first, revoked ones included.
    pub async fn tokens(&self, actor: &Actor, request: &PageRequest) -> Result<Page<Token>> {
        require(actor, Right::Oversee)?;
        let size = request.size()?;
        let rows: Vec<TokenRow> = sqlx::query_as(
            "SELECT * FROM tokens WHERE position < $1 ORDER BY position DESC LIMIT $2",
        )
        .bind(request.position()?.unwrap_or(i64::MAX))
        .bind(one_more_than(size))
        .fetch_all(&self.database.pool)
        .await?;
        let mut tokens =
            page(rows, size, |row| row.position.to_string(), |row| row.read(self.now()))?;
        let ids: Vec<_> = tokens.items.iter().map(|token| row_key(token.id)).collect();
        for (token, activity) in
            tokens.items.iter_mut().zip(self.activity(TenantId::INSTALLATION, &ids).await?)
        {
            token.activity = Some(activity);
        }
        Ok(tokens)
    }

    pub async fn token(&self, actor: &Actor, id: TokenId) -> Result<Token> {
        require(actor, Right::Oversee)?;
        let token = get(&self.database.pool, id, self.now()).await?;
        Ok(Token {
            activity: self.activity(TenantId::INSTALLATION, &[row_key(id)]).await?.pop(),
            ..token
        })
    }

    pub async fn change_token(
        &self,
        actor: &Actor,
        id: TokenId,
        edit: TokenChange,
    ) -> Result<Token> {
        let (mut change, before) = self.open_token(actor, id).await?;
        ensure_current(before.status, false, "token")?;
        let expires_at = edit
            .expires_at
            .map_or(Ok(before.expires_at), |expiry| future_expiry(expiry, change.now))?;
        let disabled = edit.disabled.unwrap_or(before.status == KeyStatus::Disabled);
        let status = KeyStatus::at(change.now, expires_at, disabled, false);
        let token = Token {
            name: edit.name.unwrap_or(before.name.clone()),
            expires_at,
            status,
            ..before.clone()
        };
        save(&mut change, "token.update", &before, &token).await?;
        self.commit(change).await.map(|()| token)
    }

    /// The new token has the old one's name and role.
    pub async fn rotate_token(
        &self,
        actor: &Actor,
        id: TokenId,
        rotation: Rotation,
    ) -> Result<IssuedToken> {
        let (mut change, before) = self.open_token(actor, id).await?;
        ensure_current(before.status, before.replaced_by.is_some(), "token")?;
        let (old_expiry, expires_at) = rotation.expiries(before.expires_at, change.now)?;
        let issued = issue(
            &mut change,
            NewToken { name: before.name.clone(), role: before.role, expires_at },
            before.status,
        )
        .await?;
        let old =
            Token { expires_at: Some(old_expiry), replaced_by: Some(issued.id), ..before.clone() };
        save(&mut change, "token.rotate", &before, &old).await?;
        self.commit(change).await.map(|()| issued)
    }

    /// For good. Revoking it again changes nothing.
    pub async fn revoke_token(&self, actor: &Actor, id: TokenId) -> Result<()> {
        let (mut change, before) = self.open_token(actor, id).await?;
        let token = Token {
            status: KeyStatus::Revoked,
            revoked_at: before.revoked_at.or(Some(change.now)),
            ..before.clone()
        };
        save(&mut change, "token.revoke", &before, &token).await?;
        self.commit(change).await
    }

    async fn open_token(&self, actor: &Actor, id: TokenId) -> Result<(Change, Token)> {
        let mut change = self.administer(actor).await?;
        let token = get(change.sql(), id, self.now()).await?;
        Ok((change, token))
    }
}

async fn issue(change: &mut Change, new: NewToken, status: KeyStatus) -> Result<IssuedToken> {
    if !Role::GLOBAL.contains(&new.role) {
        return Err(Invalid::new("role", "must be admin, compliance, gateway or metrics").into());
    }
    let credential = Kind::Token.issue();
    let token = Token {
        id: TokenId::generate(alphanumeric),
        name: new.name,
        role: new.role,
        hint: credential.hint(),
        status,
        replaced_by: None,
        created_at: change.now,
        expires_at: future_expiry(new.expires_at, change.now)?,
        revoked_at: None,
        activity: None,
    };
    let position = change
        .audit(Entry::new("token.create", None, token.id.as_str()).states(None, Some(&token)))?;
    sqlx::query(
        "INSERT INTO tokens (id, hash, hint, name, role, disabled, position, created_at, expires_at, revision)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
    )
    .bind(token.id.as_str())
    .bind(credential.digest().to_hex())
    .bind(&token.hint)
    .bind(&*token.name)
    .bind(token.role.as_str())
    .bind(i64::from(status == KeyStatus::Disabled))
    .bind(position)
    .bind(millis(token.created_at))
    .bind(token.expires_at.map(millis))
    .bind(change.revision)
    .execute(change.sql())
    .await?;
    Ok(IssuedToken { id: token.id, token: credential.reveal() })
}

async fn save(
    change: &mut Change,
    action: &'static str,
    before: &Token,
    token: &Token,
) -> Result<()> {
    if token != before {
        sqlx::query("UPDATE tokens SET name = $1, disabled = $2, replaced_by = $3, expires_at = $4, revoked_at = $5, revision = $6 WHERE id = $7")
            .bind(&*token.name)
            .bind(i64::from(token.status == KeyStatus::Disabled))
            .bind(token.replaced_by.as_ref().map(TokenId::as_str))
            .bind(token.expires_at.map(millis))
            .bind(token.revoked_at.map(millis))
            .bind(change.revision)
            .bind(token.id.as_str())
            .execute(change.sql())
            .await?;
        change
            .audit(Entry::new(action, None, token.id.as_str()).states(Some(before), Some(token)))?;
    }
    Ok(())
}
