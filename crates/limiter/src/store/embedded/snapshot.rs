//! The file that carries the embedded store across a restart.
//!
//! After [`MAGIC`] come postcard-encoded [`Section`]s, then the CRC-32 of those sections.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::atomic::Ordering,
};

use parking_lot::MutexGuard;
use serde::{Deserialize, Serialize};

use super::{EmbeddedStore, List, SHARDS, Shard};
use crate::{Clock, store::EntryName};

const MAGIC: &[u8] = b"ebbgate counters 1\n";

#[derive(Debug, thiserror::Error)]
pub enum SnapshotError {
    #[error("cannot read or write {path}: {1}", path = .0.display())]
    Io(PathBuf, io::Error),
    #[error(
        "{} is damaged or was written by a later version; restore it from a backup, \
         or delete it to start every counter afresh",
        .0.display()
    )]
    Damaged(PathBuf),
}

/// Generic, so that writing borrows what reading owns.
#[derive(Serialize, Deserialize)]
enum Section<S, N, L> {
    Counters(S),
    List(N, L),
}

impl EmbeddedStore {
    /// A store that saves to `path`; an empty one if there is no such file.
    pub fn load(path: &Path, clock: Clock) -> Result<Self, SnapshotError> {
        let store = Self::new(clock);
        *store.0.file.lock() = Some(path.into());
        match fs::read(path) {
            Ok(bytes) => store.read(&bytes).ok_or_else(|| SnapshotError::Damaged(path.into()))?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(SnapshotError::Io(path.into(), error)),
        }
        Ok(store)
    }

    /// Sweeps, then replaces the file in one step if anything has changed. Blocks.
    pub fn save(&self) -> Result<(), SnapshotError> {
        let file = self.0.file.lock();
        self.sweep();
        let Some(path) = file.as_ref().filter(|_| self.0.changed.swap(false, Ordering::Relaxed))
        else {
            return Ok(());
        };
        // One fixed name: a copy left by a crash is overwritten, and does not outlive its entries.
        let draft = path.with_extension("draft");
        let saved = self.write(&draft).and_then(|()| fs::rename(&draft, path)).map_err(|error| {
            self.note(true);
            let _ = fs::remove_file(&draft);
            SnapshotError::Io(path.into(), error)
        });
        *self.0.unsaved.lock() = saved.as_ref().err().map(ToString::to_string);
        saved
    }

    pub(in crate::store) fn fault(&self) -> Option<String> {
        self.0.unsaved.lock().clone()
    }

    fn write(&self, path: &Path) -> io::Result<()> {
        let mut file = io::BufWriter::new(File::create(path)?);
        file.write_all(MAGIC)?;
        let mut checksum = crc32fast::Hasher::new();
        let encode = |section: Section<&Shard, &EntryName, &List>| {
            postcard::to_stdvec(&section).map_err(io::Error::other)
        };
        let mut append = |bytes: Vec<u8>| {
            checksum.update(&bytes);
            file.write_all(&bytes)
        };
        for index in 0..SHARDS {
            let shards = self.0.shards.lock();
            let bytes = encode(Section::Counters(&shards[index]));
            MutexGuard::unlock_fair(shards);
            append(bytes?)?;
        }
        let names: Vec<_> = self.0.lists.lock().keys().cloned().collect();
        for name in &names {
            let bytes = self.0.lists.lock().get(name).map(|list| encode(Section::List(name, list)));
            append(bytes.transpose()?.unwrap_or_default())?;
        }
        file.write_all(&checksum.finalize().to_le_bytes())?;
        file.into_inner()?.sync_all()
    }

    fn read(&self, bytes: &[u8]) -> Option<()> {
        let (mut rest, checksum) = bytes.strip_prefix(MAGIC)?.split_last_chunk()?;
        if crc32fast::hash(rest) != u32::from_le_bytes(*checksum) {
            return None;
        }
        let (mut shards, mut lists) = (self.0.shards.lock(), self.0.lists.lock());
        while !rest.is_empty() {
            let section: Section<Shard, EntryName, List>;
            (section, rest) = postcard::take_from_bytes(rest).ok()?;
            match section {
                Section::Counters(counters) => {
                    for (name, counter) in counters {
                        shards[self.shard_of(&name)].insert(name, counter);
                    }
                }
                Section::List(name, list) => drop(lists.insert(name, list)),
            }
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use ebbgate_model::{Span, Timestamp};

    use super::*;
    use crate::store::{Cell, Change, Level, Mode, Periods, Step};

    fn charge(store: &EmbeddedStore) -> u64 {
        let change = Change::Charge { cost: 1, ceiling: Level::whole(9) };
        let step = Step::Tally(Periods::every(Span::minutes(1)), change);
        let cell = Cell { name: EntryName::default().and(b"marker"), mode: Mode::Enforce, step };
        store.apply(&[cell]).unwrap().readings[0].level.whole
    }

    fn saved() -> (tempfile::TempDir, PathBuf, Clock, EmbeddedStore) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("counters");
        let clock = Clock::starting_at(Timestamp::default());
        let store = EmbeddedStore::load(&path, clock.clone()).unwrap();
        charge(&store);
        store.save().unwrap();
        (folder, path, clock, store)
    }

    #[test]
    fn counts_survive_a_restart() {
        let (_folder, path, clock, _) = saved();
        assert_eq!(charge(&EmbeddedStore::load(&path, clock).unwrap()), 2);
    }

    #[test]
    fn what_expires_leaves_the_disk_without_further_traffic() {
        let (_folder, path, clock, store) = saved();
        let on_disk = || String::from_utf8_lossy(&fs::read(&path).unwrap()).contains("marker");
        assert!(on_disk());
        clock.advance(Span::minutes(1));
        store.save().unwrap();
        assert!(!on_disk());
    }

    #[test]
    fn a_damaged_file_is_never_a_fresh_start() {
        let (_folder, path, clock, _) = saved();
        let whole = fs::read(&path).unwrap();
        let mut flipped = whole.clone();
        flipped[MAGIC.len() + 20] ^= 1;
        for damaged in [&whole[..whole.len() - 1], &flipped, b""] {
            fs::write(&path, damaged).unwrap();
            assert!(matches!(
                EmbeddedStore::load(&path, clock.clone()),
                Err(SnapshotError::Damaged(_))
            ));
        }
    }
}
