//! Lists as sorted sets.

use std::sync::LazyLock;

use redis::{FromRedisValue, Script, ScriptInvocation};

use super::RedisStore;
use crate::store::{EntryName, Position, Ranked, Ranking, StoreError};

static RANK: LazyLock<Script> = LazyLock::new(|| {
    Script::new(concat!(include_str!("lua/clock.lua"), include_str!("lua/rank.lua")))
});
static TOP: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("lua/top.lua")));

/// Keeps a call short, and its arguments well within what Lua can unpack.
const ENTRIES_PER_CALL: usize = 500;

impl RedisStore {
    pub async fn rank(&self, rankings: &[Ranking]) -> Result<(), StoreError> {
        let options = &self.link.options;
        let mut pieces = rankings
            .iter()
            .flat_map(|ranking| {
                ranking.entries.chunks(ENTRIES_PER_CALL).map(move |entries| (ranking, entries))
            })
            .collect::<Vec<_>>();
        while !pieces.is_empty() {
            let mut call = RANK.arg(options.time());
            let mut size = 0;
            while size < ENTRIES_PER_CALL
                && let Some((ranking, entries)) = pieces.pop()
            {
                size += entries.len();
                call.key(options.key(&ranking.name).as_slice());
                call.arg(ranking.expires_at.millis()).arg(ranking.keep).arg(entries.len());
                for entry in entries {
                    call.arg(entry.score).arg(&entry.member);
                }
            }
            self.invoke::<()>(&call).await?;
        }
        Ok(())
    }

    pub async fn top(
        &self,
        lists: &[EntryName],
        from: Position,
        count: usize,
    ) -> Result<Vec<Ranked>, StoreError> {
        let mut call = TOP.arg(from.score);
        call.arg(from.skip).arg(count);
        for name in lists {
            call.key(self.link.options.key(name).as_slice());
        }
        let entries: Vec<(Vec<u8>, f64)> = self.invoke(&call).await?;
        Ok(entries
            .into_iter()
            .map(|(member, score)| Ranked { score: score as u64, member })
            .collect())
    }

    async fn invoke<T: FromRedisValue>(
        &self,
        call: &ScriptInvocation<'_>,
    ) -> Result<T, StoreError> {
        let mut connection = self.link.connection.read().clone().ok_or(StoreError::Unavailable)?;
        call.invoke_async(&mut connection).await.map_err(|error| {
            tracing::warn!(store = %self.link.options.name, %error, "a list could not be read or written");
            StoreError::Unavailable
        })
    }
}
