//! The Llama architecture: tokens in, scores for the next token out.

mod attention;
mod config;
mod linear;

use candle_core::safetensors::MmapedSafetensors;
use candle_core::{DType, Device, Result, Tensor};
use candle_nn::VarBuilder;
use candle_nn::ops::rms_norm;
use candle_nn::rotary_emb::rope_thd;
use rayon::prelude::*;

use attention::KvCache;
pub(crate) use config::Config;
use linear::Linear;

/// The weights. They never change, so any number of sequences can be computed at once.
pub(crate) struct Llama {
    config: Config,
    rope_frequencies: Vec<f32>,
    embeddings: Linear,
    layers: Vec<Layer>,
    norm: Tensor,
    /// `None` where the embeddings double as the output layer.
    head: Option<Linear>,
}

/// The tokens that a model has read, and what it computed from them.
pub(crate) struct Sequence {
    tokens: Vec<u32>,
    layers: Vec<KvCache>,
}

impl Sequence {
    pub fn tokens(&self) -> &[u32] {
        &self.tokens
    }

    /// A copy as it was after its first `tokens` tokens.
    pub fn prefix(&self, tokens: usize) -> Self {
        Self {
            tokens: self.tokens[..tokens].to_vec(),
            layers: self.layers.iter().map(|layer| layer.prefix(tokens)).collect(),
        }
    }
}

impl Llama {
    pub fn load(config: Config, weights: MmapedSafetensors) -> Result<Self> {
        let weights = VarBuilder::from_backend(Box::new(weights), DType::BF16, Device::Cpu);
        let token_matrix = |name| Linear::new(&weights.get((config.vocabulary, config.hidden), name)?);
        let embeddings = token_matrix("model.embed_tokens.weight")?;
        let head = (!config.tied_embeddings).then(|| token_matrix("lm_head.weight")).transpose()?;
        let layers = (0..config.layers)
            .map(|index| Layer::load(&config, &weights.pp("model.layers").pp(index)))
            .collect::<Result<_>>()?;
        if weights.contains_tensor(&format!("model.layers.{}.input_layernorm.weight", config.layers)) {
            candle_core::bail!("there are more than {} layers", config.layers);
        }
        let norm = norm_weights(&config, &weights.pp("model.norm"))?;
        Ok(Self { rope_frequencies: config.rope_frequencies(), config, embeddings, layers, norm, head })
    }

    pub fn context(&self) -> usize {
        self.config.context
    }

    pub fn empty_sequence(&self) -> Sequence {
        let cache = KvCache::new(self.config.kv_heads, self.config.head_size);
        Sequence { tokens: Vec::new(), layers: vec![cache; self.layers.len()] }
    }

    /// Extends `sequence` and returns the new tokens' states. After an error the sequence is unusable.
    pub fn read(&self, sequence: &mut Sequence, tokens: &[u32]) -> Result<Tensor> {
        let rotation = Rotation::new(&self.rope_frequencies, sequence.tokens.len(), tokens.len())?;
        let mut states = self.embeddings.rows(tokens)?;
        for (layer, cache) in self.layers.iter().zip(&mut sequence.layers) {
            states = layer.forward(&states, &rotation, cache, self.config.norm_epsilon)?;
        }
        sequence.tokens.extend(tokens);
        Ok(states)
    }

    /// Extends `sequence` and scores every token that could come next.
    pub fn predict(&self, sequence: &mut Sequence, tokens: &[u32]) -> Result<Vec<f32>> {
        let last = self.read(sequence, tokens)?.narrow(0, tokens.len() - 1, 1)?;
        let head = self.head.as_ref().unwrap_or(&self.embeddings);
        head.forward(&rms_norm(&last, &self.norm, self.config.norm_epsilon)?)?.flatten_all()?.to_vec1()
    }
}

struct Layer {
    attention_norm: Tensor,
    query: Linear,
    key: Linear,
    value: Linear,
    attention_output: Linear,
    mlp_norm: Tensor,
    gate: Linear,
    up: Linear,
    down: Linear,
}

impl Layer {
    fn load(config: &Config, weights: &VarBuilder) -> Result<Self> {
        let linear = |name, outputs: usize, inputs: usize| {
            Linear::new(&weights.pp(name).get((outputs, inputs), "weight")?)
        };
        let Config { hidden, intermediate, .. } = *config;
        let (query_size, kv_size) = (config.heads * config.head_size, config.kv_heads * config.head_size);
        Ok(Self {
            attention_norm: norm_weights(config, &weights.pp("input_layernorm"))?,
            query: linear("self_attn.q_proj", query_size, hidden)?,
            key: linear("self_attn.k_proj", kv_size, hidden)?,
            value: linear("self_attn.v_proj", kv_size, hidden)?,
            attention_output: linear("self_attn.o_proj", hidden, query_size)?,
            mlp_norm: norm_weights(config, &weights.pp("post_attention_layernorm"))?,
            gate: linear("mlp.gate_proj", intermediate, hidden)?,
            up: linear("mlp.up_proj", intermediate, hidden)?,
            down: linear("mlp.down_proj", hidden, intermediate)?,
        })
    }

    fn forward(
        &self,
        states: &Tensor,
        rotation: &Rotation,
        cache: &mut KvCache,
        epsilon: f32,
    ) -> Result<Tensor> {
        let input = rms_norm(states, &self.attention_norm, epsilon)?;
        let (queries, (keys, values)) = rayon::join(
            || rotation.apply(&self.query.forward(&input)?),
            || rayon::join(|| rotation.apply(&self.key.forward(&input)?), || self.value.forward(&input)),
        );
        let attended = cache.attend(&queries?, &keys?, &values?)?;
        let states = (states + self.attention_output.forward(&attended)?)?;

        let input = rms_norm(&states, &self.mlp_norm, epsilon)?;
        let (gate, up) = rayon::join(|| self.gate.forward(&input), || self.up.forward(&input));
        states + self.down.forward(&swiglu(&gate?, &up?)?)?
    }
}

fn norm_weights(config: &Config, weights: &VarBuilder) -> Result<Tensor> {
    weights.to_dtype(DType::F32).get(config.hidden, "weight")
}

/// `silu(gate) * up`. At this size candle would use a second pool of threads, which spin while they wait.
fn swiglu(gate: &Tensor, up: &Tensor) -> Result<Tensor> {
    let width = gate.dim(1)?;
    let mut output = up.flatten_all()?.to_vec1::<f32>()?;
    output.par_chunks_mut(width).zip(gate.flatten_all()?.to_vec1::<f32>()?.par_chunks(width)).for_each(
        |(output, gate)| {
            for (output, gate) in output.iter_mut().zip(gate) {
                *output *= gate / (1.0 + (-gate).exp());
            }
        },
    );
    Tensor::from_vec(output, gate.shape(), &Device::Cpu)
}

/// Rotary position embeddings for a run of tokens.
struct Rotation {
    cos: Tensor,
    sin: Tensor,
}

impl Rotation {
    fn new(frequencies: &[f32], first_position: usize, tokens: usize) -> Result<Self> {
        let angles = (first_position..first_position + tokens)
            .flat_map(|position| frequencies.iter().map(move |frequency| position as f32 * frequency));
        let angles = Tensor::from_iter(angles, &Device::Cpu)?.reshape((tokens, frequencies.len()))?;
        Ok(Self { cos: angles.cos()?, sin: angles.sin()? })
    }

    fn apply(&self, rows: &Tensor) -> Result<Tensor> {
        let (tokens, pairs) = self.cos.dims2()?;
        let heads = rows.reshape((1, tokens, (), 2 * pairs))?;
        rope_thd(&heads, &self.cos, &self.sin)?.reshape(rows.shape())
    }
}
