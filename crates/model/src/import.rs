//! What an import of tenants and keys does, row by row.

use serde::Serialize;
use utoipa::ToSchema;

use crate::{KeyStatus, Label, Name, Scope, Timestamp};

#[derive(Debug, Clone, Default, PartialEq, Serialize, ToSchema)]
pub struct Import {
    /// False for a preview, and if any row has an error.
    pub applied: bool,
    pub new_tenants: u64,
    pub new_keys: u64,
    /// The header's columns that were not understood.
    pub ignored_columns: Vec<String>,
    pub errors: Vec<RowError>,
    /// Those without an error.
    pub rows: Vec<ImportedRow>,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct RowError {
    /// As a spreadsheet numbers it.
    pub row: u64,
    pub error: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct ImportedRow {
    pub row: u64,
    pub tenant: Name,
    pub tenant_name: Label,
    pub plan: Option<Name>,
    pub new_tenant: bool,
    pub key_name: Option<Label>,
    pub scopes: Vec<Scope>,
    pub expires_at: Option<Timestamp>,
    /// False if the row has no key, or the tenant has that key already.
    pub new_key: bool,
    /// Of a new key.
    pub status: Option<KeyStatus>,
}
