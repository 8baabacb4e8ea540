use leptos::prelude::*;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Glyph {
    Ban,
    Bell,
    Building,
    Chevron,
    Copy,
    Download,
    Eye,
    Grid,
    Hourglass,
    Info,
    Key,
    Layers,
    Lock,
    Log,
    Menu,
    Outward,
    Pencil,
    Person,
    Pin,
    Plus,
    Rotate,
    Search,
    Shield,
    Stop,
    Store,
    Tick,
    Warning,
    Waves,
}

impl Glyph {
    /// Strokes on a grid of 16 by 16.
    const fn path(self) -> &'static str {
        match self {
            Self::Ban => "M14 8A6 6 0 1 1 2 8a6 6 0 0 1 12 0M3.8 3.8l8.4 8.4",
            Self::Building => {
                "M3 14V2.5h6.5V14M9.5 6.5H13V14M1.5 14h13M5.5 5.5H7M5.5 8H7M5.5 10.5H7"
            }
            Self::Bell => "M2.8 11.5h10.4L12 9.5v-3a4 4 0 0 0-8 0v3zM6.8 13.8h2.4",
            Self::Outward => "M7 3H3v10h10V9M9.5 2.5h4v4M13.5 2.5l-6 6",
            Self::Chevron => "M6 4l4 4-4 4",
            Self::Copy => "M6 6h7.5v7.5H6zM10 3.5v-1H2.5V10h1",
            Self::Eye => {
                "M1.5 8Q8-.5 14.5 8 8 16.5 1.5 8M9.7 8a1.7 1.7 0 1 1-3.4 0 1.7 1.7 0 0 1 3.4 0"
            }
            Self::Grid => "M2.5 2.5h4v6h-4zM9.5 2.5h4v3h-4zM9.5 8.5h4v5h-4zM2.5 11.5h4v2h-4z",
            Self::Hourglass => "M4 2h8M4 14h8M5 2v2.5l6 7V14M11 2v2.5l-6 7V14",
            Self::Info => "M14 8A6 6 0 1 1 2 8a6 6 0 0 1 12 0M8 7.5V11M8 5v.1",
            Self::Key => "M8 11a3 3 0 1 1-6 0 3 3 0 0 1 6 0M7.2 8.8L13.5 2.5M11 5l2 2",
            Self::Layers => "M8 2l6 3-6 3-6-3zM2 8l6 3 6-3M2 11l6 3 6-3",
            Self::Log => "M3.5 2h9v12h-9zM6 5.5h4M6 8h4M6 10.5h2",
            Self::Pencil => "M3 13l.7-3L11 2.7 13.3 5 6 12.3z",
            Self::Download => "M8 2.5v8M4.8 7.5L8 10.7l3.2-3.2M3 13.5h10",
            Self::Lock => "M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
            Self::Menu => "M2.5 4h11M2.5 8h11M2.5 12h11",
            Self::Person => {
                "M10.7 5a2.7 2.7 0 1 1-5.4 0 2.7 2.7 0 0 1 5.4 0M2.8 14a5.2 4 0 0 1 10.4 0"
            }
            Self::Pin => {
                "M8 14.3C1 8 3.5 2 8 2s7 6 0 12.3M9.4 6.5a1.4 1.4 0 1 1-2.8 0 1.4 1.4 0 0 1 2.8 0"
            }
            Self::Rotate => "M13.3 9.3A5.5 5.5 0 1 1 12.6 5M13.2 2v3.3H10",
            Self::Shield => {
                "M8 1.8l5.3 2v4.4c0 3-2.6 5-5.3 6-2.7-1-5.3-3-5.3-6V3.8zM5.8 8l1.6 1.6 2.9-3.3"
            }
            Self::Plus => "M8 3v10M3 8h10",
            Self::Search => "M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0M10.3 10.3L14 14",
            Self::Stop => "M5.5 2h5L14 5.5v5L10.5 14h-5L2 10.5v-5zM5.5 8h5",
            Self::Store => {
                "M13 4c0 2.7-10 2.7-10 0s10-2.7 10 0v8c0 2.7-10 2.7-10 0V4M3 8c0 2.7 10 2.7 10 0"
            }
            Self::Tick => "M14 8A6 6 0 1 1 2 8a6 6 0 0 1 12 0M5.5 8.2l1.8 1.8 3.2-3.7",
            Self::Warning => "M8 2.3L14.3 13.3H1.7zM8 6.5v3M8 11.4v.1",
            Self::Waves => {
                "M2 4.5q1.5-1.5 3 0t3 0 3 0 3 0M2 8q1.5-1.5 3 0t3 0 3 0M2 11.5q1.5-1.5 3 0t3 0"
            }
        }
    }
}

/// Always beside a word, so it is hidden from screen readers.
#[component]
pub fn Icon(glyph: Glyph) -> impl IntoView {
    view! {
        <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
            <path d=glyph.path() />
        </svg>
    }
}
