//! Reads a tenant's denials, the newest first.

use std::{fmt, str::FromStr};

use ebbgate_model::{DataClass, Denial, DenialFilter, Page, Timestamp};

use super::denials::{LISTS_PER_INDEX, Record};
use crate::{
    Limiter, TenantPolicy,
    store::{ANY_SCORE, EntryName, StoreError},
};

/// A filter that admits few ends its page after this many denials, with a cursor to go on from.
pub(super) const READ_PER_PAGE: usize = 5000;

/// A millisecond, and how many of its denials earlier pages have read.
#[derive(Debug, Clone, Copy)]
pub struct DenialCursor {
    time: u64,
    skip: u16,
}

impl FromStr for DenialCursor {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (time, skip) = text.split_once('-').ok_or(())?;
        let time = Timestamp::from_millis(time.parse().map_err(drop)?).millis();
        Ok(Self { time, skip: skip.parse().map_err(drop)? })
    }
}

impl fmt::Display for DenialCursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.time, self.skip)
    }
}

impl DenialCursor {
    fn past(self, time: u64) -> Self {
        Self { time, skip: if time == self.time { self.skip.saturating_add(1) } else { 1 } }
    }
}

impl Limiter {
    /// Those that end after `earliest`, the latest first.
    pub(super) async fn denial_lists(
        &self,
        tenant: &TenantPolicy,
        earliest: Timestamp,
        logins: Option<bool>,
    ) -> Result<Vec<EntryName>, StoreError> {
        // The index also names lists that have expired, and they are as good as empty.
        let expired = self.clock.now() - tenant.retention.of(DataClass::Denials);
        let ends = earliest.max(expired).millis()..=*ANY_SCORE.end();
        let index = self
            .store_of(tenant)?
            .top(&[EntryName::denial_index(tenant.id)], ends, LISTS_PER_INDEX)
            .await?;
        let wanted = |list: &EntryName| {
            logins.is_none()
                || list.classes().map(|classes| classes.has(DataClass::Login)) == logins
        };
        Ok(index.iter().map(|list| EntryName::from(&*list.member)).filter(wanted).collect())
    }

    pub async fn denials(
        &self,
        tenant: &TenantPolicy,
        filter: &DenialFilter,
        cursor: Option<DenialCursor>,
        size: usize,
    ) -> Result<Page<Denial>, StoreError> {
        let (store, now) = (self.store_of(tenant)?, self.clock.now());
        let (earliest, latest) =
            (filter.from.unwrap_or_default(), filter.to.unwrap_or(Timestamp::MAX));
        let mut cursor = cursor.unwrap_or(DenialCursor { time: latest.millis(), skip: 0 });

        let lists = self.denial_lists(tenant, earliest, filter.logins).await?;
        let (mut items, mut read, mut count) = (Vec::new(), 0, size + 1);
        while read < READ_PER_PAGE {
            let skip = usize::from(cursor.skip);
            let entries = store.top(&lists, earliest.millis()..=cursor.time, skip + count).await?;
            for entry in entries.iter().skip(skip) {
                let denial =
                    Record::read(entry).map(|record| record.into_denial(&tenant.retention));
                if let Some(denial) =
                    denial.filter(|denial| denial.expires_at > now && filter.admits(denial))
                {
                    if items.len() == size {
                        return Ok(Page { items, next: Some(cursor.to_string()) });
                    }
                    items.push(denial);
                }
                cursor = cursor.past(entry.score);
            }
            if entries.len() < skip + count {
                return Ok(Page { items, next: None });
            }
            (read, count) = (read + count, count.max(1000));
        }
        Ok(Page { items, next: Some(cursor.to_string()) })
    }
}
