//! Seals each entry to the one before it, with a key that the database does not hold.
//!
//! A seal also covers a proof that its predecessor was the head. Only the present head's proof is
//! stored, so nobody without the key can cut off the newest entries and let the log grow on.

use ebbgate_limiter::{Key, MasterSecret, Pace};
use ebbgate_model::{ChainHead, words};
use futures_util::TryStreamExt;
use serde::Serialize;
use sqlx::{AnyExecutor, FromRow};

use super::{AuditRow, trim::Gap};
use crate::{Database, Result};

const FAULTS_SHOWN: usize = 20;

#[derive(Clone)]
pub(crate) struct Chain(Key);

#[derive(FromRow)]
pub(crate) struct Head {
    pub audit_sealed: i64,
    pub audit_seal: String,
    pub audit_proof: String,
}

impl Head {
    pub async fn load(sql: impl AnyExecutor<'_>) -> Result<Self> {
        let query =
            sqlx::query_as("SELECT audit_sealed, audit_seal, audit_proof FROM installation");
        Ok(query.fetch_one(sql).await?)
    }
}

impl From<Head> for ChainHead {
    fn from(head: Head) -> Self {
        Self { position: head.audit_sealed.cast_unsigned(), seal: head.audit_seal }
    }
}

impl Chain {
    pub fn new(secret: &MasterSecret) -> Self {
        Self(secret.derive("ebbgate 1 audit log", ""))
    }

    /// Makes `row` the head.
    pub fn append(&self, head: &mut Head, row: &mut AuditRow) {
        row.previous = Some(head.audit_seal.clone());
        let seal = self.seal(&head.audit_proof, row);
        *head = Head {
            audit_sealed: row.position,
            audit_proof: self.proof(row.position, &seal),
            audit_seal: seal.clone(),
        };
        row.seal = Some(seal);
    }

    pub fn proof(&self, position: i64, seal: &str) -> String {
        self.sign(&("head", position, seal))
    }

    pub(super) fn is_intact(&self, row: &AuditRow) -> bool {
        let proof =
            self.proof(row.position.saturating_sub(1), row.previous.as_deref().unwrap_or_default());
        row.seal.as_ref().is_some_and(|seal| *seal == self.seal(&proof, row))
    }

    pub(super) fn sign(&self, fields: &impl Serialize) -> String {
        self.0.signature(&serde_json::to_vec(fields).expect("an entry is plain data"))
    }

    fn seal(&self, proof: &str, row: &AuditRow) -> String {
        let AuditRow {
            position,
            revision,
            at,
            actor,
            action,
            tenant_id,
            target,
            state_before,
            state_after,
            previous,
            seal: _,
        } = row;
        self.sign(&(
            "entry",
            proof,
            position,
            revision,
            at,
            actor,
            action,
            tenant_id,
            target,
            state_before,
            state_after,
            previous,
        ))
    }

    /// What has been done to the log behind Ebbgate's back.
    pub async fn faults(&self, database: &Database, pace: &mut Pace<'_>) -> Result<Vec<String>> {
        let mut snapshot = database.snapshot().await?;
        let head = Head::load(&mut *snapshot).await?;
        let gaps: Vec<Gap> = sqlx::query_as("SELECT * FROM audit_gaps ORDER BY first_position")
            .fetch_all(&mut *snapshot)
            .await?;
        let mut gaps = gaps.into_iter().filter(|gap| gap.is_genuine(self)).peekable();

        let (mut faults, mut next, mut last_seal) = (Vec::new(), 1, None);
        // Accounts for the positions from `next` to just before `position`.
        let mut reach = |position: i64, next: &mut i64, faults: &mut Vec<String>| {
            while *next < position {
                let gap = gaps.next_if(|gap| gap.first_position < position);
                let end = gap.as_ref().map_or(position, |gap| gap.first_position);
                faults.extend(removed(*next, end - 1));
                *next = gap.map_or(position, |gap| gap.last_position + 1).max(*next);
            }
        };
        let mut rows = sqlx::query_as::<_, AuditRow>(
            "SELECT * FROM audit_log WHERE position <= $1 ORDER BY position",
        )
        .bind(head.audit_sealed)
        .fetch(&mut *snapshot);
        while let Some(row) = rows.try_next().await? {
            let follows = row.position != next || last_seal.is_none() || row.previous == last_seal;
            reach(row.position, &mut next, &mut faults);
            let intact = self.is_intact(&row) && follows;
            if !intact {
                faults.push(format!(
                    "entry {} has been edited, or entries before it cut off",
                    row.position
                ));
            }
            (next, last_seal) = (row.position + 1, row.seal.filter(|_| intact));
            pace.rest().await;
        }
        reach(head.audit_sealed.saturating_add(1), &mut next, &mut faults);
        if head.audit_proof != self.proof(head.audit_sealed, &head.audit_seal) {
            faults.push(format!("entries after {} have been cut off", head.audit_sealed));
        }

        let more = faults.len().saturating_sub(FAULTS_SHOWN) as u64;
        faults.truncate(FAULTS_SHOWN);
        faults.extend((more > 0).then(|| words::count(more, "further fault")));
        Ok(faults)
    }
}

fn removed(first: i64, last: i64) -> Option<String> {
    match last - first {
        ..0 => None,
        0 => Some(format!("entry {first} has been removed")),
        _ => Some(format!("entries {first} to {last} have been removed")),
    }
}
