//! The longest life of each class: shown with its evidence, and edited.

use ebbgate_model::{ClassReport, DataClass, Invalid, Lives, Retention, words};
use leptos::prelude::*;

use crate::{
    form::Values,
    site::{
        Viewer,
        extract::Posted,
        failure::Reply,
        fields::{Filled, Input, PostForm, Submit},
        parts::{Heading, List},
        sidebar::Section,
    },
    widgets::{Badge, Glyph, Tone},
};

pub async fn show(viewer: Viewer) -> Reply {
    let lives = viewer.service.retention(&viewer.actor, None).await?.into();
    page(&viewer, Filled::new(with_lives(Values::default(), "", &lives)))
}

pub async fn save(viewer: Viewer, Posted(values): Posted) -> Reply {
    let save = async {
        viewer
            .service
            .change_retention(&viewer.actor, &Retention::from(read_lives(&values, "")?).into())
            .await
    };
    match save.await {
        Ok(_) => {
            viewer
                .done("Retention is saved, and applies to what is already stored.", "/privacy")
                .await
        }
        Err(error) => page(&viewer, Filled::refused(values, error)),
    }
}

/// Fields are named as in the API, after `prefix`.
pub fn with_lives(values: Values, prefix: &str, lives: &Lives) -> Values {
    lives
        .0
        .iter()
        .fold(values, |values, (class, life)| values.with(&format!("{prefix}{class}"), life))
}

pub fn read_lives(values: &Values, prefix: &str) -> Result<Lives, Invalid> {
    let life = |class: &DataClass| {
        values.optional(&format!("{prefix}{class}")).map(|life| Some((*class, life?))).transpose()
    };
    DataClass::ALL.iter().filter_map(life).collect::<Result<_, _>>().map(Lives)
}

/// An empty field stands for the life in `otherwise`.
#[component]
pub fn LifeFields(prefix: &'static str, otherwise: Retention) -> impl IntoView {
    let field = |class: &DataClass| {
        view! {
            <Input
                name=format!("{prefix}{class}")
                label=class.title()
                hint=format!("Empty for {}.", words::exactly(otherwise.of(*class)))
            />
        }
    };
    view! { <div class="row">{DataClass::ALL.iter().map(field).collect_view()}</div> }
}

fn page(viewer: &Viewer, filled: Filled) -> Reply {
    viewer.page(Section::PRIVACY, "Retention").status(filled.status).show(move || view! {
        <Heading
            title="Retention"
            trail=Section::PRIVACY.trail()
            note="The longest life of each class, such as 90m, 24h or 30d"
        />
        <div class="card padded">
            <PostForm filled>
                <LifeFields prefix="" otherwise=Retention::STANDARD />
                <p class="soft">
                    "A shorter life applies at once: what is older is deleted for good, and lockouts and blocks end sooner. "
                    "It is refused while a limit needs more. An entry about several subjects, a 429 included, takes the strictest class. "
                    "Each tenant can have shorter lives, on its own Privacy tab."
                </p>
                <Submit text="Save retention" cancel="/privacy" />
            </PostForm>
        </div>
    })
}

#[component]
pub fn HeldTable(classes: Vec<ClassReport>) -> impl IntoView {
    let columns = vec![
        "Data class",
        "Purpose",
        "Legal basis",
        ">Entries",
        ">Retention",
        "Longest remaining life",
        "Check",
    ];
    view! { <List label="What is held" columns rows=classes.into_iter().map(row).collect() /> }
}

fn row(ClassReport { class, grounds, longest_life, evidence, .. }: ClassReport) -> AnyView {
    let (tone, glyph, text) = match evidence.map(|found| found.repaired()) {
        None => (Tone::Plain, Glyph::Hourglass, "Not checked".to_owned()),
        Some(0) => (Tone::Ok, Glyph::Tick, "Within policy".to_owned()),
        Some(repaired) => {
            (Tone::Near, Glyph::Warning, format!("{} cut short", words::number(repaired)))
        }
    };
    let life = evidence.filter(|found| found.entries > 0).map(|found| {
        view! {
            <progress
                class="meter plain"
                max=longest_life.millis()
                value=found.longest_life.millis()
                aria-hidden="true"
            ></progress>
            <span class="figure soft">{words::roughly(found.longest_life)}</span>
        }
    });
    view! {
        <tr>
            <th scope="row" class="strong">
                {class.title()}
            </th>
            <td class="soft typed">{grounds.purpose.to_string()}</td>
            <td class="soft">{grounds.legal_basis.title()}</td>
            <td class="end" data-label="Entries">
                {evidence.map_or("–".to_owned(), |found| words::number(found.entries))}
            </td>
            <td class="end strong" data-label="Kept for">
                {words::exactly(longest_life)}
            </td>
            <td>
                <span class="life">{life}</span>
            </td>
            <td>
                <Badge tone glyph text />
            </td>
        </tr>
    }
    .into_any()
}
