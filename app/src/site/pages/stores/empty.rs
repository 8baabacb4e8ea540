//! Where tenants go: the store for new ones, and moving all of a store's.

use ebbgate_model::{Name, PlaceKind, words};
use leptos::prelude::*;

use crate::site::{
    Viewer,
    extract::{At, Posted},
    failure::Reply,
    fields::{Filled, PostForm, Select, Submit, choices},
    parts::Heading,
    sidebar::Section,
};

pub async fn make_default(viewer: Viewer, At(store): At<Name>) -> Reply {
    viewer.service.set_default_store(&viewer.actor, &store).await?;
    viewer.done(format!("New tenants go to the store {store}."), "/stores").await
}

pub async fn show(viewer: Viewer, At(store): At<Name>) -> Reply {
    page(&viewer, store, Filled::default()).await
}

pub async fn submit(viewer: Viewer, At(store): At<Name>, Posted(values): Posted) -> Reply {
    match async { viewer.service.empty_store(&viewer.actor, &store, &values.required("to")?).await }
        .await
    {
        Ok(place) if place.leaving == 0 => {
            viewer.done(format!("The store {store} is empty."), "/stores").await
        }
        Ok(_) => viewer
            .done(
                "The tenants have switched stores. Their remaining entries follow by themselves.",
                "/stores",
            )
            .await,
        Err(error) => page(&viewer, store, Filled::refused(values, error)).await,
    }
}

async fn page(viewer: &Viewer, store: Name, filled: Filled) -> Reply {
    let tenants =
        viewer.service.place(&viewer.actor, PlaceKind::Store, &store).await?.tenants.unwrap_or(0);
    let others = viewer
        .service
        .store_names()
        .into_iter()
        .filter(|other| *other != store)
        .map(|other| (other.clone(), other));
    let (title, choices) = (format!("Empty the store {store}?"), choices(None, others));
    let consequence = format!(
        "It has {}. They move with their budgets, lockouts and 429s, and what was here is deleted. Checks go on meanwhile, and \
         none is admitted beyond a limit. If one tenant's residency rule does not allow the other store, none moves.",
        words::count(tenants, "tenant")
    );
    viewer.page(Section::STORES, &title).status(filled.status).show(move || {
        view! {
            <Heading title trail=Section::STORES.trail() />
            <div class="card padded narrow">
                <PostForm filled>
                    <p>{consequence}</p>
                    <Select name="to" label="The other store" choices />
                    <Submit text="Move all tenants" danger=true cancel="/stores" />
                </PostForm>
            </div>
        }
    })
}
