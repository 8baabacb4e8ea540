//! The choices that exports offer.

use crate::text_type::word_enum;

word_enum! {
    #[derive(Default)]
    ExportFormat {
        #[default]
        Json = "json",
        Csv = "csv",
    }
}

impl ExportFormat {
    pub const fn media_type(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::Csv => "text/csv; charset=utf-8",
        }
    }
}

word_enum! {
    /// What each hour has a row for. Rows by limit count only refusals.
    #[derive(Default)]
    UsageBy {
        #[default]
        Tenant = "tenant",
        Key = "key",
        Limit = "limit",
    }
}

word_enum! {
    #[derive(Default)]
    ReportFormat {
        #[default]
        Json = "json",
        Csv = "csv",
        /// A page that is laid out for printing.
        Html = "html",
    }
}
