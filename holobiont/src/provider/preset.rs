use holobiont_core::{Code, Error, Result};

use super::Endpoint;
use super::Protocol::{self, Anthropic, OpenAi};
use super::endpoint::Auth;

/// A known provider: where it is and which protocol it speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Preset {
    /// What a config calls it.
    pub name: &'static str,
    /// What it speaks.
    pub protocol: Protocol,
    /// Where it is.
    pub base_url: &'static str,
    /// The environment variable that usually holds its key; none for a server that users run themselves.
    pub key_variable: Option<&'static str>,
    /// How it takes the key, if not in the protocol's usual way.
    pub auth: Option<Auth>,
}

/// The providers that can be named in place of a protocol and a URL.
pub const PRESETS: &[Preset] = &[
    Preset::hosted("anthropic", Anthropic, "https://api.anthropic.com", "ANTHROPIC_API_KEY"),
    Preset::hosted("openai", OpenAi, "https://api.openai.com/v1", "OPENAI_API_KEY"),
    Preset::hosted("deepseek", OpenAi, "https://api.deepseek.com", "DEEPSEEK_API_KEY"),
    Preset::hosted("openrouter", OpenAi, "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    Preset::hosted("bigmodel", Anthropic, "https://open.bigmodel.cn/api/anthropic", "ZHIPUAI_API_KEY")
        .bearer(),
    Preset::hosted("zai", Anthropic, "https://api.z.ai/api/anthropic", "ZAI_API_KEY").bearer(),
    Preset::hosted(
        "gemini",
        OpenAi,
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_API_KEY",
    ),
    Preset::hosted("groq", OpenAi, "https://api.groq.com/openai/v1", "GROQ_API_KEY"),
    Preset::hosted("mistral", OpenAi, "https://api.mistral.ai/v1", "MISTRAL_API_KEY"),
    Preset::self_hosted("ollama", "http://localhost:11434/v1"),
    Preset::self_hosted("llama.cpp", "http://localhost:8080/v1"),
    Preset::self_hosted("vllm", "http://localhost:8000/v1"),
];

impl Preset {
    /// The preset called `name`, in any letter case.
    pub fn named(name: &str) -> Result<&'static Self> {
        PRESETS.iter().find(|preset| preset.name.eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
            let known = PRESETS.iter().map(|preset| preset.name).collect::<Vec<_>>().join(", ");
            Error::new(
                Code::UnknownName,
                format!("there is no provider named {name:.64?}; there are: {known}"),
            )
        })
    }

    /// The endpoint of `model` at this provider, still without a key.
    pub fn endpoint(&self, model: impl Into<String>) -> Endpoint {
        Endpoint { auth: self.auth, ..Endpoint::new(self.protocol, self.base_url, model) }
    }

    const fn hosted(
        name: &'static str,
        protocol: Protocol,
        base_url: &'static str,
        key: &'static str,
    ) -> Self {
        Self { name, protocol, base_url, key_variable: Some(key), auth: None }
    }

    const fn self_hosted(name: &'static str, base_url: &'static str) -> Self {
        Self { name, protocol: OpenAi, base_url, key_variable: None, auth: None }
    }

    const fn bearer(self) -> Self {
        Self { auth: Some(Auth::Bearer), ..self }
    }
}
