use ebbgate_model::{Finding, FindingKind, Right, Severity, words};
use leptos::prelude::*;

use crate::{
    site::{parts::Go, viewer::may},
    widgets::{Glyph, Icon},
};

/// The report has them all.
const SHOWN: usize = 30;

#[component]
pub fn Findings(findings: Vec<Finding>) -> impl IntoView {
    let more = findings.len().saturating_sub(SHOWN) as u64;
    let more = (more > 0).then(|| {
        view! {
            <li class="near">
                {format!("The report lists {}.", words::count(more, "further finding"))}
            </li>
        }
    });
    (!findings.is_empty()).then(|| {
        view! {
            <ul class="findings" aria-label="Open findings">
                {findings.into_iter().take(SHOWN).map(item).collect_view()}
                {more}
            </ul>
        }
    })
}

fn item(finding: Finding) -> AnyView {
    let (class, glyph, severity) = match finding.severity {
        Severity::Critical => ("exhausted", Glyph::Stop, "Critical. "),
        Severity::Warning => ("near", Glyph::Warning, ""),
    };
    let remedy = remedy(&finding)
        .filter(|_| may(Right::Govern))
        .map(|(text, href)| view! { <Go href text /> });
    view! {
        <li class=class>
            <Icon glyph />
            <div>
                <p class="strong">
                    <b>{severity}</b>
                    {finding.title}
                </p>
                <p class="soft">{may(Right::Govern).then_some(finding.detail)}</p>
            </div>
            {remedy}
        </li>
    }
    .into_any()
}

/// The page on which it can be ended.
fn remedy(finding: &Finding) -> Option<(&'static str, String)> {
    let store =
        || finding.store.as_ref().map_or("/stores".to_owned(), |store| format!("/stores/{store}"));
    Some(match (finding.kind, &finding.tenant) {
        (FindingKind::RequestOpen, _) => ("Requests", "/privacy/requests".to_owned()),
        (_, Some(slug)) => ("Open tenant", format!("/tenants/{slug}/privacy")),
        (
            FindingKind::Undeclared
            | FindingKind::DeclarationIncomplete
            | FindingKind::TransferUnsafeguarded,
            _,
        ) => ("Declare", store()),
        (FindingKind::RecordIncomplete, _) => ("Fill in", "/privacy/record".to_owned()),
        (FindingKind::AdequacyTableOld, _) => ("Review", "/privacy/adequacy".to_owned()),
        (FindingKind::LoginProtectionShortened, _) => {
            ("Retention", "/privacy/retention".to_owned())
        }
        _ => return None,
    })
}
