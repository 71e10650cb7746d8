//! SmolLM2 in llama.cpp's file format, with 8-bit weights.

use std::collections::{HashMap, HashSet};
use std::io::Cursor;
use std::path::PathBuf;

use candle_core::quantized::gguf_file::{self, Value};
use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::safetensors::MmapedSafetensors;
use candle_core::{DType, Device};
use serde::Deserialize;

use crate::folder::{Folder, read_json};
use crate::hub::{lock_folder, write_atomically};
use crate::llama::Config;
use crate::{Error, LocalModel};

/// Converts the model unless that has been done, and returns the file, which lies beside the model's own.
pub(super) fn cached(model: &LocalModel) -> Result<PathBuf, Error> {
    model.fetch()?;
    let path = model.folder().join("model-q8_0.gguf");
    let _lock = lock_folder(model.folder())?;
    if !path.exists() {
        let folder = Folder::open(model.folder())?;
        let bytes = convert(&metadata(&folder)?, &folder.config, &folder.weights()?)
            .map_err(|error| Error::invalid_model(&folder.path, error))?;
        write_atomically(&path, |write| write(&bytes))?;
    }
    Ok(path)
}

#[derive(Deserialize)]
struct TokenizerFile {
    model: Bpe,
    added_tokens: Vec<AddedToken>,
}

#[derive(Deserialize)]
struct Bpe {
    vocab: HashMap<String, u32>,
    merges: Vec<String>,
}

#[derive(Deserialize)]
struct AddedToken {
    id: u32,
}

fn metadata(folder: &Folder) -> Result<Vec<(&'static str, Value)>, Error> {
    const NORMAL_TOKEN: i32 = 1;
    const CONTROL_TOKEN: i32 = 3;

    let tokenizer: TokenizerFile = read_json(&folder.tokenizer_file())?;
    let control: HashSet<_> = tokenizer.added_tokens.iter().map(|token| token.id).collect();
    let mut vocabulary = Vec::from_iter(tokenizer.model.vocab);
    vocabulary.sort_by_key(|&(_, id)| id);
    let (tokens, kinds) = vocabulary
        .into_iter()
        .map(|(token, id)| {
            (
                Value::String(token),
                Value::I32(if control.contains(&id) { CONTROL_TOKEN } else { NORMAL_TOKEN }),
            )
        })
        .unzip();

    let config = &folder.config;
    let size = |size: usize| Value::U32(size as u32);
    let text = |text: &str| Value::String(text.into());
    let mut metadata = vec![
        ("general.architecture", text("llama")),
        ("llama.block_count", size(config.layers)),
        ("llama.context_length", size(config.context)),
        ("llama.embedding_length", size(config.hidden)),
        ("llama.feed_forward_length", size(config.intermediate)),
        ("llama.attention.head_count", size(config.heads)),
        ("llama.attention.head_count_kv", size(config.kv_heads)),
        ("llama.attention.layer_norm_rms_epsilon", Value::F32(config.norm_epsilon)),
        ("llama.rope.dimension_count", size(config.head_size)),
        ("llama.rope.freq_base", Value::F32(config.rope_theta)),
        ("tokenizer.ggml.model", text("gpt2")),
        ("tokenizer.ggml.pre", text("smollm")),
        ("tokenizer.ggml.tokens", Value::Array(tokens)),
        ("tokenizer.ggml.token_type", Value::Array(kinds)),
        (
            "tokenizer.ggml.merges",
            Value::Array(tokenizer.model.merges.into_iter().map(Value::String).collect()),
        ),
        ("tokenizer.ggml.add_bos_token", Value::Bool(false)),
    ];
    metadata.extend(config.bos_token.map(|id| ("tokenizer.ggml.bos_token_id", Value::U32(id))));
    metadata.extend(config.eos_tokens.first().map(|&id| ("tokenizer.ggml.eos_token_id", Value::U32(id))));
    metadata
        .extend(folder.chat_template.as_deref().map(|template| ("tokenizer.chat_template", text(template))));
    Ok(metadata)
}

fn convert(
    metadata: &[(&str, Value)],
    config: &Config,
    weights: &MmapedSafetensors,
) -> candle_core::Result<Vec<u8>> {
    let mut tensors = Vec::new();
    for (name, _) in weights.tensors() {
        let mut tensor = weights.load(&name, &Device::Cpu)?.to_dtype(DType::F32)?;
        if name.contains("q_proj") || name.contains("k_proj") {
            // llama.cpp rotates neighbouring values, where these weights pair a head's two halves.
            let halves = tensor.reshape(((), 2, config.head_size / 2, config.hidden))?;
            tensor = halves.transpose(1, 2)?.reshape(tensor.shape())?;
        }
        let format = if tensor.rank() == 1 { GgmlDType::F32 } else { GgmlDType::Q8_0 };
        tensors.push((gguf_name(name), QTensor::quantize(&tensor, format)?));
    }
    tensors.sort_by(|(a, _), (b, _)| a.cmp(b));

    let metadata: Vec<_> = metadata.iter().map(|(key, value)| (*key, value)).collect();
    let tensors: Vec<_> = tensors.iter().map(|(name, tensor)| (name.as_str(), tensor)).collect();
    let mut file = Cursor::new(Vec::new());
    gguf_file::write(&mut file, &metadata, &tensors)?;
    Ok(file.into_inner())
}

fn gguf_name(name: String) -> String {
    [
        ("model.embed_tokens", "token_embd"),
        ("model.norm", "output_norm"),
        ("model.layers", "blk"),
        ("input_layernorm", "attn_norm"),
        ("self_attn.q_proj", "attn_q"),
        ("self_attn.k_proj", "attn_k"),
        ("self_attn.v_proj", "attn_v"),
        ("self_attn.o_proj", "attn_output"),
        ("post_attention_layernorm", "ffn_norm"),
        ("mlp.gate_proj", "ffn_gate"),
        ("mlp.up_proj", "ffn_up"),
        ("mlp.down_proj", "ffn_down"),
    ]
    .iter()
    .fold(name, |name, (ours, theirs)| name.replace(ours, theirs))
}
