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
/// Accounts that a colony counts the spending of.
pub const ACCOUNTS: usize = 100_000;
/// Species in a colony, the built-in ones included.
pub const SPECIES: usize = 32;
/// Bytes in the prompts of one stage.
pub const PROMPT_BYTES: usize = 1 << 20;
/// Cards in a deck.
pub const CARDS: usize = 1_000_000;
/// Bytes of text in one card.
pub const CARD_BYTES: usize = 1 << 20;
/// Entries in all the lists of one card.
pub const CARD_ENTRIES: usize = 10_000;
/// Entries in a synonym table.
pub const SYNONYMS: usize = 100_000;
/// Places in the log of blind spots.
pub const BLIND_SPOTS: usize = 10_000;
/// Bytes of a question or cue that are read. Not an error: of a longer one the two ends are read, and no
/// card answers it alone.
pub const QUESTION_BYTES: usize = 4096;
/// Questions with feedback that a deck keeps. Not an error: the oldest make way.
pub const LESSONS: usize = 4096;
/// Sentences of an answer that are verified. Not an error: a longer answer is at best partly anchored.
pub const SENTENCES: usize = 2000;
/// Records in one user's memory.
pub const RECORDS: usize = 50_000_000;
/// Records in one user's context layer.
pub const CONTEXT_RECORDS: usize = 10_000;
/// Bytes in the text of one record.
pub const RECORD_BYTES: usize = 1 << 20;
/// Links, or tags, of one record.
pub const LINKS: usize = 1024;
/// Records that one recall returns.
pub const RECALLED: usize = 1000;
/// Personas in a colony.
pub const PERSONAS: usize = 10_000;
/// Answers whose feedback can still reach the cards. Not an error: the oldest make way.
pub const CASES: usize = 10_000;
/// Labels that an intuition may learn.
pub const LABELS: usize = 4096;
