//! The live list of denials and its filter, for all tenants or one.

use ebbgate_model::{DenialFilter, DenialList, Invalid, Name, PageRequest};
use ebbgate_service::{Error, Result};
use leptos::prelude::*;

use super::tenants::{TenantInput, slugs};
use crate::{
    form::Values,
    live::{Home, LiveDenials},
    site::{
        Failure, Viewer,
        extract::{Asked, page_at},
        failure::Reply,
        fields::{Filled, Input, PostForm, Select, choices},
        parts::{Downloads, Go, Heading},
        sidebar::Section,
    },
    widgets::Glyph,
};

pub async fn show(viewer: Viewer, asked: Asked) -> Reply {
    let listing = Listing::load(&viewer, None, &asked).await?;
    viewer.page(Section::DENIALS, "Denials").status(listing.filled.status).show(move || {
        let note =
            "All tenants: the newest of the 24 last refused. Choose a tenant to go further back";
        let note = if listing.slug.is_none() { note } else { "" };
        view! {
            <Heading title="Denials" note>
                <Go href="/look-up" text="Why is someone refused?" glyph=Glyph::Search />
                <Downloads path="/exports/denials" query=asked.0 />
            </Heading>
            {listing.view()}
        }
    })
}

pub fn read_filter(query: &Values) -> Result<DenialFilter, Invalid> {
    let kind = query.text("kind");
    Ok(DenialFilter {
        key: query.optional("key")?,
        limit: query.optional("limit")?,
        route: Some(query.text("route").trim().to_owned()).filter(|route| !route.is_empty()),
        shadow: ["shadow", "refused"].contains(&kind).then_some(kind == "shadow"),
        logins: (kind == "logins").then_some(true),
        from: query.time("from")?,
        to: query.time("to")?,
    })
}

/// What the page shows, and its island keeps showing.
pub async fn filtered_denials(
    viewer: &Viewer,
    slug: Option<&Name>,
    query: &Values,
    cursor: Option<String>,
) -> Result<DenialList> {
    viewer.service.denial_page(&viewer.actor, slug, &read_filter(query)?, &page_at(cursor)).await
}

pub struct Listing {
    pub filled: Filled,
    slug: Option<Name>,
    /// Offered where the page is not one tenant's.
    tenants: Option<Vec<String>>,
    keys: Vec<(String, String)>,
    limits: Vec<String>,
    /// None if the filter cannot be read.
    list: Option<DenialList>,
    home: Home,
}

impl Listing {
    pub async fn load(
        viewer: &Viewer,
        fixed: Option<&Name>,
        asked: &Asked,
    ) -> Result<Self, Failure> {
        let Viewer { service, actor, .. } = viewer;
        let tenants = if fixed.is_none() { Some(slugs(viewer).await?) } else { None };
        let query = asked.0.clone();
        let mut listing = Self {
            filled: Filled::new(query.clone()),
            slug: None,
            tenants,
            keys: Vec::new(),
            limits: Vec::new(),
            list: None,
            home: viewer.home(),
        };
        let read = async {
            listing.slug =
                fixed.cloned().map_or_else(|| query.optional("tenant"), |slug| Ok(Some(slug)))?;
            if let Some(slug) = &listing.slug {
                let keys = service.key_names(actor, slug, &PageRequest::first(1000)).await?;
                listing.keys = choices(Some("Any"), keys);
                listing.limits = service
                    .inherited_limits(actor, slug, true)
                    .await?
                    .iter()
                    .map(|limit| limit.name.to_string())
                    .collect();
            }
            filtered_denials(viewer, listing.slug.as_ref(), &query, asked.get("cursor")).await
        };
        match read.await {
            Ok(list) => listing.list = Some(list),
            Err(Error::NotFound(_)) => {
                listing.filled = Filled::refused(query, Invalid::new("tenant", "does not exist"))
            }
            Err(error) => listing.filled = Filled::refused(query, error),
        }
        Ok(listing)
    }

    pub fn view(self) -> AnyView {
        let Self { filled, slug, tenants, keys, limits, list, home } = self;
        let (query, cursor) = (
            (*filled.values).clone().without("cursor"),
            filled.values.all("cursor").next().map(str::to_owned),
        );
        let (filter, kinds) = (
            query.query(),
            [("refused", "Refused"), ("shadow", "Shadow only"), ("logins", "Logins only")],
        );
        let clear = (!filter.is_empty()).then(|| view! { <Go href="?" text="Clear" /> });
        view! {
            <div class="card padded">
                <PostForm filled filter=true>
                    {tenants.map(|slugs| view! { <TenantInput slugs /> })}
                    {(!keys.is_empty())
                        .then(|| view! { <Select name="key" label="API key" choices=keys /> })}
                    <Input name="limit" label="Limit" suggestions=limits />
                    <Input name="route" label="Route pattern has" />
                    <Select name="kind" label="Kind" choices=choices(Some("Any"), kinds) />
                    <Input name="from" label="From" kind="datetime-local" />
                    <Input name="to" label="To" kind="datetime-local" />
                    <div class="buttons">
                        <button class="button primary">"Filter"</button>
                        {clear}
                    </div>
                </PostForm>
            </div>
            {list.map(|initial| view! { <LiveDenials slug filter cursor home initial /> })}
        }
        .into_any()
    }
}
