//! What can be known to be wrong with a task without a colony.

use super::Task;
use crate::error::{Result, ensure};
use crate::{Speaker, limits};

impl Task {
    pub(crate) fn validate(&self) -> Result<()> {
        self.within_limits()?;
        let awaits_answer = self.messages.last().is_some_and(|last| last.role != Speaker::Assistant);
        // Some protocols let a model go on with its own last turn.
        let awaits_answer = awaits_answer || (self.has_required_extras() && !self.messages.is_empty());
        ensure!(awaits_answer || !self.text.trim().is_empty(), InvalidTask, "`text` is empty");
        ensure!(self.max_tokens != Some(0), InvalidTask, "`max_tokens` must be at least 1");
        ensure!(
            self.temperature.is_none_or(|value| (0.0..=2.0).contains(&value)),
            InvalidTask,
            "`temperature` must lie between 0 and 2"
        );
        ensure!(
            self.expected.as_ref().is_none_or(|expected| !expected.trim().is_empty()),
            InvalidTask,
            "`expected` is empty; leave it out if the answer is not known"
        );
        ensure!(
            self.embedding.iter().flatten().all(|value| value.is_finite()),
            InvalidValue,
            "`embedding` holds a value that is not a finite number"
        );
        for (field, name) in [("user", &self.user), ("domain", &self.domain)] {
            let is_named = name.as_ref().is_none_or(|name| !name.trim().is_empty());
            ensure!(is_named, InvalidTask, "`{field}` is empty; leave it out if there is none");
        }
        for (position, message) in self.messages.iter().enumerate() {
            ensure!(
                (message.role == Speaker::Tool) == message.tool_call_id.is_some(),
                InvalidTask,
                "`messages[{position}]`: a tool's turn, and no other, needs a `tool_call_id`"
            );
            ensure!(
                message.native.is_empty() || self.extras.is_some(),
                InvalidTask,
                "`messages[{position}]` has `native`, so the task needs `extras`"
            );
        }
        for (protocol, fields) in self.extras.iter().flat_map(|extras| &extras.fields) {
            let is_object = fields.as_str().starts_with('{');
            ensure!(is_object, InvalidTask, "`extras.fields.{protocol:.64}` must be an object");
        }
        for (position, tool) in self.tools.iter().enumerate() {
            ensure!(!tool.name.is_empty(), InvalidTask, "`tools[{position}]` has no name");
            let repeated = self.tools[..position].iter().any(|earlier| earlier.name == tool.name);
            ensure!(!repeated, InvalidTask, "`tools` has two named {:?}", tool.name);
        }
        let tool_schemas =
            self.tools.iter().filter_map(|tool| Some(("parameters", tool.parameters.as_ref()?)));
        for (field, schema) in tool_schemas.chain(self.output.iter().map(|schema| ("output", schema))) {
            let is_object = schema.as_str().starts_with('{');
            ensure!(is_object, InvalidTask, "`{field}` must be a JSON Schema, which is an object");
        }
        self.budget.validate().map_err(|error| error.at("`budget`"))
    }

    fn within_limits(&self) -> Result<()> {
        let length = |text: &Option<crate::Text>| text.as_ref().map_or(0, |text| text.len());
        let longest_tool_name = self.tools.iter().map(|tool| tool.name.len()).max().unwrap_or(0);
        let extra_bytes = self.extras.as_ref().map_or(0, |extras| extras.bytes(&self.messages));
        let sizes = [
            ("`messages`", "entries", self.messages.len(), limits::MESSAGES),
            ("`tools`", "entries", self.tools.len(), limits::TOOLS),
            ("`allow`", "entries", self.allow.as_ref().map_or(0, |names| names.len()), limits::MODELS),
            (
                "`embedding`",
                "numbers",
                self.embedding.as_ref().map_or(0, |values| values.len()),
                limits::EMBEDDING,
            ),
            ("`type`", "bytes", length(&self.task_type), limits::NAME_BYTES),
            ("`species`", "bytes", length(&self.species), limits::NAME_BYTES),
            ("`conversation`", "bytes", length(&self.conversation), limits::NAME_BYTES),
            ("`account`", "bytes", length(&self.account), limits::NAME_BYTES),
            ("`user`", "bytes", length(&self.user), limits::NAME_BYTES),
            ("`domain`", "bytes", length(&self.domain), limits::NAME_BYTES),
            ("`key`", "bytes", length(&self.key), limits::NAME_BYTES),
            ("a tool's name", "bytes", longest_tool_name, limits::NAME_BYTES),
            ("`extras`", "bytes", extra_bytes, 2 * limits::TASK_BYTES),
            ("the task", "bytes", self.bytes() + length(&self.expected), limits::TASK_BYTES),
        ];
        for (what, unit, size, limit) in sizes {
            ensure!(size <= limit, LimitExceeded, "{what} has {size} {unit}, and the limit is {limit}");
        }
        Ok(())
    }
}
