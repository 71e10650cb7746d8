//! Routes are added here with their description, so the OpenAPI document cannot drift from what is served.

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::handler::Handler;
use axum::http::Method;
use axum::middleware::from_fn_with_state;
use axum::routing::{MethodFilter, get, on};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

use super::error::Refusal;
use super::keys::Need;
use super::{App, body, routes};

pub(super) struct Api {
    app: Arc<App>,
    router: Router<Arc<App>>,
    paths: Value,
    schemas: SchemaGenerator,
}

/// One route's entry in the document.
pub(super) struct Operation<'a> {
    entry: &'a mut Value,
    schemas: &'a mut SchemaGenerator,
}

impl Api {
    pub fn new(app: Arc<App>) -> Self {
        let settings =
            SchemaSettings::draft2020_12().with(|it| it.definitions_path = "/components/schemas".into());
        Self { app, router: Router::new(), paths: json!({}), schemas: settings.into_generator() }
    }

    /// Serves and describes `route`, which is a method and a path.
    pub fn add<H, T>(&mut self, route: &str, need: Need, handler: H, summary: &str) -> Operation<'_>
    where
        H: Handler<T, Arc<App>>,
        T: 'static,
    {
        let (method, path) = route.split_once(' ').expect("a route is a method and a path");
        let filter = method.parse::<Method>().ok().and_then(|method| MethodFilter::try_from(method).ok());
        let mut served = on(filter.expect("the method is a usual one"), handler);
        if need != Need::Nothing {
            served = served.route_layer(from_fn_with_state((self.app.clone(), need), routes::admit));
        }
        self.router = std::mem::take(&mut self.router).route(path, served);
        self.describe(route, need, summary)
    }

    /// Serves routes that are for the server's own pages, and so are not described.
    pub fn merge(&mut self, need: Need, pages: Router) {
        let pages = routes::guarded(&self.app, need, pages).with_state(());
        self.router = std::mem::take(&mut self.router).merge(pages);
    }

    pub fn describe(&mut self, route: &str, need: Need, summary: &str) -> Operation<'_> {
        let (method, path) = route.split_once(' ').expect("a route is a method and a path");
        let path = path.replace("{*", "{");
        let names = path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
        let parameters: Vec<_> = names
            .map(|name| json!({"name": name, "in": "path", "required": true, "schema": {"type": "string"}}))
            .collect();
        let key = match need {
            Need::Nothing => "Needs no key.",
            Need::AnyKey => "Takes any key.",
            Need::Use => "Needs a user's or an admin's key.",
            Need::Observe => "Needs an observer's or an admin's key.",
            Need::Edit => "Needs an admin's key.",
        };
        let words =
            route.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !["", "v1"].contains(word));
        let error = json!({"application/json": {"schema": {"$ref": "#/components/schemas/Refusal"}}});
        let entry = &mut self.paths[path][method.to_lowercase()];
        *entry = json!({
            "operationId": words.collect::<Vec<_>>().join("_").to_lowercase(),
            "summary": summary,
            "description": key,
            "parameters": parameters,
            "responses": {"200": {"description": "Done."}, "default": {"description": "An error.", "content": error}},
        });
        if need == Need::Nothing {
            entry["security"] = json!([]);
        }
        Operation { entry, schemas: &mut self.schemas }
    }

    pub fn finish(mut self) -> Router {
        self.describe("GET /openapi.json", Need::Nothing, "This description");
        let mut schemas = self.schemas.take_definitions(true);
        let text = json!({"type": "string"});
        let error = json!({"type": "object", "properties": {"type": text, "code": text, "message": text}});
        schemas.insert("Refusal".into(), json!({"type": "object", "properties": {"error": error}}));
        let document = json!({
            "openapi": "3.1.0",
            "info": {"title": "Holobiont", "version": env!("CARGO_PKG_VERSION")},
            "paths": self.paths,
            "security": [{"bearer": []}, {"apiKey": []}],
            "components": {
                "schemas": schemas,
                "securitySchemes": {
                    "bearer": {"type": "http", "scheme": "bearer"},
                    "apiKey": {"type": "apiKey", "in": "header", "name": "x-api-key"},
                },
            },
        });
        let document = Bytes::from(document.to_string());
        self.router
            .route("/openapi.json", get(async move || body::typed("application/json", document)))
            .method_not_allowed_fallback(async || routes::wrong_method())
            .fallback(async || Refusal::not_found("there is no such path; /openapi.json lists them"))
            .with_state(self.app)
    }
}

impl Operation<'_> {
    pub fn takes<T: JsonSchema>(self) -> Self {
        let schema = self.schemas.subschema_for::<T>();
        self.entry["requestBody"] =
            json!({"required": true, "content": {"application/json": {"schema": schema}}});
        self
    }

    /// Its query has the fields of `T`.
    pub fn asks<T: JsonSchema>(self) -> Self {
        let schema = T::json_schema(self.schemas).to_value();
        let is_required =
            |name: &str| schema["required"].as_array().is_some_and(|all| all.contains(&name.into()));
        let fields = schema["properties"].as_object().into_iter().flatten();
        let fields = fields.map(|(name, field)| json!({"name": name, "in": "query", "required": is_required(name), "schema": field}));
        self.entry["parameters"].as_array_mut().expect("it was made a list").extend(fields);
        self
    }

    pub fn gives<T: JsonSchema>(self) -> Self {
        let schema = self.schemas.subschema_for::<T>();
        self.entry["responses"]["200"]["content"]["application/json"] = json!({"schema": schema});
        self
    }

    /// It answers with something other than JSON, always or on request.
    pub fn gives_raw(self, content_type: &str) -> Self {
        self.entry["responses"]["200"]["content"][content_type] = json!({});
        self
    }
}
