//! One place, and its declaration.

use ebbgate_model::{Country, Declaration, Invalid, Name, Place, PlaceKind, words};
use leptos::prelude::*;
use serde::Deserialize;

use super::{eviction, state, title_of};
use crate::{
    form::Values,
    site::{
        Viewer,
        extract::{At, Posted},
        failure::Reply,
        fields::{Choice, Filled, Input, PostForm, Select, Submit, choices},
        parts::{Act, Facts, Go, Heading},
        sidebar::Section,
    },
    widgets::Card,
};

/// With neither, it is the database.
#[derive(Deserialize)]
pub struct Which {
    store: Option<Name>,
    node: Option<Name>,
}

impl Which {
    async fn load(self, viewer: &Viewer) -> ebbgate_service::Result<Place> {
        let named = self
            .store
            .map(|name| (PlaceKind::Store, name))
            .or(self.node.map(|name| (PlaceKind::Node, name)));
        let (kind, name) = named.unwrap_or((PlaceKind::Database, Name::DATABASE));
        viewer.service.place(&viewer.actor, kind, &name).await
    }
}

pub async fn show(viewer: Viewer, At(which): At<Which>) -> Reply {
    let place = which.load(&viewer).await?;
    let values = place.declaration.as_ref().map(|declared| {
        Values::default()
            .with("country", declared.country)
            .with("provider", &declared.provider)
            .with_optional("agreement", declared.agreement.as_ref())
            .with_optional("backup_location", declared.backup_location)
            .with_optional("safeguard", declared.safeguard.as_ref())
            .with_flag("qualifies", declared.qualifies)
    });
    page(&viewer, place, Filled::new(values.unwrap_or_default()))
}

pub async fn save(viewer: Viewer, At(which): At<Which>, Posted(values): Posted) -> Reply {
    let place = which.load(&viewer).await?;
    match async {
        viewer.service.declare(&viewer.actor, place.kind, &place.name, read(&values)?).await
    }
    .await
    {
        Ok(_) => {
            let notice = match viewer
                .service
                .privacy_status(&viewer.actor)
                .map_or(0, |status| status.critical)
            {
                0 => "The declaration is saved.".to_owned(),
                critical => format!(
                    "The declaration is saved. Privacy shows {}.",
                    words::count(critical, "critical finding")
                ),
            };
            viewer.done(notice, "/stores").await
        }
        Err(error) => page(&viewer, place, Filled::refused(values, error)),
    }
}

pub async fn retire(viewer: Viewer, At(name): At<Name>) -> Reply {
    viewer.service.retire_node(&viewer.actor, &name).await?;
    viewer.done("The node is off the list.", "/stores").await
}

fn read(values: &Values) -> Result<Declaration, Invalid> {
    Ok(Declaration {
        country: values.required("country")?,
        provider: values.required("provider")?,
        agreement: values.optional("agreement")?,
        backup_location: values.optional("backup_location")?,
        safeguard: values.optional("safeguard")?,
        qualifies: values.has("qualifies"),
    })
}

fn page(viewer: &Viewer, place: Place, filled: Filled) -> Reply {
    let mut countries: Vec<_> =
        Country::all().map(|country| (country.to_string(), country.name())).collect();
    countries.sort_unstable_by_key(|(_, name)| *name);
    let backups = choices(
        Some("Not declared"),
        [("none".to_owned(), "No backups")].into_iter().chain(countries.clone()),
    );
    let has_others = viewer.service.store_names().len() > 1;
    viewer.page(Section::STORES, title_of(&place)).status(filled.status).show(move || {
        let (name, is_store) = (&place.name, place.kind == PlaceKind::Store);
        let actions = view! {
            {(is_store && !place.for_new_tenants)
                .then(|| {
                    view! {
                        <Act action=format!("/stores/{name}/default") text="Use for new tenants" />
                    }
                })}
            {(is_store && has_others)
                .then(|| {
                    view! { <Go href=format!("/stores/{name}/empty") text="Empty this store" /> }
                })}
            {(place.kind == PlaceKind::Node && place.declared)
                .then(|| {
                    view! {
                        <Act action=format!("/nodes/{name}/retire") text="Take off the list" />
                    }
                })}
        };
        let mut facts = Vec::new();
        facts.extend((!place.addresses.is_empty()).then(|| ("Address", place.addresses.join(", ").into_any())));
        if let Some(health) = &place.health {
            facts.extend([("State", state(&place, health)), ("Eviction", eviction(health)), ("Further copies", health.copies().into_any())]);
        }
        view! {
            <Heading title=title_of(&place) trail=Section::STORES.trail()>
                {actions}
            </Heading>
            {(!facts.is_empty())
                .then(|| {
                    view! {
                        <div class="card">
                            <Facts facts />
                        </div>
                    }
                })}
            <Card
                title="Declaration"
                note="A correction is always recorded, even if it puts tenants in breach of their residency rule"
            >
                <div class="padded">
                    <PostForm filled>
                        <div class="row">
                            <Select
                                name="country"
                                label="Country"
                                choices=choices(Some("Choose one"), countries)
                            />
                            <Input
                                name="provider"
                                label="Provider"
                                required=true
                                hint="Who runs the machines."
                            />
                            <Select
                                name="backup_location"
                                label="Backup location"
                                choices=backups
                            />
                        </div>
                        <div class="row">
                            <Input
                                name="agreement"
                                label="Processor agreement"
                                hint="Its reference, or why none is needed."
                            />
                            <Input
                                name="safeguard"
                                label="Transfer safeguard"
                                hint="For a third country, such as standard contractual clauses."
                            />
                        </div>
                        <Choice
                            name="qualifies"
                            label="The provider qualifies under a partial adequacy decision"
                            hint="For example, it is certified under the EU-US Data Privacy Framework."
                        />
                        <Submit text="Save declaration" cancel="/stores" />
                    </PostForm>
                </div>
            </Card>
        }
    })
}
