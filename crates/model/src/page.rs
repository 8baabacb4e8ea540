//! Lists come in pages.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{Invalid, problem::ensure};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// The `cursor` of the next page; null on the last.
    pub next: Option<String>,
}

/// A list that is never long enough for pages.
impl<T> From<Vec<T>> for Page<T> {
    fn from(items: Vec<T>) -> Self {
        Self { items, next: None }
    }
}

impl<T> Page<T> {
    /// From up to `size + 1` items: the extra one only shows that there are more.
    pub fn cut(mut items: Vec<T>, size: usize, cursor: impl FnOnce(&T) -> String) -> Self {
        let more = items.len() > size;
        items.truncate(size);
        let next = items.last().filter(|_| more).map(cursor);
        Self { items, next }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct PageRequest {
    /// The `next` of the page before.
    pub cursor: Option<String>,
    /// Items per page: 100 unless given.
    #[param(minimum = 1, maximum = 1000)]
    pub limit: Option<usize>,
}

impl PageRequest {
    pub const fn first(limit: usize) -> Self {
        Self { cursor: None, limit: Some(limit) }
    }

    pub fn size(&self) -> Result<usize, Invalid> {
        let size = self.limit.unwrap_or(100);
        ensure!((1..=1000).contains(&size), "limit", "must be from 1 to 1,000");
        Ok(size)
    }

    /// The cursor as the list's own kind of position.
    pub fn position<T: std::str::FromStr>(&self) -> Result<Option<T>, Invalid> {
        let position = self.cursor.as_deref().map(str::parse).transpose();
        position.map_err(|_| Invalid::new("cursor", "must be the `next` of an earlier page"))
    }
}
