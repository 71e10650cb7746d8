use std::fs;
use std::os::unix::fs::symlink;

use candle_core::{DType, Device, safetensors};
use holobiont_local::{LocalModel, Request, Stop};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{MODEL, answer, assert_mentions, short};

/// The real model in a folder of the user's, without one file.
fn folder_without(missing: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    for name in ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"] {
        if name != missing {
            symlink(MODEL.folder().join(name).canonicalize().unwrap(), folder.path().join(name)).unwrap();
        }
    }
    folder
}

fn folder_with(name: &str, content: impl AsRef<[u8]>) -> TempDir {
    let folder = folder_without(name);
    fs::write(folder.path().join(name), content).unwrap();
    folder
}

fn folder_with_setting(key: &str, value: Value) -> TempDir {
    let mut config: Value =
        serde_json::from_slice(&fs::read(MODEL.folder().join("config.json")).unwrap()).unwrap();
    config[key] = value;
    folder_with("config.json", config.to_string())
}

#[test]
fn sharded_32_bit_weights_with_an_output_layer_answer_like_the_original() {
    let folder = folder_with_setting("tie_word_embeddings", json!(false));
    let whole = folder.path().join("model.safetensors");
    let weights = safetensors::load(&whole, &Device::Cpu).unwrap();
    let head = weights["model.embed_tokens.weight"].to_dtype(DType::F32).unwrap();
    head.save_safetensors("lm_head.weight", folder.path().join("model-00002-of-00002.safetensors")).unwrap();
    fs::rename(whole, folder.path().join("model-00001-of-00002.safetensors")).unwrap();

    let request = short("Name a fruit.", 8);
    assert_eq!(answer(&LocalModel::from_folder(&folder).unwrap(), &request), answer(&MODEL, &request));
}

#[test]
fn a_folder_knows_its_size_before_it_is_loaded() {
    let model = LocalModel::from_folder(MODEL.folder()).unwrap();
    assert_eq!((model.relative_size(), model.context_tokens()), (1.0, 8192));
    assert!(model.is_fetched());
}

#[test]
fn an_answer_ends_where_the_context_does() {
    let folder = folder_with_setting("max_position_embeddings", json!(40));
    let reply = answer(&LocalModel::from_folder(&folder).unwrap(), &Request::user("Tell me a long story."));
    assert_eq!((reply.input_tokens + reply.output_tokens, reply.stop), (40, Stop::Length));
}

#[test]
fn an_unusable_folder_is_refused_at_once_with_the_cause() {
    for (folder, cause) in [
        (folder_without("config.json"), "config.json"),
        (folder_without("tokenizer.json"), "no tokenizer.json"),
        (folder_without("model.safetensors"), "no model.safetensors"),
        (folder_with("config.json", "{\n oops"), "line 2"),
        (folder_with("chat_template.jinja", "[INST] {{ text }} [/INST]"), "not ChatML"),
        (folder_with_setting("model_type", json!("gpt2")), "model_type is \"gpt2\""),
        (folder_with_setting("attention_bias", json!(true)), "attention_bias"),
        (folder_with_setting("rope_scaling", json!({"type": "yarn"})), "yarn"),
        (folder_with_setting("num_attention_heads", json!(0)), "num_attention_heads"),
        (folder_with_setting("num_key_value_heads", json!(2)), "not a multiple"),
    ] {
        assert_mentions(LocalModel::from_folder(&folder).unwrap_err(), cause);
    }
    assert_mentions(LocalModel::from_folder("no/such/folder").unwrap_err(), "no/such/folder");
}

#[test]
fn damaged_files_are_refused_on_loading() {
    for (folder, cause) in [
        (
            folder_with("model.safetensors", "version https://git-lfs.github.com/spec/v1"),
            "damaged or incomplete",
        ),
        (folder_with("tokenizer.json", "{}"), "tokenizer.json"),
        (folder_with_setting("hidden_size", json!(1152)), "do not match config.json"),
        (folder_with_setting("num_hidden_layers", json!(2)), "more than 2 layers"),
    ] {
        assert_mentions(LocalModel::from_folder(&folder).unwrap().load().unwrap_err(), cause);
    }
}
