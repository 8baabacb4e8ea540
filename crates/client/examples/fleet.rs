//! The benchmark behind `./dev bench-fleet`: 50 workers in 5 processes work off a trace of model
//! calls against one limited upstream, in three ways.
//!
//! The upstream is the `/v1/check` of a second budget, and a minute takes two seconds.

use std::{env, process::Stdio, time::Duration};

use anyhow::{Context, Result};
use ebbgate_client::{Backoff, Cost, Ebbgate, Job, Pool, Setback};
use futures_util::{StreamExt, future::try_join_all, stream};
use parking_lot::Mutex;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use reqwest::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::{
    process::Command,
    time::{Instant, sleep},
};

const PROCESSES: usize = 5;
const WORKERS: usize = 10;
const MINUTE: Duration = Duration::from_secs(2);
const SECOND: Duration = MINUTE.checked_div(60).unwrap();
/// The upstream's quota for a minute.
const TOKENS: u64 = 1_200_000;
const REQUESTS: u64 = 900;
/// What a call is expected to generate at most.
const ALLOWANCE: u64 = 64;

#[derive(Clone, Copy, Deserialize)]
struct Row {
    #[serde(rename = "ContextTokens")]
    context: u64,
    #[serde(rename = "GeneratedTokens")]
    generated: u64,
}

/// In the place of `Retry-After`, whose seconds are half a minute each on the faster clock.
#[derive(Deserialize)]
struct Wait {
    wait_ms: u64,
}

impl Wait {
    fn rounded(self) -> Duration {
        SECOND.mul_f64(Duration::from_millis(self.wait_ms).div_duration_f64(SECOND).ceil())
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Tally {
    refused: u64,
    given_up: u64,
    /// When each call was served, and its tokens.
    served: Vec<(Duration, u64)>,
}

struct Process {
    http: reqwest::Client,
    url: String,
    token: String,
    way: String,
    began: Instant,
    tally: Mutex<Tally>,
}

struct Call<'a>(&'a Process, Row);

impl Job for Call<'_> {
    type Output = ();

    fn estimate(&self) -> Cost {
        Cost::tokens(self.1.context + ALLOWANCE)
    }

    async fn run(&self) -> Result<((), Cost), Setback> {
        let Self(process, Row { context, generated }) = self;
        let body = json!({"tenant": format!("upstream-{}", process.way), "cost": {"tokens": context + generated}});
        let request =
            process.http.post(format!("{}/v1/check", process.url)).bearer_auth(&process.token);
        let response = request.json(&body).send().await?;
        if response.status() == StatusCode::TOO_MANY_REQUESTS {
            process.tally.lock().refused += 1;
            return Err(Setback::Refused { wait: Some(response.json::<Wait>().await?.rounded()) });
        }
        Setback::unless_ok(response)?;
        process.tally.lock().served.push((process.began.elapsed(), context + generated));
        // 30 tokens a second, on the faster clock.
        sleep(Duration::from_micros(generated * 1100)).await;
        Ok(((), Cost::tokens(context + generated)))
    }
}

impl Process {
    async fn work(&self, rows: impl Iterator<Item = Row>) {
        let calls = stream::iter(rows).map(|row| Call(self, row));
        let backoff =
            Backoff { base: SECOND / 2, cap: MINUTE / 2, attempts: 10, ..Backoff::default() };
        let given_up = if self.way == "budget" {
            let budget = Ebbgate::with_client(self.http.clone(), &self.url, self.token.clone())
                .budget("budget");
            let pool = Pool { backoff, ..Pool::new(budget, WORKERS) };
            pool.run(calls).filter(|(_, result)| std::future::ready(result.is_err())).count().await
        } else {
            let alone = calls.map(|call| self.alone(call, backoff)).buffer_unordered(WORKERS);
            alone.filter(|served| std::future::ready(!served)).count().await
        };
        self.tally.lock().given_up = given_up as u64;
    }

    /// A plain retry comes back after a second of the faster clock, for as long as it takes.
    async fn alone(&self, call: Call<'_>, backoff: Backoff) -> bool {
        for failures in 1.. {
            match call.run().await {
                Ok(_) => break,
                Err(_) if self.way == "retry" => sleep(SECOND).await,
                Err(_) if failures == backoff.attempts => return false,
                Err(_) => sleep(backoff.delay(failures, None).unwrap_or_default()).await,
            }
        }
        true
    }

    async fn create(&self, slug: &str, percent: u64) -> Result<()> {
        let limit = |unit, amount| json!({"name": unit, "unit": unit, "limit": amount * percent / 100, "window": "2s"});
        let settings = json!({"name": slug, "outbound": true, "limits": [limit("requests", REQUESTS), limit("tokens", TOKENS)]});
        let request =
            self.http.put(format!("{}/v1/tenants/{slug}", self.url)).bearer_auth(&self.token);
        request.json(&settings).send().await?.error_for_status()?;
        Ok(())
    }
}

/// A CSV file with the columns of [`Row`], or else made-up calls.
fn trace() -> Result<Vec<Row>> {
    let Some(path) = env::args().nth(1) else {
        let mut random = StdRng::seed_from_u64(1);
        let row = |_| Row {
            context: random.random_range(50..4000),
            generated: random.random_range(1..60),
        };
        return Ok((0..9000).map(row).collect());
    };
    csv::Reader::from_path(&path)?
        .deserialize()
        .collect::<Result<_, _>>()
        .with_context(|| format!("in {path}"))
}

async fn compare(way: &str, title: &str) -> Result<()> {
    let children = (0..PROCESSES).map(|index| async move {
        let mut child = Command::new(env::current_exe()?);
        child
            .args(env::args().skip(1))
            .env("WAY", way)
            .env("INDEX", index.to_string())
            .stderr(Stdio::inherit());
        anyhow::Ok(serde_json::from_slice::<Tally>(&child.output().await?.stdout)?)
    });
    let tallies = try_join_all(children).await?;
    let served = || tallies.iter().flat_map(|tally| &tally.served);
    let (refused, given_up) =
        tallies.iter().fold((0, 0), |sum, tally| (sum.0 + tally.refused, sum.1 + tally.given_up));
    // The last minute is cut short by the end of the trace, so only the whole ones count.
    let took = served().map(|(at, _)| *at).max().unwrap_or_default();
    let minutes = took.div_duration_f64(MINUTE) as u32;
    let used: u64 =
        served().filter(|(at, _)| *at < MINUTE * minutes).map(|(_, tokens)| tokens).sum();
    let share = |part: u64, whole: u64| 100.0 * part as f64 / whole as f64;
    println!(
        "| {title} | {:.1}% | {:.2}% | {refused} | {given_up} | {took:.1?} |",
        share(used, TOKENS * u64::from(minutes)),
        share(refused, refused + served().count() as u64),
    );
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let process = Process {
        http: reqwest::Client::new(),
        url: env::var("EBBGATE_URL").context("set EBBGATE_URL")?,
        token: env::var("EBBGATE_TOKEN").context("set EBBGATE_TOKEN to an admin token")?,
        way: env::var("WAY").unwrap_or_default(),
        began: Instant::now(),
        tally: Mutex::default(),
    };
    let rows = trace()?;
    if let Ok(index) = env::var("INDEX") {
        process.work(rows.into_iter().skip(index.parse()?).step_by(PROCESSES)).await;
        println!("{}", serde_json::to_string(&*process.tally.lock())?);
        return Ok(());
    }

    // A call reaches the upstream a moment after it is drawn, so the budget keeps a margin.
    process.create("budget", 99).await?;
    println!(
        "| Workers | Quota used | Calls refused | 429s | Jobs given up | Time |\n|---|--:|--:|--:|--:|--:|"
    );
    for (way, title) in
        [("budget", "One shared budget"), ("backoff", "Back-off alone"), ("retry", "Plain retry")]
    {
        process.create(&format!("upstream-{way}"), 100).await?;
        compare(way, title).await?;
    }
    Ok(())
}
