//! Tokens for calling Ebbgate.

use ebbgate_model::{NewToken, Page, Role, Token, TokenId};
use leptos::prelude::*;
use tower_sessions::Session;

use super::{
    confirm::Confirmation,
    secret::{self, ShownOnce, check_command},
};
use crate::{
    site::{
        Viewer,
        extract::{Asked, At, Posted},
        failure::{Reply, go_to},
        fields::{Choice, Choices, Filled, Hidden, Input, PostForm, Submit},
        frame::{Heading, NextPage, Section},
    },
    widgets::{Badge, Card, Empty, Glyph, Table, Time, Tone},
};

pub async fn list(viewer: Viewer, asked: Asked) -> Reply {
    page(&viewer, &asked, Filled::new(secret::fresh_form(&viewer).with("role", Role::Gateway)))
        .await
}

pub async fn create(
    viewer: Viewer,
    session: Session,
    asked: Asked,
    Posted(values): Posted,
) -> Reply {
    if secret::is_resent(&session, &values).await? {
        return go_to("/tokens");
    }
    let create = async {
        let new = NewToken { name: values.required("name")?, role: values.required("role")? };
        Ok::<_, ebbgate_service::Error>((
            new.role,
            viewer.service.create_token(&viewer.actor, new).await?.token,
        ))
    };
    let (role, secret) = match create.await {
        Ok(created) => created,
        Err(error) => return page(&viewer, &asked, Filled::refused(values, error)).await,
    };
    secret::mark_used(&session, &values).await?;
    let url = &viewer.options.public_url;
    let example = match role {
        Role::Gateway => check_command(url, &secret, "'\"$KEY\"'"),
        _ => format!("curl {url}/v1/tenants -H \"Authorization: Bearer {secret}\""),
    };
    viewer.page(Section::Tokens, "New token").show(move || {
        view! {
            <Heading title="Tokens" />
            <ShownOnce title="Your new token" secret example done="/tokens" />
        }
    })
}

pub async fn confirm_revoke(viewer: Viewer, At(id): At<TokenId>) -> Reply {
    let token = viewer.service.token(&viewer.actor, id).await?;
    let confirmation = Confirmation {
        section: Section::Tokens,
        question: format!("Revoke the token {}?", token.name),
        consequence: "Every program that uses it gets 401 within a second. This cannot be undone."
            .to_owned(),
        button: "Revoke token",
        back: "/tokens".to_owned(),
    };
    confirmation.ask(&viewer, Filled::default())
}

pub async fn revoke(viewer: Viewer, At(id): At<TokenId>) -> Reply {
    viewer.service.revoke_token(&viewer.actor, id).await?;
    go_to("/tokens")
}

async fn page(viewer: &Viewer, asked: &Asked, filled: Filled) -> Reply {
    let Page { items, next } = viewer.service.tokens(&viewer.actor, &asked.page()).await?;
    viewer.page(Section::Tokens, "Tokens").status(filled.status).show(move || {
        let list = if items.is_empty() {
            view! { <Empty>"No tokens yet. Your backend needs one to ask for decisions."</Empty> }
                .into_any()
        } else {
            view! {
                <Table
                    label="Tokens"
                    columns=vec!["Name", "Token", "Role", "Created", "Status", "_Actions"]
                >
                    {items.into_iter().map(row).collect_view()}
                </Table>
            }
            .into_any()
        };
        view! {
            <Heading title="Tokens" />
            <Card title="Tokens" note="Credentials for calling Ebbgate itself">
                {list}
                <NextPage next />
            </Card>
            <Card title="New token">
                <div class="padded">
                    <PostForm filled>
                        <Hidden name=secret::ONCE />
                        <Input name="name" label="Name" required=true hint="What will use it." />
                        <Choices name="role" label="Role">
                            <Choice
                                radio=true
                                name="role"
                                value="gateway"
                                label="Gateway"
                                hint="May only ask for decisions."
                            />
                            <Choice
                                radio=true
                                name="role"
                                value="compliance"
                                label="Compliance"
                                hint="Reads everything and changes nothing."
                            />
                            <Choice
                                radio=true
                                name="role"
                                value="admin"
                                label="Admin"
                                hint="May do everything."
                            />
                        </Choices>
                        <Submit text="Create token" />
                    </PostForm>
                </div>
            </Card>
        }
    })
}

fn row(token: Token) -> AnyView {
    let active = token.revoked_at.is_none();
    let (tone, glyph, text) = if active {
        (Tone::Ok, Glyph::Tick, "Active")
    } else {
        (Tone::Plain, Glyph::Ban, "Revoked")
    };
    let revoke = active.then(|| {
        view! {
            <a class="button" href=format!("/tokens/{}/revoke", token.id)>
                "Revoke"
            </a>
        }
    });
    view! {
        <tr>
            <th scope="row" class="strong">
                {token.name.to_string()}
            </th>
            <td>
                <code>{format!("ebbt_••••{}", token.hint)}</code>
            </td>
            <td>{token.role.as_str()}</td>
            <td class="soft">
                <Time at=token.created_at />
            </td>
            <td>
                <Badge tone glyph text />
            </td>
            <td class="end">{revoke}</td>
        </tr>
    }
    .into_any()
}
