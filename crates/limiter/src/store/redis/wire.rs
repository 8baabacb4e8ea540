//! Packs operations for `counters.lua`, and unpacks its reply. Numbers take six bytes, little-endian.

use std::sync::LazyLock;

use ebbgate_model::Timestamp;
use foldhash::{HashMap, HashMapExt};
use redis::{ErrorKind, RedisResult, Script, aio::MultiplexedConnection};

use super::{Job, RedisOptions};
use crate::store::{Change, Hold, Level, Mode, Outcome, Reading, Step};

static COUNTERS: LazyLock<Script> =
    LazyLock::new(|| Script::new(concat!(include_str!("clock.lua"), include_str!("counters.lua"))));

const NUMBER: usize = 6;
const READING: usize = 1 + 4 * NUMBER;

/// The client sends the script again only after NOSCRIPT, when Redis has not run it.
pub(super) async fn call(
    connection: &mut MultiplexedConnection,
    options: &RedisOptions,
    jobs: &[Job],
) -> RedisResult<Vec<Outcome>> {
    let cells = jobs.iter().map(|job| job.cells.len()).sum();
    let mut call = COUNTERS.prepare_invoke();
    let mut keys = HashMap::with_capacity(cells);
    let mut packed = Vec::with_capacity(cells * (5 + 7 * NUMBER));
    for job in jobs {
        for (position, cell) in job.cells.iter().enumerate() {
            let next = keys.len() as u16 + 1;
            let key = *keys.entry(&*cell.name).or_insert_with(|| {
                call.key(options.key(&cell.name).as_slice());
                next
            });
            let mode = match cell.mode {
                Mode::Enforce => 0,
                Mode::Shadow => 1,
                Mode::Peek => 2,
            };
            let (code, numbers) = encode(cell.step);
            packed.extend(key.to_le_bytes());
            packed.extend([code, mode, (position + 1 == job.cells.len()).into()]);
            for number in numbers {
                packed.extend_from_slice(&number.to_le_bytes()[..NUMBER]);
            }
        }
    }
    let reply: Vec<u8> = call.arg(options.time()).arg(packed).invoke_async(connection).await?;
    if reply.len() != NUMBER + cells * READING {
        return Err(
            (ErrorKind::UnexpectedReturnType, "the script's reply has the wrong length").into()
        );
    }

    let (now, readings) = reply.split_at(NUMBER);
    let now = Timestamp::from_millis(number(now));
    let mut readings = readings.chunks_exact(READING).map(decode);
    let outcome =
        |job: &Job| Outcome { now, readings: readings.by_ref().take(job.cells.len()).collect() };
    Ok(jobs.iter().map(outcome).collect())
}

/// The step's code, and what the script calls `amount, x, y, a, b, c, z`.
fn encode(step: Step) -> (u8, [u64; 7]) {
    let (code, change, [a, b, c]) = match step {
        Step::Tally(periods, change) => (
            1,
            change,
            [periods.start.millis(), periods.end.millis(), periods.next_length.millis()],
        ),
        Step::Ledger(slots, change) => {
            (3, change, [slots.window.millis(), slots.lasts.millis(), slots.width()])
        }
        Step::Drain(rate, change) => {
            (5, change, [rate.amount, rate.window.millis(), rate.longest_life.millis()])
        }
        Step::Hold(Hold::Check) => return (7, [0; 7]),
        Step::Hold(Hold::Raise { hold_for, keep_for, strikes, mark_in }) => {
            return (8, [strikes, 0, 0, hold_for.millis(), keep_for.millis(), mark_in.millis(), 0]);
        }
        Step::Hold(Hold::Claim { deadline }) => return (9, [0, 0, 0, deadline.millis(), 0, 0, 0]),
        Step::Clear => return (10, [0; 7]),
    };
    match change {
        Change::Charge { cost, ceiling } => (code, [cost, ceiling.whole, ceiling.part, a, b, c, 0]),
        Change::Refund { amount, of } => {
            (code + 1, [amount, of.at.millis(), of.height, a, b, c, of.cost])
        }
    }
}

fn decode(bytes: &[u8]) -> Reading {
    let field = |index: usize| number(&bytes[1 + index * NUMBER..]);
    Reading {
        fits: bytes[0] == 1,
        level: Level { whole: field(0), part: field(1) },
        ready_at: Timestamp::from_millis(field(2)),
        extra: field(3),
    }
}

fn number(bytes: &[u8]) -> u64 {
    let mut wide = [0; 8];
    wide[..NUMBER].copy_from_slice(&bytes[..NUMBER]);
    u64::from_le_bytes(wide)
}
