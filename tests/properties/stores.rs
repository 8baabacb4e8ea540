//! The counters are written twice, in Rust and in Lua. This holds the two to the same answers.

use ebbgate_limiter::{
    Clock,
    store::{
        Cell, Change, Claim, EntryName, Hold, Level, MAX_TOTAL, Mode, Periods, Rate, Receipt,
        Slots, Step,
    },
};
use ebbgate_model::{MAX_AMOUNT, MAX_WINDOW, Span, Timestamp};
use futures_util::future::join_all;
use proptest::{collection::vec, prelude::*, sample::select};

use super::{for_all, store};
use crate::harness::{Backend, START};

/// The raw material of a cell. Settings come from short lists, so that counters meet both their
/// own settings again and edited ones.
#[derive(Debug, Clone)]
struct Recipe {
    mode: Mode,
    action: u8,
    amount: u64,
    ceiling: u64,
    rate: u64,
    window: Span,
    span: Span,
}

fn recipes() -> impl Strategy<Value = Recipe> {
    let amounts = || prop_oneof![8 => 0..12_u64, 1 => 0..=MAX_AMOUNT, 1 => Just(MAX_TOTAL)];
    let windows = prop_oneof![
        12 => Just(Span::seconds(10)),
        1 => select(vec![Span::from_millis(1001), Span::seconds(7), Span::days(31), MAX_WINDOW]),
    ];
    let rates = prop_oneof![12 => Just(7), 1 => 1..=MAX_AMOUNT];
    let modes = select(vec![Mode::Enforce, Mode::Enforce, Mode::Shadow, Mode::Shadow, Mode::Peek]);
    (modes, 0..20_u8, amounts(), amounts(), rates, windows, 1..12_000_u64).prop_map(
        |(mode, action, amount, ceiling, rate, window, span)| Recipe {
            mode,
            action,
            amount,
            ceiling: ceiling * 2 % (MAX_TOTAL + 1),
            rate,
            window,
            span: Span::from_millis(span),
        },
    )
}

impl Recipe {
    /// Each `kind` is one counter.
    fn cell(&self, kind: usize, now: Timestamp) -> Cell {
        let Self { mode, action, amount, ceiling, rate, window, span } = *self;
        let change = match action {
            0..5 => Change::Refund {
                amount,
                of: Receipt {
                    at: now - Span::from_millis(span.millis() / (1 + 9 * u64::from(action))),
                    cost: amount,
                    height: ceiling,
                },
            },
            _ => Change::Charge {
                cost: amount,
                ceiling: Level {
                    whole: ceiling,
                    part: if kind == 4 { span.millis() % window.millis() } else { 0 },
                },
            },
        };
        let step = match (kind, action) {
            (_, 19) => Step::Clear,
            (0, _) => Step::Tally(Periods::every(window), change),
            (1, _) => {
                let start = (now + span).floor(window) - window.times(u64::from(action) % 3);
                Step::Tally(Periods { start, end: start + window, next_length: window }, change)
            }
            (2, _) => Step::Ledger(Slots { lasts: window, window }, change),
            (3, _) => Step::Ledger(
                Slots { lasts: if action % 2 == 0 { span } else { window }, window: Span::ZERO },
                change,
            ),
            (4, _) => Step::Drain(
                Rate { amount: rate, window, longest_life: MAX_WINDOW.min(window.times(4)) },
                change,
            ),
            (5, _) => Step::Claim(Claim {
                turn: u64::from(action) / 8,
                mark: (Claim::MARKS - 6 + amount) % Claim::MARKS,
                deadline: now + span - Span::seconds(2),
            }),
            (_, 0..8) => Step::Hold(Hold::Raise {
                hold_for: span.min(window),
                keep_for: window,
                strikes: amount,
                mark_in: span,
            }),

            _ => Step::Hold(Hold::Check),
        };
        Cell { name: EntryName::default().and(&[kind as u8]), mode, step }
    }
}

fn agrees_with_the_embedded_store(backend: Backend) {
    let operation = vec(prop::option::weighted(0.4, recipes()), 7)
        .prop_filter("no cells", |cells| cells.iter().any(Option::is_some));
    let pause =
        prop_oneof![2 => Just(0), 6 => 0..300_u64, 3 => 0..9000_u64, 1 => 0..2_000_000_000_u64];
    for_all(250, vec((pause, vec(operation, 1..5)), 1..40), async |rounds| {
        let clock = Clock::starting_at(START.parse().unwrap());
        let (embedded, other) =
            (store(Backend::Standalone, &clock).await, store(backend, &clock).await);
        for (pause, operations) in rounds {
            clock.advance(Span::from_millis(pause));
            let cells = |recipes: &Vec<Option<Recipe>>| {
                recipes
                    .iter()
                    .enumerate()
                    .filter_map(|(kind, recipe)| Some(recipe.as_ref()?.cell(kind, clock.now())))
                    .collect()
            };
            // Sent together, so that they share one script call.
            let expected =
                join_all(operations.iter().map(|recipes| embedded.apply(cells(recipes)))).await;
            let actual =
                join_all(operations.iter().map(|recipes| other.apply(cells(recipes)))).await;
            assert_eq!(actual, expected);
        }
    });
}

#[test]
#[ignore = "needs Redis: ./dev test"]
fn redis_agrees_with_the_embedded_store() {
    agrees_with_the_embedded_store(Backend::Fleet);
}

#[test]
#[ignore = "needs Valkey: ./dev test"]
fn valkey_agrees_with_the_embedded_store() {
    agrees_with_the_embedded_store(Backend::Valkey);
}
