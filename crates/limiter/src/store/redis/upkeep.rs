//! The Redis side of [`upkeep`](crate::store::upkeep). It names only keys with this installation's
//! prefix.

use std::sync::LazyLock;

use ebbgate_model::{Span, Timestamp};
use redis::{FromRedisValue, Script, cmd, pipe};

use super::{KEYS_PER_CALL, RedisStore, with_clock};
use crate::store::{Counter, EntryName, Expiry, StoreError};

static RESTORE: LazyLock<Script> = LazyLock::new(|| with_clock(include_str!("lua/restore.lua")));
static SHORTEN: LazyLock<Script> = LazyLock::new(|| with_clock(include_str!("lua/shorten.lua")));

/// What `clock.lua` adds to each key's life under a given clock.
const SLACK: Span = Span::hours(1);

impl RedisStore {
    pub(in crate::store) async fn expiries(
        &self,
        names: &[EntryName],
    ) -> Result<(Timestamp, Vec<Expiry>), StoreError> {
        // Read first, so that no entry seems to last longer than it does.
        let now = self.now().await?;
        let lives = self.for_each_key(names, "PTTL", Vec::new()).await?;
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
            let mut line = self.patient(self.link.lane_of(list))?;
            // Something else may have written another type there.
            sizes.push(cmd("ZCARD").arg(self.key(list)).query_async(&mut line).await.unwrap_or(1));
        }
        Ok(sizes)
    }

    pub(in crate::store) async fn counters(
        &self,
        names: &[EntryName],
    ) -> Result<Vec<Option<Counter>>, StoreError> {
        let values = self.values(names, |name| name).await?;
        Ok(values.into_iter().map(|value| Counter::from_redis(&value?)).collect())
    }

    pub(in crate::store) async fn shorten(
        &self,
        entries: &[(EntryName, Timestamp)],
    ) -> Result<(), StoreError> {
        let values = self.values(entries, |(name, _)| name).await?;
        let entries: Vec<_> =
            entries.iter().zip(values.into_iter().map(Option::unwrap_or_default)).collect();
        let shorten = |mut line, entries: Vec<&(&(EntryName, Timestamp), Vec<u8>)>| {
            let mut call = SHORTEN.arg(self.link.options.time());
            for ((name, end), value) in entries {
                let mut counter = Counter::from_redis(value);
                counter.iter_mut().for_each(|counter| counter.end_by(*end));
                let own_end = counter.as_ref().map_or(*end, Counter::expires);
                let shortened = counter.map(|counter| counter.to_redis()).unwrap_or_default();
                call.key(self.key(name))
                    .arg(value)
                    .arg(shortened)
                    .arg(own_end.millis())
                    .arg(end.millis());
            }
            async move { Ok(vec![call.invoke_async::<()>(&mut line).await?]) }
        };
        self.in_pieces(&entries, |((name, _), _)| name, shorten).await.map(drop)
    }

    pub(in crate::store) async fn restore(
        &self,
        counters: &[(EntryName, Counter)],
    ) -> Result<(), StoreError> {
        let restore = |mut line, counters: Vec<&(EntryName, Counter)>| {
            let mut call = RESTORE.arg(self.link.options.time());
            for (name, counter) in counters {
                call.key(self.key(name)).key(self.key(&name.fence()));
                call.arg(counter.to_redis()).arg(counter.expires().millis());
            }
            async move { Ok(vec![call.invoke_async::<bool>(&mut line).await?]) }
        };
        let written = self.in_pieces(counters, |(name, _)| name, restore).await?;
        if written.contains(&false) { Err(StoreError::Fenced) } else { Ok(()) }
    }

    pub(in crate::store) async fn remove(&self, names: &[EntryName]) -> Result<(), StoreError> {
        self.for_each_key::<()>(names, "UNLINK", Vec::new()).await.map(drop)
    }

    pub(in crate::store) async fn unlist(
        &self,
        list: &EntryName,
        members: &[Vec<u8>],
    ) -> Result<(), StoreError> {
        for members in members.chunks(KEYS_PER_CALL) {
            self.for_each_key::<()>(std::slice::from_ref(list), "ZREM", members.to_vec()).await?;
        }
        Ok(())
    }

    pub(in crate::store) async fn raise_fences(
        &self,
        fences: &[EntryName],
        span: Span,
    ) -> Result<(), StoreError> {
        let value = Counter::hold_until(self.now().await? + span).to_redis();
        let arguments = vec![value, "PX".into(), span.millis().to_string().into()];
        self.for_each_key::<()>(fences, "SET", arguments).await.map(drop)
    }

    async fn for_each_key<R: FromRedisValue>(
        &self,
        names: &[EntryName],
        command: &str,
        arguments: Vec<Vec<u8>>,
    ) -> Result<Vec<R>, StoreError> {
        let send = |mut line, names: Vec<&EntryName>| {
            let mut call = pipe();
            for name in names {
                call.cmd(command).arg(self.key(name)).arg(&arguments);
            }
            async move { call.query_async(&mut line).await }
        };
        self.in_pieces(names, |name| name, send).await
    }

    /// `None` for a key that is missing or is a list.
    async fn values<T>(
        &self,
        items: &[T],
        name: fn(&T) -> &EntryName,
    ) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
        let get = |mut line, items: Vec<&T>| {
            let mut call = cmd("MGET");
            items.into_iter().for_each(|item| _ = call.arg(self.key(name(item))));
            async move { call.query_async(&mut line).await }
        };
        self.in_pieces(items, name, get).await
    }

    async fn now(&self) -> Result<Timestamp, StoreError> {
        Ok(self.apply(Vec::new()).await?.now)
    }
}
