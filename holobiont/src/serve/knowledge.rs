//! Endpoints for cards, memory and personas. All callers share the cards and personas; each key has its own memory.

use axum::extract::{Path, State};
use axum::{Extension, Json};
use holobiont_core::Text;
use holobiont_core::knowledge::{BlindSpot, Card, Cue, Filter, Note, Persona, Recalled, Record};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::App;
use super::api::{List, Reply, Shared, Who, done};
use super::body::{Params, Sent};
use super::error::Refusal;
use super::keys::{Caller, Need, memory_owner};
use super::openapi::Api;
use crate::ColonyMemory;

pub(super) fn mount(api: &mut Api) {
    use Need::{Edit, Use};
    api.add("GET /v1/cards", Use, cards, "The cards").gives::<List<Card>>();
    api.add("GET /v1/cards/{*id}", Use, card, "One card").gives::<Card>();
    api.add("POST /v1/cards", Edit, add_card, "Adds a card, in place of any with its id").takes::<Card>();
    api.add("DELETE /v1/cards/{*id}", Edit, remove_card, "Removes a card");
    api.add("GET /v1/blind-spots", Edit, blind_spots, "The questions that no card covered")
        .gives::<List<BlindSpot>>();

    api.add("GET /v1/personas", Use, personas, "The personas").gives::<List<Persona>>();
    api.add("GET /v1/personas/{*name}", Use, persona, "One persona").gives::<Persona>();
    api.add("POST /v1/personas", Edit, add_persona, "Adds a persona, in place of any with its name")
        .takes::<Persona>();
    api.add("DELETE /v1/personas/{*name}", Edit, remove_persona, "Removes a persona");

    api.add("GET /v1/memory", Use, timeline, "A user's records, oldest first")
        .asks::<Whose>()
        .gives::<List<Record>>();
    api.add("POST /v1/recall", Use, recall, "The records that a text brings back")
        .asks::<Whose>()
        .takes::<Cue>()
        .gives::<List<Recalled>>();
    api.add("POST /v1/memory", Edit, remember, "Remembers a note, and gives its id")
        .asks::<Whose>()
        .takes::<Note>();
    api.add("DELETE /v1/memory/{*id}", Edit, forget, "Forgets one record").asks::<Whose>();
    api.add(
        "DELETE /v1/memory",
        Edit,
        forget_user,
        "Forgets all that is kept of a user, by every persona too",
    )
    .asks::<Whose>();
}

fn found<T>(value: Option<T>, what: &str, name: &str) -> Result<T, Refusal> {
    value.ok_or_else(|| Refusal::not_found(format!("there is no {what} {name:.100?}")))
}

async fn cards(State(app): Shared) -> Reply<List<Card>> {
    Ok(Json(List { data: app.colony.knowledge().cards().await? }))
}

async fn card(State(app): Shared, Path(id): Path<String>) -> Reply<Card> {
    found(app.colony.knowledge().card(&id).await?, "card", &id).map(Json)
}

async fn add_card(State(app): Shared, Sent(card): Sent<Card>) -> Reply<Value> {
    let earlier = app.colony.knowledge().add(card).await?;
    Ok(Json(json!({"replaced": earlier.is_some()})))
}

async fn remove_card(State(app): Shared, Path(id): Path<String>) -> Reply<Value> {
    found(app.colony.knowledge().remove(&id).await?, "card", &id).map(|_| done())
}

async fn blind_spots(State(app): Shared) -> Reply<List<BlindSpot>> {
    Ok(Json(List { data: app.colony.knowledge().blind_spots().await? }))
}

async fn personas(State(app): Shared) -> Reply<List<Persona>> {
    Ok(Json(List { data: app.colony.personas().await? }))
}

async fn persona(State(app): Shared, Path(name): Path<String>) -> Reply<Persona> {
    let persona = app.colony.personas().await?.into_iter().find(|persona| *persona.name == name);
    found(persona, "persona", &name).map(Json)
}

async fn add_persona(State(app): Shared, Sent(persona): Sent<Persona>) -> Reply<Value> {
    app.colony.set_persona(persona).await?;
    Ok(done())
}

async fn remove_persona(State(app): Shared, Path(name): Path<String>) -> Reply<Value> {
    found(app.colony.remove_persona(&name).await?.then(done), "persona", &name)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Whose {
    /// The name of the key whose memory it is. Only an admin may name another's.
    account: Option<Text>,
    /// The user within that memory. Left out, it is what requests that name no user read.
    user: Option<Text>,
    /// What this persona remembers, in place of the colony's own memory.
    persona: Option<Text>,
}

impl Whose {
    /// The memory, and the colony's name for the user, who may also be named in the body.
    fn open(
        self,
        app: &App,
        caller: &Caller,
        user: Option<Text>,
    ) -> Result<(ColonyMemory, Option<Text>), Refusal> {
        let account = app.guard.memory_for(caller, self.account)?;
        let memory = self.persona.map_or_else(|| app.colony.memory(), |name| app.colony.memory_of(name));
        Ok((memory, memory_owner(account.as_deref(), user.or(self.user))))
    }
}

async fn timeline(
    State(app): Shared,
    Extension(caller): Who,
    Params(whose): Params<Whose>,
) -> Reply<List<Record>> {
    let (memory, user) = whose.open(&app, &caller, None)?;
    Ok(Json(List { data: memory.timeline(user.as_deref(), Filter::default()).await? }))
}

async fn recall(
    State(app): Shared,
    Extension(caller): Who,
    Params(whose): Params<Whose>,
    Sent(cue): Sent<Cue>,
) -> Reply<List<Recalled>> {
    let (memory, user) = whose.open(&app, &caller, cue.user.clone())?;
    Ok(Json(List { data: memory.recall(Cue { user, ..cue }).await? }))
}

async fn remember(
    State(app): Shared,
    Extension(caller): Who,
    Params(whose): Params<Whose>,
    Sent(note): Sent<Note>,
) -> Reply<Value> {
    let (memory, user) = whose.open(&app, &caller, note.user.clone())?;
    Ok(Json(json!({"id": memory.remember(Note { user, ..note }).await?})))
}

async fn forget(
    State(app): Shared,
    Extension(caller): Who,
    Params(whose): Params<Whose>,
    Path(id): Path<String>,
) -> Reply<Value> {
    let (memory, user) = whose.open(&app, &caller, None)?;
    found(memory.forget(user.as_deref(), &id).await?.then(done), "record", &id)
}

async fn forget_user(
    State(app): Shared,
    Extension(caller): Who,
    Params(whose): Params<Whose>,
) -> Reply<Value> {
    // A path whose id was left empty by mistake must not erase everything.
    if whose.user.is_none() {
        return Err(Refusal::field(
            "user",
            "it is missing; `user=` names the memory of requests with no user",
        ));
    }
    let is_personas = whose.persona.is_some();
    let forgotten = match whose.open(&app, &caller, None)? {
        (_, Some(user)) if !is_personas => (app.forget)(app.colony.clone(), user).await?,
        (memory, user) => memory.forget_user(user.as_deref()).await?,
    };
    Ok(Json(json!({"forgotten": forgotten})))
}
