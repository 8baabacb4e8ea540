//! From a credential itself to what it is.

use ebbgate_model::{Actor, FindRequest, Found, Invalid, Me, Right, TokenId};
use secrecy::ExposeSecret;

use crate::{
    Error, Result, Service,
    change::Entry,
    credential::{Digest, Kind},
    directory::Known,
};

const MAX_PASTED: usize = 16 * 1024;

impl Service {
    /// Finds a leaked key or token, revoked or not, in a line as it was found. A member finds only
    /// their own tenant's keys.
    pub async fn find_credential(&self, actor: &Actor, request: &FindRequest) -> Result<Found> {
        if !actor.may(actor.tenant.map_or(Right::Oversee, Right::Read)) {
            return Err(Error::Forbidden);
        }
        let text = request.secret.expose_secret().trim();
        if text.len() > MAX_PASTED {
            return Err(Invalid::new("secret", "must be at most 16 KiB").into());
        }
        self.refresh().await?;
        let words = text.split(|c: char| c.is_whitespace() || "\"'`,;".contains(c));
        let plain_words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c));
        let digests: Vec<_> =
            [text].into_iter().chain(words).chain(plain_words).map(Digest::of).collect();
        let (key, token) = self.directory.read(|known| {
            let keys = digests
                .iter()
                .filter_map(|digest| known.key(digest))
                .filter(|key| actor.may(Right::Read(key.tenant)));
            let key =
                keys.filter_map(|key| Some((known.policy_of(key.tenant)?, key.policy.id))).next();
            (
                key,
                digests
                    .iter()
                    .find_map(|digest| Some(known.token(digest)?.id))
                    .filter(|_| actor.may(Right::Oversee)),
            )
        });

        let target =
            key.as_ref().map(|(_, id)| id.as_str()).or(token.as_ref().map(TokenId::as_str));
        let mut change = self.database.change(actor.id).await?;
        let tenant = key.as_ref().map(|(tenant, _)| tenant.id).or(actor.tenant);
        change.audit(Entry::new("key.find", tenant, target.unwrap_or("nothing")))?;
        change.commit().await?;
        match (key, token) {
            (Some((tenant, id)), _) => Ok(Found::Key {
                key: self.key(actor, &tenant.slug, id).await?,
                tenant: tenant.slug.clone(),
            }),
            (_, Some(id)) => Ok(Found::Token { token: self.token(actor, id).await? }),
            _ => Err(Error::NotFound("key or token")),
        }
    }

    /// It takes no actor: the key is the credential. Nothing is spent.
    pub async fn me(&self, key: &str) -> Result<Me> {
        let digest = Digest::of(key);
        let look = |known: &Known| {
            let key = known.key(&digest)?;
            let me = Me {
                tenant: known.policy_of(key.tenant)?.slug.clone(),
                id: key.policy.id,
                name: key.name.clone(),
                scopes: key.scopes.clone(),
                expires_at: key.expires_at,
                items: Vec::new(),
            };
            Some((known.with_key(key).filter(|_| key.is_active(self.now())), me))
        };
        let found = if Kind::Key.is_well_formed(key) {
            self.directory.find(look).await
        } else {
            self.directory.read(look)
        };
        let Some((Some(found), me)) = found else { return Err(Error::InvalidKey) };
        if found.tenant.suspended {
            return Err(Error::Suspended);
        }
        let keys: Vec<_> = found.key.iter().cloned().collect();
        let mut items = self.limiter.budgets(found.policy(), true, &keys).await?;
        items.retain(|budget| !budget.shadow);
        Ok(Me { items, ..me })
    }
}
