//! What the portal's first page shows of the keys, and of where the data is.

use ebbgate_model::{DataClass, Declaration, Key, PageRequest, Retention, words};
use leptos::prelude::*;

use super::Visit;
use crate::{
    site::{Failure, pages::credentials::Credential, parts::List},
    widgets::{Card, Glyph, Icon, More},
};

const KEYS_SHOWN: usize = 3;

pub async fn load(visit: &Visit) -> Result<impl FnOnce() -> AnyView + use<>, Failure> {
    let (service, actor, slug) = (&visit.viewer.service, &visit.viewer.actor, &visit.tenant.slug);
    let keys = service.keys(actor, slug, &PageRequest::first(KEYS_SHOWN)).await?.items;
    let declared = service.stays(actor, slug, None).await?.pop().and_then(|stay| stay.declaration);
    let retention = service.retention(actor, Some(slug)).await?;
    let more = |text, href: &str| view! { <More text href=href.to_owned() /> }.into_any();
    Ok(move || {
        view! {
            <div class="beside">
                <Card title="Newest API keys" actions=more("All keys", "/portal/keys")>
                    <List
                        label="Newest API keys"
                        columns=vec!["Name", "Last used", "Status"]
                        rows=keys.iter().map(row).collect()
                        empty="No keys yet."
                    />
                </Card>
                <Card title="Where your data is held" actions=more("Details", "/portal/privacy")>
                    <Whereabouts declared retention />
                </Card>
            </div>
        }
        .into_any()
    })
}

fn row(key: &Key) -> AnyView {
    let credential = Credential::from(key);
    view! {
        <tr>
            <th scope="row">
                <a class="name" href=format!("/portal/keys/{}", key.id)>
                    {key.name.to_string()}
                </a>
            </th>
            <td class="soft" data-label="Last used">
                {credential.last_use()}
            </td>
            <td>{credential.badges()}</td>
        </tr>
    }
    .into_any()
}

#[component]
fn Whereabouts(declared: Option<Declaration>, retention: Retention) -> impl IntoView {
    let place = match declared {
        Some(Declaration { country, provider, .. }) => view! {
            <p class="strong">
                <span class="country">{country.to_string()}</span>
                " "
                {country.name()}
            </p>
            <p class="soft typed">{format!("Hosted by {provider}, as declared by the operator")}</p>
        }
        .into_any(),
        None => view! { <p>"The operator has not declared a location."</p> }.into_any(),
    };
    let [addresses, denials] =
        [DataClass::Ip, DataClass::Denials].map(|class| words::exactly(retention.of(class)));
    view! {
        <div class="padded stack">
            <div>{place}</div>
            <p class="soft">
                <Icon glyph=Glyph::Hourglass />
                {format!(
                    " IP counters are forgotten within {addresses}, and 429s within {denials}.",
                )}
            </p>
        </div>
    }
}
