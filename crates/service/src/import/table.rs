//! Finds the table in a CSV file: its separator, its header and its columns.

use std::collections::BTreeMap;

use csv::{ReaderBuilder, StringRecord};
use ebbgate_model::{Invalid, words};

const MAX_ROWS: usize = 20_000;
/// A title and empty rows may stand above the header.
const HEADER_WITHIN: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Column {
    Tenant,
    TenantName,
    Plan,
    Key,
    Sha256,
    KeyName,
    Scopes,
    ExpiresAt,
    Enabled,
}

/// The first of each is its proper name.
const HEADINGS: [(Column, &[&str]); 9] = [
    (Column::Tenant, &["tenant", "slug", "tenant_slug"]),
    (Column::TenantName, &["tenant_name", "customer", "company"]),
    (Column::Plan, &["plan"]),
    (Column::Key, &["key", "api_key", "secret"]),
    (Column::Sha256, &["key_sha256", "sha256", "key_hash", "hash"]),
    (Column::KeyName, &["key_name", "name"]),
    (Column::Scopes, &["scopes", "scope", "permissions"]),
    (
        Column::ExpiresAt,
        &[
            "expires_at",
            "expires",
            "expiry",
            "expiry_date",
            "expiration",
            "expiration_date",
            "valid_until",
        ],
    ),
    (Column::Enabled, &["enabled", "active", "status"]),
];

impl Column {
    pub fn name(self) -> &'static str {
        HEADINGS[self as usize].1[0]
    }

    fn headed(heading: &str) -> Option<Self> {
        let letters = |text: &str| {
            text.chars()
                .filter(|c| c.is_alphanumeric())
                .flat_map(char::to_lowercase)
                .collect::<String>()
        };
        let heading = letters(heading);
        HEADINGS
            .iter()
            .find(|(_, names)| names.iter().any(|name| letters(name) == heading))
            .map(|(column, _)| *column)
    }
}

pub struct Table {
    columns: BTreeMap<Column, usize>,
    width: usize,
    pub ignored_columns: Vec<String>,
    /// Each with its number in a spreadsheet. Empty rows and repeated headers are left out.
    pub rows: Vec<(u64, StringRecord)>,
}

impl Table {
    pub fn read(file: &[u8]) -> Result<Self, Invalid> {
        let (text, _, malformed) = encoding_rs::UTF_8.decode(file);
        if malformed || text.contains('\0') {
            return Err(Invalid::new(
                "file",
                "is not UTF-8 text; in the spreadsheet, save it as CSV UTF-8",
            ));
        }
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let headers = b",;\t|".iter().flat_map(|separator| {
            records(&text, *separator)
                .filter(is_filled)
                .take(HEADER_WITHIN)
                .map(move |(row, record)| (*separator, row, record))
        });
        let known =
            |record: &StringRecord| record.iter().filter_map(Column::headed).collect::<Vec<_>>();
        let names_tenants = |record: &StringRecord| {
            known(record).iter().any(|column| matches!(column, Column::Tenant | Column::TenantName))
        };
        let best = headers
            .filter(|(.., record)| names_tenants(record))
            .min_by_key(|(_, row, record)| (std::cmp::Reverse(known(record).len()), *row));
        let (separator, header_row, header) = best.ok_or_else(|| {
            let names: Vec<_> = HEADINGS.iter().map(|(column, _)| column.name()).collect();
            Invalid::new(
                "file",
                format_args!(
                    "has no header with the column `tenant`; the columns are {}",
                    words::list(&names)
                ),
            )
        })?;

        let mut table = Self {
            columns: BTreeMap::new(),
            width: header.len(),
            ignored_columns: Vec::new(),
            rows: Vec::new(),
        };
        for (index, heading) in
            header.iter().enumerate().filter(|(_, heading)| !heading.trim().is_empty())
        {
            match Column::headed(heading) {
                Some(column) if table.columns.insert(column, index).is_some() => {
                    return Err(Invalid::new(
                        "file",
                        format_args!("has two columns that mean `{}`", column.name()),
                    ));
                }
                Some(_) => {}
                None => table.ignored_columns.push(heading.trim().chars().take(60).collect()),
            }
        }
        let rows = records(&text, separator)
            .filter(is_filled)
            .filter(|(row, record)| *row > header_row && *record != header);
        table.rows = rows.take(MAX_ROWS + 1).collect();
        let swallows = |cell: &str| {
            cell.lines()
                .skip(1)
                .any(|line| line.split(char::from(separator)).count() >= table.width)
        };
        if let Some((row, _)) = table.rows.iter().find(|(_, record)| record.iter().any(swallows)) {
            return Err(Invalid::new(
                "file",
                format_args!(
                    "has a quote in row {row} that is not closed, and takes in the rows below it"
                ),
            ));
        }
        match table.rows.len() {
            0 => Err(Invalid::new("file", "has no rows below its header")),
            1..=MAX_ROWS => Ok(table),
            _ => Err(Invalid::new(
                "file",
                format_args!("may have at most {}", words::count(MAX_ROWS as u64, "row")),
            )),
        }
    }

    /// Trimmed, and without what keeps a spreadsheet from reading it as a number. `None` if empty.
    pub fn cell<'a>(&self, record: &'a StringRecord, column: Column) -> Option<&'a str> {
        let cell = record.get(*self.columns.get(&column)?)?.trim();
        let quoted = |open| cell.strip_prefix(open)?.strip_suffix('"');
        Some(quoted("=\"").or_else(|| quoted("\"")).unwrap_or(cell).trim())
            .filter(|cell| !cell.is_empty())
    }

    /// An unquoted separator in a cell shifts the cells after it.
    pub fn overflows(&self, record: &StringRecord) -> bool {
        record.iter().skip(self.width).any(|cell| !cell.trim().is_empty())
    }
}

/// The reader skips blank lines and lets a cell span several, while a spreadsheet numbers rows.
fn records(text: &str, separator: u8) -> impl Iterator<Item = (u64, StringRecord)> {
    let reader = ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    reader.into_records().map_while(Result::ok).scan(0, move |row, record| {
        let start = record.position().map_or(0, csv::Position::byte) as usize;
        *row +=
            1 + text.as_bytes()[start..].iter().take_while(|byte| **byte == b'\n').count() as u64;
        Some((*row, record))
    })
}

fn is_filled((_, record): &(u64, StringRecord)) -> bool {
    record.iter().any(|cell| !cell.trim().is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn no_file_causes_a_panic(text in "(tenant|key|name|sep=|[,;\t|\"\n\r é\u{feff}]){0,30}", cut in 0..3_usize) {
            let _ = Table::read(&text.as_bytes()[cut.min(text.len())..]);
        }
    }
}
