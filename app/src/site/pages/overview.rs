use leptos::prelude::*;

use crate::{
    live::LiveOverview,
    site::{
        Viewer,
        failure::Reply,
        frame::{AddLink, Heading, Section},
    },
    widgets::Card,
};

pub async fn show(viewer: Viewer) -> Reply {
    let initial = viewer.service.overview(&viewer.actor).await?;
    let welcome = (initial.tenants == 0).then_some(FirstSteps);
    viewer.page(Section::Overview, "Overview").live().show(move || {
        view! {
            <Heading title="Overview" />
            {welcome.map(|steps| steps())}
            <LiveOverview initial />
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
                    <li>"Issue it an API key."</li>
                    <li>
                        "Make a " <a href="/tokens">"gateway token"</a>
                        " for your backend, which asks Ebbgate about each request."
                    </li>
                </ol>
                <AddLink href="/new-tenant" text="Create tenant" primary=true />
            </div>
        </Card>
    }
}
