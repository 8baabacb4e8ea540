//! For support: why one address, account or user is being refused. What is typed goes into no URL.

use std::collections::BTreeSet;

use ebbgate_model::{Explanation, Invalid, Name, Right};
use ebbgate_service::Error;
use leptos::prelude::*;

use super::{
    held::{Held, SubjectFields, blank_subject, read_subject},
    tenants::{TenantInput, slugs},
};
use crate::{
    form::Values,
    site::{
        Viewer,
        extract::{Asked, Posted},
        failure::Reply,
        fields::{Filled, PostForm, Submit},
        parts::Heading,
        sidebar::Section,
        viewer::may,
    },
    widgets::{Notice, Tone},
};

pub async fn show(viewer: Viewer, asked: Asked) -> Reply {
    page(&viewer, Filled::new(blank_subject().with_optional("tenant", asked.get("tenant"))), None)
        .await
}

pub async fn submit(viewer: Viewer, Posted(values): Posted) -> Reply {
    let explain = async {
        viewer
            .service
            .explain(&viewer.actor, values.optional("tenant")?.as_ref(), read_subject(&values)?)
            .await
    };
    match explain.await {
        Ok(explanation) => page(&viewer, Filled::new(values), Some(explanation)).await,
        Err(Error::NotFound(_)) => {
            page(&viewer, Filled::refused(values, Invalid::new("tenant", "does not exist")), None)
                .await
        }
        Err(error) => page(&viewer, Filled::refused(values, error), None).await,
    }
}

async fn page(viewer: &Viewer, filled: Filled, explanation: Option<Explanation>) -> Reply {
    let (slugs, typed) = (slugs(viewer).await?, filled.values.clone());
    viewer.page(Section::DENIALS, "Why is someone refused?").status(filled.status).show(move || {
        view! {
            <Heading
                title="Why is someone refused?"
                trail=Section::DENIALS.trail()
                note="The audit log records that you looked, and not for whom"
            />
            <div class="card padded">
                <PostForm filled action="/look-up">
                    <SubjectFields />
                    <TenantInput slugs />
                    <Submit text="Look up" />
                </PostForm>
            </div>
            {explanation.map(|explanation| answer(explanation, &typed))}
        }
    })
}

fn answer(Explanation { counters, denials }: Explanation, typed: &Values) -> AnyView {
    let refusing: BTreeSet<_> = counters
        .iter()
        .filter(|held| held.refuses_until.is_some())
        .map(|held| held.tenant.clone())
        .collect();
    let verdict = match counters.first().filter(|held| held.refuses_until.is_some()) {
        Some(held) => view! {
            <Notice
                tone=Tone::Near
                text=format!("They are being refused at {}: {}.", held.tenant, held.detail)
            />
        },
        None => view! {
            <Notice
                tone=Tone::Ok
                text="No counter or block of theirs is refusing them now. A limit on the whole tenant or on a key still can."
            />
        },
    };
    let (field, identifier) = (typed.text("kind").to_owned(), typed.text("identifier").to_owned());
    let remedies = refusing
        .into_iter()
        .filter(|slug| may(Right::Administer) && *slug != Name::SIGN_IN)
        .map(|slug| {
            view! {
                <form method="post" action=format!("/tenants/{slug}/controls")>
                    <input type="hidden" name=field.clone() value=identifier.clone() />
                    <input type="hidden" name="for" value="1h" />
                    <button class="button" name="action" value="open">
                        {format!("Reset or unblock at {slug}")}
                    </button>
                </form>
            }
        });
    let remedies: Vec<_> = remedies.collect();
    view! {
        {verdict}
        {(!remedies.is_empty()).then(|| view! { <div class="buttons">{remedies}</div> })}
        <Held counters denials />
    }
    .into_any()
}
