//! Asking about one person, and showing what is held: for support, and for subject requests.

use ebbgate_model::{
    HeldCounter, HeldDenial, HeldKind, Invalid, Malformed, Per, SubjectRequest, words,
};
use leptos::prelude::*;

use crate::{
    form::Values,
    site::{
        fields::{Choice, Choices, Input},
        parts::List,
    },
    widgets::{Badge, Card, Glyph, Time, Tone},
};

/// A page is no place for more. The download has them all.
const DENIALS_SHOWN: usize = 200;

pub fn blank_subject() -> Values {
    Values::default().with("kind", Per::Ip)
}

pub fn read_subject(values: &Values) -> Result<SubjectRequest, Invalid> {
    fn parse<T: std::str::FromStr<Err = Malformed>>(text: &str) -> Result<Option<T>, Invalid> {
        text.parse().map(Some).map_err(|error| Invalid::new("identifier", error))
    }
    let (text, none) = (values.text("identifier").trim(), SubjectRequest::default());
    Ok(match values.required("kind")? {
        Per::Account => SubjectRequest { account: parse(text)?, ..none },
        Per::User => SubjectRequest { user: parse(text)?, ..none },
        _ => SubjectRequest { ip: parse(text)?, ..none },
    })
}

#[component]
pub fn SubjectFields() -> impl IntoView {
    view! {
        <Choices name="kind" label="Kind of identifier">
            <Choice radio=true name="kind" value="ip" label="IP address" />
            <Choice radio=true name="kind" value="account" label="Login account" />
            <Choice radio=true name="kind" value="user" label="User id" />
        </Choices>
        <Input
            name="identifier"
            label="Identifier"
            required=true
            hint="Hashed in memory, and never stored or logged."
        />
    }
}

#[component]
pub fn Held(counters: Vec<HeldCounter>, denials: Vec<HeldDenial>) -> impl IntoView {
    let note = match denials.len() {
        count if count > DENIALS_SHOWN => {
            format!("The newest {DENIALS_SHOWN} of {}", words::number(count as u64))
        }
        _ => "The newest first".to_owned(),
    };
    let (counters, denials) = (
        counters.into_iter().map(counter).collect(),
        denials.into_iter().take(DENIALS_SHOWN).map(denial).collect(),
    );
    view! {
        <Card title="Counters, lockouts and blocks">
            <List
                label="Counters"
                columns=vec!["Entry", "Tenant", ">Counted", "State", "Forgotten"]
                rows=counters
                empty="None is held."
            />
        </Card>
        <Card title="429s" note>
            <List
                label="429s"
                columns=vec!["Time", "Tenant", "Limit", "Route pattern", "Forgotten"]
                rows=denials
                empty="None is held."
            />
        </Card>
    }
}

fn together(others: &[Per]) -> String {
    match others.iter().map(|per| per.noun()).collect::<Vec<_>>() {
        none if none.is_empty() => String::new(),
        others => format!(", together with: {}", words::list(&others)),
    }
}

fn counter(held: HeldCounter) -> AnyView {
    let kind = match held.kind {
        HeldKind::Ranking => "Place among the busiest".to_owned(),
        kind => words::capitalised(kind.as_str()),
    };
    let state = match held.refuses_until {
        Some(at) => view! {
            <Badge tone=Tone::Exhausted glyph=Glyph::Stop text="Refusing" />
            " until "
            <Time at />
        }
        .into_any(),
        None if held.kind == HeldKind::Lockout => {
            view! { <span class="soft">"Remembered, to lengthen the next"</span> }.into_any()
        }
        None => view! { <span class="soft">"Not refusing"</span> }.into_any(),
    };
    let used = matches!(held.kind, HeldKind::Counter | HeldKind::Ranking)
        .then(|| words::number(held.used));
    view! {
        <tr>
            <th scope="row">
                <div class="sentence">{held.detail}</div>
                <div class="faint small">{kind + &together(&held.combined_with)}</div>
            </th>
            <td>
                <code>{held.tenant.to_string()}</code>
            </td>
            <td class="end" data-label=used.is_some().then_some("Counted")>
                {used.clone()}
            </td>
            <td>{state}</td>
            <td class="soft" data-label="Forgotten">
                <Time at=held.expires_at />
            </td>
        </tr>
    }
    .into_any()
}

fn denial(held: HeldDenial) -> AnyView {
    view! {
        <tr>
            <td class="soft">
                <Time at=held.at />
            </td>
            <td>
                <code>{held.tenant.to_string()}</code>
            </td>
            <td>{held.detail} {held.shadow.then_some(" (shadow)")}</td>
            <td>
                <code>{held.route.unwrap_or_else(|| "–".to_owned())}</code>
            </td>
            <td class="soft" data-label="Forgotten">
                <Time at=held.expires_at />
            </td>
        </tr>
    }
    .into_any()
}
