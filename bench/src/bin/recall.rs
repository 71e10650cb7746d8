//! How much of the labelled evidence memory recalls.

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use holobiont_bench::{embeddings, read_jsonl};
use holobiont_core::{
    Text,
    knowledge::{Cue, Memory, Note},
};
use serde::Deserialize;

#[derive(Parser)]
struct Args {
    /// Folders with turns.jsonl.gz (id, store, episode, speaker, text) and queries.jsonl.gz (store, text,
    /// evidence).
    #[arg(required = true)]
    sets: Vec<PathBuf>,
    /// A folder for embeddings. SET.jsonl is written there; embed it into SET.f32 and run again.
    #[arg(long)]
    vectors: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Turn {
    id: usize,
    store: Text,
    episode: Text,
    speaker: Text,
    text: Text,
}

#[derive(Deserialize)]
struct Query {
    store: Text,
    text: Text,
    evidence: Vec<usize>,
}

fn main() -> Result<()> {
    let args = Args::parse();
    for set in &args.sets {
        let turns: Vec<Turn> = read_jsonl(&set.join("turns.jsonl.gz"))?;
        let queries: Vec<Query> = read_jsonl(&set.join("queries.jsonl.gz"))?;
        let name = set.file_name().unwrap_or_default();
        let mut vectors = Vec::new();
        if let Some(folder) = &args.vectors {
            let said = turns.iter().map(|turn| format!("{}: {}", turn.speaker, turn.text).into());
            let texts: Vec<_> = said.chain(queries.iter().map(|query| query.text.clone())).collect();
            let Some(found) = embeddings::find(&folder.join(name), &texts)? else { continue };
            vectors = found;
        }
        let mut vectors = vectors.into_iter();

        let mut memory = Memory::new();
        for Turn { id, store, episode, speaker, text } in turns {
            let (id, user, episode) = (Some(id.to_string().into()), Some(store), Some(episode));
            let note = Note { text, id, user, episode, speaker: Some(speaker), ..Note::default() };
            memory.remember(0, Note { embedding: vectors.next(), ..note })?;
        }
        let cues = queries.iter().map(|query| Cue {
            user: Some(query.store.clone()),
            embedding: vectors.next(),
            ..Cue::from(&*query.text)
        });
        let cues: Vec<_> = cues.collect();
        println!("{}", name.display());
        for k in [5, 10] {
            let [mut recall, mut capped, mut hit] = [0.0; 3];
            let share = 100.0 / queries.len() as f64;
            for (query, cue) in queries.iter().zip(&cues) {
                let recalled = memory.recall(0, Cue { k, ..cue.clone() })?;
                let found = recalled
                    .iter()
                    .filter(|item| item.id.parse().is_ok_and(|id| query.evidence.contains(&id)));
                let found = found.count() as f64;
                recall += share * found / query.evidence.len() as f64;
                capped += share * found / query.evidence.len().min(k) as f64;
                hit += share * found.min(1.0);
            }
            println!("  at {k:>2}: recall {recall:.1}%, capped {capped:.1}%, hit {hit:.1}%");
        }
    }
    Ok(())
}
