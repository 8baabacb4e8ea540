//! The ways in which servers state their quotas.

use std::time::Duration;

use sfv::{BareItem, Dictionary, Item, List, ListEntry, Parser};

use super::{
    Quota,
    values::{Values, seconds},
};

/// A server that speaks several dialects says the same in each, so the richest one counts.
pub(super) fn quotas(values: &Values) -> Vec<Quota> {
    let dialects: [fn(&Values) -> Vec<Quota>; 4] = [lists, dictionary, model_apis, trio];
    let mut found = dialects.iter().map(|read| read(values)).filter(|quotas| !quotas.is_empty());
    let first = found.next().unwrap_or_default();
    match first.iter().any(|quota| quota.remaining.is_some()) {
        true => first,
        false => found.next().unwrap_or(first),
    }
}

/// `RateLimit-Policy: "day";q=100;w=86400` and `RateLimit: "day";r=50;t=30`.
fn lists(values: &Values) -> Vec<Quota> {
    let mut quotas: Vec<Quota> = Vec::new();
    for item in items(values, "ratelimit-policy").chain(items(values, "ratelimit")) {
        let Some(name) = word(&item.bare_item) else { continue };
        let amount = |key| amount(item.params.get(key)?);
        let unit = ["ebb-unit", "qu"].iter().find_map(|key| word(item.params.get(*key)?));
        let stated = Quota {
            limit: amount("q"),
            window: amount("w").map(whole_seconds),
            remaining: amount("r"),
            reset: amount("t").map(whole_seconds),
            ..Quota::named(name, unit.unwrap_or("requests"))
        };
        match quotas.iter_mut().find(|quota| quota.name == name) {
            Some(policy) => (policy.remaining, policy.reset) = (stated.remaining, stated.reset),
            None => quotas.extend(stated.if_stated()),
        }
    }
    quotas
}

/// `RateLimit: limit=100, remaining=50, reset=30`.
fn dictionary(values: &Values) -> Vec<Quota> {
    let fields: Dictionary = Parser::new(&values.list("ratelimit")).parse().unwrap_or_default();
    let field = |key| match fields.get(key)? {
        ListEntry::Item(item) => amount(&item.bare_item),
        ListEntry::InnerList(_) => None,
    };
    let (limit, remaining, reset) =
        (field("limit"), field("remaining"), field("reset").map(whole_seconds));
    let quota = Quota {
        limit,
        remaining,
        reset,
        window: window_of(values, limit),
        ..Quota::named("", "requests")
    };
    quota.if_stated().into_iter().collect()
}

/// `x-ratelimit-remaining-tokens`, and `anthropic-ratelimit-tokens-remaining`.
fn model_apis(values: &Values) -> Vec<Quota> {
    let units = ["requests", "tokens", "input-tokens", "output-tokens"];
    let quota = |unit: &&str| {
        let by_field = separate(values, unit, unit, |field| format!("x-ratelimit-{field}-{unit}"));
        by_field.or_else(|| {
            separate(values, unit, unit, |field| format!("anthropic-ratelimit-{unit}-{field}"))
        })
    };
    units.iter().filter_map(quota).collect()
}

/// `RateLimit-Limit`, `-Remaining` and `-Reset`, with or without an `X-`.
fn trio(values: &Values) -> Vec<Quota> {
    let quota = |prefix: &&str| {
        let quota = separate(values, "", "requests", |field| format!("{prefix}-{field}"))?;
        let reset = values.reset(&format!("{prefix}-reset-after")).or(quota.reset);
        Some(Quota { reset, window: window_of(values, quota.limit), ..quota })
    };
    ["ratelimit", "x-ratelimit", "x-rate-limit"].iter().find_map(quota).into_iter().collect()
}

fn separate(
    values: &Values,
    name: &str,
    unit: &str,
    header: impl Fn(&str) -> String,
) -> Option<Quota> {
    let (limit, remaining) = (values.amount(&header("limit")), values.amount(&header("remaining")));
    Quota { limit, remaining, reset: values.reset(&header("reset")), ..Quota::named(name, unit) }
        .if_stated()
}

/// From an older policy, which goes by its amount: `100;w=60`.
fn window_of(values: &Values, limit: Option<u64>) -> Option<Duration> {
    let policies = items(values, "ratelimit-policy").chain(items(values, "ratelimit-limit"));
    let mut own = policies.filter(|policy| amount(&policy.bare_item) == limit);
    own.find_map(|policy| amount(policy.params.get("w")?)).map(whole_seconds)
}

impl Quota {
    fn if_stated(self) -> Option<Self> {
        (self.limit.is_some() || self.remaining.is_some()).then_some(self)
    }
}

fn items(values: &Values, name: &str) -> impl Iterator<Item = Item> + use<> {
    let list: List = Parser::new(&values.list(name)).parse().unwrap_or_default();
    list.into_iter().filter_map(|entry| match entry {
        ListEntry::Item(item) => Some(item),
        ListEntry::InnerList(_) => None,
    })
}

fn word(item: &BareItem) -> Option<&str> {
    item.as_string()
        .map(sfv::StringRef::as_str)
        .or_else(|| item.as_token().map(sfv::TokenRef::as_str))
}

fn amount(item: &BareItem) -> Option<u64> {
    item.as_integer()?.try_into().ok()
}

fn whole_seconds(amount: u64) -> Duration {
    seconds(amount as f64)
}
