//! Denials, usage totals and the audit log as files, a page at a time.

use ebbgate_limiter::DenialCursor;
use ebbgate_model::{
    Actor, AuditFilter, DenialFilter, ExportFormat, Name, PageRequest, Right, TenantId, Timestamp,
    UsageBy,
};
use futures_util::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use serde_json::{Value, json};
use sqlx::AssertSqlSafe;

use crate::{
    Error, Result, Service,
    change::{Entry, require},
    database::{millis, time},
    directory::Resolved,
};

const PAGE: usize = 1000;

pub struct Export {
    pub file_name: String,
    pub format: ExportFormat,
    /// A failure on the way ends it with an error, never as if it were whole.
    pub body: BoxStream<'static, Result<Vec<u8>>>,
}

impl Service {
    /// Tenant by tenant, each one's newest first.
    pub async fn export_denials(
        &self,
        actor: &Actor,
        slug: Option<&Name>,
        filter: DenialFilter,
        format: ExportFormat,
    ) -> Result<Export> {
        let only = self.tenant_or_all(actor, slug).await?;
        let mut tenants =
            only.as_ref().map_or_else(|| self.all_tenants(), |found| vec![found.tenant.clone()]);
        tenants.sort_by(|one, other| other.policy.slug.cmp(&one.policy.slug));
        self.ensure_answering(tenants.iter().map(|tenant| &tenant.policy.store))?;
        self.flush_denials().await;
        self.note_export(actor, "export.denials", only.as_ref(), format, json!(filter)).await?;

        let start = (self.clone(), filter, tenants, None::<DenialCursor>);
        let pages =
            stream::try_unfold(start, |(service, filter, mut tenants, cursor)| async move {
                let Some(tenant) = tenants.last() else { return Ok(None) };
                let page = service.limiter.denials(&tenant.policy, &filter, cursor, PAGE).await?;
                let rows = page.items.iter().map(|denial| {
                    let mut row = json!(denial);
                    row["tenant"] = json!(tenant.policy.slug);
                    row["tenant_name"] = json!(tenant.name);
                    row["key_name"] =
                        json!(denial.key.and_then(|id| service.key_name(tenant.policy.id, id)));
                    row
                });
                let (rows, cursor) = (rows.collect(), page.next.and_then(|next| next.parse().ok()));
                tenants.truncate(tenants.len() - usize::from(cursor.is_none()));
                Ok(Some((rows, (service, filter, tenants, cursor))))
            });
        let columns = &[
            "at",
            "tenant",
            "tenant_name",
            "limit",
            "detail",
            "retry_after",
            "shadow",
            "key",
            "key_name",
            "route",
            "ip",
            "user",
            "account",
            "expires_at",
        ];
        Ok(self.file("denials", columns, format, pages.boxed()))
    }

    /// By the hour. Hours without a decision have no row.
    pub async fn export_usage(
        &self,
        actor: &Actor,
        slug: Option<&Name>,
        by: UsageBy,
        (from, to): (Option<Timestamp>, Option<Timestamp>),
        format: ExportFormat,
    ) -> Result<Export> {
        let only = self.tenant_or_all(actor, slug).await?;
        self.flush_usage().await?;
        self.note_export(
            actor,
            "export.usage",
            only.as_ref(),
            format,
            json!({"by": by, "from": from, "to": to}),
        )
        .await?;
        let rows = match by {
            UsageBy::Tenant => "key_id = '' AND limit_name = ''",
            UsageBy::Key => "key_id <> '' AND limit_name = ''",
            UsageBy::Limit => "key_id = '' AND limit_name <> '' AND limit_name NOT LIKE '(%'",
        };
        let (service, only) = (self.clone(), only.map(|found| found.id().to_string()));
        let of_tenant = if only.is_some() { "tenant_id = $1" } else { "tenant_id <> '00000000'" };
        let start = (only.unwrap_or_default(), String::new(), String::new(), -1_i64);
        let pages = stream::try_unfold(start, move |(tenant, key, limit, hour)| {
            let service = service.clone();
            async move {
                let found: Vec<(String, String, String, i64, i64, i64)> = sqlx::query_as(AssertSqlSafe(format!(
                    "SELECT tenant_id, key_id, limit_name, hour, allowed, refused FROM usage_totals
                     WHERE (tenant_id, key_id, limit_name, hour) > ($1, $2, $3, $4) AND hour >= $5 AND hour <= $6 AND {of_tenant} AND {rows}
                     ORDER BY tenant_id, key_id, limit_name, hour LIMIT {PAGE}"
                )))
                .bind(tenant).bind(key).bind(limit).bind(hour)
                .bind(from.map_or(0, millis))
                .bind(millis(to.unwrap_or(Timestamp::MAX)))
                .fetch_all(&service.database.pool)
                .await?;
                let Some((tenant, key, limit, hour, ..)) = found.last().cloned() else {
                    return Ok(None);
                };
                let rows = found.iter().filter_map(|(id, key, limit, hour, allowed, refused)| {
                    let id: TenantId = id.parse().ok()?;
                    let tenant = service.directory.read(|known| known.by_id(id))?.tenant;
                    let (key, limit) = (key.parse().ok(), limit.parse::<Name>().ok());
                    Some(json!({
                        "hour": time(*hour), "tenant": tenant.policy.slug, "tenant_name": tenant.name, "key": key,
                        "key_name": key.and_then(|key| service.key_name(id, key)), "limit": limit, "allowed": allowed, "refused": refused,
                    }))
                });
                Ok(Some((rows.collect(), (tenant, key, limit, hour))))
            }
        });
        let columns =
            &["hour", "tenant", "tenant_name", "key", "key_name", "limit", "allowed", "refused"];
        Ok(self.file("usage", columns, format, pages.boxed()))
    }

    /// The newest first, beginning with the entry for this export.
    pub async fn export_audit_log(
        &self,
        actor: &Actor,
        filter: AuditFilter,
        format: ExportFormat,
    ) -> Result<Export> {
        require(actor, Right::Oversee)?;
        let only = self.tenant_or_all(actor, filter.tenant.as_ref()).await?;
        let details = json!({"action": filter.action, "from": filter.from, "to": filter.to});
        self.note_export(actor, "export.audit_log", only.as_ref(), format, details).await?;
        let (actor, start) = (*actor, (self.clone(), filter, Some(PageRequest::first(PAGE))));
        let pages = stream::try_unfold(start, move |(service, filter, request)| async move {
            let Some(request) = request else { return Ok(None) };
            let page = service.audit_log(&actor, &filter, &request).await?;
            let next = page.next.map(|cursor| PageRequest { cursor: Some(cursor), ..request });
            Ok(Some((
                page.items.iter().map(|entry| json!(entry)).collect(),
                (service, filter, next),
            )))
        });
        let columns = &[
            "position", "revision", "at", "actor", "action", "tenant", "target", "before", "after",
            "seal",
        ];
        Ok(self.file("audit-log", columns, format, pages.boxed()))
    }

    pub fn file_name(&self, what: &str, extension: &str) -> String {
        format!("ebbgate-{what}-{}.{extension}", self.now().day())
    }

    /// A filter's free text may be anything that someone pasted, so only its presence is kept.
    async fn note_export(
        &self,
        actor: &Actor,
        action: &'static str,
        tenant: Option<&Resolved>,
        format: ExportFormat,
        mut filter: Value,
    ) -> Result<()> {
        if let Some(fields) = filter.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
            fields
                .iter_mut()
                .filter(|(field, _)| ["route", "action", "limit"].contains(&field.as_str()))
                .for_each(|(_, value)| *value = true.into());
        }
        let mut change = self.database.change(actor.id).await?;
        change.audit(
            Entry::new(action, tenant.map(Resolved::id), format.as_str())
                .states(None, Some(&filter)),
        )?;
        change.commit().await
    }

    fn file(
        &self,
        what: &str,
        columns: &'static [&str],
        format: ExportFormat,
        pages: BoxStream<'static, Result<Vec<Value>>>,
    ) -> Export {
        let (head, tail) = match format {
            ExportFormat::Csv => (columns.join(",") + "\r\n", ""),
            ExportFormat::Json => ("{\"items\":[".to_owned(), "\n]}\n"),
        };
        let mut separator = "\n";
        let mut encode = move |rows: Vec<Value>| match format {
            ExportFormat::Csv => {
                let mut csv = Csv::default();
                for row in &rows {
                    csv.row(columns.iter().map(|column| match &row[column] {
                        Value::Null => String::new(),
                        Value::String(text) => text.clone(),
                        other => other.to_string(),
                    }))?;
                }
                csv.finish()
            }
            ExportFormat::Json => {
                let lines = rows
                    .iter()
                    .map(|row| format!("{}{row}", std::mem::replace(&mut separator, ",\n")));
                Ok(lines.collect::<String>().into())
            }
        };
        let body = stream::iter([Ok(head.into())])
            .chain(pages.and_then(move |rows| std::future::ready(encode(rows))))
            .chain(stream::iter([Ok(tail.into())]));
        Export { file_name: self.file_name(what, format.as_str()), format, body: body.boxed() }
    }
}

/// Writes cells that a spreadsheet shows and never runs.
pub(crate) struct Csv(csv::Writer<Vec<u8>>);

impl Default for Csv {
    fn default() -> Self {
        Self(
            csv::WriterBuilder::new()
                .terminator(csv::Terminator::CRLF)
                .quote_style(csv::QuoteStyle::NonNumeric)
                .from_writer(Vec::new()),
        )
    }
}

impl Csv {
    /// Text is always quoted, so a spreadsheet that splits at `;` finds no formula after one.
    pub fn row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
        let inert = |cell: &str| {
            let is_formula =
                cell.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
                    || cell.starts_with(['\t', '\r']);
            if is_formula { format!("'{cell}") } else { cell.to_owned() }
        };
        self.0.write_record(cells.into_iter().map(|cell| inert(cell.as_ref()))).map_err(unwritable)
    }

    pub fn finish(self) -> Result<Vec<u8>> {
        self.0.into_inner().map_err(unwritable)
    }
}

fn unwritable(error: impl std::fmt::Display) -> Error {
    Error::Internal(format!("CSV could not be written: {error}"))
}
