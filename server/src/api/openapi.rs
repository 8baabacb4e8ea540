//! What the OpenAPI document says beyond the single calls.

use std::collections::BTreeMap;

use ebbgate_model::{Day, DenialId, Problem};
use utoipa::{
    OpenApi,
    openapi::{
        self, Array, ContentBuilder, Ref, RefOr, ResponseBuilder, Schema,
        schema::ArrayItems,
        security::{ApiKey, ApiKeyValue, Http, HttpAuthScheme, SecurityScheme},
    },
};

use super::forward_auth;

#[derive(OpenApi)]
#[openapi(
    info(title = "Ebbgate"),
    paths(forward_auth::with_key, forward_auth::for_tenant),
    components(schemas(Problem, Day, DenialId)),
    security(("token" = [])),
)]
struct Common;

pub fn complete(document: &mut openapi::OpenApi) {
    let mut whole = Common::openapi().merge_from(std::mem::take(document));
    whole.info.license = None;

    let components = whole.components.get_or_insert_default();
    let named = components.schemas.clone();
    components.schemas.values_mut().for_each(|schema| open_flattened(schema, &named));
    components
        .add_security_scheme("token", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    components.add_security_scheme("key", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    components.add_security_scheme(
        "gateway",
        SecurityScheme::ApiKey(ApiKey::Header(ApiKeyValue::new("X-Ebbgate-Token"))),
    );

    let problem = ContentBuilder::new().schema(Some(Ref::from_schema_name("Problem"))).build();
    let failure = ResponseBuilder::new()
        .description("A problem document")
        .content(Problem::CONTENT_TYPE, problem)
        .build();
    for (path, item) in &mut whole.paths.paths {
        let operations = [
            ("get", &mut item.get),
            ("put", &mut item.put),
            ("post", &mut item.post),
            ("patch", &mut item.patch),
            ("delete", &mut item.delete),
        ];
        for (method, operation) in operations {
            let Some(operation) = operation else { continue };
            operation.responses.responses.insert("default".to_owned(), failure.clone().into());
            // Handlers in different modules share names, which ids must not.
            let words =
                path.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| word.len() > 1);
            operation.operation_id =
                Some([method].into_iter().chain(words).collect::<Vec<_>>().join("_"));
        }
    }
    *document = whole;
}

/// A reply is often a request's fields and some more. The request's schema forbids more, so the
/// reply gets a copy that does not.
fn open_flattened(schema: &mut RefOr<Schema>, named: &BTreeMap<String, RefOr<Schema>>) {
    match schema {
        RefOr::T(Schema::Object(object)) => {
            object.properties.values_mut().for_each(|field| open_flattened(field, named));
        }
        RefOr::T(Schema::Array(Array { items: ArrayItems::RefOrSchema(item), .. })) => {
            open_flattened(item, named)
        }
        RefOr::T(Schema::AllOf(all)) => {
            for part in &mut all.items {
                if let RefOr::Ref(reference) = part
                    && let Some(RefOr::T(Schema::Object(closed))) =
                        reference.ref_location.rsplit('/').next().and_then(|name| named.get(name))
                    && closed.additional_properties.is_some()
                {
                    let mut open = closed.clone();
                    open.additional_properties = None;
                    *part = open.into();
                }
            }
        }
        _ => {}
    }
}
