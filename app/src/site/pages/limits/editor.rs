//! The limit editor's page.

use ebbgate_model::{Algorithm, Limit, OnStoreFailure, Per, Purpose};
use leptos::prelude::*;

use super::{Held, Holder, presets};
use crate::{
    limit_form::{LimitSummary, Scope},
    site::{
        Failure, Viewer,
        extract::Asked,
        failure::Reply,
        fields::{Choice, Choices, Filled, Hidden, Input, PostForm, Select, TextArea},
        frame::Heading,
    },
    widgets::Card,
};

pub struct Editor {
    holder: Holder,
    holder_name: String,
    reach: String,
    title: String,
    /// The limit that is being edited or overridden, as it is now.
    current: Option<Limit>,
}

impl Editor {
    pub async fn new(
        viewer: &Viewer,
        holder: Holder,
        held: &Held,
        asked: &Asked,
    ) -> Result<Self, Failure> {
        let (title, current) = match asked.get("edit") {
            None => ("Add a limit".to_owned(), None),
            Some(name) => {
                let named = |limit: &Limit| *limit.name == name;
                match held.limits.iter().find(|limit| named(limit)) {
                    Some(own) => (format!("Edit {name}"), Some(own.clone())),
                    // Someone else may also have removed it, which saving will then report.
                    None => (
                        format!("Override {name}"),
                        holder.inherited(viewer).await?.into_iter().find(named),
                    ),
                }
            }
        };
        Ok(Self {
            holder,
            holder_name: held.name.clone(),
            reach: held.reach.clone(),
            title,
            current,
        })
    }

    pub fn scope(&self) -> Scope {
        self.holder.scope()
    }

    pub fn starting_point(&self) -> Option<&Limit> {
        self.current.as_ref()
    }

    /// The identity of the counters that are in use so far.
    pub fn counters(&self) -> Option<String> {
        self.current.as_ref().map(Limit::counter_identity)
    }

    pub fn show(&self, viewer: &Viewer, filled: Filled) -> Reply {
        let (scope, counters, back) = (self.scope(), self.counters(), self.holder.page());
        let (title, trail) = (self.title.clone(), vec![(self.holder_name.clone(), back.clone())]);
        let reach = format!(
            "Applies to {} from the next check on. A new amount or window keeps what was used.",
            self.reach
        );
        let (values, is_new) = ((*filled.values).clone(), self.current.is_none());
        viewer.page(self.holder.section(), &title).status(filled.status).show(move || {
            view! {
                <Heading title trail />
                {is_new.then(|| view! { <Presets scope /> })}
                <PostForm filled id="limit-editor">
                    <Hidden name="revision" />
                    <div class="editor">
                        <div class="stack">
                            <Amount scope />
                            <Algorithms purpose=scope.purpose />
                            <Options purpose=scope.purpose />
                        </div>
                        <div class="card padded stack read-back">
                            <LimitSummary values scope counters />
                            <p class="faint small">{reach}</p>
                            <Buttons back />
                        </div>
                    </div>
                </PostForm>
            }
        })
    }
}

#[component]
fn Presets(scope: Scope) -> impl IntoView {
    let links = presets::all(scope).into_iter().map(|(text, limit)| {
        view! {
            <a class="button" href=format!("?preset={}", limit.name)>
                {text}
            </a>
        }
    });
    view! {
        <nav class="presets" aria-label="Presets">
            <span class="soft">"Start from"</span>
            {links.collect_view()}
        </nav>
    }
}

#[component]
fn Amount(scope: Scope) -> impl IntoView {
    let requests = scope.purpose == Purpose::Requests;
    let dimensions =
        scope.purpose.dimensions().iter().filter(move |per| !(scope.one_key && **per == Per::Key));
    let hint = match requests {
        true if scope.one_key => "Within this key, each gets a budget of its own.",
        true => "Each gets a budget of its own. With none, the whole tenant shares one.",
        false => "With both, each pair of account and address gets a budget of its own.",
    };
    let windows = ["1s", "1m", "1h", "1d", "day", "week", "month"].map(str::to_owned).to_vec();
    view! {
        <Card title="How much">
            <div class="padded stack">
                <div class="row">
                    <Input name="limit" label="Amount" required=true />
                    {requests
                        .then(|| {
                            view! {
                                <Input
                                    name="unit"
                                    label="Unit"
                                    hint="requests, or a name such as tokens."
                                />
                            }
                        })}
                    <Input
                        name="window"
                        label="Window"
                        required=true
                        suggestions=windows
                        hint="Such as 10s, 1m or 7d. For a calendar quota: day, week or month."
                    />
                </div>
                <Choices name="per" label="Count per" hint>
                    {dimensions
                        .map(|per| {
                            view! { <Choice name="per" value=per.as_str() label=per.noun() /> }
                        })
                        .collect_view()}
                </Choices>
                <Input
                    name="name"
                    label="Name"
                    required=true
                    hint="Clients see it in headers and refusals."
                />
            </div>
        </Card>
    }
}

#[component]
fn Algorithms(purpose: Purpose) -> impl IntoView {
    let choice = |algorithm: &Algorithm| {
        view! {
            <Choice
                radio=true
                name="algorithm"
                value=algorithm.as_str()
                label=algorithm.title()
                hint=trade_off(*algorithm)
            />
        }
    };
    view! {
        <Card title="How it is counted">
            <div class="padded stack">
                <Choices name="algorithm" label="Algorithm">
                    {purpose.algorithms().iter().map(choice).collect_view()}
                </Choices>
                <Input
                    name="burst"
                    label="Bucket size"
                    hint="The most at once. Empty for the same as the amount."
                />
            </div>
        </Card>
    }
}

const fn trade_off(algorithm: Algorithm) -> &'static str {
    match algorithm {
        Algorithm::SlidingWindow => {
            "Never more than the amount in any window. The safe choice; its counters are the largest."
        }
        Algorithm::FixedWindow => {
            "The cheapest, and resets on the clock. Twice the amount can pass around a reset."
        }
        Algorithm::TokenBucket => {
            "Allows a burst, then a steady rate. Kind to clients that come in spurts."
        }
        Algorithm::LeakyBucket => {
            "Spaces requests evenly and tells each how long to wait. Protects a fragile backend."
        }
        Algorithm::Calendar => {
            "Resets at midnight in the tenant's time zone. For quotas that are sold by the day or month."
        }
        Algorithm::Concurrency => {
            "Limits what runs at once. The window is the longest lease; the caller frees it sooner."
        }
    }
}

#[component]
fn Options(purpose: Purpose) -> impl IntoView {
    let failures = OnStoreFailure::ALL.iter().map(|failure| {
        let text = match failure {
            OnStoreFailure::Local => "Each node enforces its share",
            OnStoreFailure::Deny => "Answer 503",
            OnStoreFailure::Allow => "Let everything through",
        };
        (failure.to_string(), text.to_owned())
    });
    let (choices, requests) = (failures.collect(), purpose == Purpose::Requests);
    let routes = move || {
        view! {
            <TextArea
                name="routes"
                label="Routes"
                hint="One to a line, with an optional weight: POST /reports/{id} 5, or /search/**. Empty for all."
            />
        }
    };
    let penalty = move || {
        view! {
            <Input
                name="penalty"
                label="Longest penalty"
                hint="Doubles the wait of clients that ignore Retry-After, up to this. Empty for none."
            />
        }
    };
    let optional = move || {
        view! {
            <Choice
                name="optional"
                label="Optional"
                hint="Skip it when a check lacks what it counts per. Otherwise that check is a 400."
            />
        }
    };
    view! {
        <Card title="Options">
            <div class="padded stack">
                {requests.then(routes)} <div class="row">
                    <Select name="on_store_failure" label="If the store fails" choices />
                    <Input
                        name="until"
                        label="End"
                        kind="datetime-local"
                        hint="In UTC. What it overrides then applies again."
                    />
                    {requests.then(penalty)}
                </div>
                <Choice
                    name="shadow"
                    label="Shadow"
                    hint="Record what it would refuse, and refuse nothing."
                /> {requests.then(optional)}
            </div>
        </Card>
    }
}

#[component]
fn Buttons(back: String) -> impl IntoView {
    view! {
        <div class="buttons">
            <button class="button primary">"Save limit"</button>
            <button class="button" name="preview" value="on">
                "Preview"
            </button>
            <a class="button" href=back>
                "Cancel"
            </a>
        </div>
    }
}
