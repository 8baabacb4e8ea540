//! Small views that both pages and islands use.

mod card;

mod icon;
mod marks;
mod time;

pub use self::{
    card::{Card, Empty, Table},
    icon::{Glyph, Icon},
    marks::{Avatar, Badge, LimitTitle, More, Notice, OutboundBadge, Pseudonym, Tone},
    time::{Precision, Time, day_and_month},
};
