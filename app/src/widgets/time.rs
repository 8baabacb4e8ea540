use ebbgate_model::Timestamp;
use leptos::prelude::*;

/// How much of a time is shown. `page.js` has a format for each.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Precision {
    #[default]
    Full,
    Weekday,
    Minutes,
    Seconds,
}

/// In UTC, until `page.js` shows it in the viewer's zone.
#[component]
pub fn Time(at: Timestamp, #[prop(optional)] precision: Precision) -> impl IntoView {
    let moment = at.to_datetime();
    let clock = format!("{:02}:{:02}", moment.hour(), moment.minute());
    let (style, text) = match precision {
        Precision::Full => {
            ("full", format!("{} {}, {clock} UTC", day_and_month(at), moment.year()))
        }
        Precision::Weekday => {
            ("weekday", format!("{} {clock} UTC", &moment.weekday().to_string()[..3]))
        }
        Precision::Minutes => ("minutes", format!("{clock} UTC")),
        Precision::Seconds => ("seconds", format!("{clock}:{:02} UTC", moment.second())),
    };
    view! {
        <local-time data-at=at.to_string() data-style=style>
            {text}
        </local-time>
    }
    .into_any()
}

/// "31 Jan", in UTC.
pub fn day_and_month(at: Timestamp) -> String {
    let moment = at.to_datetime();
    format!("{} {}", moment.day(), &moment.month().to_string()[..3])
}
