//! Reads request bodies, and words their faults without repeating any value.

use serde::Deserialize;

use crate::Invalid;

pub fn from_json<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, Invalid> {
    // serde would also read a struct from an array of its fields, in order.
    if !bytes.trim_ascii_start().starts_with(b"{") {
        return Err(Invalid::new("body", "must be a JSON object"));
    }
    serde_json::from_slice(bytes).map_err(|error| {
        // Tracking the path slows every field down, so only a second pass after a failure does it.
        let again = &mut serde_json::Deserializer::from_slice(bytes);
        let path =
            serde_path_to_error::deserialize::<_, T>(again).err().map(|e| e.path().to_string());
        explain(path.filter(|path| path != "."), &error)
    })
}

fn explain(path: Option<String>, error: &serde_json::Error) -> Invalid {
    if !error.is_data() {
        return Invalid::new("body", format_args!("is not valid JSON: {error}"));
    }
    let message = error.to_string();
    let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
    for (prefix, reason) in
        [("missing field `", "is required"), ("duplicate field `", "is given twice")]
    {
        if let Some(name) = message.strip_prefix(prefix) {
            let invalid = Invalid::new(name.trim_end_matches('`'), reason);
            return path.into_iter().fold(invalid, Invalid::within);
        }
    }
    // serde's own messages quote the offending value before ", expected".
    let reason = match message.rsplit_once(", expected ") {
        Some((_, known)) if message.starts_with("unknown field") => {
            format!("is not a known field; expected {known}")
        }
        Some((_, "u64" | "u32" | "u8")) => {
            "must be a whole number, not negative or too large".to_owned()
        }
        Some((_, "a sequence")) => "must be a list".to_owned(),
        Some((_, kind)) if kind.starts_with("struct ") || kind == "a map" => {
            "must be an object".to_owned()
        }
        Some((_, kind)) => format!("must be {kind}"),
        None => message.to_owned(),
    };
    Invalid::new(path.unwrap_or_else(|| "body".to_owned()), reason)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Check, TenantSettings};

    #[test]
    fn a_fault_names_its_field_and_never_its_value() {
        for (body, complaint) in [
            (r#"{"user": 8241}"#, "`user` must be a string"),
            (r#"{"ip": "203.0.113.700"}"#, "`ip` must be one IPv4 or IPv6 address"),
            (r#"{"peek": "203.0.113.7, expected me"}"#, "`peek` must be a boolean"),
            (
                r#"{"cost": {"tokens": 1.5}}"#,
                "`cost.tokens` must be a whole number, not negative or too large",
            ),
            (r#"{"ip": "::1", "ip": "::2"}"#, "`ip` is given twice"),
            ("[]", "`body` must be a JSON object"),
            ("{} x", "`body` is not valid JSON: trailing characters at line 1 column 4"),
        ] {
            assert_eq!(from_json::<Check>(body.as_bytes()).unwrap_err().to_string(), complaint);
        }
    }

    #[test]
    fn nested_fields_are_named_by_their_path() {
        let field = |body: &str| from_json::<TenantSettings>(body.as_bytes()).unwrap_err().field;
        assert_eq!(
            field(r#"{"name": "A", "limits": [{"name": "a", "limit": 1}]}"#),
            "limits[0].window"
        );
        assert_eq!(field(r#"{"name": "A", "limits": [{"brust": 1}]}"#), "limits[0].brust");
        assert_eq!(field("{}"), "name");
    }
}
