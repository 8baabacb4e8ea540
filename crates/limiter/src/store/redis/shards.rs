//! What has to be asked of each master: its keys, and how full it is.

use std::collections::BTreeMap;

use redis::{InfoDict, Value, cluster_routing::Slot, cmd, pipe};

use super::{KEYS_PER_CALL, RedisStore, line::Lane};
use crate::store::{EntryName, Fill, StoreError};

/// More than most counters take.
const BYTES_PER_ENTRY: u64 = 250;

/// The first slot of each range, and its master's id. Empty for a single server.
#[derive(PartialEq, Default)]
struct Layout(BTreeMap<u16, Vec<u8>>);

impl Layout {
    /// One for each master.
    fn lanes(&self) -> Vec<Lane> {
        let masters: BTreeMap<_, _> =
            self.0.iter().map(|(slot, master)| (master, Slot::new(*slot))).collect();
        if masters.is_empty() { vec![None] } else { masters.into_values().collect() }
    }
}

/// How far a walk has come.
#[derive(Default)]
pub(in crate::store) struct Scan {
    /// As it was at the start.
    layout: Option<Layout>,
    ahead: Vec<Lane>,
    cursor: u64,
}

impl RedisStore {
    pub(super) async fn shards(&self) -> Result<Vec<Lane>, StoreError> {
        Ok(self.layout().await?.lanes())
    }

    async fn layout(&self) -> Result<Layout, StoreError> {
        let lane = self.link.lane_of(EntryName::STORE);
        if lane.is_none() {
            return Ok(Layout::default());
        }
        let ranges: Vec<Vec<Value>> =
            self.checked(cmd("CLUSTER").arg("SLOTS").query_async(&mut self.patient(lane)?).await)?;
        let range = |range: &Vec<Value>| match &**range {
            [Value::Int(first), _, Value::Array(master), ..] => match master.get(2)? {
                Value::BulkString(id) => Some((u16::try_from(*first).ok()?, id.clone())),
                _ => None,
            },
            _ => None,
        };
        ranges.iter().map(range).collect::<Option<_>>().map(Layout).ok_or(StoreError::Unavailable)
    }

    /// `None` at the end. If slots have changed hands meanwhile, it begins again.
    pub(in crate::store) async fn scan(
        &self,
        prefix: &[u8],
        scan: &mut Scan,
    ) -> Result<Option<Vec<EntryName>>, StoreError> {
        let Some(lane) = scan.ahead.last().copied() else {
            let layout = self.layout().await?;
            if scan.layout.as_ref() == Some(&layout) {
                return Ok(None);
            }
            scan.ahead =
                if prefix.is_empty() { layout.lanes() } else { vec![self.link.lane_of(prefix)] };
            scan.layout = Some(layout);
            return Ok(Some(Vec::new()));
        };
        let mut pattern = self.key(prefix);
        pattern.push(b'*');
        let mut call = cmd("SCAN");
        call.arg(scan.cursor).arg("MATCH").arg(pattern).arg("COUNT").arg(KEYS_PER_CALL);
        let keys: Vec<Vec<u8>>;
        (scan.cursor, keys) = self.checked(call.query_async(&mut self.patient(lane)?).await)?;
        if scan.cursor == 0 {
            scan.ahead.pop();
        }
        Ok(Some(keys.iter().filter_map(|key| self.link.options.name(key)).collect()))
    }

    pub(in crate::store) async fn fills(&self, capacity: u64) -> Result<Vec<Fill>, StoreError> {
        let mut fills = Vec::new();
        for lane in self.shards().await? {
            let mut line = self.patient(lane)?;
            let entries: u64 = self.checked(cmd("DBSIZE").query_async(&mut line).await)?;
            let memory: Option<InfoDict> =
                cmd("INFO").arg("memory").query_async(&mut line).await.ok();
            let bytes = |field| memory.as_ref()?.get::<u64>(field).filter(|bytes| *bytes > 0);
            let free = bytes("maxmemory")
                .zip(bytes("used_memory"))
                .map(|(all, used)| all.saturating_sub(used));
            let room = capacity
                .saturating_sub(entries)
                .min(free.map_or(u64::MAX, |free| free / BYTES_PER_ENTRY));
            let mut fill = Fill { entries, room, sample: Vec::new() };
            if fill.is_tight() {
                let mut draw = pipe();
                (0..KEYS_PER_CALL).for_each(|_| _ = draw.cmd("RANDOMKEY"));
                let keys: Vec<Option<Vec<u8>>> = self.checked(draw.query_async(&mut line).await)?;
                fill.sample = keys
                    .iter()
                    .flatten()
                    .map(|key| self.link.options.name(key).unwrap_or_default())
                    .collect();
            }
            fills.push(fill);
        }
        Ok(fills)
    }
}
