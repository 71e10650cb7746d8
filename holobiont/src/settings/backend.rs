//! How each model of a config is reached.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use holobiont_core::{Error, Model, Result};
use reqwest::Url;
use serde::{Deserialize, Serialize};

use crate::Provider;
use crate::input::closest;
use crate::input::tree::Node;
use crate::provider::{Auth, Endpoint, Key, PRESETS, Preset, Protocol};

pub(super) const LOCAL: &str = "local";

/// The keys of a model's table that are not the core's. It may hold a key, so it is not `Debug`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Access {
    pub provider: Option<String>,
    pub model: Option<String>,
    pub folder: Option<PathBuf>,
    pub protocol: Option<Protocol>,
    pub base_url: Option<String>,
    pub api_key_env: Option<String>,
    pub api_key: Option<String>,
    pub auth: Option<Auth>,
    pub anthropic_version: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub extra: serde_json::Map<String, serde_json::Value>,
}

#[derive(Clone, Debug)]
pub(super) enum Backend {
    Remote(Box<Remote>),
    #[cfg(feature = "local")]
    Local(super::local::Embedded),
}

#[derive(Clone, Debug)]
pub(super) struct Remote {
    pub endpoint: Endpoint,
    /// Where its key is, if the endpoint has none yet.
    pub key_variable: Option<String>,
    /// An error with nothing in it but the place of the model's table.
    place: Error,
}

/// Reads the table of the model called `name`. A relative `folder` starts from `base`.
pub(super) fn read(name: &str, node: &Node, base: &Path) -> Result<(Model, Backend)> {
    let (mut model, mut access): (Model, Access) = node.read_split(&[])?;
    // Both have this key, so each has passed it over.
    access.protocol = node.get("protocol").map(Node::read).transpose()?.flatten();
    if model.name.is_empty() {
        model.name =
            Some(name).filter(|name| !name.is_empty()).or(access.model.as_deref()).unwrap_or("").into();
    }
    access.folder = access.folder.map(|folder| base.join(folder));
    let is_local =
        access.provider.as_ref().is_some_and(|provider| provider.trim().eq_ignore_ascii_case(LOCAL));
    let backend = if is_local || access.folder.is_some() {
        if access.base_url.is_some() || access.provider.is_some() && !is_local {
            return Err(node.error(
                "a local model has no `base_url` or other `provider`; for a server, leave out `local`",
            ));
        }
        embedded(&mut model, &access, node)?
    } else {
        access.model.get_or_insert_with(|| model.name.to_string());
        remote(access, node)?
    };
    Ok((model, backend))
}

#[cfg(feature = "local")]
use super::local::read as embedded;

#[cfg(not(feature = "local"))]
fn embedded(_: &mut Model, _: &Access, node: &Node) -> Result<Backend> {
    Err(node.error("this build has no embedded models; it needs the `local` feature"))
}

pub(super) fn remote(access: Access, node: &Node) -> Result<Backend> {
    let preset = access.provider.as_deref().map(|name| preset(name, node.get("provider").unwrap_or(node)));
    let preset = preset.transpose()?;
    let Some(base_url) = access.base_url.or(preset.map(|preset| preset.base_url.to_owned())) else {
        return Err(node.error("it needs a `provider` (such as \"openai\" or \"local\") or a `base_url`"));
    };
    // A provider's usual key goes to that provider's own address, and to no other.
    let origin = |url: &str| Url::parse(url).ok().map(|url| url.origin());
    let owner = PRESETS.iter().find(|preset| origin(preset.base_url) == origin(&base_url));
    let at_usual_path =
        owner.filter(|owner| base_url.starts_with(owner.base_url) && !base_url.contains("/anthropic"));
    let usual = preset.or(at_usual_path).or(owner.filter(|owner| owner.protocol == Protocol::Anthropic));
    let Some(protocol) = access.protocol.or(usual.map(|preset| preset.protocol)) else {
        return Err(node.error("it needs a `protocol`: \"openai\" or \"anthropic\""));
    };
    let written = access.api_key.as_deref().map(str::trim).filter(|key| !key.is_empty());
    let named = written.and_then(|key| key.strip_prefix("${")?.strip_suffix('}'));
    let (key, key_variable) = match (written, named, access.api_key_env) {
        (Some(_), _, Some(_)) => return Err(node.error("give `api_key` or `api_key_env`, not both")),
        (_, Some(variable), _) => (None, Some(variable.to_owned())),
        (Some(key), ..) => (Some(Key::new(key).map_err(|error| node.error(error))?), None),
        (.., variable) => (None, variable.or(owner.and_then(|owner| owner.key_variable).map(str::to_owned))),
    };
    let endpoint = Endpoint {
        key,
        auth: access.auth.or(usual.and_then(|preset| preset.auth)),
        anthropic_version: access.anthropic_version,
        headers: access.headers,
        extra: access.extra,
        ..Endpoint::new(protocol, base_url, access.model.unwrap_or_default())
    };
    Ok(Backend::Remote(Box::new(Remote { endpoint, key_variable, place: node.error("") })))
}

fn preset(name: &str, node: &Node) -> Result<&'static Preset> {
    let known = || PRESETS.iter().map(|preset| preset.name).chain([LOCAL]);
    Preset::named(name).map_err(|_| match closest(name, known()) {
        Some(meant) => node.error(format_args!("unknown provider; did you mean \"{meant}\"?")),
        None => node.error(format_args!(
            "unknown provider; there are {}, and any other takes `protocol` and `base_url`",
            known().collect::<Vec<_>>().join(", ")
        )),
    })
}

impl Backend {
    pub fn provider(&self) -> Result<Provider> {
        match self {
            Self::Remote(remote) => {
                remote.provider().map_err(|error| super::invalid(format_args!("{}{error}", remote.place)))
            }
            #[cfg(feature = "local")]
            Self::Local(embedded) => Ok(Provider::local(embedded.model.clone())),
        }
    }

    pub fn fetch(&self) -> Result<()> {
        match self {
            Self::Remote(_) => Ok(()),
            #[cfg(feature = "local")]
            Self::Local(embedded) => embedded.fetch(),
        }
    }

    pub fn key_variable(&self) -> Option<&str> {
        match self {
            Self::Remote(remote) => remote.key_variable.as_deref(),
            #[cfg(feature = "local")]
            Self::Local(_) => None,
        }
    }
}

impl Remote {
    fn provider(&self) -> Result<Provider> {
        let mut endpoint = self.endpoint.clone();
        if let Some(variable) = &self.key_variable {
            endpoint.key = Some(Key::from_env(variable)?);
        }
        Provider::http(endpoint)
    }
}
