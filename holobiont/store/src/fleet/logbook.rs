//! A note on each of a fleet's latest tasks, which any replica can look up.

use holobiont_core::{Id, Result};
use redis::{Commands, Script};

use super::Address;
use super::link::Line;

/// How many notes the store keeps, whatever the number of replicas.
const KEPT: usize = 20_000;
const APPEND: &str = "
local notes, order = unpack(KEYS)
for at = 2, #ARGV, 2 do
  if redis.call('HSET', notes, ARGV[at], ARGV[at + 1]) == 1 then redis.call('RPUSH', order, ARGV[at]) end
end
for _ = ARGV[1] + 1, redis.call('LLEN', order) do redis.call('HDEL', notes, redis.call('LPOP', order)) end";

/// A blocking connection to those notes. They are no part of the colony, and go if the store loses them.
pub struct Logbook {
    line: Line,
    keys: [String; 2],
    append: Script,
}

impl Logbook {
    /// That of the fleet at `address`. It connects when it is first used, and again after a failure.
    pub fn new(address: Address) -> Self {
        let keys = ["notes", "noted"].map(|key| address.key(key));
        Self { line: Line::new(address), keys, append: Script::new(APPEND) }
    }

    /// Adds these, in place of the oldest once there are 20,000.
    pub fn append(&mut self, notes: impl IntoIterator<Item = (Id, Vec<u8>)>) -> Result<()> {
        let mut call = self.append.key(&self.keys[..]);
        notes.into_iter().fold(call.arg(KEPT), |call, (id, note)| call.arg(id.to_string()).arg(note));
        self.line.ask(|connection| call.invoke(connection))
    }

    /// The note on the task `id`.
    pub fn get(&mut self, id: Id) -> Result<Option<Vec<u8>>> {
        self.line.ask(|connection| connection.hget(&self.keys[0], id.to_string()))
    }
}

impl std::fmt::Debug for Logbook {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Logbook").field(&self.keys[0]).finish()
    }
}
