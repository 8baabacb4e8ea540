//! Files of settings, which people write as TOML or JSON.

use std::{fs::File, io::Read, path::Path};

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde_json::{Map, Value};

const MIB: u64 = 1024 * 1024;

/// UTF-8, or what a byte-order mark says.
pub fn as_text(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// `-` is standard input.
pub fn read(path: &Path, most_mib: u64) -> Result<Map<String, Value>> {
    let source: Box<dyn Read> = if path == Path::new("-") {
        Box::new(std::io::stdin())
    } else {
        Box::new(File::open(path)?)
    };
    let mut text = String::new();
    as_text(source).take(most_mib * MIB + 1).read_to_string(&mut text)?;
    ensure!(text.len() as u64 <= most_mib * MIB, "this file may be at most {most_mib} MiB");
    if text.trim_start().starts_with('{')
        || path.extension().is_some_and(|kind| kind.eq_ignore_ascii_case("json"))
    {
        return serde_json::from_str(&text).context("it is not a JSON object");
    }
    Ok(object(toml::from_str(&text).context("it is neither a JSON object nor TOML")?))
}

fn object(table: toml::Table) -> Map<String, Value> {
    table.into_iter().map(|(name, value)| (name, json(value))).collect()
}

/// TOML's own dates and times become the text that the API takes.
fn json(value: toml::Value) -> Value {
    match value {
        toml::Value::Table(table) => object(table).into(),
        toml::Value::Array(values) => values.into_iter().map(json).collect(),
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Float(number) => number.into(),
        toml::Value::Boolean(flag) => flag.into(),
    }
}
