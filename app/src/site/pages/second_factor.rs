//! Setting up an authenticator app, and managing recovery codes.

use ebbgate_service::{Enrolment, Error};
use leptos::prelude::*;
use qrcode::{QrCode, render::svg};

use super::{
    account::CurrentPassword,
    secret::{self, ShownOnce},
};
use crate::site::{
    Viewer,
    extract::Posted,
    failure::{Reply, go_to},
    fields::{Filled, Hidden, Input, PostForm, Submit},
    parts::{Copyable, Heading},
    sidebar::Section,
    viewer::Origin,
};

pub async fn show(viewer: Viewer) -> Reply {
    page(&viewer, Filled::new(secret::fresh_form(&viewer))).await
}

pub async fn submit(viewer: Viewer, Origin(client): Origin, Posted(values): Posted) -> Reply {
    if secret::is_resent(&viewer, &values).await? {
        return go_to("/account");
    }
    let (Viewer { service, actor, session_id, member, .. }, password) =
        (&viewer, values.text("current").into());
    let codes = match (member.two_factor, values.text("action")) {
        (false, _) => {
            service
                .enable_second_factor(
                    actor,
                    *session_id,
                    (values.text("salt"), values.text("code")),
                    password,
                    &client,
                )
                .await
        }
        (true, "off") => {
            service.disable_second_factor(actor, password, &client).await.map(|()| Vec::new())
        }
        (true, _) => service.renew_recovery_codes(actor, password, &client).await,
    };
    match codes {
        Ok(none) if none.is_empty() => viewer.done("Your second factor is off.", "/account").await,
        Ok(codes) => {
            secret::mark_used(&viewer, &values).await?;
            viewer.page(Section::ACCOUNT, "Recovery codes").show(move || view! {
                <Heading title="Your second factor is on" trail=Section::ACCOUNT.trail() />
                <ShownOnce title="Recovery codes" secret=codes.join("\n") done="/account">
                    <p class="soft">
                        "Keep them apart from your password. Each signs you in once without the app."
                    </p>
                </ShownOnce>
            })
        }
        Err(error) => page(&viewer, Filled::refused(values, error)).await,
    }
}

async fn page(viewer: &Viewer, filled: Filled) -> Reply {
    let enrolment = match viewer.member.two_factor {
        true => None,
        false => {
            let Enrolment { salt, secret, uri } = viewer
                .service
                .enrolment(&viewer.actor, Some(filled.values.text("salt").to_owned()))
                .await?;
            let code = QrCode::new(uri)
                .map_err(|error| Error::Internal(format!("no QR code could be made: {error}")))?;
            Some((salt, secret, code.render::<svg::Color>().min_dimensions(180, 180).build()))
        }
    };
    let fields = move || {
        match enrolment {
        Some((salt, secret, picture)) => view! {
            <p>"Scan this with an authenticator app, or type the key below it into one."</p>
            <div
                class="qr"
                role="img"
                aria-label="QR code of the key"
                inner_html=picture[picture.find("<svg").unwrap_or(0)..].to_owned()
            ></div>
            <Copyable id="secret" text=secret />
            <input type="hidden" name="salt" value=salt />
            <Input
                name="code"
                label="Code"
                autocomplete="one-time-code"
                required=true
                hint="The six digits that the app shows."
            />
            <CurrentPassword />
            <Submit text="Turn on" cancel="/account" />
        }
        .into_any(),
        None => view! {
            <p>
                "New recovery codes end the old ones. With the second factor off, your password alone signs you in."
            </p>
            <CurrentPassword />
            <div class="buttons">
                <button class="button primary">"Make new recovery codes"</button>
                <button class="button danger" name="action" value="off">
                    "Turn off"
                </button>
            </div>
        }
        .into_any(),
    }
    };
    viewer.page(Section::ACCOUNT, "Second factor").status(filled.status).show(move || {
        view! {
            <Heading title="Second factor" trail=Section::ACCOUNT.trail() />
            <div class="card padded narrow">
                <PostForm filled>
                    <Hidden name=secret::ONCE />
                    {fields()}
                </PostForm>
            </div>
        }
    })
}
