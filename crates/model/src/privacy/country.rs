//! Countries, and the groups of them that a residency rule can name.

use std::{fmt, str::FromStr};

use crate::{Malformed, text_type::text_type};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Country(pub(super) [u8; 2]);

text_type!(Country + Serialize, "A country's ISO 3166-1 alpha-2 code.", "DE");

impl Country {
    pub fn code(&self) -> &str {
        str::from_utf8(&self.0).expect("codes are ASCII")
    }

    pub fn name(self) -> &'static str {
        match &self.0 {
            b"GB" => "United Kingdom",
            b"US" => "United States",
            b"CI" => "Côte d'Ivoire",
            b"HM" => "Heard Island and McDonald Islands",
            b"IR" => "Iran",
            b"KP" => "North Korea",
            b"KR" => "South Korea",
            b"SH" => "Saint Helena, Ascension and Tristan da Cunha",
            _ => celes::Country::from_alpha2(self.code())
                .map_or("", |country| country.long_name.trim_start_matches("The ")),
        }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        celes::Country::get_countries()
            .into_iter()
            .filter_map(|country| country.alpha2.parse().ok())
    }
}

impl FromStr for Country {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        let code = text.trim().to_ascii_uppercase();
        match <[u8; 2]>::try_from(code.as_bytes()) {
            Ok(bytes) if celes::Country::from_alpha2(&code).is_ok() => Ok(Self(bytes)),
            Ok([b'U', b'K']) => Err(Malformed("must be GB for the United Kingdom")),
            Ok([b'E', b'U']) => Err(Malformed("is no country; a residency rule can say EEA")),
            _ => Err(Malformed("must be a country's two-letter ISO 3166-1 code, such as DE")),
        }
    }
}

impl fmt::Display for Country {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.code())
    }
}

impl fmt::Debug for Country {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.code())
    }
}

/// The two groups do not overlap.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Region {
    Eea,
    Adequate,
    Country(Country),
}

text_type!(Region + Serialize, "A country's two-letter code, `EEA` or `ADEQUATE`.", "EEA");

impl FromStr for Region {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        match &*text.trim().to_ascii_uppercase() {
            "EEA" => Ok(Self::Eea),
            "ADEQUATE" => Ok(Self::Adequate),
            code if code.len() == 2 => code.parse().map(Self::Country),
            _ => Err(Malformed("must be EEA, ADEQUATE or a country's two-letter code")),
        }
    }
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Eea => "EEA",
            Self::Adequate => "ADEQUATE",
            Self::Country(country) => country.code(),
        })
    }
}

/// Where a place's backups are kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Backups {
    None,
    In(Country),
}

text_type!(Backups + Serialize, "A country's two-letter code, or `none` without backups.", "FR");

impl Backups {
    pub fn title(self) -> &'static str {
        match self {
            Self::None => "None",
            Self::In(country) => country.name(),
        }
    }
}

impl FromStr for Backups {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        match text.trim().eq_ignore_ascii_case("none") {
            true => Ok(Self::None),
            false => text.parse().map(Self::In).map_err(|_| {
                Malformed("must be a country's two-letter code, or none without backups")
            }),
        }
    }
}

impl fmt::Display for Backups {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => f.write_str("none"),
            Self::In(country) => country.fmt(f),
        }
    }
}
