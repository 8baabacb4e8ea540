//! Feeds Redis. Operations that arrive while their lane has a call in flight share the next call.

use std::{
    collections::{VecDeque, hash_map::Entry},
    sync::Arc,
};

use foldhash::HashMap;
use redis::RedisResult;
use tokio::sync::oneshot;

use super::{
    Link,
    line::Lane,
    wire::{self, Answer},
};
use crate::store::{Cells, EntryName, Outcome, StoreError};

/// Operations that may wait for one store.
const QUEUE: usize = 65_536;
/// A call takes no further operation once it has this many cells, so Redis is never held up long.
const CELLS_PER_CALL: usize = 1024;
/// With fewer operations waiting, the requests that have been read already get to join them. With
/// this many, Redis is put to work while the node writes its replies.
const WORTH_A_CALL: usize = 16;

#[derive(Default)]
pub(super) struct Lanes {
    /// Each has a task that works through its jobs.
    busy: HashMap<Lane, VecDeque<Job>>,
    waiting: usize,
    /// Those that do not answer, so that no check waits to find that out again. Each has an entry
    /// that can be written to try it.
    pub silent: HashMap<Lane, EntryName>,
    /// Why the latest of them does not.
    pub cause: String,
}

/// Dropping a job tells its caller that the store is unavailable.
pub(super) struct Job {
    pub cells: Cells,
    reply: oneshot::Sender<Result<Outcome, StoreError>>,
}

impl Job {
    pub fn new(cells: Cells) -> (Self, oneshot::Receiver<Result<Outcome, StoreError>>) {
        let (reply, outcome) = oneshot::channel();
        (Self { cells, reply }, outcome)
    }

    pub fn owner(&self) -> Option<&[u8]> {
        self.cells.first().map(|cell| cell.name.owner_part())
    }
}

impl Link {
    pub async fn apply(self: &Arc<Self>, cells: Cells) -> Result<Outcome, StoreError> {
        let (job, outcome) = Job::new(cells);
        self.enqueue(job)?;
        outcome.await.map_err(|_| StoreError::Unavailable)?
    }

    fn enqueue(self: &Arc<Self>, job: Job) -> Result<(), StoreError> {
        let lane = self.lane_of(job.owner().unwrap_or(EntryName::STORE));
        let mut lanes = self.lanes.lock();
        if lanes.silent.contains_key(&lane) {
            return Err(StoreError::Unavailable);
        } else if lanes.waiting >= QUEUE {
            return Err(StoreError::Overloaded);
        }
        lanes.waiting += 1;
        match lanes.busy.entry(lane) {
            Entry::Occupied(jobs) => jobs.into_mut().push_back(job),
            Entry::Vacant(idle) => {
                idle.insert([job].into());
                drop(lanes);
                tokio::spawn(self.clone().work(lane));
            }
        }
        Ok(())
    }

    /// A call that fails is never repeated: Redis may have run it, or may still do so.
    async fn work(self: Arc<Self>, lane: Lane) {
        let mut batch = Vec::new();
        while self.lanes.lock().take(lane, &mut batch) {
            if let Err(error) = self.run(lane, &mut batch).await {
                let owner = batch.first().and_then(Job::owner).filter(|_| lane.is_some());
                self.fall_silent(lane, owner.unwrap_or(EntryName::STORE), &error);
                let lanes = &mut *self.lanes.lock();
                lanes.waiting -= lanes.busy.remove(&lane).map_or(0, |jobs| jobs.len());
                return;
            }
            if self.lanes.lock().waiting < WORTH_A_CALL {
                tokio::task::yield_now().await;
            }
        }
    }

    async fn run(&self, lane: Lane, batch: &mut Vec<Job>) -> RedisResult<()> {
        let mut line = self.line(lane, self.options.deadline)?;
        while !batch.is_empty() {
            // A caller may have hung up.
            match wire::call(&mut line, &self.options, batch).await? {
                Answer::Outcomes(outcomes) => {
                    for (job, outcome) in batch.drain(..).zip(outcomes) {
                        let _ = job.reply.send(Ok(outcome));
                    }
                }
                Answer::Fenced(fences) => {
                    let behind = |job: &mut Job| {
                        fences.iter().any(|fence| job.owner() == Some(fence.owner_part()))
                    };
                    for job in batch.extract_if(.., behind) {
                        let _ = job.reply.send(Err(StoreError::Fenced));
                    }
                }
            }
        }
        Ok(())
    }
}

impl Lanes {
    /// With nothing to take, the lane becomes idle.
    fn take(&mut self, lane: Lane, batch: &mut Vec<Job>) -> bool {
        let (jobs, mut cells) = (self.busy.entry(lane).or_default(), 0);
        while cells < CELLS_PER_CALL
            && let Some(job) = jobs.pop_front()
        {
            cells += job.cells.len();
            batch.push(job);
        }
        self.waiting -= batch.len();
        if batch.is_empty() {
            self.busy.remove(&lane);
        }
        !batch.is_empty()
    }
}
