//! The reply to an access request, and the receipt of an erasure.

use ebbgate_model::{Access, Article15, LoggedRequest, Name, Receipt, Transfer, words};
use leptos::prelude::*;
use serde::Serialize;

use crate::{
    site::{
        Viewer,
        failure::Reply,
        pages::held::Held,
        parts::{Facts, Heading, Keep, lines},
        sidebar::Section,
    },
    widgets::{Card, Notice, Time, Tone},
};

pub fn access(viewer: &Viewer, access: Access) -> Reply {
    let Access { request, counters, denials, information } = access.clone();
    page(viewer, "What is held", "access", &request, &access, move || {
        view! {
            <Held counters denials />
            <Information information />
        }
        .into_any()
    })
}

pub fn receipt(viewer: &Viewer, receipt: Receipt) -> Reply {
    let Receipt { request, erased, counters, denials, lockouts_lifted, stores, not_reached } =
        receipt.clone();
    page(viewer, "Receipt of erasure", "erasure", &request, &receipt, move || {
        let not_reached =
            if not_reached.is_empty() { "None is known.".into_any() } else { lines(not_reached) };
        let facts = vec![
            ("Counters, lockouts and blocks", words::number(counters).into_any()),
            ("429s", words::number(denials).into_any()),
            ("Lockouts ended", words::number(lockouts_lifted).into_any()),
            ("Stores searched", words::list(&stores).into_any()),
        ];
        view! {
            <Notice
                tone=Tone::Ok
                text=format!(
                    "Erased {}. Every store and every running node answered.",
                    words::count(erased, "entry"),
                )
            />
            <Card title="Erased">
                <Facts facts />
            </Card>
            <Card
                title="Copies that Ebbgate cannot reach"
                note="They may hold pseudonyms until they are rewritten or deleted"
            >
                <div class="padded">{not_reached}</div>
            </Card>
        }
        .into_any()
    })
}

fn page(
    viewer: &Viewer,
    title: &'static str,
    what: &str,
    request: &LoggedRequest,
    whole: &impl Serialize,
    content: impl FnOnce() -> AnyView,
) -> Reply {
    let reference = Name::from_label(&request.reference)
        .map(|reference| format!("-{reference}"))
        .unwrap_or_default();
    let (file_name, json) = (
        viewer.service.file_name(&format!("{what}{reference}"), "json"),
        serde_json::to_string_pretty(whole)?,
    );
    let request = request.clone();
    viewer.page(Section::PRIVACY, title).show(move || {
        let facts = vec![
            ("Reference", request.reference.to_string().into_any()),
            ("Searched by", words::capitalised(request.subject.noun()).into_any()),
            ("Tenant", request.tenant.map_or("All".to_owned(), |slug| slug.to_string()).into_any()),
            ("Received", request.received_at.day().to_string().into_any()),
            ("Due", request.due_at.day().to_string().into_any()),
            ("Handled", request.handled_at.map(|at| view! { <Time at /> }).into_any()),
        ];
        view! {
            <Heading
                title
                trail=vec![("Subject requests".to_owned(), "/privacy/requests".to_owned())]
            >
                <Keep file_name json />
            </Heading>
            <div class="card">
                <Facts facts />
            </div>
            {content()}
        }
    })
}

#[component]
fn Information(information: Article15) -> impl IntoView {
    let transfer = |transfer: &Transfer| {
        let safeguard = transfer.safeguard.as_deref().unwrap_or("missing");
        format!(
            "To {} in {}, for {}. Safeguard: {safeguard}.",
            transfer.provider,
            transfer.country.name(),
            transfer.place
        )
    };
    let or_none =
        |all: Vec<String>| if all.is_empty() { "None is recorded.".into_any() } else { lines(all) };
    let facts = vec![
        ("Controller", information.controller.to_string().into_any()),
        ("Data protection officer", information.data_protection_officer.to_string().into_any()),
        ("Data, purposes and periods", lines(information.categories)),
        ("Recipients", or_none(information.recipients)),
        ("Transfers", or_none(information.transfers.iter().map(transfer).collect())),
        ("Source", information.source.into_any()),
        ("Automated decisions", information.automated_decisions.into_any()),
        ("Rights", information.rights.into_any()),
        ("Notes", lines(information.notes)),
    ];
    view! {
        <Card title="Information under Article 15">
            <div class="prose">
                <Facts facts />
            </div>
        </Card>
    }
}
