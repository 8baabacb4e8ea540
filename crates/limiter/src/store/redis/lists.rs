//! Lists as sorted sets.

use std::{ops::RangeInclusive, sync::LazyLock};

use redis::Script;

use super::{RedisStore, with_clock};
use crate::store::{EntryName, Lapse, Ranked, Ranking, StoreError};

static RANK: LazyLock<Script> = LazyLock::new(|| with_clock(include_str!("lua/rank.lua")));
static TOP: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("lua/top.lua")));

/// Keeps a call short, and its arguments well within what Lua can unpack.
const ENTRIES_PER_CALL: usize = 500;

impl RedisStore {
    pub(in crate::store) async fn rank(
        &self,
        rankings: &[Ranking],
    ) -> Result<Vec<EntryName>, StoreError> {
        let mut pieces = rankings
            .iter()
            .flat_map(|ranking| {
                ranking.entries.chunks(ENTRIES_PER_CALL).map(move |entries| (ranking, entries))
            })
            .collect::<Vec<_>>();
        let mut fenced = Vec::new();
        while !pieces.is_empty() {
            let mut call = RANK.arg(self.link.options.time());
            let mut size = 0;
            while size < ENTRIES_PER_CALL
                && let Some((ranking, entries)) = pieces.pop()
            {
                size += entries.len();
                call.key(self.key(&ranking.name)).key(self.key(&ranking.name.fence()));
                call.arg(ranking.expires_at.millis()).arg(u8::from(ranking.lapse == Lapse::Latest));
                call.arg(ranking.keep).arg(entries.len());
                for entry in entries {
                    call.arg(entry.score).arg(&entry.member);
                }
            }
            let keys: Vec<Vec<u8>> = self.invoke(&call).await?;
            fenced.extend(
                keys.iter().map(|key| EntryName::from(&key[self.link.options.prefix.len()..])),
            );
        }
        Ok(fenced)
    }

    pub(in crate::store) async fn top(
        &self,
        lists: &[EntryName],
        scores: RangeInclusive<u64>,
        count: usize,
    ) -> Result<Vec<Ranked>, StoreError> {
        let mut call = TOP.arg(scores.end());
        call.arg(scores.start()).arg(count);
        for name in lists {
            call.key(self.key(name));
        }
        let entries: Vec<(Vec<u8>, f64)> = self.invoke(&call).await?;
        Ok(entries
            .into_iter()
            .map(|(member, score)| Ranked { score: score as u64, member })
            .collect())
    }
}
