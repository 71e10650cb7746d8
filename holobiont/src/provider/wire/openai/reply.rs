use holobiont_core::{Failure, FailureKind, Reply, Stop, ToolCall, Usage, limits};
use serde_json::{Map, Value, json};

use crate::provider::wire::{Draft, foreign, interrupted, items_of, seal_replay, text_of};

/// The names under which servers give reasoning. It goes back under the name that it came by.
const REASONING: [&str; 3] = ["reasoning_content", "reasoning", "reasoning_details"];

/// A reply's first choice. A whole message is read as a stream's only delta.
#[derive(Default)]
pub(crate) struct Completion {
    text: String,
    refusal: String,
    reasoning: Map<String, Value>,
    calls: Vec<Call>,
    /// The bytes of `reasoning` and `calls`.
    other_bytes: usize,
    /// What a whole reply holds that is not known here, as part of a choice.
    unknown: Option<Value>,
    finish_reason: Option<String>,
    usage: Usage,
}

#[derive(Default)]
struct Call {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
    /// Gemini's signature of the thought behind the call.
    extra_content: Value,
}

impl Completion {
    fn read_content(&mut self, delta: &Value, on_text: &mut dyn FnMut(&str)) {
        let parts = items_of(&delta["content"]).iter().filter(|part| part["type"] == "text");
        for piece in parts.map(|part| &part["text"]).chain([&delta["content"]]).filter_map(Value::as_str) {
            self.text.push_str(piece);
            on_text(piece);
        }
        self.refusal.push_str(text_of(&delta["refusal"]));
        for name in REASONING {
            match (self.reasoning.get_mut(name), &delta[name]) {
                (Some(Value::String(kept)), Value::String(piece)) => kept.push_str(piece),
                (Some(Value::Array(kept)), Value::Array(items)) => kept.extend_from_slice(items),
                (None, first @ (Value::String(_) | Value::Array(_))) => {
                    self.reasoning.insert(name.into(), first.clone());
                }
                _ => continue,
            }
            let items = items_of(&delta[name]).iter().map(|item| item.to_string().len());
            self.other_bytes += text_of(&delta[name]).len() + items.sum::<usize>();
        }
    }

    /// The call that a streamed fragment continues. Some servers give every call the same index, or none.
    fn continued_by(&self, fragment: &Value) -> Option<usize> {
        let (index, id) = (fragment["index"].as_u64(), text_of(&fragment["id"]));
        let position = self.calls.iter().rposition(|call| call.index == index)?;
        let call = &self.calls[position];
        let is_named = !text_of(&fragment["function"]["name"]).is_empty();
        let is_another =
            is_named && !call.name.is_empty() && if id.is_empty() { index.is_none() } else { id != call.id };
        (!is_another).then_some(position)
    }

    fn read_call(&mut self, position: Option<usize>, fragment: &Value) -> Result<(), Failure> {
        let position = position.unwrap_or_else(|| {
            self.calls.push(Call { index: fragment["index"].as_u64(), ..Call::default() });
            self.calls.len() - 1
        });
        if position >= limits::TOOL_CALLS {
            let message = format!("the reply has more than the limit of {} tool calls", limits::TOOL_CALLS);
            return Err(Failure::new(FailureKind::Other, message));
        }
        let (call, function) = (&mut self.calls[position], &fragment["function"]);
        let before = call.id.len() + call.name.len() + call.arguments.len();
        for (kept, given) in [(&mut call.id, &fragment["id"]), (&mut call.name, &function["name"])] {
            if kept.is_empty() {
                kept.push_str(text_of(given));
            }
        }
        match &function["arguments"] {
            Value::Null => {}
            Value::String(piece) => call.arguments.push_str(piece),
            parsed => call.arguments.push_str(&parsed.to_string()),
        }
        self.other_bytes += call.id.len() + call.name.len() + call.arguments.len() - before;
        if let signed @ Value::Object(_) = &fragment["extra_content"] {
            self.other_bytes += signed.to_string().len();
            call.extra_content = signed.clone();
        }
        Ok(())
    }

    fn count(&mut self, usage: &Value) {
        let details = &usage["prompt_tokens_details"];
        let cached = details["cached_tokens"].as_u64().or(usage["prompt_cache_hit_tokens"].as_u64());
        let input = usage["prompt_tokens"].as_u64();
        // Some servers count reasoning in the total alone.
        let rest =
            usage["total_tokens"].as_u64().zip(input).and_then(|(total, input)| total.checked_sub(input));
        self.usage = Usage {
            input_tokens: input.or(self.usage.input_tokens),
            output_tokens: usage["completion_tokens"].as_u64().max(rest).or(self.usage.output_tokens),
            cached_tokens: cached.unwrap_or(self.usage.cached_tokens),
            cache_write_tokens: details["cache_write_tokens"]
                .as_u64()
                .unwrap_or(self.usage.cache_write_tokens),
        };
    }
}

/// A choice without what a [`Reply`] has of it, if anything is left: log probabilities, reasoning, audio.
fn unknown_part(choice: &Value, message: &str) -> Option<Value> {
    let others = |object: &Value, known: &[&str]| -> Map<String, Value> {
        let is_news =
            |value: &Value| !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty());
        let fields = object.as_object().into_iter().flatten();
        let fields = fields.filter(|(name, value)| !known.contains(&name.as_str()) && is_news(value));
        fields.map(|(name, value)| (name.clone(), value.clone())).collect()
    };
    let mut rest = others(choice, &[message, "index", "finish_reason", "native_finish_reason"]);
    let within = others(&choice[message], &["role", "content", "tool_calls", "refusal"]);
    if !within.is_empty() {
        rest.insert(message.into(), within.into());
    }
    (!rest.is_empty()).then_some(Value::Object(rest))
}

impl Draft for Completion {
    fn read_whole(&mut self, body: &Value) -> Result<(), Failure> {
        self.count(&body["usage"]);
        let choice = &body["choices"][0];
        if !choice["message"].is_object() && !choice["finish_reason"].is_string() {
            return Err(foreign("an OpenAI chat completion"));
        }
        self.read_content(&choice["message"], &mut |_| {});
        self.unknown = unknown_part(choice, "message");
        self.finish_reason = Some(text_of(&choice["finish_reason"]).into());
        items_of(&choice["message"]["tool_calls"]).iter().try_for_each(|call| self.read_call(None, call))
    }

    fn read_event(&mut self, event: &Value, on_text: &mut dyn FnMut(&str)) -> Result<(), Failure> {
        self.count(&event["usage"]);
        let choice = &event["choices"][0];
        self.read_content(&choice["delta"], on_text);
        if let Some(reason) = choice["finish_reason"].as_str().filter(|reason| !reason.is_empty()) {
            self.finish_reason = Some(reason.into());
        }
        let mut fragments = items_of(&choice["delta"]["tool_calls"]).iter();
        fragments.try_for_each(|fragment| self.read_call(self.continued_by(fragment), fragment))
    }

    fn aside(&self, event: &Value) -> Option<Value> {
        unknown_part(&event["choices"][0], "delta")
    }

    fn size(&self) -> usize {
        self.text.len() + self.refusal.len() + self.other_bytes
    }

    fn has_stopped(&self) -> bool {
        self.finish_reason.is_some()
    }

    fn usage(&self) -> Usage {
        self.usage
    }

    fn into_reply(self: Box<Self>, model: &str) -> Result<Reply, Failure> {
        let stop = match self.finish_reason.as_deref().unwrap_or_default() {
            reason @ ("error" | "abort" | "insufficient_system_resource") => {
                return Err(interrupted(&format!("the provider broke off the reply ({reason})")));
            }
            _ if !self.refusal.is_empty() => Stop::Refusal,
            "length" | "model_length" => Stop::Length,
            "content_filter" => Stop::Refusal,
            _ => Stop::End,
        };
        let signatures: Vec<_> = self.calls.iter().map(|call| &call.extra_content).collect();
        let is_plain = self.reasoning.is_empty()
            && self.unknown.is_none()
            && signatures.iter().all(|signature| signature.is_null());
        let replay = || {
            let replay =
                json!({"reasoning": self.reasoning, "extra_content": signatures, "choice": self.unknown});
            seal_replay(model, replay)
        };
        let replay = (!is_plain).then(replay).transpose()?;
        let tool_calls = self.calls.into_iter().map(|call| ToolCall {
            id: call.id.into(),
            name: call.name.into(),
            arguments: call.arguments.into(),
        });
        let text = if self.text.is_empty() { self.refusal } else { self.text };
        Ok(Reply { tool_calls: tool_calls.collect(), stop, replay, ..text.into() })
    }
}
