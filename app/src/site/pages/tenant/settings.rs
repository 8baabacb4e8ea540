//! A tenant's settings other than its limits, and suspending or deleting it.

use ebbgate_model::{Challenge, Exemptions, HeaderOptions, Invalid, Tenant, TenantSettings};
use ebbgate_service::Zone;
use leptos::prelude::*;

use super::{OutboundChoice, PlanSelect, Tab, Visit, plan_names};
use crate::{
    form::Values,
    site::{
        extract::Posted,
        failure::{Reply, go_to},
        fields::{Choice, Filled, Hidden, Input, PostForm, Submit, TextArea, opened_at},
        pages::confirm::Confirmation,
        sidebar::Section,
    },
    widgets::Card,
};

pub async fn show(visit: Visit) -> Reply {
    page(&visit, Filled::new(to_values(&visit.tenant))).await
}

pub async fn save(visit: Visit, Posted(values): Posted) -> Reply {
    let (viewer, tenant) = (&visit.viewer, &visit.tenant);
    let save = async {
        let settings = from_values(&values, tenant.settings.clone())?;
        viewer.service.put_tenant(&viewer.actor, &tenant.slug, settings, opened_at(&values)?).await
    };
    match save.await {
        Ok(_) => viewer.done("The settings are saved.", &visit.path("")).await,
        Err(error) => page(&visit, Filled::refused(values, error)).await,
    }
}

pub async fn confirm_suspend(visit: Visit) -> Reply {
    let consequence = "All its checks and logins are answered with 403 until you resume it. Its keys and budgets stay.";
    confirm(&visit, "Suspend", "Suspend tenant", consequence)
}

pub async fn suspend(visit: Visit) -> Reply {
    set_suspended(&visit, true).await
}

pub async fn resume(visit: Visit) -> Reply {
    set_suspended(&visit, false).await
}

pub async fn confirm_delete(visit: Visit) -> Reply {
    let consequence = "Its keys stop working at once, and its limits, members, usage totals, counters and 429s are deleted. This cannot be undone.";
    confirm(&visit, "Delete", "Delete tenant", consequence)
}

pub async fn delete(visit: Visit) -> Reply {
    visit.viewer.service.delete_tenant(&visit.viewer.actor, &visit.tenant.slug).await?;
    visit.viewer.done("The tenant is deleted.", "/tenants").await
}

async fn set_suspended(visit: &Visit, suspended: bool) -> Reply {
    visit.viewer.service.set_suspended(&visit.viewer.actor, &visit.tenant.slug, suspended).await?;
    go_to(&visit.path("/settings"))
}

fn confirm(visit: &Visit, verb: &str, button: &'static str, consequence: &str) -> Reply {
    let (question, back) =
        (format!("{verb} {}?", visit.tenant.settings.name), visit.path("/settings"));
    let confirmation = Confirmation {
        section: Section::TENANTS,
        question,
        consequence: consequence.to_owned(),
        button,
        back,
    };
    confirmation.ask(&visit.viewer, Filled::default())
}

fn to_values(Tenant { settings, revision, .. }: &Tenant) -> Values {
    Values::default()
        .with("revision", revision)
        .with("name", &settings.name)
        .with_optional("plan", settings.plan.as_ref())
        .with("timezone", &settings.timezone)
        .with("ipv6_prefix", settings.ipv6_prefix)
        .with_lines("exempt.networks", &settings.exempt.networks)
        .with_lines("exempt.routes", &settings.exempt.routes)
        .with_flag("outbound", settings.outbound)
        .with_flag("x_ratelimit", settings.headers.x_ratelimit)
        .with_flag("http_date", settings.headers.http_date)
        .with("login_challenge.failures", settings.login_challenge.failures)
        .with("login_challenge.window", settings.login_challenge.window)
}

fn from_values(values: &Values, current: TenantSettings) -> Result<TenantSettings, Invalid> {
    Ok(TenantSettings {
        name: values.required("name")?,
        plan: values.optional("plan")?,
        timezone: values.text("timezone").trim().to_owned(),
        ipv6_prefix: values.required_number("ipv6_prefix")?,
        exempt: Exemptions {
            networks: values.lines("exempt.networks", str::parse)?,
            routes: values.lines("exempt.routes", str::parse)?,
        },
        headers: HeaderOptions {
            x_ratelimit: values.has("x_ratelimit"),
            http_date: values.has("http_date"),
        },
        login_challenge: Challenge {
            failures: values.required_number("login_challenge.failures")?,
            window: values.required("login_challenge.window")?,
        },
        outbound: values.has("outbound"),
        ..current
    })
}

async fn page(visit: &Visit, filled: Filled) -> Reply {
    let plans = plan_names(&visit.viewer).await?;
    let (base, suspended) = (visit.path(""), visit.tenant.suspended);
    visit.show(Tab::SETTINGS, filled.status, move || {
        view! {
            <PostForm filled>
                <Hidden name="revision" />
                <Card title="General">
                    <div class="padded row">
                        <Input name="name" label="Name" required=true />
                        <PlanSelect plans />
                        <Input
                            name="timezone"
                            label="Time zone"
                            suggestions=Zone::names().collect()
                            hint="For calendar quotas."
                        />
                        <Input
                            name="ipv6_prefix"
                            label="IPv6 prefix"
                            hint="Addresses that share this many bits count as one. Changing it restarts their counters and lifts their blocks."
                        />
                        <OutboundChoice />
                    </div>
                </Card>
                <Card
                    title="Exempt traffic"
                    note="No limit counts it. A key is made exempt on its own page."
                >
                    <div class="padded row">
                        <TextArea
                            name="exempt.networks"
                            label="Exempt networks"
                            hint="Your own, one to a line, such as 10.0.0.0/8. They are stored in the clear."
                        />
                        <TextArea
                            name="exempt.routes"
                            label="Exempt routes"
                            hint="One to a line, such as GET /health."
                        />
                    </div>
                </Card>
                <Card title="Headers" note="The RateLimit headers are always sent">
                    <div class="padded row">
                        <Choice
                            name="x_ratelimit"
                            label="Also send X-RateLimit headers"
                            hint="Limit, Remaining, and Reset as a Unix time."
                        />
                        <Choice
                            name="http_date"
                            label="Send Retry-After as a date"
                            hint="By default it is a number of seconds."
                        />
                    </div>
                </Card>
                <Card
                    title="Login challenge"
                    note="Above this rate across all accounts, unknown devices are challenged"
                >
                    <div class="padded row">
                        <Input name="login_challenge.failures" label="Failed logins" />
                        <Input name="login_challenge.window" label="Period" hint="Such as 5m." />
                    </div>
                </Card>
                <Submit text="Save settings" />
            </PostForm>
            <Endings base suspended />
        }
    })
}

#[component]
fn Endings(base: String, suspended: bool) -> impl IntoView {
    let pause = if suspended {
        view! { <button class="button">"Resume tenant"</button> }.into_any()
    } else {
        view! {
            <a class="button" href=format!("{base}/suspend")>
                "Suspend tenant"
            </a>
        }
        .into_any()
    };
    view! {
        <Card title="Suspend or delete">
            <form class="padded buttons" method="post" action=format!("{base}/resume")>
                {pause}
                <a class="button" href=format!("{base}/delete")>
                    "Delete tenant"
                </a>
            </form>
        </Card>
    }
}
