//! What all nodes of one installation must agree on.

use ebbgate_limiter::MasterSecret;

use crate::{Database, Result, audit::Chain, credential::random_text};

/// Proof that this node holds the installation's secret.
pub struct Installation {
    /// Tells this installation's Redis keys and cookies from another's.
    pub id: String,
    pub(crate) secret: MasterSecret,
    pub database: Database,
}

impl Database {
    /// Whether a node has started on this database before, so that its secret is settled.
    pub async fn has_secret(&self) -> Result<bool> {
        let fingerprint: Option<String> =
            sqlx::query_scalar("SELECT secret_fingerprint FROM installation")
                .fetch_one(&self.pool)
                .await?;
        Ok(fingerprint.is_some())
    }

    /// The first secret to come becomes the installation's. `None` if that was another.
    ///
    /// The audit chain begins only on what commands can write before any node has run, so that
    /// nobody gets a log sealed anew by making the database look new.
    pub async fn join(&self, secret: MasterSecret) -> Result<Option<Installation>> {
        let chain = Chain::new(&secret);
        let (fingerprint, id): (String, String) = sqlx::query_as(
            "UPDATE installation
             SET secret_fingerprint = COALESCE(secret_fingerprint, $1), short_id = COALESCE(short_id, $2),
                 audit_proof = CASE WHEN secret_fingerprint IS NULL AND NOT EXISTS (
                    SELECT 1 FROM audit_log WHERE actor <> 'operator' OR action NOT IN ('token.create', 'account.create', 'account.issue_link')
                ) THEN $3 ELSE audit_proof END
             RETURNING secret_fingerprint, short_id",
        )
        .bind(secret.fingerprint())
        .bind(random_text(4))
        .bind(chain.proof(0, ""))
        .fetch_one(&self.pool)
        .await?;
        let database = Self { chain: Some(chain), ..self.clone() };
        Ok((fingerprint == secret.fingerprint()).then_some(Installation { id, secret, database }))
    }
}

impl Installation {
    pub fn redis_prefix(&self) -> String {
        format!("ebb:{}:", self.id)
    }
}
