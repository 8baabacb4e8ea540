//! The Redis side of [`upkeep`](crate::store::upkeep). It names only keys with this installation's
//! prefix.

use std::sync::LazyLock;

use ebbgate_model::{Span, Timestamp};
use redis::{Script, cmd, pipe};

use super::{RedisStore, with_clock};
use crate::store::{Counter, EntryName, Expiry, StoreError};

static RESTORE: LazyLock<Script> = LazyLock::new(|| with_clock(include_str!("lua/restore.lua")));
static SHORTEN: LazyLock<Script> = LazyLock::new(|| with_clock(include_str!("lua/shorten.lua")));

const KEYS_PER_CALL: usize = 500;
/// What `clock.lua` adds to each key's life under a given clock.
const SLACK: Span = Span::hours(1);

impl RedisStore {
    pub(in crate::store) async fn scan(
        &self,
        prefix: &[u8],
        cursor: u64,
    ) -> Result<(Option<u64>, Vec<EntryName>), StoreError> {
        let mut pattern = self.key(prefix);
        pattern.push(b'*');
        let mut scan = cmd("SCAN");
        scan.arg(cursor).arg("MATCH").arg(pattern).arg("COUNT").arg(KEYS_PER_CALL);
        let (next, keys): (u64, Vec<Vec<u8>>) =
            self.checked(scan.query_async(&mut self.patient()?).await)?;
        let names =
            keys.iter().filter_map(|key| key.strip_prefix(self.link.options.prefix.as_bytes()));
        Ok(((next != 0).then_some(next), names.map(EntryName::from).collect()))
    }

    pub(in crate::store) async fn expiries(
        &self,
        names: &[EntryName],
    ) -> Result<(Timestamp, Vec<Expiry>), StoreError> {
        let mut call = pipe();
        for name in names {
            call.cmd("PTTL").arg(self.key(name));
        }
        // Read first, so that no entry seems to last longer than it does.
        let now = self.now().await?;
        let lives: Vec<i64> = match names {
            [] => Vec::new(),
            _ => self.checked(call.query_async(&mut self.patient()?).await)?,
        };
        let slack = self.link.options.clock.given().map_or(Span::ZERO, |_| SLACK);
        let expiry = |life: i64| match life {
            -1 => Expiry::Never,
            ..0 => Expiry::Gone,
            _ => Expiry::At(now + Span::from_millis(life.cast_unsigned()) - slack),
        };
        Ok((now, lives.into_iter().map(expiry).collect()))
    }

    pub(in crate::store) async fn sizes(
        &self,
        lists: &[EntryName],
    ) -> Result<Vec<u64>, StoreError> {
        let mut sizes = Vec::new();
        for list in lists {
            let size = cmd("ZCARD").arg(self.key(list)).query_async(&mut self.patient()?).await;
            // Something else may have written another type there.
            sizes.push(size.unwrap_or(1));
        }
        Ok(sizes)
    }

    pub(in crate::store) async fn counters(
        &self,
        names: &[EntryName],
    ) -> Result<Vec<Option<Counter>>, StoreError> {
        let values = self.values(names.iter()).await?;
        Ok(values.iter().map(|value| Counter::from_redis(value)).collect())
    }

    pub(in crate::store) async fn shorten(
        &self,
        entries: &[(EntryName, Timestamp)],
    ) -> Result<(), StoreError> {
        for entries in entries.chunks(KEYS_PER_CALL) {
            let values = self.values(entries.iter().map(|(name, _)| name)).await?;
            let mut call = SHORTEN.arg(self.link.options.time());
            for ((name, end), value) in entries.iter().zip(values) {
                let mut counter = Counter::from_redis(&value);
                counter.iter_mut().for_each(|counter| counter.end_by(*end));
                let own_end = counter.as_ref().map_or(*end, Counter::expires);
                let shortened = counter.map(|counter| counter.to_redis()).unwrap_or_default();
                call.key(self.key(name))
                    .arg(value)
                    .arg(shortened)
                    .arg(own_end.millis())
                    .arg(end.millis());
            }
            self.invoke::<()>(&call).await?;
        }
        Ok(())
    }

    pub(in crate::store) async fn restore(
        &self,
        counters: &[(EntryName, Counter)],
    ) -> Result<(), StoreError> {
        for counters in counters.chunks(KEYS_PER_CALL) {
            let mut call = RESTORE.arg(self.link.options.time());
            for (name, counter) in counters {
                call.key(self.key(name)).key(self.key(&name.fence()));
                call.arg(counter.to_redis()).arg(counter.expires().millis());
            }
            if !self.invoke::<bool>(&call).await? {
                return Err(StoreError::Fenced);
            }
        }
        Ok(())
    }

    pub(in crate::store) async fn remove(&self, names: &[EntryName]) -> Result<(), StoreError> {
        for names in names.chunks(KEYS_PER_CALL) {
            let keys: Vec<_> = names.iter().map(|name| self.key(name)).collect();
            self.checked(cmd("UNLINK").arg(keys).exec_async(&mut self.patient()?).await)?;
        }
        Ok(())
    }

    pub(in crate::store) async fn unlist(
        &self,
        list: &EntryName,
        members: &[Vec<u8>],
    ) -> Result<(), StoreError> {
        for members in members.chunks(KEYS_PER_CALL) {
            self.checked(
                cmd("ZREM").arg(self.key(list)).arg(members).exec_async(&mut self.patient()?).await,
            )?;
        }
        Ok(())
    }

    pub(in crate::store) async fn raise_fences(
        &self,
        fences: &[EntryName],
        span: Span,
    ) -> Result<(), StoreError> {
        let value = Counter::hold_until(self.now().await? + span).to_redis();
        for fences in fences.chunks(KEYS_PER_CALL) {
            let mut call = pipe();
            for fence in fences {
                call.cmd("SET").arg(self.key(fence)).arg(&value).arg("PX").arg(span.millis());
            }
            self.checked(call.exec_async(&mut self.patient()?).await)?;
        }
        Ok(())
    }

    /// Empty for a key that is missing or is a list.
    async fn values(
        &self,
        names: impl Iterator<Item = &EntryName>,
    ) -> Result<Vec<Vec<u8>>, StoreError> {
        let (keys, mut values) = (names.map(|name| self.key(name)).collect::<Vec<_>>(), Vec::new());
        for keys in keys.chunks(KEYS_PER_CALL) {
            let found: Vec<Option<Vec<u8>>> =
                self.checked(cmd("MGET").arg(keys).query_async(&mut self.patient()?).await)?;
            values.extend(found.into_iter().map(Option::unwrap_or_default));
        }
        Ok(values)
    }

    async fn now(&self) -> Result<Timestamp, StoreError> {
        Ok(self.apply(Vec::new()).await?.now)
    }
}
