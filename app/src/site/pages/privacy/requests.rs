//! Taking a subject request, and the log of them. What is typed goes into no URL.

use axum::http::StatusCode;
use ebbgate_model::{
    AccessRequest, Day, EraseRequest, Invalid, LoggedRequest, Page, PageRequest, SubjectRequest,
    Timestamp, words,
};
use ebbgate_service::Error;
use leptos::prelude::*;

use super::results;
use crate::{
    form::Values,
    site::{
        Viewer,
        extract::{Asked, Posted},
        failure::{Reply, as_sentence},
        fields::{Choice, Filled, Hidden, Input, PostForm, Submit},
        pages::{
            held::{SubjectFields, blank_subject, read_subject},
            tenants::{TenantInput, slugs},
        },
        parts::{Heading, List, NextPage},
        sidebar::Section,
    },
    widgets::{Badge, Card, Glyph, Icon, Notice, Time, Tone},
};

const FIELDS: [&str; 5] = ["kind", "identifier", "tenant", "reference", "received_at"];

pub async fn list(viewer: Viewer, asked: Asked) -> Reply {
    page(&viewer, &asked.page(), Filled::new(blank_subject())).await
}

pub async fn submit(viewer: Viewer, Posted(values): Posted) -> Reply {
    let Viewer { service, actor, .. } = &viewer;
    let answer = async {
        let request = read(&values)?;
        Ok(match values.text("action") {
            "ask" => service
                .vet_request(actor, request)
                .await
                .map(|()| confirm(&viewer, values.clone(), None))?,
            "erase" => {
                let AccessRequest { ip, user, account, tenant, reference, received_at } = request;
                let request = EraseRequest {
                    ip,
                    user,
                    account,
                    tenant,
                    reference,
                    received_at,
                    lift_lockouts: values.has("lift_lockouts"),
                };
                results::receipt(&viewer, service.erase(actor, request).await?)
            }
            _ => results::access(&viewer, service.access(actor, request).await?),
        })
    };
    match answer.await {
        Ok(reply) => reply,
        Err(Error::WouldLiftLockout(warning)) => confirm(&viewer, values, Some(warning)),
        Err(error) => page(&viewer, &PageRequest::first(50), Filled::refused(values, error)).await,
    }
}

fn read(values: &Values) -> Result<AccessRequest, Invalid> {
    let SubjectRequest { ip, user, account } = read_subject(values)?;
    let received_at = values.optional("received_at")?.map(Day::start);
    Ok(AccessRequest {
        ip,
        user,
        account,
        tenant: values.optional("tenant")?,
        reference: values.required("reference")?,
        received_at,
    })
}

#[component]
pub fn RequestForm(filled: Filled, slugs: Vec<String>) -> impl IntoView {
    view! {
        <div class="padded">
            <PostForm filled action="/privacy/requests">
                <SubjectFields />
                <div class="row tight">
                    <TenantInput slugs />
                    <Input name="reference" label="Your reference" required=true />
                    <Input
                        name="received_at"
                        label="Received on"
                        kind="date"
                        hint="Empty for today."
                    />
                </div>
                <div class="buttons">
                    <button class="button primary">
                        <Icon glyph=Glyph::Search />
                        "Look up"
                    </button>
                    <button class="button" name="action" value="ask">
                        "Erase…"
                    </button>
                </div>
                <p class="faint small">
                    "Erasing asks you to confirm, then gives a receipt. The logs keep only your reference."
                </p>
            </PostForm>
        </div>
    }
}

/// `warning` says which lockouts an erasure would end.
fn confirm(viewer: &Viewer, values: Values, warning: Option<String>) -> Reply {
    let whose = match values.text("tenant").trim() {
        "" => "at every tenant".to_owned(),
        slug => format!("at the tenant {slug}"),
    };
    let question = format!(
        "Erase everything that is held about {} {whose}?",
        values.text("identifier").trim()
    );
    let status = if warning.is_some() { StatusCode::CONFLICT } else { StatusCode::OK };
    viewer.page(Section::PRIVACY, "Erase").status(status).show(move || view! {
        <Heading title="Erase" trail=Section::PRIVACY.trail() />
        <div class="card padded narrow">
            <PostForm filled=Filled::new(
                values,
            )>
                {FIELDS.map(|name| view! { <Hidden name /> })}
                <input type="hidden" name="action" value="erase" />
                <p class="strong typed">{question}</p>
                <p>
                    "Their counters restart and their 429s are deleted, also where those name someone else too. The tenant's own quotas stay as they are. This cannot be undone."
                </p>
                {warning
                    .map(|warning| {
                        view! {
                            <Notice
                                tone=Tone::Exhausted
                                text=format!(
                                    "Nothing has been erased yet. {}",
                                    as_sentence(&warning),
                                )
                            />
                            <Choice
                                name="lift_lockouts"
                                label="End these lockouts too"
                                hint="Art. 17 has exceptions, and the request may come from whoever is being kept out. It stays open if you wait."
                            />
                        }
                    })} <Submit text="Erase" danger=true cancel="/privacy/requests" />
            </PostForm>
        </div>
    })
}

async fn page(viewer: &Viewer, request: &PageRequest, filled: Filled) -> Reply {
    let (Page { items, next }, slugs) =
        (viewer.service.subject_requests(&viewer.actor, request).await?, slugs(viewer).await?);
    viewer.page(Section::PRIVACY, "Subject requests").status(filled.status).show(move || {
        view! {
            <Heading title="Subject requests" trail=Section::PRIVACY.trail() />
            <Card title="New request" note="Art. 15 and 17">
                <RequestForm filled slugs />
            </Card>
            <Card title="Log" note="It keeps the reference and the deadline, never the identifier">
                <List
                    label="Requests"
                    columns=vec!["Reference", "Kind", "Tenant", "Received", "Due", "State"]
                    rows=items.into_iter().map(row).collect()
                    empty="No request yet."
                />
                <NextPage next />
            </Card>
        }
    })
}

fn row(request: LoggedRequest) -> AnyView {
    let (tone, glyph, text) = match request.handled_at {
        Some(at) if at <= request.due_at => (Tone::Ok, Glyph::Tick, "Handled"),
        Some(_) => (Tone::Near, Glyph::Warning, "Handled late"),
        None if expect_context::<Timestamp>() <= request.due_at => {
            (Tone::Near, Glyph::Hourglass, "Open")
        }
        None => (Tone::Exhausted, Glyph::Stop, "Overdue"),
    };
    let handled = request.handled_at.map(|at| {
        view! {
            <span class="faint small">
                " " <Time at /> ", " {words::count(request.entries, "entry")}
            </span>
        }
    });
    view! {
        <tr>
            <th scope="row" class="strong">
                {request.reference.to_string()}
            </th>
            <td>
                {format!(
                    "{}, by {}",
                    words::capitalised(request.kind.as_str()),
                    request.subject.noun(),
                )}
            </td>
            <td class="soft typed">
                {request.tenant.map_or("All".to_owned(), |slug| slug.to_string())}
            </td>
            <td class="soft figure" data-label="Received">
                {request.received_at.day().to_string()}
            </td>
            <td class="figure" data-label="Due">
                {request.due_at.day().to_string()}
            </td>
            <td>
                <Badge tone glyph text />
                {handled}
            </td>
        </tr>
    }
    .into_any()
}
