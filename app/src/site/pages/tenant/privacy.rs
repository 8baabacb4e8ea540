//! Where a tenant's data is held and for how long, and for the staff the settings behind that.

use ebbgate_model::{Day, Invalid, Report, Residency, Right, Stay, TenantPrivacy};
use leptos::prelude::*;

use super::{Tab, Visit};
use crate::{
    form::Values,
    site::{
        extract::{Asked, Posted},
        failure::Reply,
        fields::{Filled, Hidden, Input, PostForm, Select, Submit, choices, opened_at},
        pages::{
            confirm::Confirmation,
            privacy::{ContactFields, Findings, HeldTable, LifeFields, read_lives, with_lives},
            stores::PlaceTable,
        },
        parts::{Downloads, Go, List},
        sidebar::Section,
        viewer::may,
    },
    widgets::{Card, Glyph, Time},
};

const LIVES: &str = "retention.";

pub async fn show(visit: Visit, asked: Asked) -> Reply {
    let TenantPrivacy { store, residency, retention, controller } = visit.tenant.settings.privacy();
    let values = Values::default()
        .with("revision", visit.tenant.revision)
        .with_optional("store", store)
        .with_optional("residency", residency)
        .with_contact("controller", &controller.unwrap_or_default());
    page(
        &visit,
        asked.0.optional("on")?,
        Filled::new(with_lives(values, LIVES, &retention.unwrap_or_default())),
    )
    .await
}

pub async fn save(visit: Visit, Posted(values): Posted) -> Reply {
    let viewer = &visit.viewer;
    let save = async {
        viewer
            .service
            .change_tenant_privacy(
                &viewer.actor,
                &visit.tenant.slug,
                read(&values)?,
                opened_at(&values)?,
            )
            .await
    };
    match save.await {
        Ok(tenant) => {
            let notice = match (
                tenant.settings.store == visit.tenant.settings.store,
                tenant.moving_from,
            ) {
                (true, _) => "The privacy settings are saved.",
                (false, None) => {
                    "The tenant has moved, and nothing of it is left in the old store."
                }
                (false, Some(_)) => {
                    "The tenant has switched stores. Its remaining entries follow by themselves."
                }
            };
            viewer.done(notice, &visit.path("/privacy")).await
        }
        Err(error) => page(&visit, None, Filled::refused(values, error)).await,
    }
}

pub async fn confirm_rotation(visit: Visit) -> Reply {
    let confirmation = Confirmation {
        section: Section::TENANTS,
        question: format!("Rotate the pseudonym secret of {}?", visit.tenant.settings.name),
        consequence: "Everyone gets a new pseudonym. Every counter per address, user or account restarts from zero, lockouts and blocks \
                      end, known devices become unknown, and the 429s that name a person are deleted. Quotas of the tenant and its keys stay."
            .to_owned(),
        button: "Rotate secret",
        back: visit.path("/privacy"),
    };
    confirmation.ask(&visit.viewer, Filled::default())
}

pub async fn rotate(visit: Visit) -> Reply {
    visit.viewer.service.rotate_secret(&visit.viewer.actor, &visit.tenant.slug, true).await?;
    visit.viewer.done("The secret is rotated.", &visit.path("/privacy")).await
}

fn read(values: &Values) -> Result<TenantPrivacy, Invalid> {
    Ok(TenantPrivacy {
        store: values.optional("store")?,
        residency: Some(Residency(values.words("residency")?)),
        retention: Some(read_lives(values, LIVES)?),
        controller: Some(values.contact("controller")?),
    })
}

async fn page(visit: &Visit, on: Option<Day>, filled: Filled) -> Reply {
    let (service, actor, slug) = (&visit.viewer.service, &visit.viewer.actor, &visit.tenant.slug);
    let Report { retention, locations, findings, .. } = service.privacy(actor, Some(slug)).await?;
    let stays = service.stays(actor, slug, on).await?;
    let settings = match actor.may(Right::Govern) {
        true => Some((
            service.retention(actor, None).await?,
            choices(None, service.store_names().iter().map(|name| (name, name))),
        )),
        false => None,
    };
    let rule = visit.tenant.settings.residency.as_ref().filter(|rule| !rule.0.is_empty());
    let rule = rule.map_or("No residency rule is set".to_owned(), |rule| {
        format!("The residency rule allows {rule}")
    });
    let (path, query, rotation) = (
        visit.export("report"),
        Values::default().with("tenant", slug),
        visit.path("/rotate-secret"),
    );
    visit.show(Tab::PRIVACY, filled.status, move || {
        let printable = query.clone().with("format", "html").link(&path);
        let form = settings.map(|(otherwise, stores)| view! {
            <PostForm filled>
                <Hidden name="revision" />
                <Card title="Placement">
                    <div class="padded row">
                        <Input
                            name="residency"
                            label="Residency rule"
                            hint="Countries such as DE, and the groups EEA and ADEQUATE. Empty for anywhere."
                        />
                        <Select
                            name="store"
                            label="Store"
                            choices=stores
                            hint="Another one moves the tenant there with its budgets, lockouts and 429s, and deletes them here."
                        />
                    </div>
                </Card>
                <Card
                    title="Shorter retention"
                    note="It applies at once, and what is older is deleted for good"
                >
                    <div class="padded">
                        <LifeFields prefix=LIVES otherwise />
                    </div>
                </Card>
                <Card title="Controller" note="For the record, if you act as a processor">
                    <div class="padded">
                        <ContactFields party="controller" label="Controller" />
                    </div>
                </Card>
                <Submit text="Save privacy settings" />
            </PostForm>
        });
        view! {
            <div class="toolbar">
                <Go href=printable text="Compliance report" glyph=Glyph::Log primary=true />
                <Downloads path query what="Export the report" />
                {may(Right::Administer)
                    .then(|| {
                        view! {
                            <Go href=rotation text="Rotate pseudonym secret" glyph=Glyph::Rotate />
                        }
                    })}
            </div>
            <Card
                title="Where the data is held"
                note=format!("As declared by the operator. {rule}")
            >
                <PlaceTable places=locations />
            </Card>
            <Card
                title="What is held, and for how long"
                note="End users appear only as pseudonyms. Counted by the last hourly check"
            >
                <HeldTable classes=retention />
            </Card>
            {(!findings.is_empty())
                .then(|| {
                    view! {
                        <Card title="Open findings">
                            <Findings findings />
                        </Card>
                    }
                })}
            <History stays on />
            {form}
        }
    })
}

#[component]
fn History(stays: Vec<Stay>, on: Option<Day>) -> impl IntoView {
    let row = |stay: Stay| {
        view! {
            <tr>
                <th scope="row" class="strong">
                    {stay.store.to_string()}
                </th>
                <td class="soft" data-label="From">
                    <Time at=stay.from />
                </td>
                <td class="soft" data-label="Until">
                    {stay.until.map_or("Now".into_any(), |at| view! { <Time at /> }.into_any())}
                </td>
                <td class="typed">
                    {stay.declaration.as_ref().map_or("Undeclared".to_owned(), ToString::to_string)}
                    {stay
                        .corrected_to
                        .as_ref()
                        .map(|later| {
                            view! {
                                <div class="faint small">
                                    {format!("Later declared as {later}")}
                                </div>
                            }
                        })}
                </td>
            </tr>
        }
        .into_any()
    };
    let rows = stays.into_iter().rev().map(row).collect();
    view! {
        <Card title="Where it has been">
            <div class="padded">
                <PostForm filled=Filled::new(Values::default().with_optional("on", on)) filter=true>
                    <Input name="on" label="On the day (UTC)" kind="date" />
                    <div class="buttons">
                        <button class="button">"Show"</button>
                    </div>
                </PostForm>
            </div>
            <List
                label="History"
                columns=vec!["Store", "From", "Until", "Declared then"]
                rows
                empty="On that day, no store held data of this tenant."
            />
        </Card>
    }
}
