//! Explains another API's limits.

use std::{fmt::Write as _, io::Write as _, time::Duration};

use anyhow::{Context, Result};
use clap::{Args, builder::FalseyValueParser};
use ebbgate_client::{Answer, Bounds, Inference, Quota, Shape, Signal, infer};
use ebbgate_model::{Span, words};
use reqwest::{
    Client, StatusCode,
    header::{HeaderMap, HeaderName, HeaderValue},
    redirect::Policy,
};
use serde_json::{Value, json};
use url::Url;

#[derive(Args)]
pub struct Options {
    url: Url,
    /// Sent with each request, such as 'Authorization: Bearer …'
    #[arg(
        short = 'H',
        long = "header",
        env = "EBBGATE_HEADER",
        hide_env_values = true,
        value_name = "NAME: VALUE"
    )]
    headers: Vec<String>,
    /// Find the kind, size and rate of the limit by running into it. Use it only where you may
    #[arg(long, env = "EBBGATE_INFER", value_parser = FalseyValueParser::new())]
    infer: bool,
    /// The most GETs that --infer sends
    #[arg(long, env = "EBBGATE_MAX_REQUESTS", default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
    max_requests: u32,
    /// The longest that --infer takes; it needs about five of the limit's windows
    #[arg(long, env = "EBBGATE_MAX_TIME", value_name = "DURATION", default_value = "6m")]
    max_time: Span,
    #[arg(long, env = "EBBGATE_JSON", value_parser = FalseyValueParser::new())]
    json: bool,
}

pub async fn run(options: Options) -> Result<()> {
    let headers = options.headers.iter().map(|line| header(line)).collect::<Option<HeaderMap>>();
    let client = Client::builder()
        .user_agent("ebbgate-probe")
        .default_headers(headers.context("--header takes 'Name: value'")?)
        .redirect(Policy::none())
        .timeout(Duration::from_secs(10))
        .build()?;
    let get = async || {
        let response =
            client.get(options.url.clone()).send().await.map_err(reqwest::Error::without_url)?;
        Ok::<_, reqwest::Error>((
            response.status(),
            Signal::read(response.status(), response.headers()),
        ))
    };

    let (mut first, mut inference) = (None, None);
    if options.infer {
        let (requests, time) = (options.max_requests, options.max_time);
        eprintln!(
            "Sending at most {}, one at a time, within {}.",
            words::count(requests.into(), "GET"),
            words::exactly(time)
        );
        let send = async || {
            let reply = get().await;
            let answer = match &reply {
                Ok((StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE, signal)) => {
                    Answer::Refused(signal.retry_after)
                }
                Ok((status, _)) if status.as_u16() < 400 => Answer::Served,
                _ => Answer::Failed,
            };
            first.get_or_insert(reply);
            answer
        };
        inference = Some(infer(Bounds { requests, time: time.into() }, send).await);
    } else {
        first = Some(get().await);
    }

    let (status, signal) =
        first.context("there was no answer in time")?.context("there was no answer")?;
    let text = if options.json {
        format!("{:#}\n", as_json(status, &signal, inference))
    } else {
        in_words(status, &signal, inference)?
    };
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}

fn header(line: &str) -> Option<(HeaderName, HeaderValue)> {
    let (name, value) = line.split_once(':')?;
    Some((name.trim().parse().ok()?, value.trim().parse().ok()?))
}

fn span(duration: Duration) -> Span {
    Span::from_millis(duration.as_millis() as u64)
}

fn as_json(status: StatusCode, signal: &Signal, inference: Option<Inference>) -> Value {
    let seconds =
        |duration: Option<Duration>| duration.map(|duration| span(duration).whole_seconds());
    let limits = signal.quotas.iter().map(|Quota { name, unit, limit, window, remaining, reset }| {
        json!({"name": name, "unit": unit, "limit": limit, "window": seconds(*window), "remaining": remaining, "reset": seconds(*reset)})
    });
    let inferred = inference.map(|Inference { requests, shape }| {
        let (kind, size, window) = match shape {
            Ok(Shape::FixedWindow { size, window }) => ("fixed_window", size, window.as_secs_f64()),
            Ok(Shape::SlidingWindow { size, window }) => ("sliding_window", size, window.as_secs_f64()),
            Ok(Shape::Bucket { size, per_second }) => ("bucket", size, f64::from(size) / per_second),
            Err(reason) => return json!({"kind": "unknown", "reason": reason, "requests": requests}),
        };
        json!({"kind": kind, "size": size, "window": window, "per_second": f64::from(size) / window, "requests": requests})
    });
    json!({"status": status.as_u16(), "retry_after": seconds(signal.retry_after), "limits": limits.collect::<Value>(), "inferred": inferred})
}

fn in_words(status: StatusCode, signal: &Signal, inference: Option<Inference>) -> Result<String> {
    let mut text = format!("It answered {status}.\n");
    if let Some(wait) = signal.retry_after {
        writeln!(text, "It asks you to wait {}.", words::roughly(span(wait)))?;
    }
    for Quota { name, unit, limit, window, remaining, reset } in &signal.quotas {
        let per = window
            .map(|window| format!(" in {}", words::exactly(span(window))))
            .unwrap_or_default();
        let facts = [
            limit.map(|limit| match &**unit {
                "requests" => format!("allows {}{per}", words::count(limit, "request")),
                _ => format!("allows {} {unit}{per}", words::number(limit)),
            }),
            remaining.map(|remaining| format!("has {} left", words::number(remaining))),
            reset.map(|reset| format!("has more in {}", words::roughly(span(reset)))),
        ];
        let name = if name.is_empty() { String::new() } else { format!(" \"{name}\"") };
        writeln!(
            text,
            "The limit{name} {}.",
            words::list(&facts.into_iter().flatten().collect::<Vec<_>>())
        )?;
    }
    if signal.quotas.is_empty() {
        writeln!(text, "Its headers state no limit.")?;
    }
    if let Some(Inference { requests, shape }) = inference {
        let of = |size: u32, window: Duration| {
            format!("{} in about {window:.1?}", words::count(size.into(), "request"))
        };
        let verdict = match shape {
            Ok(Shape::FixedWindow { size, window }) => {
                format!("it behaves like a fixed window of {}", of(size, window))
            }
            Ok(Shape::SlidingWindow { size, window }) => {
                format!("it behaves like a sliding window of {}", of(size, window))
            }
            Ok(Shape::Bucket { size, per_second }) => {
                format!(
                    "it behaves like a bucket that holds {size}, and refills by about {per_second:.2} a second"
                )
            }
            Err(reason) => format!("its kind cannot be told: {reason}"),
        };
        writeln!(text, "\nAfter {}, {verdict}.", words::count(requests.into(), "request"))?;
    }
    Ok(text)
}
