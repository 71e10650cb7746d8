//! Passes on what a stream has beside its text, such as thinking, without the provider's key.

use serde_json::Value;

use crate::provider::key::{HIDDEN, safe_length};

pub(super) struct Screen {
    key: Option<String>,
    /// The end of the deltas' text so far, if the key could begin there.
    tail: String,
    /// The asides that the tail came in. They are signed or counted, so they pass whole or not at all.
    held: Vec<Value>,
}

impl Screen {
    pub fn new(key: Option<&str>) -> Self {
        Self { key: key.map(str::to_owned), tail: String::new(), held: Vec::new() }
    }

    /// Takes an aside and its JSON, and returns those that are now known to hold no part of the key.
    pub fn feed(&mut self, mut aside: Value, json: &str) -> Vec<Value> {
        let Some(key) = self.key.as_deref() else { return vec![aside] };
        if json.contains(key) {
            aside = serde_json::from_str(&json.replace(key, HIDDEN)).unwrap_or_default();
        }
        let fields = aside["delta"].as_object().into_iter().flatten().filter(|(name, _)| *name != "type");
        self.tail.extend(fields.filter_map(|(_, value)| value.as_str()));
        self.held.push(aside);
        if self.tail.contains(key) {
            self.held.clear();
            self.tail = self.tail.replace(key, HIDDEN);
        }
        self.tail.drain(..safe_length(&self.tail, key));
        if self.tail.is_empty() { self.release() } else { Vec::new() }
    }

    /// What was held back, once the stream has gone on to its text or its end.
    pub fn release(&mut self) -> Vec<Value> {
        std::mem::take(&mut self.held)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const KEY: &str = "sk-0123456789abcdefghij";

    fn passed(pieces: &[&str]) -> Vec<String> {
        let mut screen = Screen::new(Some(KEY));
        let asides = pieces.iter().map(|text| json!({"delta": {"type": "thinking_delta", "thinking": text}}));
        let mut passed: Vec<_> =
            asides.flat_map(|aside| screen.feed(aside.clone(), &aside.to_string())).collect();
        passed.extend(screen.release());
        passed.iter().map(|aside| aside["delta"]["thinking"].as_str().unwrap().into()).collect()
    }

    #[test]
    fn no_piece_of_a_key_passes_wherever_it_is_cut() {
        for cut in 1..KEY.len() {
            assert_eq!(passed(&["a ", &KEY[..cut], &KEY[cut..], " b"]), ["a ", " b"]);
        }
        assert_eq!(passed(&[KEY]), [HIDDEN]);
    }

    #[test]
    fn what_only_begins_like_the_key_passes_unchanged() {
        let pieces = ["it is", "k-0", "9 or s", "k"];
        assert_eq!(passed(&pieces), pieces);
    }
}
