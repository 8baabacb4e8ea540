//! The list of tenants, and the form for a new one.

use ebbgate_model::{Invalid, Label, Name, Page, Tenant, TenantSettings, words};
use ebbgate_service::Expect;
use leptos::prelude::*;

use super::tenant::{PlanSelect, TenantStatus, plan_names};
use crate::{
    form::Values,
    site::{
        Viewer,
        extract::{Asked, Posted},
        failure::{Reply, go_to},
        fields::{Filled, Input, PostForm, Select, Submit},
        frame::{AddLink, Heading, NextPage, Section},
    },
    widgets::{Avatar, Card, Empty, Table, Time},
};

pub async fn list(viewer: Viewer, asked: Asked) -> Reply {
    let search = asked.get("search").unwrap_or_default();
    let Page { items, next } =
        viewer.service.tenants(&viewer.actor, &search, &asked.page()).await?;
    viewer.page(Section::Tenants, "Tenants").show(move || {
        let (title, empty) = match search.trim() {
            "" => ("All tenants".to_owned(), "No tenants yet. A tenant is one of your customers."),
            search => {
                (format!("Tenants matching “{search}”"), "No tenant has that in its name or slug.")
            }
        };
        let list = if items.is_empty() {
            view! { <Empty>{empty}</Empty> }.into_any()
        } else {
            view! {
                <Table
                    label="Tenants"
                    columns=vec!["Tenant", "Slug", "Plan", "Own limits", "Status", ">Created"]
                >
                    {items.into_iter().map(row).collect_view()}
                </Table>
            }
            .into_any()
        };
        view! {
            <Heading title="Tenants">
                <AddLink href="/new-tenant" text="Create tenant" primary=true />
            </Heading>
            <Card title>{list} <NextPage next search /></Card>
        }
    })
}

pub async fn new(viewer: Viewer) -> Reply {
    new_page(&viewer, Filled::new(Values::default().with("store", Name::DEFAULT_STORE))).await
}

pub async fn create(viewer: Viewer, Posted(values): Posted) -> Reply {
    let create = async {
        let name: Label = values.required("name")?;
        let slug = match values.optional("slug")? {
            Some(slug) => slug,
            None => slug_from(&name).ok_or_else(|| {
                Invalid::new("slug", "cannot be made from this name, so type one")
            })?,
        };
        let settings = TenantSettings {
            plan: values.optional("plan")?,
            store: values.optional("store")?,
            ..TenantSettings::named(name)
        };
        viewer.service.put_tenant(&viewer.actor, &slug, settings, Expect::Absent).await
    };
    match create.await {
        Ok(tenant) => go_to(&format!("/tenants/{}/limits", tenant.slug)),
        Err(error) => new_page(&viewer, Filled::refused(values, error)).await,
    }
}

/// "Acme Maps, Inc." as `acme-maps-inc`. Other letters than ASCII are left for a person to spell.
fn slug_from(name: &str) -> Option<Name> {
    let words: Vec<_> =
        name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join("-").to_lowercase().parse().ok()
}

async fn new_page(viewer: &Viewer, filled: Filled) -> Reply {
    let plans = plan_names(viewer).await?;
    let choices: Vec<_> = viewer
        .service
        .store_names()
        .iter()
        .map(|name| (name.to_string(), name.to_string()))
        .collect();
    viewer.page(Section::Tenants, "Create tenant").status(filled.status).show(move || {
        view! {
            <Heading
                title="Create tenant"
                trail=vec![("Tenants".to_owned(), "/tenants".to_owned())]
            />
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
            <td>{words::number(settings.limits.len() as u64)}</td>
            <td>
                <TenantStatus suspended />
            </td>
            <td class="end soft">
                <Time at=created_at />
            </td>
        </tr>
    }
    .into_any()
}
