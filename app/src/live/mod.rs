//! Islands that keep figures fresh.
//!
//! They ask the server twice a second. Unlike an event stream, that holds no connection open, sees
//! an ended session at once, and needs nothing of a proxy.

mod budgets;
mod chart;
mod denials;
mod overview;
mod source;
mod tenant;

use std::time::Duration;

use ebbgate_model::Name;
use leptos::{prelude::*, task::spawn_local};
use serde::{Deserialize, Serialize};

use self::source::LiveError;
pub use self::{
    budgets::{Meter, Remaining},
    chart::{Chart, Stat},
    denials::{LiveDenials, People},
    overview::LiveOverview,
    tenant::{LiveKey, LiveTenant},
};

/// A tenant's pages are in two places: the staff's, and the portal of its own members.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Home {
    Staff,
    Portal,
}

impl Home {
    pub fn of(self, slug: &Name) -> String {
        match self {
            Self::Staff => format!("/tenants/{slug}"),
            Self::Portal => "/portal".to_owned(),
        }
    }
}

const EVERY: Duration = Duration::from_millis(500);
/// Figures count as stale after this many turns without an answer.
const PATIENCE: u32 = 5;

/// Shows `render` of the latest value, starting with the one that the server rendered.
/// In a build without wasm, `refresh.js` replaces what is marked `data-live`.
fn live<T, F>(
    initial: T,
    fetch: impl Fn() -> F + Clone + 'static,
    render: impl Fn(T) -> AnyView + Send + 'static,
) -> impl IntoView
where
    T: Clone + Send + Sync + 'static,
    F: Future<Output = Result<T, LiveError>> + 'static,
{
    let (value, unanswered, waiting) =
        (RwSignal::new(initial), RwSignal::new(0), StoredValue::new(false));
    let turn = move || {
        if document().hidden() || is_paused() {
            return;
        }
        unanswered.update(|turns| *turns += 1);
        // One question at a time, unless it seems to have been lost.
        if waiting.get_value() && unanswered.get_untracked() % (2 * PATIENCE) != 0 {
            return;
        }
        waiting.set_value(true);
        let answer = fetch();
        spawn_local(async move {
            match answer.await {
                Ok(_) if is_paused() => unanswered.set(0),
                Ok(latest) => {
                    value.set(latest);
                    unanswered.set(0);
                }
                // The page itself says why, or asks to sign in.
                Err(LiveError::Gone) => drop(window().location().reload()),
                Err(LiveError::Failed) => {}
            }
            waiting.set_value(false);
        });
    };
    Effect::new(move || set_interval(turn.clone(), EVERY));

    let stale = Memo::new(move |_| unanswered.get() >= PATIENCE);
    view! {
        <div class="live" class:stale=move || stale.get()>
            <div class="pulse">
                <p role="status">
                    <span class="when-fresh">"Live"</span>
                    <span class="when-paused">"Paused"</span>
                    <span class="when-stale">"Connection lost, retrying"</span>
                </p>
                <label class="pause">
                    <input type="checkbox" autocomplete="off" />
                    "Pause"
                </label>
            </div>
            <div class="stack" data-live="">
                {move || render(value.get())}
            </div>
        </div>
    }
}

fn is_paused() -> bool {
    matches!(document().query_selector(".pause :checked"), Ok(Some(_)))
}
