//! Failed logins over time, and who is locked out.

use ebbgate_model::{
    Lockout, LoginActivity, LoginPoint, Name, NamedDenial, Range, Right, Timestamp, words,
};
use leptos::prelude::*;

use super::secret::FirstCall;
use crate::{
    live::{Chart, People, Stat},
    site::{
        Viewer,
        extract::Asked,
        failure::Reply,
        parts::{Act, Go, Heading, List, Ranges},
        sidebar::Section,
        viewer::may,
    },
    widgets::{Card, Glyph, Notice, Time, Tone},
};

pub async fn show(viewer: Viewer, asked: Asked) -> Reply {
    let range = asked.or_default("range");
    let content = load(&viewer, None, range).await?;
    viewer.page(Section::LOGINS, "Logins").show(move || {
        view! {
            <Heading title="Logins" note="Of all tenants, and of this dashboard">
                <Go href="/look-up" text="Look up an account" glyph=Glyph::Search />
                <Ranges current=range />
            </Heading>
            {content()}
        }
    })
}

pub async fn load(
    viewer: &Viewer,
    slug: Option<&Name>,
    range: Range,
) -> ebbgate_service::Result<impl FnOnce() -> AnyView + use<>> {
    let LoginActivity { history, lockouts, incomplete } =
        viewer.service.login_activity(&viewer.actor, slug, range).await?;
    let command = slug.map(|slug| {
        format!(
            "curl -i {}/v1/login/attempt \\\n  -H \"Authorization: Bearer $TOKEN\" \\\n  \
             -d '{{\"tenant\": \"{slug}\", \"account\": \"user@example.com\", \"ip\": \"203.0.113.7\"}}'",
            viewer.options.public_url
        )
    });
    Ok(move || {
        let sum = |count: fn(&LoginPoint) -> u64| history.iter().map(count).sum::<u64>();
        let (succeeded, failed, refused) =
            (sum(|point| point.succeeded), sum(|point| point.failed), sum(|point| point.refused));
        let first = command
            .filter(|_| succeeded + failed + refused == 0)
            .map(|command| view! { <FirstCall title="Protect a login form" command /> });
        let points =
            history.iter().map(|point| (point.start, [point.failed, point.refused])).collect();
        let cut = incomplete.then(|| view! {
            <Notice
                tone=Tone::Near
                text="There may be more: a store is not answering, or too many logins were refused to read them all. Look an account up to be sure."
            />
        });
        let (locked, rows) =
            (words::number(lockouts.len() as u64), lockouts.into_iter().map(row).collect());
        view! {
            {first}
            <dl class="card stats">
                <Stat
                    label="Succeeded"
                    figure=words::number(succeeded)
                    note=format!("In the last {}", range.title())
                />
                <Stat
                    label="Failed"
                    figure=words::number(failed)
                    note="Let through, and no success reported"
                />
                <Stat
                    label="Refused"
                    figure=words::number(refused)
                    note="Before the password was checked"
                />
                <Stat label="Locked out" figure=locked note="Right now" />
            </dl>
            <Card title="Active lockouts" note="From the first refused attempt on">
                {cut}
                <List
                    label="Active lockouts"
                    columns=vec![
                        "Pseudonyms",
                        "Tenant",
                        "Limit",
                        "Last refused",
                        ">Ends in",
                        "_Actions",
                    ]
                    rows
                    empty=if incomplete { "None is known." } else { "Nobody is locked out." }
                />
            </Card>
            <Chart title="Failed and refused logins" names=["Failed", "Refused"] points range />
        }
        .into_any()
    })
}

fn row(Lockout { refusal: NamedDenial { slug, tenant, denial, .. }, until }: Lockout) -> AnyView {
    let page = format!("/tenants/{slug}/denials/{}", denial.id);
    let action = may(Right::Administer).then(|| match denial.limit == Name::BLOCKED {
        true => view! { <Go href=page text="Open" /> }.into_any(),
        false => view! { <Act action=format!("{page}/unlock") text="Unlock" /> }.into_any(),
    });
    view! {
        <tr>
            <th scope="row">
                <People denial=denial.clone() />
            </th>
            <td>
                <span class="typed">{tenant.to_string()}</span>
            </td>
            <td class="soft">{denial.detail}</td>
            <td class="soft" data-label="Last refused">
                <Time at=denial.at />
            </td>
            <td class="end" data-label="Ends in">
                {words::roughly(expect_context::<Timestamp>().until(until))}
            </td>
            <td class="end">{action}</td>
        </tr>
    }
    .into_any()
}
