//! Accounts: the staff's, and each tenant's members.

mod person;

use ebbgate_model::{IssuedLink, Member, Name, NewMember, Page, PageRequest, Right, Role};
use leptos::prelude::*;

pub use self::person::download;
use super::secret::{self, ShownOnce};
use crate::{
    form::Values,
    live::Home,
    site::{
        Failure, Viewer,
        extract::{Asked, Posted},
        failure::{Reply, go_to},
        fields::{Filled, Hidden, Input, PostForm, Select, Submit, choices},
        parts::{Heading, List, NextPage},
        routes::{Routes, Who},
        sidebar::Section,
    },
    widgets::{Avatar, Badge, Card, Glyph, Time, Tone},
};

/// `removes` may also delete accounts.
pub fn routes(reads: Who, manages: Who, removes: Who) -> Routes {
    Routes::default()
        .get("", reads, list)
        .post("", manages, invite)
        .under("/{account}", person::routes(reads, manages, removes))
}

/// Where the viewer sees accounts.
fn section(viewer: &Viewer) -> Section {
    if viewer.home() == Home::Staff { Section::PEOPLE } else { Section::MEMBERS }
}

/// The list that a tenant's accounts, or the staff's, are in.
fn list_of(viewer: &Viewer, tenant: Option<&Name>) -> String {
    tenant.map_or("/people".to_owned(), |slug| format!("{}/members", viewer.home().of(slug)))
}

async fn list(viewer: Viewer, asked: Asked) -> Reply {
    page(&viewer, None, &asked.page(), blank(&viewer, viewer.member.tenant.as_ref())).await
}

/// A POST, so that no address ends up in a URL.
pub async fn search(viewer: Viewer, Posted(values): Posted) -> Reply {
    page(
        &viewer,
        Some(values.text("search").to_owned()),
        &PageRequest::first(200),
        blank(&viewer, None),
    )
    .await
}

async fn invite(viewer: Viewer, Posted(values): Posted) -> Reply {
    let tenant = values.optional("tenant")?.or_else(|| viewer.member.tenant.clone());
    if secret::is_resent(&viewer, &values).await? {
        return go_to(&list_of(&viewer, tenant.as_ref()));
    }
    let invite = async {
        let new = NewMember {
            email: values.required("email")?,
            role: values.required("role")?,
            tenant: tenant.clone(),
        };
        viewer.service.invite(&viewer.actor, new, &viewer.options.public_url).await
    };
    match invite.await {
        Ok(link) => {
            secret::mark_used(&viewer, &values).await?;
            show_link(&viewer, link, tenant.as_ref())
        }
        Err(error) => {
            page(
                &viewer,
                None,
                &PageRequest::default(),
                Filled::refused(values.without("tenant").with_optional("tenant", tenant), error),
            )
            .await
        }
    }
}

fn show_link(
    viewer: &Viewer,
    IssuedLink { link, expires_at, .. }: IssuedLink,
    tenant: Option<&Name>,
) -> Reply {
    let (done, section) = (list_of(viewer, tenant), section(viewer));
    viewer.page(section, "A link to pass on").show(move || view! {
        <Heading title=section.name />
        <ShownOnce title="A link to pass on" secret=link done>
            <p class="soft">
                "Send it to them yourself. Whoever opens it chooses the account's password. It works once, until "
                <Time at=expires_at /> "."
            </p>
        </ShownOnce>
    })
}

pub fn blank(viewer: &Viewer, tenant: Option<&Name>) -> Filled {
    Filled::new(
        secret::fresh_form(viewer)
            .with("role", Role::of_accounts(tenant.is_some())[1])
            .with_optional("tenant", tenant),
    )
}

async fn page(
    viewer: &Viewer,
    search: Option<String>,
    request: &PageRequest,
    filled: Filled,
) -> Reply {
    let (section, status, tenant) =
        (section(viewer), filled.status, filled.values.optional("tenant")?);
    let cards =
        cards(viewer, tenant.as_ref(), search.as_deref().unwrap_or_default(), request, filled)
            .await?;
    let searching = (viewer.home() == Home::Staff)
        .then(|| Filled::new(Values::default().with_optional("search", search)));
    viewer.page(section, section.name).status(status).show(move || {
        view! {
            <Heading title=section.name />
            {cards()}
            {searching
                .map(|filled| {
                    view! {
                        <Card
                            title="Find any account"
                            note="Tenants' members too, for example to export or delete one"
                        >
                            <div class="padded">
                                <PostForm filled action="/people/search">
                                    <Input
                                        name="search"
                                        label="Part of the email address"
                                        required=true
                                    />
                                    <Submit text="Find" />
                                </PostForm>
                            </div>
                        </Card>
                    }
                })}
        }
    })
}

/// The accounts of a tenant or of the staff, and for those who may, the form that invites one more.
pub async fn cards(
    viewer: &Viewer,
    tenant: Option<&Name>,
    search: &str,
    request: &PageRequest,
    filled: Filled,
) -> Result<impl FnOnce() -> AnyView + use<>, Failure> {
    let Page { items, next } =
        viewer.service.members(&viewer.actor, tenant, search, request).await?;
    let (base, roles) = (section(viewer).path, Role::of_accounts(tenant.is_some()));
    let may_invite = viewer.actor.may(viewer.actor.tenant.map_or(Right::Administer, Right::Manage));
    let (title, hint) = match (tenant, search.trim()) {
        (Some(slug), _) => (
            format!("Members of {slug}"),
            "An owner manages keys and members. A viewer only reads.",
        ),
        (None, "") => (
            "Administrators and compliance officers".to_owned(),
            "A compliance officer reads everything and governs privacy, but changes no limit or key.",
        ),
        (None, _) => ("Accounts that match".to_owned(), ""),
    };
    let next = next.filter(|_| search.is_empty());
    Ok(move || {
        let rows = items.into_iter().map(|member| row(member, base)).collect();
        let form = may_invite.then(|| view! {
            <Card title="Invite someone" note="You get a link to pass on. Ebbgate sends no mail">
                <div class="padded">
                    <PostForm filled action=base>
                        <Hidden name=secret::ONCE />
                        <Hidden name="tenant" />
                        <div class="row">
                            <Input name="email" label="Email" kind="email" required=true />
                            <Select
                                name="role"
                                label="Role"
                                hint
                                choices=choices(None, roles.map(|role| (role, role.title())))
                            />
                        </div>
                        <Submit text="Invite" />
                    </PostForm>
                </div>
            </Card>
        });
        view! {
            <Card title>
                <List
                    label="Accounts"
                    columns=vec!["Email", "Role", "Status", "Last signed in"]
                    rows
                    empty="Nobody."
                />
                <NextPage next />
            </Card>
            {form}
        }
        .into_any()
    })
}

fn badges(member: &Member) -> AnyView {
    match (member.invited, member.two_factor) {
        (true, _) => view! { <Badge tone=Tone::Near glyph=Glyph::Hourglass text="Invited" /> },
        (_, true) => view! { <Badge tone=Tone::Ok glyph=Glyph::Shield text="Second factor on" /> },
        _ => view! { <Badge tone=Tone::Plain glyph=Glyph::Lock text="Password only" /> },
    }
    .into_any()
}

fn last_sign_in(member: &Member) -> AnyView {
    member.signed_in_at.map_or("Never".into_any(), |at| view! { <Time at /> }.into_any())
}

fn role_of(member: &Member) -> String {
    member
        .tenant
        .as_ref()
        .map_or(member.role.title().to_owned(), |slug| format!("{} of {slug}", member.role.title()))
}

fn row(member: Member, base: &str) -> AnyView {
    view! {
        <tr>
            <th scope="row">
                <a class="name" href=format!("{base}/{}", member.id)>
                    <Avatar name=member.email.to_string() />
                    {member.email.to_string()}
                </a>
            </th>
            <td class="typed">{role_of(&member)}</td>
            <td>{badges(&member)}</td>
            <td class="soft" data-label="Last signed in">
                {last_sign_in(&member)}
            </td>
        </tr>
    }
    .into_any()
}
