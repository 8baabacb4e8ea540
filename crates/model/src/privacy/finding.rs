//! Something that a compliance officer should look at.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Name, text_type::word_enum};

word_enum! {
    Severity {
        /// A promise is broken, or cannot be kept.
        Critical = "critical",
        Warning = "warning",
    }
}

word_enum! {
    FindingKind {
        AuditChainBroken = "audit_chain_broken",
        ResidencyBreach = "residency_breach",
        StoreUnreachable = "store_unreachable",
        StoreEvicts = "store_evicts",
        KeysEvicted = "keys_evicted",
        CountersLost = "counters_lost",
        TenantCrowded = "tenant_crowded",
        RequestOpen = "request_open",
        EntriesRepaired = "entries_repaired",
        CheckOverdue = "check_overdue",
        Undeclared = "undeclared",
        DeclarationIncomplete = "declaration_incomplete",
        TransferUnsafeguarded = "transfer_without_safeguard",
        NodeOutsideRule = "node_outside_rule",
        FurtherCopies = "further_copies",
        StoreUnknown = "store_settings_unknown",
        DataLeaving = "data_leaving",
        LoginProtectionShortened = "login_protection_shortened",
        RecordIncomplete = "record_incomplete",
        AdequacyTableOld = "adequacy_table_old",
    }
}

impl FindingKind {
    /// Whether limits may not be applying as they should.
    pub const fn is_store_trouble(self) -> bool {
        matches!(
            self,
            Self::StoreUnreachable
                | Self::StoreEvicts
                | Self::KeysEvicted
                | Self::CountersLost
                | Self::TenantCrowded
        )
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    pub severity: Severity,
    pub kind: FindingKind,
    pub title: String,
    /// Why it matters, and how to end it.
    pub detail: String,
    /// The one store that it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub store: Option<Name>,
    /// The one tenant that it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tenant: Option<Name>,
}

impl Finding {
    pub fn warning(kind: FindingKind, title: impl Into<String>, detail: impl Into<String>) -> Self {
        let (title, detail) = (crate::words::capitalised(&title.into()), detail.into());
        Self { severity: Severity::Warning, kind, title, detail, store: None, tenant: None }
    }

    pub fn critical(
        kind: FindingKind,
        title: impl Into<String>,
        detail: impl Into<String>,
    ) -> Self {
        Self { severity: Severity::Critical, ..Self::warning(kind, title, detail) }
    }
}
