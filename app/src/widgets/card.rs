use leptos::prelude::*;

#[component]
pub fn Card(
    #[prop(into)] title: String,
    /// A few words beside the title.
    #[prop(optional, into)]
    note: String,
    /// Links and buttons at the far end of the title.
    #[prop(optional)]
    actions: Option<AnyView>,
    children: Children,
) -> impl IntoView {
    view! {
        <section class="card">
            <header>
                <h2>{title}</h2>
                <p class="faint">{note}</p>
                <div class="actions">{actions}</div>
            </header>
            {children()}
        </section>
    }
    .into_any()
}

/// A column whose name begins with `>` is aligned to the right, and one with `_` shows no name.
#[component]
pub fn Table(label: &'static str, columns: Vec<&'static str>, children: Children) -> impl IntoView {
    let head = columns.into_iter().map(|column| {
        let name = column.trim_start_matches(['>', '_']);
        view! {
            <th scope="col" class:end=column.starts_with('>')>
                <span class:unseen=column.starts_with('_')>{name}</span>
            </th>
        }
    });
    view! {
        <div class="scrolls" tabindex="0" role="group" aria-label=label>
            <table>
                <thead>
                    <tr>{head.collect_view()}</tr>
                </thead>
                <tbody>{children()}</tbody>
            </table>
        </div>
    }
    .into_any()
}

/// Stands where a list would, and says why there is none.
#[component]
pub fn Empty(children: Children) -> impl IntoView {
    view! { <div class="empty">{children()}</div> }.into_any()
}
