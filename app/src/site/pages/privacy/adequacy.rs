//! Amending the table of EEA and adequate countries.

use ebbgate_model::{Adequacy, AdequacyDecision, Invalid, Malformed};
use leptos::prelude::*;

use crate::{
    form::Values,
    site::{
        Viewer,
        extract::Posted,
        failure::Reply,
        fields::{Filled, Input, PostForm, Submit, TextArea},
        parts::Heading,
        sidebar::Section,
    },
};

pub async fn show(viewer: Viewer) -> Reply {
    let Adequacy { as_of, eea, adequate } = viewer.service.adequacy(&viewer.actor).await?;
    page(
        &viewer,
        Filled::new(
            Values::default()
                .with("as_of", as_of)
                .with_words("eea", eea)
                .with_lines("adequate", adequate.iter().map(line)),
        ),
    )
}

pub async fn save(viewer: Viewer, Posted(values): Posted) -> Reply {
    let read = || {
        Ok::<_, Invalid>(Adequacy {
            as_of: values.required("as_of")?,
            eea: values.words("eea")?,
            adequate: values.lines("adequate", decision)?,
        })
    };
    match async { viewer.service.put_adequacy(&viewer.actor, read()?).await }.await {
        Ok(_) => viewer.done("The table is saved.", "/privacy").await,
        Err(error) => page(&viewer, Filled::refused(values, error)),
    }
}

fn line(AdequacyDecision { country, until, only_for }: &AdequacyDecision) -> String {
    let (until, only_for) = (
        until.map(|day| format!(" until {day}")),
        only_for.as_ref().map(|whom| format!(" only for {whom}")),
    );
    format!("{country}{}{}", until.unwrap_or_default(), only_for.unwrap_or_default())
}

fn decision(line: &str) -> Result<AdequacyDecision, Malformed> {
    let (line, only_for) =
        line.split_once(" only for ").map_or((line, None), |(line, whom)| (line, Some(whom)));
    let (country, until) =
        line.split_once(" until ").map_or((line, None), |(country, day)| (country, Some(day)));
    Ok(AdequacyDecision {
        country: country.parse()?,
        until: until.map(str::parse).transpose()?,
        only_for: only_for.map(str::parse).transpose()?,
    })
}

fn page(viewer: &Viewer, filled: Filled) -> Reply {
    viewer.page(Section::PRIVACY, "Adequacy table").status(filled.status).show(move || view! {
        <Heading
            title="Adequacy table"
            trail=Section::PRIVACY.trail()
            note="Every country that it does not list is a third country"
        />
        <div class="card padded narrow">
            <PostForm filled>
                <Input
                    name="as_of"
                    label="As of"
                    kind="date"
                    required=true
                    hint="When you last compared it with the European Commission's decisions."
                />
                <TextArea name="eea" label="EEA" hint="Two-letter codes." />
                <TextArea
                    name="adequate"
                    label="Adequate"
                    hint="One to a line: CH, or GB until 2031-12-27, or JP only for the private sector. A decision that is only for some counts once a declaration says that its provider qualifies."
                />
                <p class="soft">
                    "A change applies at once. Each tenant that it puts in breach of its residency rule becomes a critical finding."
                </p>
                <Submit text="Save table" cancel="/privacy" />
            </PostForm>
        </div>
    })
}
