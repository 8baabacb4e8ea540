//! Stores, the database and nodes: where they are, and how they are.

mod declare;
mod empty;

use ebbgate_model::{Jurisdiction, Place, PlaceKind, Right, StoreHealth, words};
use leptos::prelude::*;

use crate::{
    site::{
        Viewer,
        failure::Reply,
        parts::{Heading, List},
        routes::{Routes, Who::Staff},
        sidebar::Section,
        viewer::may,
    },
    widgets::{Badge, Card, Glyph, Tone},
};

pub fn routes() -> Routes {
    Routes::default()
        .get("/stores", Staff, list)
        .form("/stores/{store}", Staff, declare::show, declare::save)
        .post("/stores/{store}/default", Staff, empty::make_default)
        .form("/stores/{store}/empty", Staff, empty::show, empty::submit)
        .form("/database", Staff, declare::show, declare::save)
        .form("/nodes/{node}", Staff, declare::show, declare::save)
        .post("/nodes/{node}/retire", Staff, declare::retire)
}

async fn list(viewer: Viewer) -> Reply {
    let places = viewer.service.places(&viewer.actor).await?;
    viewer.page(Section::STORES, "Stores").show(move || {
        let rows = places.iter().filter_map(|place| Some(health_row(place, place.health.as_ref()?))).collect();
        view! {
            <Heading
                title="Stores"
                note="A node is given its stores with --redis-url and --store, and its name with --node-name"
            />
            <Card title="Locations" note="Declared by the operator">
                <PlaceTable places />
            </Card>
            <Card title="Health" note="What each store says of itself">
                <List
                    label="Health"
                    columns=vec!["Store", "State", "Eviction", "Further copies"]
                    rows
                />
            </Card>
        }
    })
}

fn page_of(place: &Place) -> String {
    match place.kind {
        PlaceKind::Store => format!("/stores/{}", place.name),
        PlaceKind::Database => "/database".to_owned(),
        PlaceKind::Node => format!("/nodes/{}", place.name),
    }
}

fn title_of(place: &Place) -> String {
    words::capitalised(&place.kind.describe(&place.name)["the ".len()..])
}

#[component]
pub fn PlaceTable(places: Vec<Place>) -> impl IntoView {
    let mut columns = vec!["Place", "Country", "Provider", "Jurisdiction"];
    let with_tenants = places.iter().any(|place| place.tenants.is_some());
    columns.extend(with_tenants.then_some(">Tenants"));
    view! {
        <List
            label="Locations"
            columns
            rows=places.iter().map(|place| place_row(place, with_tenants)).collect()
        />
    }
}

fn place_row(place: &Place, with_tenants: bool) -> AnyView {
    let name = match may(Right::Govern) {
        true => view! {
            <a class="name" href=page_of(place)>
                {title_of(place)}
            </a>
        }
        .into_any(),
        false => view! { <span class="strong">{title_of(place)}</span> }.into_any(),
    };
    let holds = match place.kind {
        PlaceKind::Store if place.for_new_tenants => "Counters and 429s; takes new tenants",
        PlaceKind::Store => "Counters and 429s",
        PlaceKind::Database => "Settings, accounts and the audit log",
        PlaceKind::Node => "Decides, in memory",
    };
    let declared = place.declaration.as_ref();
    let country = declared.map(|declared| {
        let backups =
            declared.countries().nth(1).map(|country| format!("Backups in {}", country.name()));
        view! {
            <span class="name">
                <span class="country">{declared.country.to_string()}</span>
                {declared.country.name()}
            </span>
            <div class="faint small">{backups}</div>
        }
    });
    let (tone, glyph) = match place.jurisdiction {
        None => (Tone::Near, Glyph::Warning),
        Some(Jurisdiction::Third) => (Tone::Accent, Glyph::Pin),
        Some(_) => (Tone::Plain, Glyph::Pin),
    };
    let safeguard = declared
        .and_then(|declared| declared.safeguard.as_ref())
        .map(|safeguard| view! { <div class="faint small typed">{safeguard.to_string()}</div> });
    let tenants = with_tenants.then(|| {
        view! {
            <td class="end" data-label=place.tenants.map(|_| "Tenants")>
                {place.tenants.map(words::number)}
            </td>
        }
    });
    view! {
        <tr>
            <th scope="row">{name}<div class="faint small">{holds}</div></th>
            <td>{country}</td>
            <td class="soft typed">{declared.map(|declared| declared.provider.to_string())}</td>
            <td>
                <Badge
                    tone
                    glyph
                    text=place.jurisdiction.map_or("Undeclared", Jurisdiction::title)
                />
                {safeguard}
            </td>
            {tenants}
        </tr>
    }
    .into_any()
}

fn state(place: &Place, health: &StoreHealth) -> AnyView {
    match (health.answering, place.leaving) {
        (false, _) => {
            view! { <Badge tone=Tone::Exhausted glyph=Glyph::Stop text="Not answering" /> }
        }
        (_, 0) => view! { <Badge tone=Tone::Ok glyph=Glyph::Tick text="Answering" /> },
        (_, leaving) => view! {
            <Badge
                tone=Tone::Near
                glyph=Glyph::Hourglass
                text=format!("{} leaving", words::count(leaving, "tenant"))
            />
        },
    }
    .into_any()
}

fn eviction(health: &StoreHealth) -> AnyView {
    match (health.evicts(), &health.eviction_policy) {
        (Some(policy), _) => view! { <Badge tone=Tone::Exhausted glyph=Glyph::Stop text=policy /> },
        (None, Some(_)) => view! { <Badge tone=Tone::Ok glyph=Glyph::Tick text="Never evicts" /> },
        (None, None) => view! { <Badge tone=Tone::Near glyph=Glyph::Warning text="Unknown" /> },
    }
    .into_any()
}

fn health_row(place: &Place, health: &StoreHealth) -> AnyView {
    view! {
        <tr>
            <th scope="row">
                <span class="strong">{place.name.to_string()}</span>
                <div class="faint small">{health.software.clone()}</div>
            </th>
            <td>{state(place, health)}</td>
            <td>{eviction(health)}</td>
            <td class="soft">{health.copies()}</td>
        </tr>
    }
    .into_any()
}
