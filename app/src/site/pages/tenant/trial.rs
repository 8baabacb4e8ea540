//! Which limits a request would meet, and its headers, without spending anything.

use ebbgate_model::{
    Costs, Decision, Invalid, Limit, Malformed, Name, PageRequest, Purpose, Trial, TrialRequest,
    words,
};
use leptos::prelude::*;

use super::{Tab, Visit};
use crate::{
    form::{Number, Values},
    site::{
        extract::Posted,
        failure::Reply,
        fields::{Filled, Input, PostForm, Select, Submit, TextArea, choices},
        parts::List,
    },
    widgets::{Badge, Card, Glyph, LimitTitle, Notice, Tone},
};

pub async fn show(visit: Visit) -> Reply {
    page(&visit, Filled::new(Values::default().with("method", "GET").with("path", "/")), None).await
}

pub async fn submit(visit: Visit, Posted(values): Posted) -> Reply {
    match async {
        visit
            .viewer
            .service
            .try_request(&visit.viewer.actor, &visit.tenant.slug, read(&values)?)
            .await
    }
    .await
    {
        Ok(trial) => page(&visit, Filled::new(values), Some(trial)).await,
        Err(error) => page(&visit, Filled::refused(values, error), None).await,
    }
}

fn read(values: &Values) -> Result<TrialRequest, Invalid> {
    let cost = |line: &str| {
        let (unit, amount) = line
            .split_once([' ', ':', '='])
            .ok_or(Malformed("must be a unit and an amount, such as tokens 1200"))?;
        Ok((unit.parse::<Name>()?, amount.trim_matches([' ', ':', '=']).parse::<Number>()?.0))
    };
    Ok(TrialRequest {
        key: values.optional("key")?,
        ip: values.optional("ip")?,
        user: values.optional("user")?,
        method: values.optional("method")?,
        path: values.optional("path")?,
        cost: Costs(values.lines("cost", cost)?.into_iter().collect()),
    })
}

async fn page(visit: &Visit, filled: Filled, trial: Option<Trial>) -> Reply {
    let keys = visit
        .viewer
        .service
        .key_names(&visit.viewer.actor, &visit.tenant.slug, &PageRequest::first(1000))
        .await?;
    visit.show(Tab::TRIAL, filled.status, move || view! {
        <Card title="A request" note="Nothing is spent or recorded as a 429">
            <div class="padded">
                <PostForm filled>
                    <div class="row">
                        <Select name="key" label="API key" choices=choices(Some("No key"), keys) />
                        <Input name="method" label="Method" />
                        <Input name="path" label="Path" />
                        <Input name="ip" label="IP address" />
                        <Input name="user" label="User id" />
                    </div>
                    <TextArea
                        name="cost"
                        label="Costs"
                        hint="One unit to a line, such as tokens 1200. A request costs 1 unless you say otherwise."
                    />
                    <Submit text="Try" />
                </PostForm>
            </div>
        </Card>
        {trial.map(answer)}
    })
}

fn answer(Trial { decision, headers, limits }: Trial) -> AnyView {
    let (status, verdict) = match &decision.refusal {
        Some(refusal) => (
            "429 Too Many Requests",
            view! {
                <Notice
                    tone=Tone::Near
                    text=format!("It would be refused: {}.", refusal.problem.detail)
                />
            },
        ),
        None if decision.exempt => (
            "200 OK",
            view! { <Notice tone=Tone::Ok text="It would be allowed, and is exempt from every limit." /> },
        ),
        None => ("200 OK", view! { <Notice tone=Tone::Ok text="It would be allowed." /> }),
    };
    let reply = headers
        .iter()
        .fold(status.to_owned(), |reply, (name, value)| format!("{reply}\n{name}: {value}"));
    let rows = limits.into_iter().map(|limit| row(limit, &decision)).collect();
    view! {
        {verdict}
        <Card title="Limits">
            <List
                label="Limits"
                columns=vec!["Limit", "Would"]
                rows
                empty="No limit is in force."
            />
        </Card>
        <Card title="Headers" note="As things stand, before this request is charged">
            <div class="padded">
                <pre>{reply}</pre>
            </div>
        </Card>
    }
    .into_any()
}

fn row(limit: Limit, decision: &Decision) -> AnyView {
    let refuses = decision
        .refusal
        .as_ref()
        .is_some_and(|refusal| refusal.violated_policies.contains(&limit.name));
    let (tone, glyph, text) = match decision.limits.iter().find(|state| state.name == limit.name) {
        Some(_) if refuses => (Tone::Exhausted, Glyph::Stop, "Refuse".to_owned()),
        Some(state) => (
            Tone::Ok,
            Glyph::Tick,
            format!(
                "Charge {} of the {} left",
                words::number(state.cost),
                words::number(state.remaining)
            ),
        ),
        None if decision.shadowed.contains(&limit.name) => {
            (Tone::Near, Glyph::Eye, "Record a shadow 429".to_owned())
        }
        None if limit.shadow => (Tone::Plain, Glyph::Eye, "Record nothing".to_owned()),
        None => (Tone::Plain, Glyph::Ban, "Not apply".to_owned()),
    };
    view! {
        <tr>
            <th scope="row">
                <LimitTitle limit purpose=Purpose::Requests />
            </th>
            <td>
                <Badge tone glyph text />
            </td>
        </tr>
    }
    .into_any()
}
