//! Which countries are in the EEA, and which have an adequacy decision.

use serde::{Deserialize, Serialize};
use time::macros::date;
use utoipa::ToSchema;

use super::Country;
use crate::{Day, Invalid, Label, Timestamp, problem::ensure, text_type::word_enum};

word_enum! {
    Jurisdiction {
        Eea = "eea",
        Adequate = "adequate",
        Third = "third_country",
    }
}

impl Jurisdiction {
    pub const fn title(self) -> &'static str {
        match self {
            Self::Eea => "EEA",
            Self::Adequate => "Adequate",
            Self::Third => "Third country",
        }
    }
}

/// Every country that it does not list is a third country.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Adequacy {
    /// When the table was last compared with the European Commission's decisions.
    pub as_of: Day,
    pub eea: Vec<Country>,
    pub adequate: Vec<AdequacyDecision>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AdequacyDecision {
    pub country: Country,
    /// The last day on which it holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<Day>,
    /// It covers only such recipients, so a declaration must say that its provider `qualifies`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub only_for: Option<Label>,
}

impl Adequacy {
    pub fn class(&self, country: Country, qualifies: bool, now: Timestamp) -> Jurisdiction {
        let covers = |decision: &AdequacyDecision| {
            decision.country == country
                && decision.until.is_none_or(|until| now < until.end())
                && (qualifies || decision.only_for.is_none())
        };
        if self.eea.contains(&country) {
            Jurisdiction::Eea
        } else if self.adequate.iter().any(covers) {
            Jurisdiction::Adequate
        } else {
            Jurisdiction::Third
        }
    }

    pub fn validate(&self) -> Result<(), Invalid> {
        let adequate = self.adequate.iter().map(|decision| ("adequate", decision.country));
        let mut seen = Vec::new();
        for (field, country) in self.eea.iter().map(|country| ("eea", *country)).chain(adequate) {
            ensure!(
                !seen.contains(&country),
                field,
                "lists {country}, which the table has already"
            );
            seen.push(country);
        }
        Ok(())
    }
}

impl Default for Adequacy {
    fn default() -> Self {
        let countries = |codes: &'static str| {
            codes.as_bytes().chunks(3).map(|code| Country([code[0], code[1]]))
        };
        let decision = |country: Country| {
            let only_for = match &country.0 {
                b"CA" => "Commercial organisations",
                b"JP" => "The private sector",
                b"KR" => "Recipients that the decision does not exclude",
                b"US" => "Organisations certified under the Data Privacy Framework",
                _ => "",
            };
            let until = (&country.0 == b"GB").then_some(date!(2031 - 12 - 27).into());
            AdequacyDecision { country, until, only_for: only_for.parse().ok() }
        };
        let eea = "AT BE BG CY CZ DE DK EE ES FI FR GR HR HU IE IS IT LI LT LU LV MT NL NO PL PT RO SE SI SK";
        Self {
            as_of: date!(2026 - 06 - 30).into(),
            eea: countries(eea).collect(),
            adequate: countries("AD AR BR CA CH FO GB GG IL IM JE JP KR NZ US UY")
                .map(decision)
                .collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decision_can_end_and_can_cover_only_some_recipients() {
        let class = |code: &str, qualifies, at: &str| {
            Adequacy::default().class(code.parse().unwrap(), qualifies, at.parse().unwrap())
        };
        let now = "2027-01-15T00:00:00Z";
        assert_eq!(class("no", false, now), Jurisdiction::Eea);
        assert_eq!(class("GB", false, "2031-12-27T23:59:59Z"), Jurisdiction::Adequate);
        assert_eq!(class("GB", false, "2031-12-28T00:00:00Z"), Jurisdiction::Third);
        assert_eq!(class("US", false, now), Jurisdiction::Third);
        assert_eq!(class("US", true, now), Jurisdiction::Adequate);
        assert_eq!(class("IN", true, now), Jurisdiction::Third);
    }

    #[test]
    fn the_table_survives_its_own_validation() {
        let text = serde_json::to_string(&Adequacy::default()).unwrap();
        let table: Adequacy = serde_json::from_str(&text).unwrap();
        assert_eq!((table.eea.len(), table.adequate.len(), table.validate()), (30, 16, Ok(())));
    }
}
