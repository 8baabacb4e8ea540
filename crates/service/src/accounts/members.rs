//! Inviting, listing, changing, exporting and removing accounts.

use std::collections::HashMap;

use ebbgate_model::{
    AccountId, Actor, ActorId, AuditEntry, Email, Invalid, IssuedLink, Member, MemberExport, Name,
    NewMember, Page, PageRequest, Right, Role, TenantId, words,
};
use sqlx::AssertSqlSafe;

use super::{ACCOUNTS, AccountRow, LinkPurpose};
use crate::{
    Database, Error, Result, Service,
    audit::AuditRow,
    change::{Change, Entry, require},
    credential::alphanumeric,
    database::{like, millis, one_more_than, page},
    tenants,
};

/// So that an owner cannot fill the database.
const MAX_MEMBERS: i64 = 1000;

/// Who may manage the accounts of a tenant, or those without one.
fn right_over(tenant: Option<TenantId>) -> Right {
    tenant.map_or(Right::Administer, Right::Manage)
}

/// Only those who see all accounts learn whether one exists.
pub(super) async fn managed(
    change: &mut Change,
    actor: &Actor,
    id: AccountId,
    or: Option<Right>,
) -> Result<AccountRow> {
    match AccountRow::find(change.sql(), "id", id.as_str()).await? {
        Some(row)
            if actor.may(right_over(row.tenant()?)) || or.is_some_and(|right| actor.may(right)) =>
        {
            Ok(row)
        }
        None if actor.may(or.unwrap_or(Right::Administer)) => Err(Error::NotFound("account")),
        _ => Err(Error::Forbidden),
    }
}

impl Database {
    /// It needs no running node, so that the command line can let someone in.
    pub async fn invite(
        &self,
        actor: &Actor,
        new: NewMember,
        public_url: &str,
    ) -> Result<IssuedLink> {
        let mut change = self.change(actor.id).await?;
        let tenant = match &new.tenant {
            Some(slug) => tenants::find(change.sql(), slug).await?.map(|tenant| tenant.id),
            None => None,
        };
        require(actor, right_over(tenant))?;
        if new.tenant.is_some() && tenant.is_none() {
            return Err(Invalid::new("tenant", "does not exist").into());
        }
        ensure_role_suits(new.role, tenant)?;
        let members: i64 = sqlx::query_scalar("SELECT COUNT(*) FROM accounts WHERE tenant_id = $1")
            .bind(tenant.as_ref().map(TenantId::as_str))
            .fetch_one(change.sql())
            .await?;
        if members >= MAX_MEMBERS {
            return Err(Error::Conflict(format!(
                "a tenant can have at most {}",
                words::count(MAX_MEMBERS as u64, "member")
            )));
        }
        let id = AccountId::generate(alphanumeric);
        create(&mut change, id, &new.email, new.role, tenant).await?;
        let link = change.issue_link(id, LinkPurpose::Invitation, public_url).await?;
        change.commit().await.map(|()| link)
    }
}

pub(super) async fn create(
    change: &mut Change,
    id: AccountId,
    email: &Email,
    role: Role,
    tenant: Option<TenantId>,
) -> Result<()> {
    if AccountRow::find(change.sql(), "email", email).await?.is_some() {
        return Err(Invalid::new("email", "already has an account").into());
    }
    sqlx::query(
        "INSERT INTO accounts (id, email, role, tenant_id, created_at) VALUES ($1, $2, $3, $4, $5)",
    )
    .bind(id.as_str())
    .bind(&**email)
    .bind(role.as_str())
    .bind(tenant.as_ref().map(TenantId::as_str))
    .bind(millis(change.now))
    .execute(change.sql())
    .await?;
    change
        .audit(Entry::new("account.create", tenant, id.as_str()).states(None, Some(&role)))
        .map(drop)
}

impl Service {
    pub async fn invite(
        &self,
        actor: &Actor,
        new: NewMember,
        public_url: &str,
    ) -> Result<IssuedLink> {
        self.database.invite(actor, new, public_url).await
    }

    /// A tenant's members, or without a slug the administrators and compliance officers.
    /// `search` looks for a part of the address, and without a slug among all accounts.
    pub async fn members(
        &self,
        actor: &Actor,
        slug: Option<&Name>,
        search: &str,
        request: &PageRequest,
    ) -> Result<Page<Member>> {
        let (tenant, size) = (self.tenant_or_all(actor, slug).await?, request.size()?);
        let whose = match (&tenant, search.trim()) {
            (Some(_), _) => "tenant_id = $1",
            (None, "") => "tenant_id IS NULL AND $1 = ''",
            (None, _) => "$1 = ''",
        };
        let query = format!(
            "{ACCOUNTS} WHERE {whose} AND email LIKE $2 ESCAPE '!' AND accounts.id > $3 ORDER BY accounts.id LIMIT $4"
        );
        let rows: Vec<AccountRow> = sqlx::query_as(AssertSqlSafe(query))
            .bind(tenant.map(|found| found.id().to_string()).unwrap_or_default())
            .bind(format!("%{}%", like(&search.trim().to_lowercase())))
            .bind(request.position::<AccountId>()?.map(|id| id.to_string()).unwrap_or_default())
            .bind(one_more_than(size))
            .fetch_all(&self.database.pool)
            .await?;
        // Paged by id, so that no address ends up in a URL.
        let mut members = page(rows, size, |row| row.id.clone(), |row| row.read())?;
        members.items.sort_by(|one, other| one.email.cmp(&other.email));
        Ok(members)
    }

    pub async fn member(&self, actor: &Actor, id: AccountId) -> Result<Member> {
        match AccountRow::find(&self.database.pool, "id", id.as_str()).await? {
            Some(row) => require(actor, row.tenant()?.map_or(Right::Oversee, Right::Read))
                .and_then(|()| row.read()),
            None => require(actor, Right::Oversee).and(Err(Error::NotFound("account"))),
        }
    }

    /// It applies to their open sessions with the next request.
    pub async fn change_role(&self, actor: &Actor, id: AccountId, role: Role) -> Result<Member> {
        let mut change = self.database.change(actor.id).await?;
        let row = managed(&mut change, actor, id, None).await?;
        let before = row.read()?;
        if before.role != role {
            ensure_role_suits(role, row.tenant()?)?;
            ensure_not_the_last(&mut change, actor, &row).await?;
            change.end_links_by(id).await?;
            sqlx::query("UPDATE accounts SET role = $1 WHERE id = $2")
                .bind(role.as_str())
                .bind(&row.id)
                .execute(change.sql())
                .await?;
            change.audit(
                Entry::new("account.change_role", row.tenant()?, &row.id)
                    .states(Some(&before.role), Some(&role)),
            )?;
            change.commit().await?;
        }
        Ok(Member { role, ..before })
    }

    /// With its sessions and links. The audit log keeps its id, which then stands
    /// for nobody.
    pub async fn remove_member(&self, actor: &Actor, id: AccountId) -> Result<()> {
        let mut change = self.database.change(actor.id).await?;
        let row = managed(&mut change, actor, id, Some(Right::Govern)).await?;
        let member = row.read()?;
        ensure_not_the_last(&mut change, actor, &row).await?;
        change.end_links_by(id).await?;
        sqlx::query("DELETE FROM accounts WHERE id = $1")
            .bind(&row.id)
            .execute(change.sql())
            .await?;
        change.audit(
            Entry::new("account.delete", row.tenant()?, &row.id).states(Some(&member.role), None),
        )?;
        change.commit().await?;
        self.database.scrub().await
    }

    /// For the person themselves, or a compliance officer.
    pub async fn export_member(&self, actor: &Actor, id: AccountId) -> Result<MemberExport> {
        if actor.id != ActorId::Account(id) {
            require(actor, Right::Govern)?;
        }
        let mut change = self.database.change(actor.id).await?;
        let row = AccountRow::get(change.sql(), id).await?;
        change.audit(Entry::new("export.account", row.tenant()?, &row.id))?;
        change.commit().await?;
        let rows: Vec<AuditRow> = sqlx::query_as(
            "SELECT * FROM audit_log WHERE actor = $1 OR target = $2 ORDER BY position",
        )
        .bind(ActorId::Account(id).to_string())
        .bind(&row.id)
        .fetch_all(&self.database.pool)
        .await?;
        let bare = |row: AuditRow| Ok(AuditEntry { before: None, after: None, ..row.read()? });
        Ok(MemberExport {
            account: row.read()?,
            sessions: self.sessions_of(id).await?,
            audit_log: rows.into_iter().map(bare).collect::<Result<_>>()?,
        })
    }

    /// What people know the accounts, tokens and keys in these entries by, as far as they exist.
    pub async fn names_in(
        &self,
        actor: &Actor,
        entries: &[AuditEntry],
    ) -> Result<HashMap<String, String>> {
        require(actor, Right::Oversee)?;
        let ids = entries
            .iter()
            .flat_map(|entry| [entry.actor.rsplit(':').next().unwrap_or_default(), &entry.target]);
        // Being ids, they are letters and digits.
        let ids: Vec<_> = ids
            .filter_map(|id| Some(format!("'{}'", id.parse::<AccountId>().ok()?)))
            .chain(["''".to_owned()])
            .collect();
        let named = ["email FROM accounts", "name FROM tokens", "name FROM api_keys"]
            .map(|source| format!("SELECT id, {source} WHERE id IN ({})", ids.join(", ")));
        let query = sqlx::query_as(AssertSqlSafe(named.join(" UNION ALL "))).persistent(false);
        let mut names: HashMap<String, String> =
            query.fetch_all(&self.database.pool).await?.into_iter().collect();
        let tenants = entries.iter().filter_map(|entry| self.policy_of(entry.tenant?));
        names.extend(tenants.map(|tenant| (tenant.id.to_string(), tenant.slug.to_string())));
        Ok(names)
    }
}

fn ensure_role_suits(role: Role, tenant: Option<TenantId>) -> Result<(), Invalid> {
    match Role::of_accounts(tenant.is_some()) {
        roles if roles.contains(&role) => Ok(()),
        [one, other] if tenant.is_some() => {
            Err(Invalid::new("role", format_args!("must be {one} or {other} in a tenant")))
        }
        [one, other] => {
            Err(Invalid::new("role", format_args!("must be {one} or {other} without a tenant")))
        }
    }
}

/// Someone who has only been invited may never come, and does not count.
async fn ensure_not_the_last(change: &mut Change, actor: &Actor, row: &AccountRow) -> Result<()> {
    let role: Role = row.role.parse()?;
    let needed = role == Role::Admin || (role == Role::Owner && !actor.may(Right::Govern));
    let other = sqlx::query(
        "SELECT id FROM accounts WHERE role = $1 AND id <> $2 AND COALESCE(tenant_id, '') = $3 AND password_hash IS NOT NULL LIMIT 1",
    );
    let other =
        other.bind(&row.role).bind(&row.id).bind(row.tenant_id.as_deref().unwrap_or_default());
    if needed && row.password_hash.is_some() && other.fetch_optional(change.sql()).await?.is_none()
    {
        let role = role.title().to_lowercase();
        return Err(Error::Conflict(format!(
            "this is the last {role}; have another accept an invitation first"
        )));
    }
    Ok(())
}
