//! Tokens: credentials for calling Ebbgate itself.

use ebbgate_model::{
    Actor, Invalid, IssuedToken, NewToken, Page, PageRequest, Right, Role, Token, TokenId,
};
use sqlx::{AnyExecutor, FromRow};

use crate::{
    Database, Error, Result, Service,
    change::{Entry, require},
    credential::{Digest, Kind, alphanumeric},
    database::{millis, one_more_than, page, time},
    directory::Known,
};

#[derive(FromRow)]
pub(crate) struct TokenRow {
    id: String,
    pub hash: String,
    hint: String,
    name: String,
    role: String,
    position: i64,
    created_at: i64,
    revoked_at: Option<i64>,
}

impl TokenRow {
    pub fn read(&self) -> Result<Token> {
        Ok(Token {
            id: self.id.parse()?,
            name: self.name.parse()?,
            role: self.role.parse()?,
            hint: self.hint.clone(),
            created_at: time(self.created_at),
            revoked_at: self.revoked_at.map(time),
        })
    }
}

async fn get(sql: impl AnyExecutor<'_>, id: TokenId) -> Result<Token> {
    let row: Option<TokenRow> = sqlx::query_as("SELECT * FROM tokens WHERE id = $1")
        .bind(id.as_str())
        .fetch_optional(sql)
        .await?;
    row.ok_or(Error::NotFound("token"))?.read()
}

impl Database {
    /// It needs no running node, so that the command line can make the first token.
    pub async fn create_token(&self, actor: &Actor, new: NewToken) -> Result<IssuedToken> {
        require(actor, Right::Administer)?;
        if !Role::GLOBAL.contains(&new.role) {
            return Err(Invalid::new("role", "must be admin, compliance or gateway").into());
        }
        let mut change = self.change(actor.id).await?;
        let credential = Kind::Token.issue();
        let token = Token {
            id: TokenId::generate(alphanumeric),
            name: new.name,
            role: new.role,
            hint: credential.hint(),
            created_at: change.now,
            revoked_at: None,
        };
        let position = change
            .audit(Entry::new("token.create", None, token.id.as_str()).states(None, Some(&token)))
            .await?;
        sqlx::query(
            "INSERT INTO tokens (id, hash, hint, name, role, position, created_at, revision)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
        )
        .bind(token.id.as_str())
        .bind(credential.digest().to_hex())
        .bind(&token.hint)
        .bind(&*token.name)
        .bind(token.role.as_str())
        .bind(position)
        .bind(millis(token.created_at))
        .bind(change.revision)
        .execute(change.sql())
        .await?;
        change.commit().await?;
        Ok(IssuedToken { id: token.id, token: credential.reveal() })
    }
}

impl Service {
    pub async fn authenticate(&self, token: &str) -> Result<Actor> {
        let digest = Digest::of(token);
        let look = |known: &Known| known.token(&digest);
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
        page(rows, size, |row| row.position.to_string(), |row| row.read())
    }

    pub async fn token(&self, actor: &Actor, id: TokenId) -> Result<Token> {
        require(actor, Right::Oversee)?;
        get(&self.database.pool, id).await
    }

    /// For good. Revoking it again changes nothing.
    pub async fn revoke_token(&self, actor: &Actor, id: TokenId) -> Result<()> {
        let mut change = self.administer(actor).await?;
        let before = get(change.sql(), id).await?;
        if before.revoked_at.is_some() {
            return Ok(());
        }
        sqlx::query("UPDATE tokens SET revoked_at = $1, revision = $2 WHERE id = $3")
            .bind(millis(change.now))
            .bind(change.revision)
            .bind(id.as_str())
            .execute(change.sql())
            .await?;
        let after = Token { revoked_at: Some(change.now), ..before.clone() };
        change
            .audit(
                Entry::new("token.revoke", None, id.as_str()).states(Some(&before), Some(&after)),
            )
            .await?;
        self.commit(change).await
    }
}
