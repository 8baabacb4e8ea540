//! Downloads, with the filter that was on screen. A member gets only their own tenant's.

use ebbgate_model::{Invalid, Name};

use super::{audit, denials};
use crate::site::{
    Viewer,
    extract::Asked,
    failure::Reply,
    files,
    routes::{Routes, Who},
};

pub fn routes(who: Who) -> Routes {
    Routes::default()
        .get("/denials", who, denials)
        .get("/usage", who, usage)
        .get("/report", who, report)
}

async fn denials(viewer: Viewer, asked: Asked) -> Reply {
    let (slug, filter) = (tenant(&viewer, &asked)?, denials::read_filter(&asked.0)?);
    Ok(files::download(
        viewer
            .service
            .export_denials(&viewer.actor, slug.as_ref(), filter, asked.or_default("format"))
            .await?,
        true,
    ))
}

async fn usage(viewer: Viewer, asked: Asked) -> Reply {
    let (slug, times) = (tenant(&viewer, &asked)?, (asked.0.time("from")?, asked.0.time("to")?));
    let export = viewer.service.export_usage(
        &viewer.actor,
        slug.as_ref(),
        asked.or_default("by"),
        times,
        asked.or_default("format"),
    );
    Ok(files::download(export.await?, true))
}

pub async fn audit_log(viewer: Viewer, asked: Asked) -> Reply {
    Ok(files::download(
        viewer
            .service
            .export_audit_log(
                &viewer.actor,
                audit::read_filter(&asked.0)?,
                asked.or_default("format"),
            )
            .await?,
        true,
    ))
}

async fn report(viewer: Viewer, asked: Asked) -> Reply {
    Ok(files::report(
        &viewer.service,
        &viewer.actor,
        tenant(&viewer, &asked)?.as_ref(),
        asked.or_default("format"),
        true,
    )
    .await?)
}

fn tenant(viewer: &Viewer, asked: &Asked) -> Result<Option<Name>, Invalid> {
    Ok(asked.0.optional("tenant")?.or_else(|| viewer.member.tenant.clone()))
}
