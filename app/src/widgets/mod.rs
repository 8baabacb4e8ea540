//! Small views that both pages and islands use.

mod card;
mod copy;
mod icon;
mod marks;

pub use self::{
    card::{Card, Empty, Table},
    copy::CopyButton,
    icon::{Glyph, Icon},
    marks::{Avatar, Badge, LimitTitle, Pseudonym, Time, Tone},
};
