//! Replies that are files: exports, and the compliance report.

use axum::{
    body::Body,
    http::{HeaderValue, header},
    response::{Html, IntoResponse, Response},
};
use ebbgate_model::{Actor, ExportFormat, Name, Report, ReportFormat};
use ebbgate_service::{Export, Result, Service, Sheet, sheets, sheets_as_csv};
use futures_util::{StreamExt, stream};
use leptos::{
    nonce::{provide_nonce, use_nonce},
    prelude::*,
};

const STYLE: &str = include_str!("../../../style/report.css");

/// A spreadsheet needs a byte order mark to read CSV as UTF-8, and a program is better off without.
pub fn download(Export { file_name, format, body }: Export, for_spreadsheet: bool) -> Response {
    let mark = (for_spreadsheet && format == ExportFormat::Csv).then(|| Ok("\u{feff}".into()));
    let headers = [
        (header::CONTENT_TYPE, format.media_type().to_owned()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"{file_name}\"")),
        (header::CACHE_CONTROL, "no-store".to_owned()),
    ];
    (headers, Body::from_stream(stream::iter(mark).chain(body))).into_response()
}

pub async fn report(
    service: &Service,
    actor: &Actor,
    slug: Option<&Name>,
    format: ReportFormat,
    for_spreadsheet: bool,
) -> Result<Response> {
    let report = service.report(actor, slug, format).await?;
    let (format, bytes) = match format {
        ReportFormat::Html => return Ok(printable(&report)),
        ReportFormat::Csv => (ExportFormat::Csv, sheets_as_csv(&sheets(&report))?),
        ReportFormat::Json => (ExportFormat::Json, serde_json::to_vec_pretty(&report)?),
    };
    let what = slug.map_or("report".to_owned(), |slug| format!("report-{slug}"));
    let file_name = service.file_name(&what, format.as_str());
    Ok(download(
        Export { file_name, format, body: stream::iter([Ok(bytes)]).boxed() },
        for_spreadsheet,
    ))
}

/// It needs nothing from the server, so it can be saved and passed on as it is.
fn printable(report: &Report) -> Response {
    let title = match &report.tenant {
        Some(tenant) => format!("Compliance report: {}", tenant.name),
        None => "Compliance report".to_owned(),
    };
    let (html, nonce) = Owner::new().with(|| {
        provide_nonce();
        let nonce = use_nonce().map(|nonce| nonce.to_string()).unwrap_or_default();
        let page = view! {
            <!DOCTYPE html>
            <html lang="en">
                <head>
                    <meta charset="utf-8" />
                    <meta name="viewport" content="width=device-width, initial-scale=1" />
                    <title>{format!("{title}, {}", report.generated_at.day())}</title>
                    <link rel="icon" href="data:," />
                    <style nonce=nonce.clone() inner_html=STYLE></style>
                </head>
                <body>
                    <main>
                        <p class="maker">"Ebbgate"</p>
                        <h1>{title}</h1>
                        {sheets(report).into_iter().map(section).collect_view()}
                    </main>
                </body>
            </html>
        };
        (page.to_html(), nonce)
    });
    let policy = format!(
        "default-src 'none'; style-src 'nonce-{nonce}'; img-src data:; frame-ancestors 'none'"
    );
    let no_store = (header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    ([(header::CONTENT_SECURITY_POLICY, policy)], [no_store], Html(html)).into_response()
}

fn section(Sheet { title, note, columns, rows }: Sheet) -> AnyView {
    let row = |cells: Vec<String>| {
        let cells = cells.into_iter().map(|cell| {
            let class =
                (cell.starts_with("Missing") || cell.ends_with("missing") || cell == "Critical")
                    .then_some("missing");
            view! { <td class=class>{cell}</td> }
        });
        view! { <tr>{cells.collect_view()}</tr> }
    };
    let body = match rows.is_empty() {
        true => view! { <p>"None."</p> }.into_any(),
        false => view! {
            <div class="scrolls" tabindex="0" role="group" aria-label=title>
                <table>
                    <thead>
                        <tr>
                            {columns
                                .iter()
                                .map(|column| view! { <th scope="col">{*column}</th> })
                                .collect_view()}
                        </tr>
                    </thead>
                    <tbody>{rows.into_iter().map(row).collect_view()}</tbody>
                </table>
            </div>
        }
        .into_any(),
    };
    view! {
        <section>
            <h2>{title}</h2>
            <p class="note">{note}</p>
            {body}
        </section>
    }
    .into_any()
}
