//! The question before something that cannot be undone.

use leptos::prelude::*;

use crate::site::{
    Viewer,
    failure::Reply,
    fields::{Filled, Hidden, PostForm, Submit},
    parts::Heading,
    sidebar::Section,
};

pub struct Confirmation {
    pub section: Section,
    pub question: String,
    /// What will happen.
    pub consequence: String,
    pub button: &'static str,
    /// Where to go on a no.
    pub back: String,
}

impl Confirmation {
    /// A yes is a POST to the page's own address.
    pub fn ask(self, viewer: &Viewer, filled: Filled) -> Reply {
        let Self { section, question, consequence, button, back } = self;
        viewer.page(section, &question).status(filled.status).show(move || {
            view! {
                <Heading title=question />
                <div class="card padded narrow">
                    <PostForm filled>
                        <Hidden name="revision" />
                        <p>{consequence}</p>
                        <Submit text=button danger=true cancel=back />
                    </PostForm>
                </div>
            }
        })
    }
}
