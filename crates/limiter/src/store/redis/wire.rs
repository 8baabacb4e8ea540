//! Packs operations for `lua/counters.lua`, and unpacks its reply.
//! Numbers travel as little-endian doubles, which is what Lua holds them as.

use std::sync::LazyLock;

use ebbgate_model::Timestamp;
use foldhash::{HashMap, HashMapExt, HashSet};
use redis::{Cmd, ErrorKind, RedisResult, Script, ServerErrorKind, Value};

use super::{RedisOptions, lanes::Job, line::Line, with_clock};
use crate::store::{Change, Claim, EntryName, Hold, Level, Mode, Outcome, Reading, Step};

/// Redis has no `require`, so each kind's file becomes the body of a function.
static COUNTERS: LazyLock<Script> = LazyLock::new(|| {
    let kinds = [
        include_str!("lua/tally.lua"),
        include_str!("lua/ledger.lua"),
        include_str!("lua/drain.lua"),
        include_str!("lua/hold.lua"),
        include_str!("lua/marks.lua"),
    ];
    let kinds = kinds.map(|file| format!("function()\n{file}end")).join(",\n");
    with_clock(&format!("local kinds = {{\n{kinds}\n}}\n{}", include_str!("lua/counters.lua")))
});

const NUMBER: usize = size_of::<f64>();
const READING: usize = 1 + 4 * NUMBER;

pub(super) enum Answer {
    /// One for each job.
    Outcomes(Vec<Outcome>),
    /// These fences are up, and no job has run.
    Fenced(Vec<EntryName>),
}

/// The call is sent again only after NOSCRIPT, when Redis has not run it.
pub(super) async fn call(
    line: &mut Line,
    options: &RedisOptions,
    jobs: &[Job],
) -> RedisResult<Answer> {
    let count = jobs.iter().map(|job| job.cells.len()).sum();
    let mut keys_in_order = Vec::with_capacity(count);
    // Keys and steps are sent once each, and cells refer to them by number, from 1.
    let (mut keys, mut steps) = (HashMap::with_capacity(count), HashMap::new());
    let (mut packed_steps, mut cells) = (Vec::new(), Vec::with_capacity(count * 5));
    for job in jobs {
        for (position, cell) in job.cells.iter().enumerate() {
            let (next_key, next_step) = (keys.len() as u16 + 1, steps.len() as u16 + 1);
            let key = keys.entry(&*cell.name).or_insert_with(|| {
                keys_in_order.push(&*cell.name);
                next_key
            });
            let step =
                steps.entry(encode(cell.step, cell.mode)).or_insert_with_key(|(codes, numbers)| {
                    packed_steps.extend(codes);
                    packed_steps
                        .extend(numbers.iter().flat_map(|number| (*number as f64).to_le_bytes()));
                    next_step
                });
            cells.extend([key.to_le_bytes(), step.to_le_bytes()].as_flattened());
            cells.push(u8::from(position + 1 == job.cells.len()));
        }
    }
    let owners: HashSet<_> = jobs.iter().filter_map(Job::owner).collect();
    let fences: Vec<_> = owners.into_iter().map(|owner| EntryName::from(owner).fence()).collect();
    keys_in_order.extend(fences.iter().map(|fence| &**fence));

    // `ScriptInvocation` would allocate for each key.
    let (mut call, mut key) =
        (Cmd::with_capacity(count + 8, count * 64), options.prefix.clone().into_bytes());
    call.arg("EVALSHA").arg(COUNTERS.get_hash()).arg(keys_in_order.len());
    for name in keys_in_order {
        key.truncate(options.prefix.len());
        key.extend_from_slice(name);
        call.arg(&key);
    }
    call.arg(options.time()).arg(packed_steps).arg(cells).arg(fences.len());
    let reply = match call.query_async(line).await {
        Err(error) if error.kind() == ErrorKind::Server(ServerErrorKind::NoScript) => {
            COUNTERS.load_async(line).await?;
            call.query_async(line).await?
        }
        reply => reply?,
    };

    let reply = match reply {
        Value::BulkString(reply) => reply,
        fenced => {
            let keys: Vec<Vec<u8>> = redis::from_redis_value(fenced)?;
            return Ok(Answer::Fenced(keys.iter().filter_map(|key| options.name(key)).collect()));
        }
    };
    if reply.len() != NUMBER + count * READING {
        return Err(
            (ErrorKind::UnexpectedReturnType, "the script's reply has the wrong length").into()
        );
    }

    let (now, readings) = reply.split_at(NUMBER);
    let now = Timestamp::from_millis(number(now, 0));
    let mut readings = readings.chunks_exact(READING).map(decode);
    let outcome = |job: &Job| Outcome::new(now, readings.by_ref().take(job.cells.len()).collect());
    Ok(Answer::Outcomes(jobs.iter().map(outcome).collect()))
}

/// What the script calls `kind, action, mode` and `amount, x, y, z, a, b, c`.
fn encode(step: Step, mode: Mode) -> ([u8; 3], [u64; 7]) {
    let counted = |kind, change, [a, b, c]: [u64; 3]| match change {
        Change::Charge { cost, ceiling } => {
            (kind, 0, [cost, ceiling.whole, ceiling.part, 0, a, b, c])
        }
        Change::Refund { amount, of } => {
            (kind, 1, [amount, of.at.millis(), of.height, of.cost, a, b, c])
        }
    };
    let (kind, action, numbers) = match step {
        Step::Clear => (0, 0, [0; 7]),
        Step::Tally(periods, change) => counted(
            1,
            change,
            [periods.start.millis(), periods.end.millis(), periods.next_length.millis()],
        ),
        Step::Ledger(slots, change) => {
            counted(2, change, [slots.window.millis(), slots.lasts.millis(), slots.width()])
        }
        Step::Drain(rate, change) => {
            counted(3, change, [rate.amount, rate.window.millis(), rate.longest_life.millis()])
        }
        Step::Hold(Hold::Check) => (4, 0, [0; 7]),
        Step::Hold(Hold::Raise { hold_for, keep_for, strikes, mark_in }) => {
            (4, 1, [strikes, 0, 0, 0, hold_for.millis(), keep_for.millis(), mark_in.millis()])
        }
        Step::Claim(Claim { turn, mark, deadline }) => {
            (5, 0, [mark, turn, deadline.millis(), 0, 0, 0, 0])
        }
    };
    let mode = match mode {
        Mode::Enforce => 0,
        Mode::Shadow => 1,
        Mode::Peek => 2,
    };
    ([kind, action, mode], numbers)
}

fn decode(bytes: &[u8]) -> Reading {
    let field = |index| number(&bytes[1..], index);
    Reading {
        fits: bytes[0] == 1,
        level: Level { whole: field(0), part: field(1) },
        ready_at: Timestamp::from_millis(field(2)),
        extra: field(3),
    }
}

fn number(bytes: &[u8], index: usize) -> u64 {
    f64::from_le_bytes(bytes.as_chunks().0[index]) as u64
}
