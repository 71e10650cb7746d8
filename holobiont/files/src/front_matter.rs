//! A Markdown file's block of YAML, and the text below it.

use holobiont_core::Result;

use crate::Source;
use crate::tree::{Node, Value};

/// The front matter, if there is any, and the rest of the file.
pub(crate) fn split(source: &Source) -> Result<(Option<Node>, &str)> {
    let mut lines = source.text.split_inclusive('\n').skip_while(|line| line.trim().is_empty());
    let Some(opening) = lines.next().filter(|line| line.trim() == "---") else {
        return Ok((None, &source.text));
    };
    let closing = lines.find(|line| matches!(line.trim_end(), "---" | "...")).ok_or_else(|| {
        source.error(source.line_of(opening), "the front matter that begins here needs a closing line of ---")
    })?;
    let (start, end) = (source.offset_of(opening) + opening.len(), source.offset_of(closing));
    let (yaml, body) = (&source.text[start..end], &source.text[end + closing.len()..]);
    if yaml.trim().is_empty() {
        return Ok((None, body));
    }
    let node = Node::from_yaml(source, yaml)?;
    match node.value {
        Value::Table(_) => Ok((Some(node), body)),
        _ => Err(node.error("the front matter between the lines of --- must be lines of `name: value`")),
    }
}
