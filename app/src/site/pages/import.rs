//! Imports tenants and keys from CSV: a file, a preview, and then all of it or nothing.

use axum::{
    extract::{DefaultBodyLimit, FromRequest, Multipart, Request},
    http::StatusCode,
};
use ebbgate_model::{Import, ImportedRow, Invalid, KeyStatus, RowError, words};
use ebbgate_service::{Batch, Error, MAX_IMPORT};
use leptos::prelude::*;

use crate::{
    form::Values,
    site::{
        Viewer,
        failure::{Reply, as_sentence},
        fields::{Filled, Hidden, Input, PostForm, Submit},
        parts::{Heading, List},
        sidebar::Section,
    },
    widgets::{Badge, Card, Glyph, Notice, Time, Tone},
};

const ROWS_SHOWN: usize = 200;
const EXAMPLE: &str = "tenant,tenant_name,plan,key,key_name,scopes,expires_at\n\
                       acme,Acme Maps,growth,sk_4f9a7c21e8b3d605,Production,tiles:read,2030-12-31";

pub async fn show(viewer: Viewer) -> Reply {
    page(&viewer, Filled::default(), None)
}

/// A file is previewed. The preview's form holds the rows, with hashes for keys, and applies them.
pub async fn submit(viewer: Viewer, request: Request) -> Reply {
    let import = async {
        let (batch, apply) = read(request).await?;
        let rows = serde_json::to_string(&batch)?;
        Ok::<_, Error>((viewer.service.import(&viewer.actor, batch, apply).await?, rows))
    };
    match import.await {
        Ok((import, _)) if import.applied => {
            viewer.done(format!("Imported {}.", summary(&import)), "/tenants").await
        }
        Ok((import, rows)) => {
            let mut filled = Filled::new(Values::default());
            filled.status =
                if import.errors.is_empty() { StatusCode::OK } else { StatusCode::BAD_REQUEST };
            page(&viewer, filled, Some((import, rows)))
        }
        Err(error) => page(&viewer, Filled::refused(Values::default(), error), None),
    }
}

async fn read(mut request: Request) -> Result<(Batch, bool), Invalid> {
    let too_large = || {
        Invalid::new("file", format_args!("must be whole, and at most {} MiB", MAX_IMPORT >> 20))
    };
    DefaultBodyLimit::max(4 * MAX_IMPORT).apply(&mut request);
    let mut form = Multipart::from_request(request, &())
        .await
        .map_err(|_| Invalid::new("file", "is required"))?;
    let field = form
        .next_field()
        .await
        .map_err(|_| too_large())?
        .ok_or_else(|| Invalid::new("file", "is required"))?;
    match (field.name() == Some("rows"), field.bytes().await.map_err(|_| too_large())?) {
        (true, rows) => Ok((
            serde_json::from_slice(&rows)
                .map_err(|_| Invalid::new("file", "must be chosen again"))?,
            true,
        )),
        (false, file) if file.len() > MAX_IMPORT => Err(too_large()),
        (false, file) => Ok((Batch::read(&file)?, false)),
    }
}

fn summary(import: &Import) -> String {
    format!(
        "{} and {}",
        words::count(import.new_tenants, "new tenant"),
        words::count(import.new_keys, "key")
    )
}

fn page(viewer: &Viewer, filled: Filled, preview: Option<(Import, String)>) -> Reply {
    viewer.page(Section::TENANTS, "Import").status(filled.status).show(move || view! {
        <Heading
            title="Import tenants and keys"
            trail=Section::TENANTS.trail()
            note="Existing keys keep working, so nothing has to be issued again"
        />
        {preview.map(|(import, rows)| view! { <Preview import rows /> })}
        <Card title="CSV file" note="Commas, semicolons or tabs; up to 20,000 rows">
            <div class="padded stack">
                <p class="soft">
                    "Only " <code>"tenant"</code> " is required. Give " <code>"key_sha256"</code>
                    " in place of " <code>"key"</code>
                    " if you have only hashes. A tenant that exists is not changed, and a key that it has is skipped."
                </p>
                <pre>{EXAMPLE}</pre>
                <PostForm filled upload=true>
                    <Input name="file" label="File" kind="file" required=true />
                    <Submit text="Preview" />
                </PostForm>
            </div>
        </Card>
    })
}

#[component]
fn Preview(import: Import, rows: String) -> impl IntoView {
    let ignored = (!import.ignored_columns.is_empty()).then(|| {
        view! {
            <Notice
                tone=Tone::Near
                text=format!(
                    "These columns are not imported: {}.",
                    words::list(&import.ignored_columns),
                )
            />
        }
    });
    if !import.errors.is_empty() {
        let text = format!(
            "Nothing is imported while a row has an error. Correct {}, and choose the file again.",
            words::count(import.errors.len() as u64, "row")
        );
        let errors = import.errors.into_iter().take(ROWS_SHOWN).map(|RowError { row, error }| {
            view! {
                <tr>
                    <th scope="row" class="figure">
                        {format!("Row {row}")}
                    </th>
                    <td>{as_sentence(&error)}</td>
                </tr>
            }
            .into_any()
        });
        let rows = errors.collect();
        return view! {
            <Card title="Errors">
                <Notice tone=Tone::Exhausted text />
                {ignored}
                <List label="Errors" columns=vec!["Row", "Error"] rows />
            </Card>
        }
        .into_any();
    }
    let note = format!("{} will be imported", summary(&import));
    let more = (import.rows.len() > ROWS_SHOWN).then(|| {
        format!(
            "The first {ROWS_SHOWN} of {} are shown.",
            words::count(import.rows.len() as u64, "row")
        )
    });
    let shown = import.rows.into_iter().take(ROWS_SHOWN).map(row).collect();
    view! {
        <Card title="Preview" note>
            {ignored}
            <List
                label="Preview"
                columns=vec!["Row", "Tenant", "Plan", "Key", "Scopes", "Expires"]
                rows=shown
            />
            <div class="padded">
                <PostForm filled=Filled::new(Values::default().with("rows", rows)) upload=true>
                    <Hidden name="rows" />
                    {more.map(|more| view! { <p class="faint">{more}</p> })}
                    <Submit text="Import all" cancel="/tenants" />
                </PostForm>
            </div>
        </Card>
    }
    .into_any()
}

fn row(row: ImportedRow) -> AnyView {
    let state = |is_new| match is_new {
        true => view! { <Badge tone=Tone::Accent glyph=Glyph::Plus text="New" /> },
        false => view! { <Badge tone=Tone::Plain glyph=Glyph::Tick text="Exists" /> },
    };
    let expiry = match (row.expires_at, &row.key_name) {
        (Some(at), _) => view! { <Time at /> }.into_any(),
        (None, name) => name.as_ref().map(|_| "Never").into_any(),
    };
    view! {
        <tr>
            <td class="soft figure" data-label="Row">
                {row.row}
            </td>
            <td>
                <span class="typed">{row.tenant_name.to_string()}</span>
                " "
                <code>{row.tenant.to_string()}</code>
                " "
                {row.new_tenant.then(|| state(true))}
            </td>
            <td>{row.plan.map(|plan| plan.to_string())}</td>
            <td>
                {row
                    .key_name
                    .map(|name| {
                        view! {
                            <span class="typed">{name.to_string()}</span>
                            " "
                            {state(row.new_key)}
                            " "
                            {row
                                .status
                                .filter(|status| *status != KeyStatus::Active)
                                .map(|status| {
                                    view! {
                                        <Badge
                                            tone=Tone::Near
                                            glyph=Glyph::Ban
                                            text=words::capitalised(status.as_str())
                                        />
                                    }
                                })}
                        }
                    })}
            </td>
            <td>
                <code>
                    {row.scopes.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")}
                </code>
            </td>
            <td class="soft">{expiry}</td>
        </tr>
    }
    .into_any()
}
