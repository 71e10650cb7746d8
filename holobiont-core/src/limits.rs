//! Input past these sizes is refused with [`Code::LimitExceeded`](crate::Code::LimitExceeded).
//! Each lies well above real use.

/// Bytes in one task: its text, history, system prompt, expected answer, tools and schema together.
pub const TASK_BYTES: usize = 16 << 20;
/// Bytes in one reply, streamed or not, and in one tool result.
pub const REPLY_BYTES: usize = 4 << 20;
/// Bytes in a name: a type, model, species, role, tool, key or conversation.
pub const NAME_BYTES: usize = 512;
/// Messages in a task's history.
pub const MESSAGES: usize = 50_000;
/// Tools that a task may carry.
pub const TOOLS: usize = 512;
/// Tool calls in one reply.
pub const TOOL_CALLS: usize = 128;
/// Levels of nesting in a schema or other JSON.
pub const NESTING: usize = 64;
/// Numbers in an embedding.
pub const EMBEDDING: usize = 16_384;
/// Calls in one stage, and judges on a panel.
pub const FAN_OUT: usize = 16;
/// Stages in a species.
pub const STAGES: usize = 16;
/// Models in a colony.
pub const MODELS: usize = 64;
/// Species in a colony, the built-in ones included.
pub const SPECIES: usize = 32;
/// Bytes in the prompts of one stage.
pub const PROMPT_BYTES: usize = 1 << 20;
