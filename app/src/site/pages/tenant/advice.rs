use leptos::prelude::*;

use crate::{site::parts::Facts, widgets::Card};

const ADVICE: [(&str, &str); 7] = [
    (
        "Honour Retry-After",
        "Every 429 says how many seconds to wait. Wait that long: an earlier retry is refused too, and can lengthen the wait.",
    ),
    (
        "Add jitter",
        "Add a random fraction to each wait, so that your workers do not all come back in the same instant.",
    ),
    ("Batch", "Where the API takes several items in one request, send them together."),
    ("Cache", "Keep answers that change slowly, and share them between your workers."),
    (
        "Use ETags",
        "Ask with If-None-Match. An unchanged answer is smaller and quicker, though it may still count as a request.",
    ),
    (
        "Prefer webhooks to polling",
        "Being told of a change costs one request. Asking every few seconds costs thousands a day.",
    ),
    (
        "Run fewer workers",
        "More workers do not raise a limit, and reach it sooner. The RateLimit header says what is left, so pace them by it.",
    ),
];

#[component]
pub fn Advice() -> impl IntoView {
    let facts = ADVICE.iter().map(|(name, text)| (*name, text.into_any())).collect();
    view! {
        <Card title="What to do about 429s">
            <div class="prose">
                <Facts facts />
            </div>
        </Card>
    }
}
