use std::collections::BTreeMap;

use holobiont_core::{Failure, Reply, Stop, ToolCall, Usage};
use serde_json::{Map, Value, json};

use crate::provider::wire::{Draft, foreign, interrupted, items_of, seal_replay, text_of};

/// A reply's blocks by their index.
#[derive(Default)]
pub(crate) struct Message {
    blocks: BTreeMap<u64, Block>,
    size: usize,
    stop_reason: Option<String>,
    stop_sequence: Value,
    fresh_tokens: Option<u64>,
    cached_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

struct Block {
    /// An object, kept whole because a thinking block must go back untouched.
    fields: Value,
    /// The fragments of a streamed `input`.
    input: String,
}

impl Message {
    fn start_block(&mut self, index: u64, block: &Value, on_text: &mut dyn FnMut(&str)) {
        if block.is_object() {
            self.size += block.to_string().len();
            self.blocks.insert(index, Block { fields: block.clone(), input: String::new() });
            if block["type"] == "text" {
                on_text(text_of(&block["text"]));
            }
        }
    }

    fn extend_block(&mut self, index: u64, delta: &Value, on_text: &mut dyn FnMut(&str)) {
        let (kind, field) = match text_of(&delta["type"]) {
            "text_delta" => ("text", "text"),
            "thinking_delta" => ("thinking", "thinking"),
            "signature_delta" => ("thinking", "signature"),
            "input_json_delta" => ("tool_use", "partial_json"),
            _ => return,
        };
        if !self.blocks.contains_key(&index) {
            self.start_block(index, &json!({"type": kind}), on_text);
        }
        let Some(block) = self.blocks.get_mut(&index) else { return };
        let piece = text_of(&delta[field]);
        self.size += piece.len();
        if kind == "tool_use" {
            return block.input.push_str(piece);
        }
        match &mut block.fields[field] {
            Value::String(text) => text.push_str(piece),
            absent => *absent = piece.into(),
        }
        if kind == "text" && block.fields["type"] == "text" {
            on_text(piece);
        }
    }

    /// Counts are running totals, so each replaces the one before.
    fn count(&mut self, usage: &Value) {
        let counts = [
            (&mut self.fresh_tokens, "input_tokens"),
            (&mut self.cached_tokens, "cache_read_input_tokens"),
            (&mut self.cache_write_tokens, "cache_creation_input_tokens"),
            (&mut self.output_tokens, "output_tokens"),
        ];
        for (count, name) in counts {
            *count = usage[name].as_u64().or(*count);
        }
    }
}

impl Draft for Message {
    fn read_whole(&mut self, body: &Value) -> Result<(), Failure> {
        self.count(&body["usage"]);
        if !body["content"].is_array() && !body["stop_reason"].is_string() {
            return Err(foreign("an Anthropic message"));
        }
        for (index, block) in (0..).zip(items_of(&body["content"])) {
            self.start_block(index, block, &mut |_| {});
        }
        self.stop_reason = Some(text_of(&body["stop_reason"]).into());
        self.stop_sequence = body["stop_sequence"].clone();
        Ok(())
    }

    fn read_event(&mut self, event: &Value, on_text: &mut dyn FnMut(&str)) -> Result<(), Failure> {
        let index = event["index"].as_u64().unwrap_or(0);
        match text_of(&event["type"]) {
            "message_start" => {
                self.count(&event["message"]["usage"]);
                // This early it is a placeholder.
                self.output_tokens = None;
            }
            "content_block_start" => self.start_block(index, &event["content_block"], on_text),
            "content_block_delta" => self.extend_block(index, &event["delta"], on_text),
            "message_delta" => {
                self.count(&event["usage"]);
                if let Some(reason) = event["delta"]["stop_reason"].as_str() {
                    self.stop_reason = Some(reason.into());
                    self.stop_sequence = event["delta"]["stop_sequence"].clone();
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn aside(&self, event: &Value) -> Option<Value> {
        let block = match text_of(&event["type"]) {
            "content_block_start" => &event["content_block"],
            "content_block_delta" if event["delta"]["type"] == "citations_delta" => {
                return Some(event.clone());
            }
            "content_block_delta" => &self.blocks.get(&event["index"].as_u64()?)?.fields,
            _ => return None,
        };
        (!matches!(text_of(&block["type"]), "text" | "tool_use" | "")).then(|| event.clone())
    }

    fn size(&self) -> usize {
        self.size
    }

    fn has_stopped(&self) -> bool {
        self.stop_reason.is_some()
    }

    fn usage(&self) -> Usage {
        let cached_tokens = self.cached_tokens.unwrap_or(0);
        let cache_write_tokens = self.cache_write_tokens.unwrap_or(0);
        let in_cache = cached_tokens.saturating_add(cache_write_tokens);
        let input_tokens = self.fresh_tokens.map(|fresh| fresh.saturating_add(in_cache));
        Usage { input_tokens, output_tokens: self.output_tokens, cached_tokens, cache_write_tokens }
    }

    fn into_reply(self: Box<Self>, model: &str) -> Result<Reply, Failure> {
        let stop = match self.stop_reason.as_deref().unwrap_or_default() {
            // A paused turn is as unfinished as one that was cut.
            "max_tokens" | "model_context_window_exceeded" | "pause_turn" => Stop::Length,
            "refusal" => Stop::Refusal,
            "schema_enforcement_failed" => {
                return Err(interrupted("the provider could not enforce the schema"));
            }
            _ => Stop::End,
        };
        let (mut text, mut tool_calls, mut content) = (String::new(), Vec::new(), Vec::new());
        for Block { mut fields, input } in self.blocks.into_values() {
            if let Ok(input) = serde_json::from_str::<Map<String, Value>>(&input) {
                fields["input"] = input.into();
            }
            match text_of(&fields["type"]) {
                "text" => text.push_str(text_of(&fields["text"])),
                "tool_use" => tool_calls.push(tool_call(&fields, input)),
                _ => {}
            }
            if fields["type"] != "text" || !text_of(&fields["text"]).trim().is_empty() {
                content.push(fields);
            }
        }
        let is_known = |block: &Value| {
            (block["type"] == "text" && block["citations"].is_null()) || block["type"] == "tool_use"
        };
        let is_rare_stop = matches!(self.stop_reason.as_deref(), Some("stop_sequence" | "pause_turn"));
        let replay = || {
            let (reason, sequence) = (&self.stop_reason, &self.stop_sequence);
            seal_replay(model, json!({"content": content, "stop_reason": reason, "stop_sequence": sequence}))
        };
        let replay = (is_rare_stop || !content.iter().all(is_known)).then(replay).transpose()?;
        Ok(Reply { tool_calls, stop, replay, ..text.into() })
    }
}

fn tool_call(block: &Value, streamed: String) -> ToolCall {
    let arguments = match &block["input"] {
        _ if !streamed.is_empty() => streamed,
        Value::Null => String::new(),
        Value::String(written) => written.clone(),
        input => input.to_string(),
    };
    ToolCall {
        id: text_of(&block["id"]).into(),
        name: text_of(&block["name"]).into(),
        arguments: arguments.into(),
    }
}
