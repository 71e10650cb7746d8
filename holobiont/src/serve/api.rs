//! The colony's own endpoints: feedback, explanations, status and intuition.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::Response;
use axum::{Extension, Json};
use holobiont_core::competition::{Report, Trails};
use holobiont_core::intuition::{self, Contemplation, Reflection};
use holobiont_core::{Fossil, Status, Text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::body::{self, Params, Sent};
use super::decisions::Decision;
use super::error::Refusal;
use super::keys::{Caller, Need};
use super::openapi::Api;
use super::{App, parse_id};

pub(super) type Shared = State<Arc<App>>;
pub(super) type Who = Extension<Caller>;
pub(super) type Reply<T> = Result<Json<T>, Refusal>;

pub(super) fn mount(api: &mut Api) {
    use Need::{AnyKey, Edit, Nothing, Observe, Use};
    api.add("GET /health", Nothing, health, "Whether the process is up");
    api.add("GET /ready", Nothing, ready, "Whether some model can take a request");
    api.add("GET /metrics", Observe, metrics, "Metrics for Prometheus")
        .gives_raw("application/openmetrics-text");
    api.add("GET /v1/models", AnyKey, models, "The names that `model` takes");
    api.add("GET /v1/models/{*name}", AnyKey, model, "One of those names");
    api.add("POST /v1/feedback", Use, feedback, "Scores a response").takes::<Feedback>().gives::<Counted>();
    api.add("GET /v1/decisions", AnyKey, decisions, "The latest requests, newest first")
        .asks::<Latest>()
        .gives::<List<Decision>>();
    api.add("GET /v1/decisions/{id}", AnyKey, decision, "Why a request went where it did")
        .gives::<Decision>();
    api.add(
        "GET /v1/status",
        AnyKey,
        status,
        "How things stand; to a user, only `priced` and the own account",
    )
    .gives::<Status>();
    api.add("GET /v1/report", Observe, report, "What has been learned").gives::<Learned>();
    api.add("GET /v1/checkpoint", Edit, checkpoint, "The saved state of the colony, or of its network")
        .asks::<Checkpoint>()
        .gives_raw("application/octet-stream");
    api.add("POST /v1/contemplate", Use, contemplate, "Names the type of a text")
        .takes::<Subject>()
        .gives::<Contemplation>();
    api.add("POST /v1/metacontemplate", Use, metacontemplate, "Names it in rounds, until they agree")
        .takes::<DeepSubject>()
        .gives::<Reflection>();
    api.add("GET /v1/intuition", Observe, network, "How the network stands").gives::<intuition::Status>();
    api.add("POST /v1/teach", Edit, teach, "Teaches the type of a text").takes::<Lesson>();
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "{T}List")]
pub(super) struct List<T> {
    pub data: Vec<T>,
}

pub(super) fn done() -> Json<Value> {
    Json(json!({"ok": true}))
}

async fn health() -> Json<Value> {
    done()
}

async fn ready(State(app): Shared) -> Reply<Value> {
    let can_answer = app.colony.inspect(|core| {
        let mut models = core.config().models.iter().zip(core.status().models);
        models.any(|(model, status)| model.answers && status.down.is_none())
    });
    match can_answer.await? {
        true => Ok(done()),
        false => Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "not_ready", "every model is set aside")),
    }
}

async fn metrics(State(app): Shared) -> Result<Response, Refusal> {
    let text = app.metrics.render(&app.colony.status().await?);
    Ok(body::typed("application/openmetrics-text; version=1.0.0; charset=utf-8", text))
}

/// One object with the fields of both protocols.
fn listing(name: &str) -> Value {
    json!({"id": name, "object": "model", "created": 0, "owned_by": "holobiont",
           "type": "model", "display_name": name, "created_at": "1970-01-01T00:00:00Z"})
}

async fn models(State(app): Shared) -> Json<Value> {
    let names = app.names.listed();
    let data: Vec<_> = names.iter().map(|name| listing(name)).collect();
    Json(
        json!({"object": "list", "data": data, "has_more": false, "first_id": names.first(), "last_id": names.last()}),
    )
}

async fn model(State(app): Shared, Path(name): Path<String>) -> Reply<Value> {
    app.names.select(&name).map(|_| Json(listing(&name)))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Feedback {
    /// The response's `id`.
    id: String,
    quality: Quality,
}

/// From 0 (useless) to 1 (right), or thumbs up or down.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number from 0 to 1, true or false")]
#[schemars(inline)]
enum Quality {
    Score(f64),
    Thumb(bool),
}

#[derive(Serialize, JsonSchema)]
struct Counted {
    /// False if the response has had feedback already.
    counted: bool,
}

async fn feedback(State(app): Shared, Extension(caller): Who, Sent(sent): Sent<Feedback>) -> Reply<Counted> {
    let id = parse_id(&sent.id)?;
    let quality = match sent.quality {
        Quality::Score(score) => score,
        Quality::Thumb(is_up) => is_up.into(),
    };
    let counted = match caller.account.as_deref().filter(|_| !caller.may(Need::Edit)) {
        Some(account) => app.colony.feedback_from(account, id, quality).await?,
        None => app.colony.feedback(id, quality).await?,
    };
    if counted {
        app.metrics.rated(quality);
    }
    Ok(Json(Counted { counted }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Latest {
    /// How many: 100 unless given.
    limit: Option<usize>,
}

fn may_see(caller: &Caller, decision: &Decision) -> bool {
    caller.may(Need::Observe) || caller.account == decision.account
}

async fn decisions(
    State(app): Shared,
    Extension(caller): Who,
    Params(asked): Params<Latest>,
) -> Json<List<Arc<Decision>>> {
    Json(List {
        data: app.decisions.latest(asked.limit.unwrap_or(100), |decision| may_see(&caller, decision)),
    })
}

async fn decision(State(app): Shared, Extension(caller): Who, Path(id): Path<String>) -> Reply<Value> {
    let id = parse_id(&id)?;
    let found = app.decisions.find(id).await?.filter(|decision| may_see(&caller, decision));
    let decision =
        found.ok_or_else(|| Refusal::not_found(format!("no request with the id {id} is on record")))?;
    let mut shown = json!(decision);
    shown["explanation"] = decision.why.to_string().into();
    Ok(Json(shown))
}

async fn status(State(app): Shared, Extension(caller): Who) -> Reply<Value> {
    let mut status = app.colony.status().await?;
    if caller.may(Need::Observe) {
        return Ok(Json(json!(status)));
    }
    status.accounts.retain(|name, _| Some(name) == caller.account.as_ref());
    Ok(Json(json!({"priced": status.priced, "accounts": status.accounts})))
}

#[derive(Serialize, JsonSchema)]
struct Learned {
    report: Report,
    trails: Trails,
    fossils: Vec<Fossil>,
}

async fn report(State(app): Shared) -> Reply<Learned> {
    let colony = &app.colony;
    let (report, trails, fossils) = tokio::try_join!(colony.report(), colony.trails(), colony.fossils())?;
    Ok(Json(Learned { report, trails, fossils }))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Saved {
    #[default]
    Colony,
    Intuition,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Checkpoint {
    #[serde(default)]
    #[schemars(!default)]
    of: Saved,
}

async fn checkpoint(State(app): Shared, Params(asked): Params<Checkpoint>) -> Result<Response, Refusal> {
    let bytes = app.colony.read_latest(move |core| match asked.of {
        Saved::Colony => core.save(),
        Saved::Intuition => core.intuition().save(),
    });
    Ok(body::typed("application/octet-stream", bytes.await?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Subject {
    text: Text,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct DeepSubject {
    text: Text,
    /// The most rounds: 3 unless given.
    depth: Option<u32>,
}

async fn reflect(app: &App, caller: &Caller, text: &str, depth: u32) -> Result<Reflection, Refusal> {
    let mut reflection = app.colony.contemplate_for(caller.account.clone(), text, depth).await?;
    // The lessons are what other callers wrote.
    if !caller.may(Need::Edit) {
        reflection.rounds.iter_mut().for_each(|round| round.similar.clear());
    }
    Ok(reflection)
}

async fn contemplate(
    State(app): Shared,
    Extension(caller): Who,
    Sent(sent): Sent<Subject>,
) -> Reply<Contemplation> {
    Ok(Json(reflect(&app, &caller, &sent.text, 1).await?.rounds.swap_remove(0)))
}

async fn metacontemplate(
    State(app): Shared,
    Extension(caller): Who,
    Sent(sent): Sent<DeepSubject>,
) -> Reply<Reflection> {
    reflect(&app, &caller, &sent.text, sent.depth.unwrap_or(3)).await.map(Json)
}

async fn network(State(app): Shared) -> Reply<intuition::Status> {
    Ok(Json(app.colony.intuition_status().await?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "TypeLesson")]
struct Lesson {
    text: Text,
    #[serde(rename = "type")]
    task_type: Text,
}

async fn teach(State(app): Shared, Sent(sent): Sent<Lesson>) -> Reply<Value> {
    app.colony.teach(&sent.text, &sent.task_type).await?;
    Ok(done())
}
