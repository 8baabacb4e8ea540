//! Random identifiers. They are never reused, so nothing left in a store can pass to a successor.

use std::{fmt, str::FromStr};

use crate::{Malformed, text_type::text_type};

macro_rules! id {
    ($type:ident, $description:literal) => {
        #[doc = $description]
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $type([u8; 8]);

        text_type!($type + Serialize, $description, "x4Tq9LmB", "^[A-Za-z0-9]{8}$");

        impl $type {
            /// Takes each character from `alphanumeric`, which yields ASCII letters and digits.
            pub fn generate(mut alphanumeric: impl FnMut() -> u8) -> Self {
                Self(std::array::from_fn(|_| alphanumeric()))
            }

            pub fn as_str(&self) -> &str {
                str::from_utf8(&self.0).expect("ids are ASCII")
            }
        }

        impl FromStr for $type {
            type Err = Malformed;

            fn from_str(text: &str) -> Result<Self, Malformed> {
                <[u8; 8]>::try_from(text.as_bytes())
                    .ok()
                    .filter(|bytes| bytes.iter().all(u8::is_ascii_alphanumeric))
                    .map(Self)
                    .ok_or(Malformed("must be an id of 8 letters and digits"))
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self.as_str())
            }
        }

        impl fmt::Debug for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self.as_str())
            }
        }
    };
}

id!(TenantId, "A tenant's id.");
id!(KeyId, "An API key's id, which is not secret.");
id!(TokenId, "A token's id, which is not secret.");
id!(AccountId, "A dashboard account's id.");

id!(WebhookId, "A webhook's id.");
id!(SessionId, "Names a session in lists. It is not the cookie, and signs nobody in.");

impl TenantId {
    /// Stands for the installation itself, as the owner of the dashboard's sign-in counters.
    pub const INSTALLATION: Self = Self(*b"00000000");
}
