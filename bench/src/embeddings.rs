//! The hand-over of texts to `embed.py`, and of its vectors back.

use std::{fs, path::Path};

use anyhow::{Result, ensure};
use holobiont_core::Text;

const WIDTH: usize = 384;

/// The vectors in `STEM.f32`. Without that file, writes the texts to `STEM.jsonl` and says what to run.
pub fn find(stem: &Path, texts: &[Text]) -> Result<Option<Vec<Vec<f32>>>> {
    let (listed, embedded) = (stem.with_extension("jsonl"), stem.with_extension("f32"));
    if !embedded.exists() {
        let lines = texts.iter().map(|text| serde_json::json!({ "text": text }).to_string() + "\n");
        fs::write(&listed, lines.collect::<String>())?;
        println!("first run: python bench/embed.py {} {}", listed.display(), embedded.display());
        return Ok(None);
    }
    let bytes = fs::read(&embedded)?;
    ensure!(bytes.len() == texts.len() * WIDTH * 4, "{} is for other texts", embedded.display());
    let vector = |row: &[u8]| row.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
    Ok(Some(bytes.chunks(WIDTH * 4).map(vector).collect()))
}
