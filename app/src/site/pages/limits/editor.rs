//! The limit editor's page.

use ebbgate_model::{Algorithm, Limit, OnStoreFailure, Per, Purpose};
use leptos::prelude::*;

use super::{Held, Holder, presets};
use crate::{
    limit_form::{Editing, LimitSummary, Scope},
    site::{
        Failure, Viewer,
        extract::Asked,
        failure::Reply,
        fields::{Choice, Choices, Filled, Hidden, Input, PostForm, Select, TextArea},
        parts::Heading,
    },
    widgets::Card,
};

pub struct Editor {
    pub holder: Holder,
    pub held: Held,
    pub editing: Editing,
    /// The name of the limit that was opened, own or inherited.
    pub opened: Option<String>,
}

impl Editor {
    pub async fn load(viewer: &Viewer, holder: Holder, asked: &Asked) -> Result<Self, Failure> {
        let (held, opened) = (holder.load(viewer).await?, asked.get("edit"));
        let own = held.limits.iter().find(|limit| Some(&*limit.name) == opened.as_deref()).cloned();
        let inherited =
            if holder.can_override() { holder.inherited(viewer).await? } else { Vec::new() };
        let editing = Editing { scope: holder.scope(viewer).await?, own, inherited };
        Ok(Self { holder, held, editing, opened })
    }

    /// The inherited limit with the name that was opened.
    pub fn inherited(&self) -> Option<&Limit> {
        self.editing.inherited.iter().find(|limit| Some(&*limit.name) == self.opened.as_deref())
    }

    /// The opened limit as it is now. A form carries this, to notice another person's edit.
    pub fn state(&self) -> String {
        serde_json::to_string(&self.editing.own).unwrap_or_default()
    }

    pub fn show(&self, viewer: &Viewer, filled: Filled) -> Reply {
        let (editing, back) = (self.editing.clone(), self.holder.page());
        let (scope, trail) = (editing.scope, vec![(self.held.name.clone(), back.clone())]);
        let title = match (&editing.own, self.inherited(), scope.purpose) {
            (Some(own), ..) => format!("Edit {}", own.name),
            (None, Some(inherited), _) => format!("Override {}", inherited.name),
            (None, None, Purpose::Requests) => "Add a limit".to_owned(),
            (None, None, Purpose::Logins) => "Add a login limit".to_owned(),
        };
        let besides = if self.holder.can_override() {
            ""
        } else {
            ", beside the limits that it has. Its name will begin with “own.”"
        };
        let reach = format!("From the next check on, it applies to {}{besides}.", self.held.reach);
        let (values, is_new) = ((*filled.values).clone(), self.opened.is_none());
        viewer.page(self.holder.section(), &title).status(filled.status).show(move || {
            view! {
                <Heading title trail />
                {is_new.then(|| view! { <Presets scope /> })}
                <PostForm filled id="limit-editor">
                    <Hidden name="opened" />
                    <div class="editor">
                        <div class="stack">
                            <Amount scope />
                            <Algorithms purpose=scope.purpose />
                            <Options purpose=scope.purpose />
                        </div>
                        <div class="card padded stack read-back">
                            <LimitSummary values editing />
                            <p class="strong">{reach}</p>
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
    let (windows, window_hint): (&[_], _) = match requests {
        true => (
            &["1s", "1m", "1h", "day", "week", "month"],
            "Such as 10s, 1m or 7d. For a calendar quota: day, week or month.",
        ),
        false => (&["15m", "1h", "1d"], "Such as 15m or 1h."),
    };
    let windows = windows.iter().map(ToString::to_string).collect();
    view! {
        <Card title="How much" note="A new amount or window keeps what was used">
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
                        hint=window_hint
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
            OnStoreFailure::Local => "Count on each node",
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
                        hint="What it overrides then applies again."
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
