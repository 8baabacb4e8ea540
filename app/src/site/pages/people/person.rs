//! One account, as those who manage it see it.

use axum::{http::header, response::IntoResponse};
use ebbgate_model::{AccountId, Member, Right, Role};
use leptos::prelude::*;

use super::{badges, last_sign_in, list_of, role_of, section, show_link};
use crate::{
    form::Values,
    site::{
        Viewer,
        extract::{At, Posted},
        failure::{Reply, go_to},
        fields::{Filled, Hidden, PostForm, Select, Submit, choices},
        pages::{confirm::Confirmation, secret},
        parts::{Facts, Go, Heading},
        routes::{Routes, Who},
        viewer::may,
    },
    widgets::{Card, Glyph, Time},
};

pub fn routes(reads: Who, manages: Who, removes: Who) -> Routes {
    let routes = Routes::default()
        .get("", reads, show)
        .post("", manages, change_role)
        .post("/link", manages, issue_link)
        .form("/delete", removes, confirm_delete, delete);
    match reads {
        Who::Staff => routes
            .get("/export", reads, async |viewer: Viewer, At(id)| download(&viewer, id).await)
            .form("/second-factor", manages, confirm_removal, remove_second_factor),
        _ => routes,
    }
}

pub async fn download(viewer: &Viewer, id: AccountId) -> Reply {
    let json =
        serde_json::to_string_pretty(&viewer.service.export_member(&viewer.actor, id).await?)?;
    let file = format!("attachment; filename=\"{}\"", viewer.service.file_name("account", "json"));
    Ok((
        [
            (header::CONTENT_TYPE, "application/json".to_owned()),
            (header::CONTENT_DISPOSITION, file),
        ],
        json,
    )
        .into_response())
}

async fn show(viewer: Viewer, At(id): At<AccountId>) -> Reply {
    let member = viewer.service.member(&viewer.actor, id).await?;
    let filled = Filled::new(Values::default().with("role", member.role));
    page(&viewer, member, filled)
}

async fn change_role(viewer: Viewer, At(id): At<AccountId>, Posted(values): Posted) -> Reply {
    let member = viewer.service.member(&viewer.actor, id).await?;
    match async { viewer.service.change_role(&viewer.actor, id, values.required("role")?).await }
        .await
    {
        Ok(_) => {
            viewer
                .done(
                    "The role is changed, also in their open sessions.",
                    &list_of(&viewer, member.tenant.as_ref()),
                )
                .await
        }
        Err(error) => page(&viewer, member, Filled::refused(values, error)),
    }
}

async fn issue_link(viewer: Viewer, At(id): At<AccountId>, Posted(values): Posted) -> Reply {
    let member = viewer.service.member(&viewer.actor, id).await?;
    if secret::is_resent(&viewer, &values).await? {
        return go_to(&list_of(&viewer, member.tenant.as_ref()));
    }
    let link = viewer.service.issue_link(&viewer.actor, id, &viewer.options.public_url).await?;
    secret::mark_used(&viewer, &values).await?;
    show_link(&viewer, link, member.tenant.as_ref())
}

fn confirmation(
    viewer: &Viewer,
    member: &Member,
    question: &str,
    consequence: &str,
    button: &'static str,
) -> Confirmation {
    let section = section(viewer);
    let (question, back) =
        (format!("{question} {}?", member.email), format!("{}/{}", section.path, member.id));
    Confirmation { section, question, consequence: consequence.to_owned(), button, back }
}

fn deletion(viewer: &Viewer, member: &Member) -> Confirmation {
    let consequence = "They are signed out at once, and their address and password are deleted. The audit log keeps \
                       the account's id, which then stands for nobody. Keys and tokens that they made keep working.";
    confirmation(viewer, member, "Delete the account", consequence, "Delete account")
}

async fn confirm_delete(viewer: Viewer, At(id): At<AccountId>) -> Reply {
    deletion(&viewer, &viewer.service.member(&viewer.actor, id).await?)
        .ask(&viewer, Filled::default())
}

async fn delete(viewer: Viewer, At(id): At<AccountId>) -> Reply {
    let member = viewer.service.member(&viewer.actor, id).await?;
    match viewer.service.remove_member(&viewer.actor, id).await {
        Ok(()) if id == viewer.member.id => go_to("/sign-in"),
        Ok(()) => {
            viewer.done("The account is deleted.", &list_of(&viewer, member.tenant.as_ref())).await
        }
        Err(error) => {
            deletion(&viewer, &member).ask(&viewer, Filled::refused(Values::default(), error))
        }
    }
}

async fn confirm_removal(viewer: Viewer, At(id): At<AccountId>) -> Reply {
    let member = viewer.service.member(&viewer.actor, id).await?;
    let consequence = "Their password alone then signs them in, until they set up a new one. Be sure that it is they who asked.";
    confirmation(
        &viewer,
        &member,
        "Remove the second factor of",
        consequence,
        "Remove second factor",
    )
    .ask(&viewer, Filled::default())
}

async fn remove_second_factor(viewer: Viewer, At(id): At<AccountId>) -> Reply {
    viewer.service.remove_second_factor(&viewer.actor, id).await?;
    viewer.done("The second factor is removed.", &format!("/people/{id}")).await
}

fn page(viewer: &Viewer, member: Member, filled: Filled) -> Reply {
    let (section, once) = (section(viewer), Filled::new(secret::fresh_form(viewer)));
    let trail = vec![(section.name.to_owned(), list_of(viewer, member.tenant.as_ref()))];
    let manages = viewer.actor.may(viewer.actor.tenant.map_or(Right::Administer, Right::Manage));
    viewer.page(section, member.email.to_string()).status(filled.status).show(move || {
        let page = format!("{}/{}", section.path, member.id);
        let link = |applies: bool, rest: &str, text| {
            applies.then(|| view! { <Go href=format!("{page}/{rest}") text /> })
        };
        let export = may(Right::Govern).then(
            || view! { <Go href=format!("{page}/export") text="Export" glyph=Glyph::Download /> },
        );
        let (factor, delete) = (
            link(
                member.two_factor && may(Right::Administer),
                "second-factor",
                "Remove second factor",
            ),
            link(manages || may(Right::Govern), "delete", "Delete account"),
        );
        let facts = vec![
            ("Role", role_of(&member).into_any()),
            ("Status", badges(&member)),
            ("Created", view! { <Time at=member.created_at /> }.into_any()),
            ("Last signed in", last_sign_in(&member)),
        ];
        let roles = choices(
            None,
            Role::of_accounts(member.tenant.is_some()).map(|role| (role, role.title())),
        );
        let text = if member.invited { "Make a new invitation link" } else { "Make a reset link" };
        let forms = manages.then(|| {
            view! {
                <Card title="Role" note="A change applies to their open sessions at once">
                    <div class="padded">
                        <PostForm filled>
                            <Select name="role" label="Role" choices=roles />
                            <Submit text="Change role" />
                        </PostForm>
                    </div>
                </Card>
                <Card
                    title="Password"
                    note="Whoever opens the link chooses it, once. That ends the account's sessions"
                >
                    <div class="padded">
                        <PostForm filled=once action=format!("{page}/link")>
                            <Hidden name=secret::ONCE />
                            <div class="buttons">
                                <button class="button">{text}</button>
                            </div>
                        </PostForm>
                    </div>
                </Card>
            }
        });
        view! {
            <Heading title=member.email.to_string() trail>
                {export}
                {factor}
                {delete}
            </Heading>
            <div class="card">
                <Facts facts />
            </div>
            {forms}
        }
    })
}
