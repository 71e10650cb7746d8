//! Persona files.

use std::path::Path;

use holobiont_core::knowledge::Persona;
use holobiont_core::{Result, limits};

use crate::tree::{Node, Value};
use crate::{Source, front_matter};

/// Reads a persona, or a list of them, as TOML, JSON or YAML; or one as Markdown, whose text is its identity
/// and whose front matter is the rest. One persona alone in a file is by default named after it.
pub fn personas(path: &Path) -> Result<Vec<Persona>> {
    let source = Source::read(path, 4 * limits::CARD_BYTES)?;
    let (root, identity) = match source.extension.as_str() {
        "md" | "markdown" | "txt" => front_matter::split(&source)?,
        _ => (Some(Node::parse(&source)?), ""),
    };
    let mut root = root.unwrap_or_else(|| Node::empty(&source));
    if let Value::List(items) = &root.get("personas").unwrap_or(&root).value {
        return items.iter().map(Node::read).collect();
    }
    root.set_default("name", source.stem());
    if !identity.trim().is_empty() && !root.set_default("identity", identity.trim()) {
        return Err(root.error("the identity is given twice: in the front matter, and as the text below it"));
    }
    Ok(vec![root.read()?])
}
