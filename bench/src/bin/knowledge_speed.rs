//! CPU time of routing and recall beside SQLite FTS5, on labelled sets and on large made-up ones.

use std::{collections::BTreeSet, hint::black_box, path::PathBuf};

use anyhow::Result;
use clap::Parser;
use cpu_time::ThreadTime;
use holobiont_bench::read_jsonl;
use holobiont_core::{
    Rng,
    knowledge::{Card, Cue, Knowledge, Memory, Note},
};
use rusqlite::Connection;
use serde::Deserialize;

/// FTS5 is spared these in memory's questions.
const GRAMMAR: &str = "a about an and are as at be by did discuss discussed discussing discussion do does for \
    from had has have how in is it of on or said say summarize talking that the their they think this to was \
    were what when which who why with";
const VOCABULARY: f64 = 200_000.0;
const QUESTIONS: usize = 100;

#[derive(Parser)]
struct Args {
    /// Folders as the `cards` and `recall` benchmarks take them.
    sets: Vec<PathBuf>,
    /// Also make up a deck of this many cards.
    #[arg(long)]
    cards: Option<usize>,
    /// Also make up a memory of this many records.
    #[arg(long)]
    records: Option<usize>,
}

#[derive(Deserialize)]
struct Row {
    text: String,
    #[serde(default)]
    speaker: String,
    episode: Option<String>,
}

type Questions = Vec<(&'static str, Vec<String>)>;

fn main() -> Result<()> {
    let args = Args::parse();
    for set in &args.sets {
        println!("{}", set.file_name().unwrap_or_default().display());
        let asked = read_jsonl::<Row>(&set.join("queries.jsonl.gz"))?.into_iter().map(|row| row.text);
        let questions = vec![("its questions", asked.collect())];
        match set.join("cards.jsonl.gz") {
            cards if cards.exists() => race_cards(read_jsonl(&cards)?, &questions)?,
            _ => race_memory(&read_jsonl(&set.join("turns.jsonl.gz"))?, &questions)?,
        }
    }
    let mut rng = Rng::new(0);
    if let Some(count) = args.cards {
        println!("{count} made-up cards");
        let cards = (0..count).map(|id| {
            let when = [(); 3].map(|()| sentence(&mut rng, 7));
            Card::new(&id.to_string(), when.iter().map(String::as_str), "An answer.")
        });
        let cards: Vec<_> = cards.collect();
        let questions = questions_about(|at| &cards[at % count].when[0], &mut rng);
        race_cards(cards, &questions)?;
    }
    if let Some(count) = args.records {
        println!("{count} made-up records");
        let row = |at| Row {
            text: sentence(&mut rng, 14),
            speaker: String::new(),
            episode: Some(format!("e{}", at / 50)),
        };
        let rows: Vec<_> = (0..count).map(row).collect();
        race_memory(&rows, &questions_about(|at| &rows[at % count].text, &mut rng))?;
    }
    Ok(())
}

/// Words by Zipf's law. The commonest are English grammar, and the rarer a word, the longer.
fn sentence(rng: &mut Rng, length: usize) -> String {
    let word = |_| {
        let mut rank = VOCABULARY.powf(rng.unit()) as usize;
        if let Some(common) = GRAMMAR.split(' ').nth(rank) {
            return common.to_owned();
        }
        let mut word = String::new();
        while rank > 0 {
            word.extend([b"bdfghklmnprtvz"[rank % 14], b"aou"[rank / 14 % 3]].map(char::from));
            rank /= 42;
        }
        word
    };
    (0..length).map(word).collect::<Vec<_>>().join(" ")
}

/// Parts of stored texts, and also just their two rarest words, which is FTS5's best case.
fn questions_about<'a>(text: impl Fn(usize) -> &'a str, rng: &mut Rng) -> Questions {
    let texts: Vec<Vec<_>> = (0..QUESTIONS).map(|_| text(rng.below(1 << 30)).split(' ').collect()).collect();
    let rarest = texts.iter().cloned().map(|mut words| {
        words.sort_by_key(|word| (GRAMMAR.contains(word), usize::MAX - word.len()));
        words[..2].join(" ")
    });
    vec![
        ("six words", texts.iter().map(|words| words[..6].join(" ")).collect()),
        ("two rare words", rarest.collect()),
    ]
}

fn race_cards(cards: Vec<Card>, questions: &Questions) -> Result<()> {
    let documents = cards.iter().map(|card| format!("{} {} {}", card.title, card.body, card.when.join(" ")));
    let peer = Fts5::new(documents)?;
    let start = ThreadTime::now();
    let mut deck = Knowledge::new(cards)?;
    println!("  indexed in {:.2?}", start.elapsed());
    race(questions, &peer, "", |text| Ok(deck.route(text)?))
}

fn race_memory(rows: &[Row], questions: &Questions) -> Result<()> {
    let texts = || rows.iter().map(|row| format!("{} {}", row.speaker, row.text));
    let peer = Fts5::new(texts())?;
    let (start, mut memory) = (ThreadTime::now(), Memory::new());
    for (row, text) in rows.iter().zip(texts()) {
        memory.remember(0, Note { episode: row.episode.as_deref().map(Into::into), ..Note::from(&*text) })?;
    }
    println!("  indexed in {:.2?}", start.elapsed());
    race(questions, &peer, GRAMMAR, |text| Ok(memory.recall(0, Cue { k: 10, ..text.into() })?))
}

/// FTS5's queries are made before its clock starts; ours start from the raw text.
fn race<T>(
    questions: &Questions,
    peer: &Fts5,
    spared: &str,
    mut ours: impl FnMut(&str) -> Result<T>,
) -> Result<()> {
    for (name, texts) in questions {
        let queries: Vec<_> = texts.iter().map(|text| Fts5::query(text, spared)).collect();
        let (ours, theirs) =
            (mean_micros(texts, &mut ours)?, mean_micros(&queries, |query| peer.search(query))?);
        println!("  {name}: {ours:.1} µs, FTS5 {theirs:.1} µs: {:.1} times as fast", theirs / ours);
    }
    Ok(())
}

/// Of the best pass, in up to five passes or two seconds.
fn mean_micros<T>(texts: &[String], mut ask: impl FnMut(&str) -> Result<T>) -> Result<f64> {
    let (start, mut best) = (ThreadTime::now(), f64::INFINITY);
    for _ in (0..5).take_while(|_| start.elapsed().as_secs() < 2) {
        let pass = ThreadTime::now();
        texts.iter().try_for_each(|text| ask(text).map(black_box).map(drop))?;
        best = best.min(pass.elapsed().as_secs_f64() * 1e6 / texts.len() as f64);
    }
    Ok(best)
}

struct Fts5(Connection);

impl Fts5 {
    fn new(documents: impl Iterator<Item = String>) -> Result<Self> {
        let database = Connection::open_in_memory()?;
        database
            .execute_batch("CREATE VIRTUAL TABLE t USING fts5(text, tokenize = 'porter unicode61'); BEGIN")?;
        for document in documents {
            database.prepare_cached("INSERT INTO t VALUES (?)")?.execute([words(&document).join(" ")])?;
        }
        database.execute_batch("COMMIT; INSERT INTO t(t) VALUES ('optimize')")?;
        Ok(Self(database))
    }

    fn query(text: &str, spared: &str) -> String {
        let kept = words(text).into_iter().filter(|word| !spared.split(' ').any(|common| common == word));
        let quoted: Vec<_> = BTreeSet::from_iter(kept).iter().map(|word| format!("\"{word}\"")).collect();
        if quoted.is_empty() { "\"\"".into() } else { quoted.join(" OR ") }
    }

    fn search(&self, query: &str) -> Result<Vec<i64>> {
        let mut statement =
            self.0.prepare_cached("SELECT rowid FROM t WHERE t MATCH ? ORDER BY rank LIMIT 10")?;
        Ok(statement.query_map([query], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }
}

/// Runs of ASCII letters and digits, and the overlapping pairs of a run of Han characters.
fn words(text: &str) -> Vec<String> {
    let script = |c: &char| (c.is_ascii_alphanumeric(), ('\u{4e00}'..='\u{9fff}').contains(c));
    let characters: Vec<_> = text.to_lowercase().chars().collect();
    let runs = characters.chunk_by(|one, next| script(one) == script(next));
    let words = runs.flat_map(|run| match script(&run[0]) {
        (true, _) => vec![run],
        (_, true) => run.windows(run.len().min(2)).collect(),
        _ => Vec::new(),
    });
    words.map(String::from_iter).collect()
}
