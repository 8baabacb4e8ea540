//! What has to be asked of each master: its keys, and how full it is.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::atomic::Ordering,
};

use redis::{InfoDict, Value, cluster_routing::Slot, cmd, pipe};

use super::{KEYS_PER_CALL, RedisStore, line::Lane};
use crate::store::{EntryName, Fill, StoreError};

/// More than most counters take.
const BYTES_PER_ENTRY: u64 = 250;

#[derive(PartialEq)]
struct Layout {
    /// A cursor is good only on the server that gave it, and a dial may lead to another.
    dials: u64,
    /// The first slot of each range, and its master. Empty for a single server.
    ranges: BTreeMap<u16, (String, u16)>,
}

impl Layout {
    /// One for each master.
    fn lanes(&self) -> Vec<Lane> {
        let masters: BTreeMap<_, _> =
            self.ranges.iter().map(|(slot, master)| (master, Slot::new(*slot))).collect();
        if masters.is_empty() { vec![None] } else { masters.into_values().collect() }
    }
}

/// The first slot of a range in `CLUSTER SLOTS`, and its servers, the master first.
fn read_range(range: &[Value]) -> Option<(u16, Vec<(String, u16)>)> {
    let server = |server: &Value| match server.as_sequence()? {
        [host, Value::Int(port), ..] => Some((
            redis::from_redis_value_ref(host).unwrap_or_default(),
            u16::try_from(*port).ok()?,
        )),
        _ => None,
    };
    let [Value::Int(first), _, servers @ ..] = range else { return None };
    Some((u16::try_from(*first).ok()?, servers.iter().filter_map(server).collect()))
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
        let (lane, mut ranges) = (self.link.lane_of(EntryName::STORE), Vec::<Vec<Value>>::new());
        let dials = self.link.dials.load(Ordering::Relaxed);
        if lane.is_some() {
            ranges = self
                .checked(cmd("CLUSTER").arg("SLOTS").query_async(&mut self.patient(lane)?).await)?;
        }
        let ranges: Vec<_> = ranges.iter().filter_map(|range| read_range(range)).collect();
        let members: BTreeSet<_> = ranges
            .iter()
            .flat_map(|(_, servers)| servers)
            .filter(|(host, _)| !host.is_empty())
            .cloned()
            .collect();
        self.link.topology.remember(members.into_iter().collect());
        let masters = ranges
            .into_iter()
            .filter_map(|(first, servers)| Some((first, servers.into_iter().next()?)));
        Ok(Layout { dials, ranges: masters.collect() })
    }

    /// Half of a moving slot's keys can be on a server that a walk has left behind.
    async fn ensure_no_slot_is_moving(&self, layout: &Layout) -> Result<(), StoreError> {
        for lane in layout.lanes().into_iter().filter(Option::is_some) {
            let mut line = self.patient(lane)?;
            let nodes: String =
                self.checked(cmd("CLUSTER").arg("NODES").query_async(&mut line).await)?;
            if nodes.contains("->-") {
                return Err(StoreError::Resharding);
            }
        }
        Ok(())
    }

    /// `None` at the end. If keys have changed servers meanwhile, it begins again.
    pub(in crate::store) async fn scan(
        &self,
        prefix: &[u8],
        scan: &mut Scan,
    ) -> Result<Option<Vec<EntryName>>, StoreError> {
        let Some(lane) = scan.ahead.last().copied() else {
            if let Some(walked) = &scan.layout {
                self.ensure_no_slot_is_moving(walked).await?;
            }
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
