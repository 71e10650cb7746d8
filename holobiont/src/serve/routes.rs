//! Which request goes where, and what every response gets on its way out.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::header::{self, HeaderName};
use axum::http::{HeaderMap, HeaderValue, Method, Request, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use hyper::body::Incoming;
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;

use super::error::Refusal;
use super::keys::Need;
use super::openapi::Api;
use super::{App, api, chat, knowledge};
use crate::provider::Protocol;
use crate::viz::Dashboard;

pub(super) struct Front {
    app: Arc<App>,
    rest: TowerToHyperService<Router>,
}

impl Front {
    pub fn new(app: Arc<App>) -> Self {
        let mut routes = Api::new(app.clone());
        chat::describe(&mut routes);
        api::mount(&mut routes);
        knowledge::mount(&mut routes);
        routes.merge(
            Need::Nothing,
            Dashboard::page().route("/", get(async || Redirect::temporary("/dashboard"))),
        );
        routes.merge(Need::Observe, app.dashboard.data());
        Self { rest: TowerToHyperService::new(routes.finish()), app }
    }

    pub async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Response {
        let chat = match request.uri().path() {
            "/v1/chat/completions" | "/chat/completions" => Some(Protocol::OpenAi),
            "/v1/messages" => Some(Protocol::Anthropic),
            _ => None,
        };
        let is_anthropic = request.headers().contains_key("anthropic-version");
        let protocol = chat.unwrap_or(if is_anthropic { Protocol::Anthropic } else { Protocol::OpenAi });
        let (origin, answer) = match self.app.guard.screen(request.headers()) {
            Err(refusal) => (None, Err(refusal)),
            Ok(Some(origin)) if request.method() == Method::OPTIONS => {
                (Some(origin), Ok(preflight(request.headers())))
            }
            // Nearly all requests are chats, so they do not pay for the router.
            Ok(origin) if chat.is_some() && request.method() == Method::POST => {
                (origin, chat::answer(&self.app, protocol, request).await)
            }
            Ok(origin) if chat.is_some() => (origin, Err(wrong_method())),
            Ok(origin) => (origin, Box::pin(self.route(request)).await),
        };
        let mut response = answer.unwrap_or_else(|refusal| refusal.render(protocol));
        self.app.metrics.responded(chat, response.status());
        let headers = response.headers_mut();
        headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
        headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
        if let Some(origin) = origin {
            headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
            headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("*"));
        }
        response
    }

    async fn route(&self, request: Request<Incoming>) -> Result<Response, Refusal> {
        let Ok(mut response) = self.rest.call(request).await;
        response.extensions_mut().remove::<Refusal>().map_or(Ok(response), Err)
    }
}

/// `routes`, for callers who may do `need`. Their handlers find the caller among the request's extensions.
pub(super) fn guarded<S: Clone + Send + Sync + 'static>(
    app: &Arc<App>,
    need: Need,
    routes: Router<S>,
) -> Router<S> {
    match need {
        Need::Nothing => routes,
        _ => routes.route_layer(from_fn_with_state((app.clone(), need), admit)),
    }
}

pub(super) async fn admit(
    State((app, need)): State<(Arc<App>, Need)>,
    mut request: axum::extract::Request,
    next: Next,
) -> Result<Response, Refusal> {
    let caller = app.guard.admit(request.method(), request.headers(), need)?;
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

pub(super) fn wrong_method() -> Refusal {
    let message = "this path does not take this method; see /openapi.json";
    Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", message)
}

/// The answer to a browser that asks on behalf of an allowed origin.
fn preflight(asked: &HeaderMap) -> Response {
    let fixed: [(HeaderName, &str); 2] = [
        (header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, PUT, DELETE"),
        (header::ACCESS_CONTROL_MAX_AGE, "600"),
    ];
    let names = asked.get(header::ACCESS_CONTROL_REQUEST_HEADERS).cloned();
    let names = names.map(|names| [(header::ACCESS_CONTROL_ALLOW_HEADERS, names)]);
    (StatusCode::NO_CONTENT, fixed, names, ()).into_response()
}
