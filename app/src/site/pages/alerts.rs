//! Webhooks, and what has been sent to each.

use ebbgate_model::{Delivery, Event, Invalid, NewWebhook, Page, Webhook, WebhookId, words};
use leptos::prelude::*;

use super::{
    confirm::Confirmation,
    secret::{self, ShownOnce},
};
use crate::{
    site::{
        Viewer,
        extract::{Asked, At, Posted},
        failure::{Reply, as_sentence, go_to},
        fields::{Choice, Choices, Filled, Hidden, Input, PostForm, Submit},
        parts::{Act, Facts, Go, Heading, List, NextPage},
        routes::{Routes, Who::Administrator},
        sidebar::Section,
    },
    widgets::{Badge, Card, Glyph, Notice, Time, Tone},
};

pub fn routes() -> Routes {
    Routes::default()
        .form(
            "",
            Administrator,
            async |viewer: Viewer| list(&viewer, Filled::new(secret::fresh_form(&viewer))).await,
            create,
        )
        .get("/{webhook}", Administrator, show)
        .post("/{webhook}/test", Administrator, test)
        .form("/{webhook}/delete", Administrator, confirm_delete, delete)
}

async fn create(viewer: Viewer, Posted(values): Posted) -> Reply {
    if secret::is_resent(&viewer, &values).await? {
        return go_to("/alerts");
    }
    let create = async {
        let events = values
            .all("events")
            .map(str::parse)
            .collect::<Result<_, _>>()
            .map_err(|error| Invalid::new("events", error))?;
        viewer
            .service
            .create_webhook(
                &viewer.actor,
                NewWebhook { url: values.text("url").trim().to_owned(), events },
            )
            .await
    };
    let issued = match create.await {
        Ok(issued) => issued,
        Err(error) => return list(&viewer, Filled::refused(values, error)).await,
    };
    secret::mark_used(&viewer, &values).await?;
    viewer.page(Section::ALERTS, "New webhook").show(move || view! {
        <Heading title="New webhook" trail=Section::ALERTS.trail() />
        <ShownOnce
            title="Its signing secret"
            secret=issued.secret
            done=format!("/alerts/{}", issued.id)
        >
            <p class="soft">
                "The receiver verifies each alert with it, as any Standard Webhooks library does."
            </p>
        </ShownOnce>
    })
}

async fn test(viewer: Viewer, At(id): At<WebhookId>) -> Reply {
    match viewer.service.test_webhook(&viewer.actor, id).await?.failure {
        None => viewer.done("The test is sent.", &format!("/alerts/{id}")).await,
        Some(_) => go_to(&format!("/alerts/{id}")),
    }
}

async fn confirm_delete(viewer: Viewer, At(id): At<WebhookId>) -> Reply {
    let webhook = viewer.service.webhook(&viewer.actor, id).await?;
    let confirmation = Confirmation {
        section: Section::ALERTS,
        question: format!("Delete the webhook to {}?", host(&webhook)),
        consequence: "It gets no further alerts, and those that are waiting for it are dropped."
            .to_owned(),
        button: "Delete webhook",
        back: format!("/alerts/{id}"),
    };
    confirmation.ask(&viewer, Filled::default())
}

async fn delete(viewer: Viewer, At(id): At<WebhookId>) -> Reply {
    viewer.service.delete_webhook(&viewer.actor, id).await?;
    viewer.done("The webhook is deleted.", "/alerts").await
}

async fn list(viewer: &Viewer, filled: Filled) -> Reply {
    let webhooks = viewer.service.webhooks(&viewer.actor).await?;
    let events = Event::ALL.iter().filter(|event| **event != Event::Test);
    viewer.page(Section::ALERTS, "Alerts").status(filled.status).show(move || {
        view! {
            <Heading title="Alerts" note="Sent as signed webhooks. They name no person" />
            <Card title="Webhooks">
                <List
                    label="Webhooks"
                    columns=vec!["Target", "Events", "State"]
                    rows=webhooks.iter().map(row).collect()
                    empty="No webhook yet, so no alert is sent."
                />
            </Card>
            <Card title="New webhook">
                <div class="padded">
                    <PostForm filled>
                        <Hidden name=secret::ONCE />
                        <Input
                            name="url"
                            label="URL"
                            kind="url"
                            required=true
                            hint="Redirects are not followed."
                        />
                        <Choices name="events" label="Events" hint="With none ticked, it gets all.">
                            {events
                                .map(|event| {
                                    view! {
                                        <Choice
                                            name="events"
                                            value=event.as_str()
                                            label=event.title()
                                        />
                                    }
                                })
                                .collect_view()}
                        </Choices>
                        <Submit text="Add webhook" />
                    </PostForm>
                </div>
            </Card>
        }
    })
}

async fn show(viewer: Viewer, At(id): At<WebhookId>, asked: Asked) -> Reply {
    let webhook = viewer.service.webhook(&viewer.actor, id).await?;
    let Page { items, next } = viewer.service.deliveries(&viewer.actor, id, &asked.page()).await?;
    viewer.page(Section::ALERTS, host(&webhook)).show(move || {
        let facts = vec![
            ("URL", view! { <code>{webhook.url.clone()}</code> }.into_any()),
            ("Events", events(&webhook).into_any()),
        ];
        let failure = webhook
            .failure
            .as_ref()
            .map(|failure| format!("The latest attempt failed: {failure}."));
        view! {
            <Heading title=host(&webhook) trail=Section::ALERTS.trail()>
                <Act action=format!("/alerts/{id}/test") text="Send a test" />
                <Go href=format!("/alerts/{id}/delete") text="Delete webhook" />
            </Heading>
            {failure.map(|text| view! { <Notice tone=Tone::Exhausted text /> })}
            <div class="card">
                <Facts facts />
            </div>
            <Card title="The last week" note="A failure is tried again for about a day">
                <List
                    label="Deliveries"
                    columns=vec!["Time", "Alert", "State"]
                    rows=items.into_iter().map(delivery).collect()
                    empty="Nothing has been sent."
                />
                <NextPage next />
            </Card>
        }
    })
}

/// The rest of a URL may be a secret.
fn host(webhook: &Webhook) -> String {
    webhook
        .url
        .split('/')
        .nth(2)
        .and_then(|authority| authority.rsplit('@').next())
        .unwrap_or_default()
        .to_owned()
}

fn events(webhook: &Webhook) -> String {
    match &*webhook.events {
        [] => "All".to_owned(),
        events => words::list(&events.iter().map(|event| event.as_str()).collect::<Vec<_>>()),
    }
}

fn row(webhook: &Webhook) -> AnyView {
    let (tone, glyph, text) = match webhook.failure {
        Some(_) => (Tone::Exhausted, Glyph::Stop, "Failing"),
        None => (Tone::Ok, Glyph::Tick, "No failure"),
    };
    view! {
        <tr>
            <th scope="row">
                <a class="name" href=format!("/alerts/{}", webhook.id)>
                    {host(webhook)}
                </a>
            </th>
            <td class="soft">{events(webhook)}</td>
            <td>
                <Badge tone glyph text />
            </td>
        </tr>
    }
    .into_any()
}

fn delivery(Delivery { event, at, body, attempts, next_at, failure, .. }: Delivery) -> AnyView {
    let (tone, glyph, text) = match (next_at, &failure) {
        (None, None) => (Tone::Ok, Glyph::Tick, "Delivered"),
        (None, Some(_)) => (Tone::Exhausted, Glyph::Stop, "Given up"),
        (Some(_), _) => (Tone::Near, Glyph::Hourglass, "Waiting"),
    };
    let failure = failure.map(|failure| format!("Attempt {attempts}: {}", as_sentence(&failure)));
    view! {
        <tr>
            <td class="soft">
                <Time at />
            </td>
            <td>
                <div class="states">
                    <details>
                        <summary>{event.title()}</summary>
                        <pre>{body}</pre>
                    </details>
                </div>
            </td>
            <td>
                <Badge tone glyph text />
                <div class="faint small typed">{failure}</div>
            </td>
        </tr>
    }
    .into_any()
}
