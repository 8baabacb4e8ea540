//! Reads the table's cells. From here on a key exists only as its hash.

use std::collections::HashMap;

use base64::{Engine, engine::general_purpose::STANDARD};
use csv::StringRecord;
use ebbgate_model::{Invalid, KeyStatus, Label, Malformed, Name, RowError, Scope, Timestamp};
use serde::{Deserialize, Serialize};

use super::{
    dates::Dates,
    table::{Column, Table},
};
use crate::credential::Digest;

/// A shorter key could be guessed from its hash, and its hint would give too much of it away.
const MIN_KEY_LEN: usize = 8;
const HINT_FROM_LEN: usize = 24;

/// A file that has been read. It holds no secret, so a preview can hand it to the browser.
#[derive(Debug, Serialize, Deserialize)]
pub struct Batch {
    pub(super) rows: Vec<Row>,
    #[serde(skip)]
    pub(super) errors: Vec<RowError>,
    #[serde(skip)]
    pub(super) ignored_columns: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Row {
    pub number: u64,
    pub tenant: Name,
    pub tenant_name: Label,
    pub plan: Option<Name>,
    pub key: Option<RowKey>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct RowKey {
    pub sha256: String,
    pub hint: String,
    pub name: Label,
    pub scopes: Vec<Scope>,
    pub expires_at: Option<Timestamp>,
    pub status: KeyStatus,
}

impl Batch {
    pub fn read(file: &[u8]) -> Result<Self, Invalid> {
        let table = Table::read(file)?;
        let dates = Dates::among(
            table.rows.iter().filter_map(|(_, record)| table.cell(record, Column::ExpiresAt)),
        );
        let (mut rows, mut errors) = (Vec::new(), Vec::new());
        for (number, record) in &table.rows {
            match (Cells { table: &table, record }).row(*number, dates) {
                Ok(row) => rows.push(row),
                Err(invalid) => errors.push(RowError { row: *number, error: invalid.to_string() }),
            }
        }
        let mut seen = HashMap::new();
        for (Row { number, tenant, .. }, key) in
            rows.iter().filter_map(|row: &Row| Some((row, row.key.as_ref()?)))
        {
            let (first, earlier) = *seen.entry((tenant, &key.sha256)).or_insert((number, key));
            errors.extend((earlier != key).then(|| RowError {
                row: *number,
                error: format!("`key` is in row {first} too, with other settings"),
            }));
        }
        Ok(Self { rows, errors, ignored_columns: table.ignored_columns })
    }
}

struct Cells<'a> {
    table: &'a Table,
    record: &'a StringRecord,
}

impl Cells<'_> {
    fn row(&self, number: u64, dates: Dates) -> Result<Row, Invalid> {
        if self.table.overflows(self.record) {
            return Err(Invalid::new(
                "row",
                "has more cells than the header; put quotes around a cell that holds the separator",
            ));
        }
        let name = self.read(Column::TenantName, one_line)?;
        let typed = self.read(Column::Tenant, one_line)?.or_else(|| name.clone());
        let typed = typed.ok_or_else(|| Invalid::new("tenant", "is empty"))?;
        let tenant = Name::from_label(&typed).ok_or_else(|| {
            Invalid::new("tenant", "must be a slug of ASCII letters, digits and hyphens")
        })?;
        let plan = self
            .read(Column::Plan, |plan| Name::from_label(plan).ok_or(Malformed("does not exist")))?;

        let key = match (self.read(Column::Key, plain_key)?, self.read(Column::Sha256, sha256)?) {
            (Some((digest, _)), Some(hashed)) if digest != hashed => {
                return Err(Invalid::new("key_sha256", "is not the hash of `key`"));
            }
            (Some(key), _) => Some(key),
            (None, hashed) => hashed.map(|digest| (digest, String::new())),
        };
        let key = match key {
            Some((digest, hint)) => Some(RowKey {
                sha256: digest.to_hex(),
                hint,
                name: self
                    .read(Column::KeyName, one_line)?
                    .unwrap_or_else(|| Label::fixed("Imported key")),
                scopes: self.read(Column::Scopes, Scope::list)?.unwrap_or_default(),
                expires_at: self.read(Column::ExpiresAt, |text| dates.expiry(text))?.flatten(),
                status: self.read(Column::Enabled, status)?.unwrap_or(KeyStatus::Active),
            }),
            None if [Column::KeyName, Column::Scopes, Column::ExpiresAt]
                .iter()
                .any(|column| self.table.cell(self.record, *column).is_some()) =>
            {
                return Err(Invalid::new(
                    "key",
                    "is empty, though the row describes a key; a tenant's own name goes in `tenant_name`",
                ));
            }
            None => None,
        };
        Ok(Row { number, tenant, tenant_name: name.unwrap_or(typed), plan, key })
    }

    fn read<T>(
        &self,
        column: Column,
        parse: impl Fn(&str) -> Result<T, Malformed>,
    ) -> Result<Option<T>, Invalid> {
        self.table
            .cell(self.record, column)
            .map(parse)
            .transpose()
            .map_err(|error| Invalid::new(column.name(), error))
    }
}

fn one_line(text: &str) -> Result<Label, Malformed> {
    text.split_whitespace().collect::<Vec<_>>().join(" ").parse()
}

fn plain_key(text: &str) -> Result<(Digest, String), Malformed> {
    let key = text.strip_prefix('\'').unwrap_or(text);
    if key.to_uppercase().contains("E+") && key.replace(',', ".").parse::<f64>().is_ok() {
        Err(Malformed(
            "has been rounded to a number by the spreadsheet; format the column as text, and fill it again",
        ))
    } else if !key.bytes().all(|byte| byte.is_ascii_graphic()) || key.contains("***") {
        Err(Malformed("must be the whole key, in ASCII and without spaces"))
    } else if !(MIN_KEY_LEN..=1024).contains(&key.len()) {
        Err(Malformed("must be 8 to 1,024 characters long"))
    } else {
        Ok((
            Digest::of(key),
            if key.len() >= HINT_FROM_LEN {
                key[key.len() - 4..].to_owned()
            } else {
                String::new()
            },
        ))
    }
}

fn sha256(text: &str) -> Result<Digest, Malformed> {
    let text = text.trim_start_matches('\'');
    let text = ["sha256:", "\\x", "0x"]
        .iter()
        .find_map(|prefix| text.strip_prefix(prefix))
        .filter(|rest| rest.len() == 64)
        .unwrap_or(text);
    let from_base64 = |_| hex::encode(STANDARD.decode(text).unwrap_or_default()).parse();
    text.parse()
        .or_else(from_base64)
        .map_err(|_| Malformed("must be a SHA-256, as 64 hexadecimal digits or in base 64"))
}

fn status(text: &str) -> Result<KeyStatus, Malformed> {
    match &*text.to_lowercase() {
        "true" | "yes" | "y" | "1" | "active" | "enabled" => Ok(KeyStatus::Active),
        "false" | "no" | "n" | "0" | "inactive" | "disabled" => Ok(KeyStatus::Disabled),
        "revoked" => Ok(KeyStatus::Revoked),
        _ => Err(Malformed("must be true, false or revoked")),
    }
}
