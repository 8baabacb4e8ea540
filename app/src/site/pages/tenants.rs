//! The list of tenants, and the form for a new one.

use ebbgate_model::{
    Invalid, Label, Name, Page, PageRequest, Residency, Right, Tenant, TenantOrder, TenantQuery,
    TenantSettings,
};
use ebbgate_service::Expect;
use leptos::prelude::*;

use super::tenant::{OutboundChoice, PlanSelect, TenantStatus, plan_names};
use crate::{
    form::Values,
    site::{
        Failure, Viewer,
        extract::{Asked, Posted},
        failure::Reply,
        fields::{Filled, Input, PostForm, Select, Submit, choices},
        parts::{Go, Heading, List, NextPage},
        sidebar::Section,
        viewer::may,
    },
    widgets::{Avatar, Card, Glyph, OutboundBadge, Time},
};

pub async fn list(viewer: Viewer, asked: Asked) -> Reply {
    let query = TenantQuery {
        search: asked.get("search").unwrap_or_default(),
        plan: asked.0.optional("plan")?,
        sort: asked.0.optional("sort")?.unwrap_or(TenantOrder::Name),
    };
    let Page { items, next } = viewer.service.tenants(&viewer.actor, &query, &asked.page()).await?;
    let plans = plan_names(&viewer).await?;
    viewer.page(Section::TENANTS, "Tenants").show(move || {
        let (title, empty) = match (query.search.trim(), query.plan) {
            ("", None) => {
                ("All tenants".to_owned(), "No tenants yet. A tenant is one of your customers.")
            }
            ("", Some(plan)) => (format!("Tenants on the plan {plan}"), "No tenant is on it."),
            (search, _) => {
                (format!("Tenants matching “{search}”"), "No tenant has that in its name or slug.")
            }
        };
        let orders = [
            (TenantOrder::Name, "Name"),
            (TenantOrder::Slug, "Slug"),
            (TenantOrder::Newest, "Newest first"),
        ];
        let (rows, filled) = (items.into_iter().map(row).collect(), Filled::new(asked.0.clone()));
        view! {
            <Heading title="Tenants">
                <Go href="/find-key" text="Find a leaked key" glyph=Glyph::Search />
                {may(Right::Administer)
                    .then(|| {
                        view! {
                            <Go href="/import" text="Import CSV" />
                            <Go
                                href="/new-tenant"
                                text="Create tenant"
                                glyph=Glyph::Plus
                                primary=true
                            />
                        }
                    })}
            </Heading>
            <div class="card padded">
                <PostForm filled filter=true>
                    <Input name="search" label="Name or slug has" kind="search" />
                    <PlanSelect plans none="Any" />
                    <Select name="sort" label="Sort by" choices=choices(None, orders) />
                    <div class="buttons">
                        <button class="button">"Apply"</button>
                    </div>
                </PostForm>
            </div>
            <Card title>
                <List
                    label="Tenants"
                    columns=vec!["Tenant", "Slug", "Plan", "Store", "Status", ">Created"]
                    rows
                    empty
                />
                <NextPage next query=asked.0 />
            </Card>
        }
    })
}

/// The first few, to offer while a slug is being typed.
pub async fn slugs(viewer: &Viewer) -> Result<Vec<String>, Failure> {
    let tenants = viewer
        .service
        .tenants(&viewer.actor, &TenantQuery::default(), &PageRequest::first(200))
        .await?;
    Ok(tenants.items.iter().map(|tenant| tenant.slug.to_string()).collect())
}

#[component]
pub fn TenantInput(slugs: Vec<String>) -> impl IntoView {
    view! { <Input name="tenant" label="Tenant" suggestions=slugs hint="Slug; empty for all." /> }
}

pub async fn new(viewer: Viewer, Asked(query): Asked) -> Reply {
    new_page(
        &viewer,
        Filled::new(
            Values::default()
                .with("store", viewer.service.default_store())
                .with_flag("outbound", query.has("outbound")),
        ),
    )
    .await
}

pub async fn create(viewer: Viewer, Posted(values): Posted) -> Reply {
    let create = async {
        let name: Label = values.required("name")?;
        let slug = match values.optional("slug")? {
            Some(slug) => slug,
            None => Name::from_label(&name).ok_or_else(|| {
                Invalid::new("slug", "cannot be made from this name, so type one")
            })?,
        };
        let settings = TenantSettings {
            plan: values.optional("plan")?,
            store: values.optional("store")?,
            residency: Some(Residency(values.words("residency")?)),
            outbound: values.has("outbound"),
            ..TenantSettings::named(name)
        };
        viewer.service.put_tenant(&viewer.actor, &slug, settings, Expect::Absent).await
    };
    match create.await {
        Ok(tenant) => {
            viewer
                .done(
                    "The tenant is created. Give it limits, or a plan.",
                    &format!("/tenants/{}/limits", tenant.slug),
                )
                .await
        }
        Err(error) => new_page(&viewer, Filled::refused(values, error)).await,
    }
}

async fn new_page(viewer: &Viewer, filled: Filled) -> Reply {
    let plans = plan_names(viewer).await?;
    let choices: Vec<_> = viewer
        .service
        .store_names()
        .iter()
        .map(|name| (name.to_string(), name.to_string()))
        .collect();
    viewer.page(Section::TENANTS, "Create tenant").status(filled.status).show(move || {
        view! {
            <Heading title="Create tenant" trail=Section::TENANTS.trail() />
            <div class="card padded narrow">
                <PostForm filled>
                    <Input name="name" label="Name" required=true />
                    <Input
                        name="slug"
                        label="Slug"
                        hint="Names the tenant in the API, for good. Left empty, it is made from the name. Checks without a key go to the tenant public."
                    />
                    <PlanSelect plans />
                    {(choices.len() > 1)
                        .then(|| {
                            view! {
                                <Select
                                    name="store"
                                    label="Store"
                                    choices
                                    hint="Where its counters and denials live."
                                />
                            }
                        })}
                    <Input
                        name="residency"
                        label="Residency rule"
                        hint="Where its data may be: countries such as DE, and the groups EEA and ADEQUATE. Empty for anywhere."
                    />
                    <OutboundChoice />
                    <Submit text="Create tenant" cancel="/tenants" />
                </PostForm>
            </div>
        }
    })
}

fn row(tenant: Tenant) -> AnyView {
    let Tenant { slug, settings, suspended, created_at, .. } = tenant;
    view! {
        <tr>
            <th scope="row">
                <a class="name" href=format!("/tenants/{slug}")>
                    <Avatar name=settings.name.to_string() />
                    {settings.name.to_string()}
                </a>
            </th>
            <td>
                <code>{slug.to_string()}</code>
            </td>
            <td>{settings.plan.as_deref().unwrap_or("–").to_owned()}</td>
            <td class="soft">{settings.store.map(|store| store.to_string())}</td>
            <td>
                <TenantStatus suspended />
                " "
                {settings.outbound.then(OutboundBadge)}
            </td>
            <td class="end soft">
                <Time at=created_at />
            </td>
        </tr>
    }
    .into_any()
}
