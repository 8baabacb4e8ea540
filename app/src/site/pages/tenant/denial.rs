//! One 429: why it happened, and what can be done about it.

use ebbgate_model::{
    Denial, DenialBlock, DenialId, Name, NamedDenial, Per, Right, Span, Timestamp, words,
};
use leptos::prelude::*;
use serde::Deserialize;

use super::{Tab, Visit, Whose, advice::Advice};
use crate::{
    form::Values,
    live::People,
    site::{
        extract::{At, Posted},
        failure::Reply,
        fields::{Filled, Input, PostForm, Select, choices},
        parts::{Facts, Go},
        viewer::may,
    },
    widgets::{Card, Notice, Time, Tone},
};

#[derive(Deserialize)]
pub struct Which {
    denial: DenialId,
}

pub async fn show(visit: Visit, At(Which { denial }): At<Which>) -> Reply {
    page(&visit, denial, Filled::new(Values::default().with("for", "1h"))).await
}

pub async fn act(
    visit: Visit,
    At(Which { denial: id }): At<Which>,
    Posted(values): Posted,
) -> Reply {
    let (service, actor, slug) = (&visit.viewer.service, &visit.viewer.actor, &visit.tenant.slug);
    let act = async {
        match values.text("action") {
            "block" => {
                let request = DenialBlock {
                    subject: values.required("subject")?,
                    duration: values.required("for")?,
                };
                service.block_denied(actor, slug, id, request).await.map(|_| "They are blocked.")
            }
            "unblock" => service
                .unblock_denied(actor, slug, id, values.required("subject")?)
                .await
                .map(|()| "Any block on them is lifted."),
            _ => service.reset_denial(actor, slug, id).await.map(|_| "The counter is reset."),
        }
    };
    match act.await {
        Ok(notice) => visit.viewer.done(notice, &visit.path(&format!("/denials/{id}"))).await,
        Err(error) => page(&visit, id, Filled::refused(values, error)).await,
    }
}

/// From the list of lockouts, which has the dashboard's own too.
pub async fn unlock(Whose(viewer, slug): Whose, At(Which { denial }): At<Which>) -> Reply {
    viewer.service.reset_denial(&viewer.actor, &slug, denial).await?;
    let list = if slug == Name::SIGN_IN {
        "/logins".to_owned()
    } else {
        format!("/tenants/{slug}/logins")
    };
    viewer.done("That lockout is lifted.", &list).await
}

async fn page(visit: &Visit, id: DenialId, filled: Filled) -> Reply {
    let (NamedDenial { key, denial, .. }, until) =
        visit.viewer.service.denial(&visit.viewer.actor, &visit.tenant.slug, id).await?;
    let (base, in_portal) = (visit.path(""), visit.in_portal());
    visit.show(Tab::DENIALS, filled.status, move || {
        let key = denial.key.zip(key).map(|(id, name)| {
            view! {
                <a class="typed" href=format!("{base}/keys/{id}")>
                    {name.to_string()}
                </a>
            }
            .into_any()
        });
        let facts = [
            Some(("Time", view! { <Time at=denial.at /> }.into_any())),
            Some(("Limit", view! { <code>{denial.limit.to_string()}</code> }.into_any())),
            key.map(|key| ("API key", key)),
            denial
                .route
                .clone()
                .map(|route| ("Route pattern", view! { <code>{route}</code> }.into_any())),
            denial
                .people()
                .next()
                .map(|_| ("Pseudonyms", view! { <People denial=denial.clone() /> }.into_any())),
            Some(("Forgotten", view! { <Time at=denial.expires_at /> }.into_any())),
        ];
        let (title, explanation) = (denial.detail.clone(), explanation(&denial, until));
        view! {
            <Card title>{explanation}<Facts facts=facts.into_iter().flatten().collect() /></Card>
            {may(Right::Administer).then(|| view! { <Remedies denial base filled /> })}
            {in_portal.then(Advice)}
        }
    })
}

fn explanation(denial: &Denial, until: Option<Timestamp>) -> AnyView {
    let wait = words::roughly(Span::seconds(denial.retry_after));
    let then = match denial {
        Denial { shadow: true, .. } => {
            "This shadow limit had no room. It refuses nothing, so the request went ahead."
                .to_owned()
        }
        Denial { limit, .. } if *limit == Name::PAUSED => {
            format!("A worker reported this, and all were paused for {wait}.")
        }
        Denial { limit, .. } if *limit == Name::BLOCKED => {
            format!("An administrator had blocked the caller, who was told to come back in {wait}.")
        }
        _ => format!(
            "This limit had no room. Nothing was charged, and the caller was told to come back in {wait}."
        ),
    };
    match until.map(|until| words::roughly(expect_context::<Timestamp>().until(until))) {
        Some(left) => view! { <Notice tone=Tone::Near text=format!("{then} It stays that way for another {left}.") /> },
        None => view! { <Notice tone=Tone::Accent text=format!("{then} That is over now.") /> },
    }
    .into_any()
}

#[component]
fn Remedies(denial: Denial, base: String, filled: Filled) -> impl IntoView {
    let (name, is_block) = (&denial.limit, denial.limit == Name::BLOCKED);
    let editor = match (&denial.account, denial.key) {
        _ if *name == Name::PAUSED => Vec::new(),
        (Some(_), _) => vec![("Change the login limit", format!("{base}/login-limits"))],
        (None, key) => [("Override for the tenant", format!("{base}/limits"))]
            .into_iter()
            .chain(key.map(|id| ("Override for this key", format!("{base}/keys/{id}/limits"))))
            .collect(),
    };
    let overrides: Vec<_> = editor
        .into_iter()
        .map(|(text, list)| view! { <Go href=format!("{list}/editor?edit={name}") text /> })
        .collect();
    let people = choices(
        None,
        denial.people().map(|(per, _): (Per, _)| (per, words::capitalised(per.noun()))),
    );
    let blocking =
        move || {
            (!people.is_empty()).then(|| view! {
                <Card title="Block" note="Refuses every check and login of theirs at this tenant">
                    <div class="padded stack">
                        <div class="row">
                            <Select name="subject" label="Whom" choices=people />
                            <Input
                                name="for"
                                label="Duration"
                                hint="Such as 1h, and at most their class's retention."
                            />
                        </div>
                        <div class="buttons">
                            <button class="button danger" name="action" value="block">
                                "Block"
                            </button>
                            <button class="button" name="action" value="unblock">
                                "Unblock"
                            </button>
                        </div>
                    </div>
                </Card>
            })
        };
    view! {
        <PostForm filled>
            // The first submit button is the one that Enter would press; here no action is the obvious one.
            <button hidden disabled></button>
            {(!is_block)
                .then(|| {
                    view! {
                        <Card
                            title="Let them through"
                            note="A reset gives this one counter its budget back, and lifts its penalty, lockout or pause"
                        >
                            <div class="padded buttons">
                                <button class="button" name="action" value="reset">
                                    "Reset the counter"
                                </button>
                                {overrides}
                            </div>
                        </Card>
                    }
                })}
            {blocking()}
        </PostForm>
    }
}
