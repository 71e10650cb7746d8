//! The `provider` and `judge` sections of the paper's `config.json`.

use holobiont_core::competition::PolicyName;
use holobiont_core::{Model, Result};
use reqwest::Url;
use serde::Deserialize;

use super::Settings;
use super::backend::{self, Access, Backend};
use crate::input::tree::Node;
use crate::provider::Protocol;

const ANTHROPIC: &str = "https://api.anthropic.com";
const JUDGE: &str = "judge";

/// The reader takes these in the paper's spelling too: `baseURL`, `authToken`.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Section {
    base_url: Option<String>,
    auth_token: Option<String>,
    model: Option<String>,
    max_tokens: Option<u32>,
    thinking: Option<serde_json::Value>,
}

#[derive(Deserialize)]
struct Panel {
    panel_size: Option<usize>,
}

/// Makes the provider a model, and the judge a model that answers no tasks.
pub(super) fn adopt(root: &Node, settings: &mut Settings) -> Result<()> {
    let mut provider = Section::default();
    if let Some(node) = root.get("provider") {
        if node.as_str().is_some() {
            return Err(node.error("a provider's name belongs in a model's table, such as [models.small]"));
        }
        provider = node.read()?;
        let name = provider.model.as_deref().unwrap_or_default().trim();
        let model = Model { max_tokens: provider.max_tokens.unwrap_or(600), ..Model::new(name) };
        settings.add(model, provider.clone().backend(node)?);
        if root.get("routing").and_then(|routing| routing.get("policy")).is_none() {
            settings.colony.routing.policy = PolicyName::Paper;
        }
    }
    let Some(node) = root.get(JUDGE) else { return Ok(()) };
    let (mut judge, Panel { panel_size }): (Section, Panel) = node.read_split(&[])?;
    if judge.base_url.is_none() || judge.base_url == provider.base_url {
        judge.base_url = provider.base_url;
        judge.auth_token = judge.auth_token.or(provider.auth_token);
        judge.model = judge.model.or(provider.model);
    }
    let name =
        if settings.colony.models.iter().any(|model| &*model.name == JUDGE) { "judge-2" } else { JUDGE };
    let judges = &mut settings.colony.judges;
    judges.models.push(name.into());
    judges.panel = panel_size.unwrap_or(judges.panel);
    judges.max_tokens = judge.max_tokens.unwrap_or(judges.max_tokens);
    let model = Model { max_tokens: judges.max_tokens, answers: false, ..Model::new(name) };
    settings.add(model, judge.backend(node)?);
    Ok(())
}

impl Section {
    fn backend(self, node: &Node) -> Result<Backend> {
        if self.model.as_ref().is_none_or(|model| model.trim().is_empty()) {
            return Err(node.error("it needs a `model`"));
        }
        let base_url = self.base_url.unwrap_or_else(|| ANTHROPIC.to_owned());
        let is_anthropic =
            Url::parse(&base_url).is_ok_and(|url| url.origin().ascii_serialization() == ANTHROPIC);
        // The form cannot say which header its endpoint reads, and compatible ones differ, so they get both.
        let token = self.auth_token.as_deref().map(str::trim);
        let bearer = token.filter(|token| !is_anthropic && !token.is_empty() && !token.starts_with("${"));
        let thinking = self.thinking.filter(|_| is_anthropic);
        let access = Access {
            protocol: Some(Protocol::Anthropic),
            base_url: Some(base_url),
            model: self.model,
            headers: bearer
                .map(|token| ("authorization".to_owned(), format!("Bearer {token}")))
                .into_iter()
                .collect(),
            api_key: self.auth_token,
            extra: thinking.map(|thinking| ("thinking".to_owned(), thinking)).into_iter().collect(),
            ..Access::default()
        };
        backend::remote(access, node)
    }
}
