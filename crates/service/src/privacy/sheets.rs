//! The compliance report as titled tables of text, from which its CSV and its page are made.

use std::fmt::Display;

use ebbgate_model::{
    Capacity, ClassEvidence, Contact, Declaration, Jurisdiction, Place, PlaceKind, Placement,
    Report, RetentionCheck, Span, StoreHealth, Timestamp, words,
};

use crate::{Result, export::Csv};

pub struct Sheet {
    pub title: &'static str,
    pub note: String,
    pub columns: &'static [&'static str],
    pub rows: Vec<Vec<String>>,
}

const MISSING: &str = "Missing";

macro_rules! row {
    ($($cell:expr),+ $(,)?) => { vec![$($cell.to_string()),+] };
}

pub fn sheets(report: &Report) -> Vec<Sheet> {
    let mut sheets = vec![parties(report)];
    sheets.extend(
        (report.acting_as == Some(Capacity::Processor)).then(|| Sheet {
            title: "Controllers served",
            note: "Art. 30(2). The processing for each is rate limiting and login protection."
                .to_owned(),
            columns: &["Tenant", "Controller"],
            rows: report
                .controllers
                .iter()
                .map(|served| row![served.tenant, served.controller])
                .collect(),
        }),
    );
    sheets.extend([processing(report), list("Recipients", &["Recipient"], &report.recipients)]);
    sheets.extend([
        list("Security measures", &["Measure"], &report.security_measures),
        retention(report),
        checks(report),
        locations(report),
        placements(report),
    ]);
    sheets.extend(report.tenant.as_ref().map(|tenant| {
        Sheet {
            title: "Where the data has been",
            note: String::new(),
            columns: &["From", "Until", "Store", "Declared then", "Corrected later to"],
            rows: tenant
                .history
                .iter()
                .map(|stay| {
                    let corrected =
                        stay.corrected_to.as_ref().map(ToString::to_string).unwrap_or_default();
                    let until = stay.until.map_or("Now".to_owned(), at);
                    row![
                        at(stay.from),
                        until,
                        stay.store,
                        or_missing(stay.declaration.as_ref()),
                        corrected
                    ]
                })
                .collect(),
        }
    }));
    sheets.extend([transfers(report), findings(report), requests(report), inventory(report)]);
    sheets
}

/// One table for all sheets, so that any program can read it: a line for each cell.
pub fn sheets_as_csv(sheets: &[Sheet]) -> Result<Vec<u8>> {
    let mut csv = Csv::default();
    csv.row(["section", "row", "field", "value"])?;
    for sheet in sheets {
        if !sheet.note.is_empty() {
            csv.row([sheet.title, "", "Note", &sheet.note])?;
        }
        for (number, row) in (1..).zip(&sheet.rows) {
            for (column, cell) in sheet.columns.iter().zip(row) {
                csv.row([sheet.title, &format!("{number}"), column, cell])?;
            }
        }
    }
    csv.finish()
}

fn parties(report: &Report) -> Sheet {
    let optional = |contact: &Contact| {
        if *contact == Contact::default() {
            "Missing, or none appointed".to_owned()
        } else {
            contact.to_string()
        }
    };
    let acting_as = report.acting_as.map(|capacity| match capacity {
        Capacity::Controller => "Controller, Art. 30(1)",
        Capacity::Processor => "Processor, Art. 30(2)",
    });
    let mut rows = match &report.tenant {
        Some(tenant) if tenant.residency.0.is_empty() => vec![
            row!["Tenant", format!("{} ({})", tenant.name, tenant.slug)],
            row!["Residency rule", "None"],
        ],
        Some(tenant) => vec![
            row!["Tenant", format!("{} ({})", tenant.name, tenant.slug)],
            row!["Residency rule", tenant.residency],
        ],
        None => vec![row!["Covers", "The whole installation"]],
    };
    rows.extend([
        row!["Generated", at(report.generated_at)],
        row!["Operator acts as", or_missing(acting_as)],
        row!["Operator", report.operator],
        row!["Representative", optional(&report.representative)],
        row!["Data protection officer", optional(&report.data_protection_officer)],
        row![
            "Audit chain's head",
            format!("Entry {}, seal {}", report.audit_head.position, report.audit_head.seal)
        ],
    ]);
    let note =
        "This report states settings and measurements. It is no legal assessment.".to_owned();
    Sheet { title: "Record of processing", note, columns: &["Item", "Statement"], rows }
}

fn processing(report: &Report) -> Sheet {
    let rows = report.retention.iter().map(|class| {
        let grounds = &class.grounds;
        row![
            class.class.title(),
            class.people,
            words::capitalised(class.data),
            grounds.purpose,
            grounds.legal_basis.title()
        ]
    });
    Sheet {
        title: "Purposes and categories",
        note: "Pseudonyms are still personal data.".to_owned(),
        columns: &["Class", "People", "Data", "Purpose", "Legal basis"],
        rows: rows.collect(),
    }
}

fn list(title: &'static str, columns: &'static [&'static str], items: &[String]) -> Sheet {
    Sheet {
        title,
        note: String::new(),
        columns,
        rows: items.iter().map(|item| row![item]).collect(),
    }
}

fn retention(report: &Report) -> Sheet {
    let rows = report.retention.iter().map(|class| {
        let found = |figure: fn(ClassEvidence) -> String| or_missing(class.evidence.map(figure));
        row![
            class.class.title(),
            words::exactly(class.longest_life),
            found(|found| words::number(found.entries)),
            found(|found| if found.longest_life == Span::ZERO {
                "None".to_owned()
            } else {
                words::roughly(found.longest_life)
            }),
            found(|found| words::number(found.without_expiry)),
            found(|found| words::number(found.over_policy)),
        ]
    });
    let note = match report.checks.first() {
        Some(check) => format!(
            "Measured by the check of {}. What it found without an expiry or over policy, it repaired.",
            at(check.at)
        ),
        None => "No retention check has run yet.".to_owned(),
    };
    Sheet {
        title: "Retention",
        note,
        columns: &[
            "Class",
            "Longest life",
            "Entries",
            "Longest remaining life",
            "Without expiry",
            "Over policy",
        ],
        rows: rows.collect(),
    }
}

/// The latest, and those among the others that did not pass.
fn checks(report: &Report) -> Sheet {
    let passed = report.checks.iter().filter(|check| check.passed()).count() as u64;
    let notable = report
        .checks
        .iter()
        .enumerate()
        .filter(|(index, check)| *index == 0 || !check.passed() || check.after_shortening);
    let row = |(_, check): (_, &RetentionCheck)| {
        row![at(check.at), words::number(check.evidence.total().entries), check.outcome()]
    };
    let note = match (&report.tenant, report.checks.last()) {
        (None, Some(oldest)) => format!(
            "{} since {}, of which {} passed. Listed are the latest, and any that changed or missed something.",
            words::count(report.checks.len() as u64, "check"),
            at(oldest.at),
            words::number(passed)
        ),
        _ => "A check runs every hour.".to_owned(),
    };
    Sheet {
        title: "Retention checks",
        note,
        columns: &["Time", "Entries", "Result"],
        rows: notable.map(row).collect(),
    }
}

fn locations(report: &Report) -> Sheet {
    let row = |place: &Place| {
        let fact = |fact: fn(&Declaration) -> Option<String>| {
            or_missing(place.declaration.as_ref().and_then(fact))
        };
        row![
            words::capitalised(&place.kind.describe(&place.name)["the ".len()..]),
            fact(|declared| Some(declared.country.name().to_owned())),
            or_missing(place.jurisdiction.map(Jurisdiction::title)),
            fact(|declared| Some(declared.provider.to_string())),
            fact(|declared| Some(declared.agreement.as_ref()?.to_string())),
            fact(|declared| Some(declared.backup_location?.title().to_owned())),
            place.health.as_ref().map(StoreHealth::copies).unwrap_or_default(),
        ]
    };
    Sheet {
        title: "Locations",
        note: format!(
            "As declared by the operator; Ebbgate cannot verify them. Adequacy table as of {}.",
            report.adequacy_as_of
        ),
        columns: &[
            "Place",
            "Country",
            "Class",
            "Provider",
            "Agreement",
            "Backups",
            "Further copies",
        ],
        rows: report.locations.iter().map(row).collect(),
    }
}

fn placements(report: &Report) -> Sheet {
    let row = |Placement { tenant, store, residency }: &Placement| {
        row![
            tenant,
            store,
            if residency.0.is_empty() { "None".to_owned() } else { residency.to_string() }
        ]
    };
    Sheet {
        title: "Placement",
        note: String::new(),
        columns: &["Tenant", "Store", "Residency rule"],
        rows: report.placements.iter().map(row).collect(),
    }
}

fn transfers(report: &Report) -> Sheet {
    let rows = report.transfers.iter().map(|transfer| {
        let (place, class) = (words::capitalised(&transfer.place), transfer.jurisdiction.title());
        row![
            place,
            transfer.country.name(),
            class,
            transfer.provider,
            or_missing(transfer.safeguard.as_ref())
        ]
    });
    let note = match report.locations.iter().all(|place| {
        place.declaration.as_ref().is_some_and(|declared| {
            declared.backup_location.is_some() || place.kind == PlaceKind::Node
        })
    }) {
        true => "Places outside the EEA.",
        false => "Places outside the EEA. Some locations are missing, so there may be more.",
    };
    Sheet {
        title: "Transfers",
        note: note.to_owned(),
        columns: &["Place", "Country", "Class", "Provider", "Safeguard"],
        rows: rows.collect(),
    }
}

fn findings(report: &Report) -> Sheet {
    let rows = report.findings.iter().map(|finding| {
        row![words::capitalised(finding.severity.as_str()), finding.title, finding.detail]
    });
    Sheet {
        title: "Open findings",
        note: String::new(),
        columns: &["Severity", "Finding", "Detail"],
        rows: rows.collect(),
    }
}

fn requests(report: &Report) -> Sheet {
    let rows = report.requests.iter().map(|request| {
        let (kind, tenant) =
            (words::capitalised(request.kind.as_str()), request.tenant.as_deref().unwrap_or("All"));
        let handled =
            request.handled_at.map_or("Open".to_owned(), |handled| handled.day().to_string());
        row![
            request.reference,
            kind,
            request.subject.noun(),
            tenant,
            request.received_at.day(),
            request.due_at.day(),
            handled,
            request.entries
        ]
    });
    Sheet {
        title: "Subject requests",
        note: match report.tenant {
            Some(_) => "The identifiers are not kept. Requests that covered all tenants are in the operator's report.".to_owned(),
            None => "The identifiers are not kept.".to_owned(),
        },
        columns: &["Reference", "Kind", "By", "Tenant", "Received", "Due", "Handled", "Entries"],
        rows: rows.collect(),
    }
}

fn inventory(report: &Report) -> Sheet {
    let rows = report.inventory.iter().map(|item| {
        let kept = report.retention.iter().fold(item.kept.to_owned(), |kept, class| {
            kept.replace(&format!("`{}`", class.class), &words::exactly(class.longest_life))
        });
        row![words::capitalised(item.home), item.name, item.holds, kept]
    });
    Sheet {
        title: "Data inventory",
        note:
            "Every kind of store key and every table. The database holds nothing about end users."
                .to_owned(),
        columns: &["In", "Name", "Holds", "Kept for"],
        rows: rows.collect(),
    }
}

fn or_missing(fact: Option<impl Display>) -> String {
    fact.map_or(MISSING.to_owned(), |fact| fact.to_string())
}

fn at(time: Timestamp) -> String {
    let moment = time.to_datetime();
    format!("{} {:02}:{:02} UTC", time.day(), moment.hour(), moment.minute())
}
