//! Lists as sorted sets.

use std::{ops::RangeInclusive, sync::LazyLock};

use redis::Script;

use super::{KEYS_PER_CALL, RedisStore, with_clock};
use crate::store::{EntryName, Lapse, Ranked, Ranking, StoreError};

static RANK: LazyLock<Script> = LazyLock::new(|| with_clock(include_str!("lua/rank.lua")));
static TOP: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("lua/top.lua")));

impl RedisStore {
    pub(in crate::store) async fn rank(
        &self,
        rankings: &[Ranking],
    ) -> Result<Vec<EntryName>, StoreError> {
        let mut pieces = Vec::new();
        for ranking in rankings {
            pieces.extend(ranking.entries.chunks(KEYS_PER_CALL).map(|entries| (ranking, entries)));
        }
        let mut fenced = Vec::new();
        while !pieces.is_empty() {
            let (mut round, mut size) = (Vec::new(), 0);
            while size < KEYS_PER_CALL
                && let Some(piece) = pieces.pop()
            {
                size += piece.1.len();
                round.push(piece);
            }
            let add = |mut line, pieces: Vec<&(&Ranking, &[Ranked])>| {
                let mut call = RANK.arg(self.link.options.time());
                for (ranking, entries) in pieces {
                    call.key(self.key(&ranking.name)).key(self.key(&ranking.name.fence()));
                    call.arg(ranking.expires_at.millis())
                        .arg(u8::from(ranking.lapse == Lapse::Latest));
                    call.arg(ranking.keep).arg(entries.len());
                    for entry in *entries {
                        call.arg(entry.score).arg(&entry.member);
                    }
                }
                async move { call.invoke_async::<Vec<Vec<u8>>>(&mut line).await }
            };
            let keys = self.in_pieces(&round, |(ranking, _)| &ranking.name, add).await?;
            fenced.extend(keys.iter().filter_map(|key| self.link.options.name(key)));
        }
        Ok(fenced)
    }

    /// The lists have one owner.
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
        let mut line = self.patient(self.link.lane_of(&lists[0]))?;
        let entries: Vec<(Vec<u8>, f64)> = self.checked(call.invoke_async(&mut line).await)?;
        Ok(entries
            .into_iter()
            .map(|(member, score)| Ranked { score: score as u64, member })
            .collect())
    }
}
