//! The operator's part of the Article 30 record.

use ebbgate_model::{Capacity, Contact, DataClass, Grounds, Invalid, LegalBasis, Record};
use leptos::prelude::*;

use crate::{
    form::Values,
    site::{
        Viewer,
        extract::Posted,
        failure::Reply,
        fields::{Filled, Input, PostForm, Select, Submit, TextArea, choices},
        parts::Heading,
        sidebar::Section,
    },
    widgets::Card,
};

/// Each one's field, and its label.
const PARTIES: [(&str, &str); 3] = [
    ("operator", "Operator"),
    ("representative", "Representative"),
    ("officer", "Data protection officer"),
];

pub async fn show(viewer: Viewer) -> Reply {
    let record = viewer.service.record(&viewer.actor).await?;
    let mut values = Values::default()
        .with_optional("acting_as", record.acting_as)
        .with_lines("recipients", &record.recipients)
        .with_lines("security_measures", &record.security_measures);
    for ((party, _), contact) in PARTIES.iter().zip([
        &record.operator,
        &record.representative,
        &record.data_protection_officer,
    ]) {
        values = values.with_contact(party, contact);
    }
    for class in DataClass::ALL {
        let grounds = record.grounds(*class);
        values = values
            .with(&format!("{class}.purpose"), grounds.purpose)
            .with(&format!("{class}.basis"), grounds.legal_basis);
    }
    page(&viewer, Filled::new(values))
}

pub async fn save(viewer: Viewer, Posted(values): Posted) -> Reply {
    match async { viewer.service.put_record(&viewer.actor, read(&values)?).await }.await {
        Ok(_) => viewer.done("The record is saved.", "/privacy").await,
        Err(error) => page(&viewer, Filled::refused(values, error)),
    }
}

fn read(values: &Values) -> Result<Record, Invalid> {
    let grounds = |class: &DataClass| {
        Ok((
            *class,
            Grounds {
                purpose: values.required(&format!("{class}.purpose"))?,
                legal_basis: values.required(&format!("{class}.basis"))?,
            },
        ))
    };
    Ok(Record {
        acting_as: values.optional("acting_as")?,
        operator: values.contact("operator")?,
        representative: values.contact("representative")?,
        data_protection_officer: values.contact("officer")?,
        recipients: values.lines("recipients", str::parse)?,
        security_measures: values.lines("security_measures", str::parse)?,
        grounds: DataClass::ALL.iter().map(grounds).collect::<Result<_, Invalid>>()?,
    })
}

impl Values {
    pub(in crate::site) fn with_contact(self, party: &str, contact: &Contact) -> Self {
        self.with_optional(&format!("{party}.name"), contact.name.as_ref())
            .with_optional(&format!("{party}.address"), contact.address.as_ref())
    }

    pub(in crate::site) fn contact(&self, party: &str) -> Result<Contact, Invalid> {
        Ok(Contact {
            name: self.optional(&format!("{party}.name"))?,
            address: self.optional(&format!("{party}.address"))?,
        })
    }
}

#[component]
pub fn ContactFields(party: &'static str, label: &'static str) -> impl IntoView {
    view! {
        <div class="row">
            <Input name=format!("{party}.name") label=format!("{label}: name") />
            <Input
                name=format!("{party}.address")
                label=format!("{label}: postal or email address")
            />
        </div>
    }
}

fn page(viewer: &Viewer, filled: Filled) -> Reply {
    let capacities = [
        (Capacity::Controller, "Controller: you decide the purposes"),
        (Capacity::Processor, "Processor: each tenant has its own controller"),
    ];
    let grounds = |class: &DataClass| {
        view! {
            <div class="row">
                <Input
                    name=format!("{class}.purpose")
                    label=format!("{}: purpose", class.title())
                    required=true
                />
                <Select
                    name=format!("{class}.basis")
                    label=format!("{}: legal basis", class.title())
                    choices=choices(
                        None,
                        LegalBasis::ALL.iter().map(|basis| (basis, basis.title())),
                    )
                />
            </div>
        }
    };
    viewer.page(Section::PRIVACY, "Record of processing").status(filled.status).show(move || view! {
        <Heading
            title="Record of processing"
            trail=Section::PRIVACY.trail()
            note="Art. 30. What you leave empty, the report shows as missing"
        />
        <PostForm filled>
            <Card title="Who processes">
                <div class="padded stack">
                    <Select
                        name="acting_as"
                        label="You act as"
                        choices=choices(Some("Not stated"), capacities)
                    />
                    {PARTIES.map(|(party, label)| view! { <ContactFields party label /> })}
                </div>
            </Card>
            <Card
                title="Purposes and legal bases"
                note="They begin as suggestions, and are yours to decide"
            >
                <div class="padded stack">{DataClass::ALL.iter().map(grounds).collect_view()}</div>
            </Card>
            <Card title="Further facts">
                <div class="padded row">
                    <TextArea
                        name="recipients"
                        label="Recipients"
                        hint="One to a line, besides the declared providers."
                    />
                    <TextArea
                        name="security_measures"
                        label="Security measures"
                        hint="One to a line, besides those that are built in."
                    />
                </div>
            </Card>
            <Submit text="Save record" cancel="/privacy" />
        </PostForm>
    })
}
