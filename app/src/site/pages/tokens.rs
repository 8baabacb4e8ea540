//! The list of tokens, and making one.

use ebbgate_model::{NewToken, Page, Right, Role, Token};
use leptos::prelude::*;

use super::{
    credentials::Credential,
    secret::{self, ShownOnce, TryIt, check_command},
};
use crate::{
    site::{
        Viewer,
        extract::{Asked, Posted},
        failure::{Reply, go_to},
        fields::{Choice, Choices, Filled, Hidden, Input, PostForm, Submit},
        parts::{Go, Heading, List, NextPage},
        sidebar::Section,
        viewer::may,
    },
    widgets::{Card, Glyph},
};

pub async fn list(viewer: Viewer, asked: Asked) -> Reply {
    page(&viewer, &asked, Filled::new(secret::fresh_form(&viewer).with("role", Role::Gateway)))
        .await
}

pub async fn create(viewer: Viewer, asked: Asked, Posted(values): Posted) -> Reply {
    if secret::is_resent(&viewer, &values).await? {
        return go_to("/tokens");
    }
    let create = async {
        let new = NewToken {
            name: values.required("name")?,
            role: values.required("role")?,
            expires_at: values.time("expires_at")?,
        };
        Ok::<_, ebbgate_service::Error>((
            new.role,
            viewer.service.create_token(&viewer.actor, new).await?.token,
        ))
    };
    match create.await {
        Ok((role, token)) => {
            secret::mark_used(&viewer, &values).await?;
            show_once(&viewer, role, token)
        }
        Err(error) => page(&viewer, &asked, Filled::refused(values, error)).await,
    }
}

pub fn show_once(viewer: &Viewer, role: Role, secret: String) -> Reply {
    let url = &viewer.options.public_url;
    let command = match role {
        Role::Gateway => check_command(url, &secret, "\"key\": \"'\"$KEY\"'\""),
        Role::Metrics => format!("curl {url}/metrics -H \"Authorization: Bearer {secret}\""),
        _ => format!("curl {url}/v1/tenants -H \"Authorization: Bearer {secret}\""),
    };
    viewer.page(Section::TOKENS, "New token").show(move || {
        view! {
            <Heading title="Tokens" />
            <ShownOnce title="Your new token" secret done="/tokens">
                <TryIt command />
            </ShownOnce>
        }
    })
}

async fn page(viewer: &Viewer, asked: &Asked, filled: Filled) -> Reply {
    let Page { items, next } = viewer.service.tokens(&viewer.actor, &asked.page()).await?;
    viewer.page(Section::TOKENS, "Tokens").status(filled.status).show(move || {
        view! {
            <Heading title="Tokens">
                <Go href="/docs/" text="API reference" glyph=Glyph::Log />
                <Go href="/find-key" text="Find a leaked one" glyph=Glyph::Search />
            </Heading>
            <Card title="Tokens" note="Credentials for calling Ebbgate itself">
                <List
                    label="Tokens"
                    columns=vec!["Name", "Token", "Role", "Last 24 hours", "Last used", "Status"]
                    rows=items.iter().map(row).collect()
                    empty="No tokens yet. Your backend needs one to ask for decisions."
                />
                <NextPage next />
            </Card>
            {may(Right::Administer).then(|| view! { <NewTokenForm filled /> })}
        }
    })
}

#[component]
fn NewTokenForm(filled: Filled) -> impl IntoView {
    view! {
        <Card title="New token">
            <div class="padded">
                <PostForm filled>
                    <Hidden name=secret::ONCE />
                    <div class="row">
                        <Input name="name" label="Name" required=true hint="What will use it." />
                        <Input
                            name="expires_at"
                            label="Expiry"
                            kind="datetime-local"
                            hint="Empty for never."
                        />
                    </div>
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
                            value="metrics"
                            label="Metrics"
                            hint="May only read /metrics."
                        />
                        <Choice
                            radio=true
                            name="role"
                            value="compliance"
                            label="Compliance"
                            hint="Reads everything and governs privacy. Changes no limit or key."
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
}

fn row(token: &Token) -> AnyView {
    let credential = Credential::from(token);
    view! {
        <tr>
            <th scope="row">
                <a class="name" href=format!("/tokens/{}", token.id)>
                    {token.name.to_string()}
                </a>
            </th>
            <td>
                <code>{format!("••••{}", token.hint)}</code>
            </td>
            <td>{token.role.as_str()}</td>
            <td>{credential.sparkline()}</td>
            <td class="soft" data-label="Last used">
                {credential.last_use()}
            </td>
            <td>{credential.badges()}</td>
        </tr>
    }
    .into_any()
}
