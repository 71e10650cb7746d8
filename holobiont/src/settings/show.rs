//! The settings in force, written out again without their secrets.

use holobiont_core::{Model, Result};
use reqwest::Url;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::backend::{Access, Backend, Remote};
use super::{Settings, invalid};

const HIDDEN: &str = "[hidden]";

#[derive(Serialize)]
struct Shown<'a> {
    #[serde(flatten)]
    rest: Value,
    #[serde(serialize_with = "in_order")]
    models: Vec<(&'a str, Value)>,
}

fn in_order<S: Serializer>(models: &[(&str, Value)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(models.iter().map(|(name, table)| (name, table)))
}

impl Settings {
    /// Every setting, defaults included, as a config file in TOML. Keys and header values are hidden.
    pub fn to_toml(&self) -> Result<String> {
        toml::to_string(&self.shown()?).map_err(invalid)
    }

    /// Like [`to_toml`](Self::to_toml), in JSON.
    pub fn to_json(&self) -> Result<String> {
        serde_json::to_string_pretty(&self.shown()?).map_err(invalid)
    }

    /// What tells `model` from any other that might stand under its name, without secrets: its address and
    /// name at the provider, or the revision of a local model's files.
    pub fn version_of(&self, model: &str) -> Value {
        match self.backends.iter().find(|(name, _)| **name == *model) {
            Some((_, Backend::Remote(remote))) => {
                let Access { model, protocol, base_url, extra, .. } = without_secrets(remote);
                json!({"model": model, "protocol": protocol, "base_url": base_url, "extra": extra})
            }
            #[cfg(feature = "local")]
            Some((_, Backend::Local(embedded))) => embedded.version(),
            None => Value::Null,
        }
    }

    fn shown(&self) -> Result<Shown<'_>> {
        let table = |model: &Model| {
            let backend = self.backends.iter().find(|(name, _)| *name == model.name);
            joined(model, &backend.map(|(_, backend)| access(backend)).unwrap_or_default(), "name")
        };
        let models = self.colony.models.iter().map(|model| Ok((&*model.name, table(model)?)));
        Ok(Shown { rest: joined(&self.colony, &self.run, "models")?, models: models.collect::<Result<_>>()? })
    }
}

/// The fields of two structs as one table, without the key `omitted` and whatever is unset.
fn joined(one: &impl Serialize, other: &impl Serialize, omitted: &str) -> Result<Value> {
    let parts = [serde_json::to_value(one).map_err(invalid)?, serde_json::to_value(other).map_err(invalid)?];
    let fields = parts.iter().filter_map(Value::as_object).flatten().filter(|(key, _)| *key != omitted);
    let mut table = fields.map(|(key, value)| (key.clone(), value.clone())).collect();
    prune(&mut table);
    Ok(table)
}

fn prune(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(prune),
        Value::Object(fields) => fields.retain(|_, value| {
            prune(value);
            !value.is_null() && value.as_object().is_none_or(|fields| !fields.is_empty())
        }),
        _ => {}
    }
}

fn access(backend: &Backend) -> Access {
    match backend {
        Backend::Remote(remote) => without_secrets(remote),
        #[cfg(feature = "local")]
        Backend::Local(embedded) => Access {
            provider: Some(super::backend::LOCAL.to_owned()),
            model: (!embedded.from_folder).then(|| embedded.model.name().to_owned()),
            folder: embedded.from_folder.then(|| embedded.model.folder().to_owned()),
            ..Access::default()
        },
    }
}

fn without_secrets(Remote { endpoint, key_variable, .. }: &Remote) -> Access {
    // People put the key itself where its variable's name belongs.
    let is_name = |name: &str| name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
    let mut extra = endpoint.extra.clone();
    for (key, value) in &mut extra {
        hide_secrets(key, value);
    }
    Access {
        model: Some(endpoint.model.clone()),
        protocol: Some(endpoint.protocol),
        base_url: Some(public_part(&endpoint.base_url).unwrap_or_else(|| HIDDEN.to_owned())),
        api_key_env: key_variable.as_deref().map(|name| if is_name(name) { name } else { HIDDEN }.to_owned()),
        api_key: endpoint.key.as_ref().map(|_| HIDDEN.to_owned()),
        auth: endpoint.auth,
        anthropic_version: endpoint.anthropic_version.clone(),
        headers: endpoint.headers.keys().map(|name| (name.clone(), HIDDEN.to_owned())).collect(),
        extra,
        ..Access::default()
    }
}

fn public_part(url: &str) -> Option<String> {
    let url = Url::parse(url).ok().filter(Url::has_host)?;
    let query = url.query().map(|_| format!("?{HIDDEN}")).unwrap_or_default();
    Some(format!("{}{}{query}", url.origin().ascii_serialization(), url.path().trim_end_matches('/')))
}

fn hide_secrets(key: &str, value: &mut Value) {
    let names_secret =
        ["key", "token", "secret", "password", "auth"].iter().any(|word| key.to_lowercase().contains(word));
    match value {
        Value::String(text) if names_secret => *text = HIDDEN.to_owned(),
        Value::Array(items) => items.iter_mut().for_each(|item| hide_secrets(key, item)),
        Value::Object(fields) => fields.iter_mut().for_each(|(key, value)| hide_secrets(key, value)),
        _ => {}
    }
}
