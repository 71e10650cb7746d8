//! The shape of a model, from its `config.json`.

use std::f32::consts::TAU;
use std::num::NonZeroU32;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

#[derive(Clone)]
pub(crate) struct Config {
    pub vocabulary: usize,
    pub context: usize,
    pub layers: usize,
    pub hidden: usize,
    pub intermediate: usize,
    pub heads: usize,
    pub kv_heads: usize,
    pub head_size: usize,
    pub norm_epsilon: f32,
    pub rope_theta: f32,
    pub tied_embeddings: bool,
    pub bos_token: Option<u32>,
    pub eos_tokens: Vec<u32>,
    rope_scaling: RopeScaling,
}

/// How a model stretches its positions to reach a longer context than it was first trained on.
#[derive(Clone, Copy, Deserialize)]
#[serde(tag = "rope_type", rename_all = "lowercase")]
enum RopeScaling {
    Default,
    Linear { factor: f32 },
    Llama3 { factor: f32, low_freq_factor: f32, high_freq_factor: f32, original_max_position_embeddings: f32 },
}

impl Config {
    /// Refuses whatever would change the computation and is not implemented. Absent keys mean what they
    /// mean to `transformers`.
    pub fn parse(json: Value) -> Result<Self, String> {
        if json["model_type"] != "llama" {
            return Err(format!("model_type is {}, and only \"llama\" is supported", json["model_type"]));
        }
        for (key, supported) in [
            ("hidden_act", Value::from("silu")),
            ("attention_bias", false.into()),
            ("mlp_bias", false.into()),
            ("rope_interleaved", false.into()),
            ("quantization_config", Value::Null),
        ] {
            if !json[key].is_null() && json[key] != supported {
                return Err(format!("{key} is {}, which is not supported", json[key]));
            }
        }

        let optional_size =
            |key| Ok::<_, String>(field::<NonZeroU32>(&json, key)?.map(|size| size.get() as usize));
        let size = |key| optional_size(key)?.ok_or_else(|| format!("{key} is missing"));
        let (hidden, heads) = (size("hidden_size")?, size("num_attention_heads")?);
        let rope = json.get("rope_parameters").unwrap_or(&json["rope_scaling"]);
        let config = Self {
            vocabulary: size("vocab_size")?,
            context: size("max_position_embeddings")?,
            layers: size("num_hidden_layers")?,
            hidden,
            intermediate: size("intermediate_size")?,
            heads,
            kv_heads: optional_size("num_key_value_heads")?.unwrap_or(heads),
            head_size: optional_size("head_dim")?.unwrap_or(hidden / heads),
            norm_epsilon: field(&json, "rms_norm_eps")?.unwrap_or(1e-6),
            rope_theta: field(rope, "rope_theta")?.or(field(&json, "rope_theta")?).unwrap_or(10_000.0),
            tied_embeddings: field(&json, "tie_word_embeddings")?.unwrap_or(false),
            bos_token: field(&json, "bos_token_id")?,
            eos_tokens: match &json["eos_token_id"] {
                Value::Array(_) => field(&json, "eos_token_id")?.unwrap_or_default(),
                _ => Vec::from_iter(field::<u32>(&json, "eos_token_id")?),
            },
            rope_scaling: RopeScaling::parse(rope.clone())?,
        };
        if !heads.is_multiple_of(config.kv_heads) {
            return Err("num_attention_heads is not a multiple of num_key_value_heads".into());
        }
        if config.head_size == 0 || !config.head_size.is_multiple_of(2) {
            return Err(format!("a head has size {}, which is not a positive even number", config.head_size));
        }
        Ok(config)
    }

    pub fn parameters(&self) -> f64 {
        let [vocabulary, layers, hidden, intermediate, heads, kv_heads, head_size] = [
            self.vocabulary,
            self.layers,
            self.hidden,
            self.intermediate,
            self.heads,
            self.kv_heads,
            self.head_size,
        ]
        .map(|size| size as f64);
        let embeddings = if self.tied_embeddings { 1.0 } else { 2.0 };
        let layer = 2.0 * (heads + kv_heads) * head_size + 3.0 * intermediate + 2.0;
        hidden * (embeddings * vocabulary + layers * layer + 1.0)
    }

    /// The angle by which each pair of a head's values turns from one position to the next.
    pub fn rope_frequencies(&self) -> Vec<f32> {
        (0..self.head_size)
            .step_by(2)
            .map(|index| {
                self.rope_scaling.apply(self.rope_theta.powf(index as f32 / self.head_size as f32).recip())
            })
            .collect()
    }
}

impl RopeScaling {
    fn parse(mut json: Value) -> Result<Self, String> {
        let Some(keys) = json.as_object_mut() else {
            return Ok(Self::Default);
        };
        let older_spelling = keys.remove("type");
        keys.entry("rope_type").or_insert(older_spelling.unwrap_or("default".into()));
        serde_json::from_value(json).map_err(|error| format!("its rope_scaling is not supported: {error}"))
    }

    fn apply(self, frequency: f32) -> f32 {
        match self {
            Self::Default => frequency,
            Self::Linear { factor } => frequency / factor,
            Self::Llama3 { factor, low_freq_factor, high_freq_factor, original_max_position_embeddings } => {
                // Pairs that turn often within the original context are kept, slow ones are stretched.
                let turns = original_max_position_embeddings * frequency / TAU;
                let kept = ((turns - low_freq_factor) / (high_freq_factor - low_freq_factor)).clamp(0.0, 1.0);
                frequency * (kept + (1.0 - kept) / factor)
            }
        }
    }
}

fn field<T: DeserializeOwned>(json: &Value, key: &str) -> Result<Option<T>, String> {
    Option::deserialize(&json[key]).map_err(|error| format!("{key}: {error}"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn frequencies(key: &str, rope: Value) -> Vec<f32> {
        let mut config = json!({
            "model_type": "llama", "vocab_size": 10, "max_position_embeddings": 10, "num_hidden_layers": 1,
            "hidden_size": 6, "intermediate_size": 8, "num_attention_heads": 1, "rope_theta": 1000,
        });
        config[key] = rope;
        Config::parse(config).unwrap().rope_frequencies()
    }

    #[test]
    fn rope_frequencies_match_values_worked_by_hand() {
        // Over 40π positions the three pairs make 20, 2 and 0.2 turns: kept, a third kept, stretched.
        let llama3 = json!({
            "rope_type": "llama3", "factor": 4, "low_freq_factor": 1, "high_freq_factor": 4,
            "original_max_position_embeddings": 20.0 * TAU,
        });
        for (key, rope, expected) in [
            ("rope_scaling", Value::Null, [1.0, 0.1, 0.01]),
            ("rope_scaling", json!({"type": "linear", "factor": 2}), [0.5, 0.05, 0.005]),
            ("rope_scaling", llama3, [1.0, 0.05, 0.0025]),
            ("rope_parameters", json!({"rope_type": "default", "rope_theta": 8}), [1.0, 0.5, 0.25]),
        ] {
            let found = frequencies(key, rope);
            assert!((0..3).all(|i| (found[i] - expected[i]).abs() < 1e-6), "{found:?} is not {expected:?}");
        }
    }
}
