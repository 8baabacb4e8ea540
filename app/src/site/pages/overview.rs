use ebbgate_model::Right;
use leptos::prelude::*;

use super::secret::FirstCall;
use crate::{
    live::{Home, LiveOverview},
    site::{
        Viewer,
        extract::Asked,
        failure::{Reply, go_to},
        parts::{Downloads, Go, Heading, Ranges},
        sidebar::Section,
    },
    widgets::{Card, Glyph},
};

pub async fn show(viewer: Viewer, asked: Asked) -> Reply {
    if viewer.home() == Home::Portal {
        return go_to("/portal");
    }
    let range = asked.or_default("range");
    let initial = viewer.service.overview(&viewer.actor, range).await?;
    let is_new = initial.tenants == 0 && viewer.actor.may(Right::Administer);
    let command = format!(
        "curl -X PUT {}/v1/tenants/acme \\\n  -H \"Authorization: Bearer $TOKEN\" \\\n  \
         -d '{{\"name\": \"Acme\", \"limits\": [{{\"name\": \"all\", \"limit\": 5, \"window\": \"1m\"}}]}}'",
        viewer.options.public_url
    );
    viewer.page(Section::OVERVIEW, "Overview").live().show(move || {
        view! {
            <Heading title="Overview">
                <Ranges current=range />
                <Downloads path="/exports/usage" what="Export usage" />
            </Heading>
            {is_new
                .then(|| {
                    view! {
                        <div class="beside">
                            <FirstSteps />
                            <FirstCall title="Or with an admin token" command />
                        </div>
                    }
                })}
            <LiveOverview range initial />
        }
    })
}

#[component]
fn FirstSteps() -> impl IntoView {
    view! {
        <Card title="First steps">
            <div class="padded">
                <ol class="steps">
                    <li>"Create a tenant, which is one of your customers, and give it limits."</li>
                    <li>"Issue it an API key, or import the keys that it has."</li>
                    <li>
                        "Make a " <a href="/tokens">"gateway token"</a>
                        " for your backend, which asks Ebbgate about each request."
                    </li>
                </ol>
                <div class="buttons">
                    <Go href="/new-tenant" text="Create tenant" glyph=Glyph::Plus primary=true />
                    <Go href="/import" text="Import CSV" />
                </div>
            </div>
        </Card>
    }
}
