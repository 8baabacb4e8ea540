//! What keys and tokens have in common: their state, their use, and the form that rotates one.

use ebbgate_model::{Activity, Invalid, KeyStatus, Rotation, Span, Timestamp, Totals, words};
use leptos::prelude::*;

use super::secret;
use crate::{
    form::Values,
    site::{
        fields::{Filled, Hidden, Input, PostForm, Submit},
        parts::{Act, Go},
    },
    widgets::{Badge, Glyph, Time, Tone},
};

const EXPIRING_WITHIN: Span = Span::days(14);
const UNUSED_AFTER: Span = Span::days(30);
const NEVER_USED_AFTER: Span = Span::days(7);

#[derive(Clone)]
pub struct Credential {
    pub status: KeyStatus,
    pub rotated: bool,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    pub activity: Activity,
}

/// A key and a token have these fields alike.
macro_rules! credential {
    ($type:ty) => {
        impl From<&$type> for Credential {
            fn from(of: &$type) -> Self {
                Self {
                    status: of.status,
                    rotated: of.replaced_by.is_some(),
                    created_at: of.created_at,
                    expires_at: of.expires_at,
                    activity: of.activity.clone().unwrap_or_default(),
                }
            }
        }
    };
}
credential!(ebbgate_model::Key);
credential!(ebbgate_model::Token);

impl Credential {
    pub fn badges(&self) -> AnyView {
        let now = expect_context::<Timestamp>();
        let (tone, glyph) = match self.status {
            KeyStatus::Active => (Tone::Ok, Glyph::Tick),
            KeyStatus::Disabled => (Tone::Near, Glyph::Stop),
            KeyStatus::Expired => (Tone::Plain, Glyph::Hourglass),
            KeyStatus::Revoked => (Tone::Plain, Glyph::Ban),
        };
        let mut badges = vec![(tone, glyph, words::capitalised(self.status.as_str()))];
        badges.extend(self.rotated.then(|| (Tone::Plain, Glyph::Rotate, "Rotated".to_owned())));
        if self.status == KeyStatus::Active {
            let left = self
                .expires_at
                .map(|expiry| now.until(expiry))
                .filter(|left| *left <= EXPIRING_WITHIN);
            badges.extend(left.map(|left| {
                (Tone::Near, Glyph::Hourglass, format!("Expires in {}", words::roughly(left)))
            }));
            let idle_from = self
                .activity
                .last_used_at
                .map_or(self.created_at + NEVER_USED_AFTER, |used| used + UNUSED_AFTER);
            badges.extend(
                (idle_from <= now).then(|| (Tone::Plain, Glyph::Info, "Unused".to_owned())),
            );
            let Totals { allowed, refused } = self.activity.hourly.iter().copied().sum();
            badges.extend(
                (refused >= 10 && refused * 9 >= allowed)
                    .then(|| (Tone::Exhausted, Glyph::Warning, "Often refused".to_owned())),
            );
        }
        let badges =
            badges.into_iter().map(|(tone, glyph, text)| view! { <Badge tone glyph text /> });
        view! { <span class="busiest">{badges.collect_view()}</span> }.into_any()
    }

    /// The last 24 hours, and their sum.
    pub fn sparkline(&self) -> AnyView {
        let counts: Vec<_> =
            self.activity.hourly.iter().map(|totals| totals.allowed + totals.refused).collect();
        let peak = counts.iter().copied().max().unwrap_or(0).max(1);
        let points: Vec<_> = counts
            .iter()
            .enumerate()
            .map(|(hour, count)| format!("{},{}", hour * 3, 19 - count * 18 / peak))
            .collect();
        view! {
            <span class="spark">
                <svg viewBox="0 0 69 20" aria-hidden="true">
                    <polyline points=points.join(" ") />
                </svg>
                <span class="figure">{words::number(counts.iter().sum())}</span>
            </span>
        }
        .into_any()
    }

    pub fn last_use(&self) -> AnyView {
        let ago = |at: Timestamp| format!("{} ago", words::roughly(at.until(expect_context())));
        self.activity.last_used_at.map_or("Not on record".to_owned(), ago).into_any()
    }

    pub fn facts(&self) -> Vec<(&'static str, AnyView)> {
        vec![
            ("Status", self.badges()),
            ("Created", view! { <Time at=self.created_at /> }.into_any()),
            (
                "Expires",
                self.expires_at.map_or("Never".into_any(), |at| view! { <Time at /> }.into_any()),
            ),
            ("Last used", self.last_use()),
            ("Last 24 hours", self.sparkline()),
        ]
    }

    /// `page` is its own.
    pub fn actions(&self, page: &str) -> AnyView {
        let switch = match self.status {
            KeyStatus::Active => view! { <Act action=format!("{page}/disable") text="Disable" /> },
            KeyStatus::Disabled => view! { <Act action=format!("{page}/enable") text="Enable" /> },
            KeyStatus::Expired | KeyStatus::Revoked => return ().into_any(),
        };
        let rotate = (!self.rotated).then(
            || view! { <Go href=format!("{page}/rotate") text="Rotate" glyph=Glyph::Rotate /> },
        );
        view! {
            {rotate}
            {switch}
            <Go href=format!("{page}/revoke") text="Revoke" />
        }
        .into_any()
    }
}

pub fn read_rotation(values: &Values) -> Result<Rotation, Invalid> {
    Ok(Rotation { grace: values.required("grace")?, expires_at: values.time("expires_at")? })
}

/// The field shows whole seconds, so an expiry that it left alone stays exactly as it was.
pub fn read_expiry(
    values: &Values,
    before: Option<Timestamp>,
) -> Result<Option<Option<Timestamp>>, Invalid> {
    let typed = values.time("expires_at")?;
    Ok((typed != before.map(|expiry| expiry.floor(Span::seconds(1)))).then_some(typed))
}

#[component]
pub fn RotationForm(filled: Filled, consequence: &'static str, cancel: String) -> impl IntoView {
    view! {
        <div class="padded">
            <PostForm filled>
                <Hidden name=secret::ONCE />
                <p>{consequence}</p>
                <Input
                    name="grace"
                    label="Grace period"
                    required=true
                    hint="For how long the old one still works, such as 1h or 7d. After a leak, 0s."
                />
                <Input
                    name="expires_at"
                    label="Expiry of the new one"
                    kind="datetime-local"
                    hint="Empty for the same as the old one's."
                />
                <Submit text="Rotate" cancel />
            </PostForm>
        </div>
    }
}
