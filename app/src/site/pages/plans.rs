use ebbgate_model::{Name, Page, Plan, PlanSettings, Purpose, Right, words};
use ebbgate_service::Expect;
use leptos::prelude::*;

use super::{
    confirm::Confirmation,
    limits::{Holder, LimitList},
};
use crate::{
    form::Values,
    site::{
        Viewer,
        extract::{Asked, At, Posted},
        failure::{Reply, go_to},
        fields::{Filled, Hidden, Input, PostForm, Submit, opened_at},
        parts::{Go, Heading, List, NextPage},
        sidebar::Section,
        viewer::may,
    },
    widgets::{Card, Glyph},
};

pub async fn list(viewer: Viewer, asked: Asked) -> Reply {
    let Page { items, next } = viewer.service.plans(&viewer.actor, &asked.page()).await?;
    viewer.page(Section::PLANS, "Plans").show(move || {
        let rows = items.into_iter().map(row).collect();
        view! {
            <Heading title="Plans">
                {may(Right::Administer)
                    .then(|| {
                        view! {
                            <Go
                                href="/new-plan"
                                text="Create plan"
                                glyph=Glyph::Plus
                                primary=true
                            />
                        }
                    })}
            </Heading>
            <Card title="Plans" note="Sets of limits that tenants share">
                <List
                    label="Plans"
                    columns=vec!["Plan", "Limits", ">Keys allowed", ">Tenants"]
                    rows
                    empty="No plans yet. A tenant can also have limits of its own."
                />
                <NextPage next />
            </Card>
        }
    })
}

pub async fn new(viewer: Viewer) -> Reply {
    new_page(&viewer, Filled::default())
}

pub async fn create(viewer: Viewer, Posted(values): Posted) -> Reply {
    let create = async {
        let settings = PlanSettings { limits: Vec::new(), max_keys: values.number("max_keys")? };
        viewer
            .service
            .put_plan(&viewer.actor, &values.required("name")?, settings, Expect::Absent)
            .await
    };
    match create.await {
        Ok(plan) => go_to(&format!("/plans/{}", plan.name)),
        Err(error) => new_page(&viewer, Filled::refused(values, error)),
    }
}

pub async fn show(viewer: Viewer, At(name): At<Name>) -> Reply {
    let plan = viewer.service.plan(&viewer.actor, &name).await?;
    let values = Values::default()
        .with("revision", plan.revision)
        .with_optional("max_keys", plan.settings.max_keys);
    plan_page(&viewer, plan, Filled::new(values))
}

pub async fn save(viewer: Viewer, At(name): At<Name>, Posted(values): Posted) -> Reply {
    let plan = viewer.service.plan(&viewer.actor, &name).await?;
    let save = async {
        let settings =
            PlanSettings { max_keys: values.number("max_keys")?, ..plan.settings.clone() };
        viewer.service.put_plan(&viewer.actor, &name, settings, opened_at(&values)?).await
    };
    match save.await {
        Ok(_) => viewer.done("The plan is saved.", "/plans").await,
        Err(error) => plan_page(&viewer, plan, Filled::refused(values, error)),
    }
}

pub async fn confirm_delete(viewer: Viewer, At(name): At<Name>) -> Reply {
    viewer.service.plan(&viewer.actor, &name).await?;
    deletion(&name).ask(&viewer, Filled::default())
}

pub async fn delete(viewer: Viewer, At(name): At<Name>) -> Reply {
    match viewer.service.delete_plan(&viewer.actor, &name).await {
        Ok(()) => viewer.done("The plan is deleted.", "/plans").await,
        Err(error) => deletion(&name).ask(&viewer, Filled::refused(Values::default(), error)),
    }
}

fn deletion(name: &Name) -> Confirmation {
    Confirmation {
        section: Section::PLANS,
        question: format!("Delete the plan {name}?"),
        consequence: "Its limits go with it. A plan can be deleted only while no tenant is on it."
            .to_owned(),
        button: "Delete plan",
        back: format!("/plans/{name}"),
    }
}

fn new_page(viewer: &Viewer, filled: Filled) -> Reply {
    viewer.page(Section::PLANS, "Create plan").status(filled.status).show(move || {
        view! {
            <Heading title="Create plan" trail=Section::PLANS.trail() />
            <div class="card padded narrow">
                <PostForm filled>
                    <Input
                        name="name"
                        label="Name"
                        required=true
                        hint="Lower-case letters, digits and hyphens, such as growth. Limits come next."
                    />
                    <MaxKeys />
                    <Submit text="Create plan" cancel="/plans" />
                </PostForm>
            </div>
        }
    })
}

fn plan_page(viewer: &Viewer, plan: Plan, filled: Filled) -> Reply {
    let Plan { name, settings, tenants, .. } = plan;
    viewer.page(Section::PLANS, name.to_string()).status(filled.status).show(move || {
        let note = format!("They apply to {}", words::count(tenants, "tenant"));
        let (delete, tenants, may_edit) = (
            format!("/plans/{name}/delete"),
            format!("/tenants?plan={name}"),
            may(Right::Administer),
        );
        view! {
            <Heading title=name.to_string() trail=Section::PLANS.trail()>
                <Go href=tenants text="Its tenants" />
                {may_edit.then(|| view! { <Go href=delete text="Delete plan" /> })}
            </Heading>
            <LimitList
                title="Limits"
                note
                holder=Holder::Plan(name)
                own=settings.limits
                may_edit
                empty="No limits yet."
            />
            {may_edit
                .then(|| {
                    view! {
                        <div class="card padded">
                            <PostForm filled>
                                <Hidden name="revision" />
                                <MaxKeys />
                                <Submit text="Save" />
                            </PostForm>
                        </div>
                    }
                })}
        }
    })
}

#[component]
fn MaxKeys() -> impl IntoView {
    view! {
        <Input
            name="max_keys"
            label="Keys allowed"
            hint="The most active keys that a tenant may have. Empty for any number."
        />
    }
}

fn row(plan: Plan) -> AnyView {
    let limits = plan
        .settings
        .limits
        .iter()
        .map(|limit| view! { <div>{limit.sentence(Purpose::Requests)}</div> });
    let limits = limits.collect_view();
    view! {
        <tr>
            <th scope="row">
                <a class="name" href=format!("/plans/{}", plan.name)>
                    {plan.name.to_string()}
                </a>
            </th>
            <td class="soft">{limits}</td>
            <td class="end" data-label="Keys allowed">
                {plan.settings.max_keys.map_or("Any".to_owned(), |keys| words::number(keys.into()))}
            </td>
            <td class="end" data-label="Tenants">
                {words::number(plan.tenants)}
            </td>
        </tr>
    }
    .into_any()
}
