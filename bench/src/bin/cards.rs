//! How well cards are matched and gated, on labelled questions.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Parser;
use holobiont_bench::{embeddings, read_jsonl};
use holobiont_core::eval::shuffled;
use holobiont_core::{
    Text,
    knowledge::{Card, Knowledge, Question, Route, State, Test, Verdict},
};
use serde::Deserialize;

/// Each shuffle is cut in two, and each half is taught in turn.
const SHUFFLES: u64 = 10;

#[derive(Parser)]
struct Args {
    /// Folders with cards.jsonl.gz (id, title, examples, text) and queries.jsonl.gz (text, card or null).
    #[arg(required = true)]
    sets: Vec<PathBuf>,
    /// A folder for embeddings. SET.jsonl is written there; embed it into SET.f32 and run again.
    #[arg(long)]
    vectors: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Labelled {
    text: Text,
    card: Option<Text>,
    #[serde(skip)]
    embedding: Option<Vec<f32>>,
}

impl Labelled {
    fn question(&self) -> Question {
        Question { text: self.text.clone(), embedding: self.embedding.clone(), ..Question::default() }
    }

    fn is_met_by(&self, route: &Route) -> bool {
        self.card.is_some() && route.card == self.card
    }
}

/// Lone answers, over several runs.
#[derive(Default)]
struct Tally {
    asked: usize,
    answered: usize,
    right: usize,
    runs: usize,
    precise_runs: usize,
}

impl Tally {
    fn run<'a>(&mut self, deck: &Knowledge, queries: impl Iterator<Item = &'a Labelled>) -> Result<()> {
        let (mut answered, mut right) = (0, 0);
        for query in queries {
            let route = deck.peek(&query.question())?;
            self.asked += 1;
            answered += usize::from(route.state == State::Accept);
            right += usize::from(route.state == State::Accept && query.is_met_by(&route));
        }
        self.answered += answered;
        self.right += right;
        self.runs += 1;
        self.precise_runs += usize::from(10 * right >= 9 * answered);
        Ok(())
    }

    fn print(&self, evidence: &str) {
        println!(
            "  {evidence:<24} answered {:5.1}%, {:5.1}% of them right; at least 90% in {} of {} runs",
            percent(self.answered, self.asked),
            percent(self.right, self.answered),
            self.precise_runs,
            self.runs
        );
    }
}

fn percent(part: usize, whole: usize) -> f64 {
    100.0 * part as f64 / whole as f64
}

fn main() -> Result<()> {
    let args = Args::parse();
    for set in &args.sets {
        let mut cards: Vec<Card> = read_jsonl(&set.join("cards.jsonl.gz"))?;
        let mut queries: Vec<Labelled> = read_jsonl(&set.join("queries.jsonl.gz"))?;
        let name = set.file_name().unwrap_or_default();
        if let Some(folder) = &args.vectors
            && !attach_vectors(&folder.join(name), &mut cards, &mut queries)?
        {
            continue;
        }
        println!("{}", name.display());
        let deck = Knowledge::new(cards)?;
        matching(&deck, &queries)?;
        gating(&deck, &queries)?;
    }
    Ok(())
}

/// Accuracy in scope, and the largest share of all questions that one threshold answers at 90% precision.
fn matching(deck: &Knowledge, queries: &[Labelled]) -> Result<()> {
    let mut results = Vec::new();
    for query in queries {
        let route = deck.peek(&query.question())?;
        results.push((route.confidence, query.is_met_by(&route)));
    }
    results.sort_by(|one, other| other.0.total_cmp(&one.0));
    let (mut answered, mut right, mut most) = (0, 0, 0);
    for equals in results.chunk_by(|one, next| one.0 == next.0) {
        answered += equals.len();
        right += equals.iter().filter(|(_, right)| *right).count();
        if 10 * right >= 9 * answered {
            most = answered;
        }
    }
    let in_scope = queries.iter().filter(|query| query.card.is_some()).count();
    println!("  accuracy {:.1}%, A@90 {:.1}%", percent(right, in_scope), percent(most, queries.len()));
    Ok(())
}

fn gating(deck: &Knowledge, queries: &[Labelled]) -> Result<()> {
    let [mut cold, mut labels, mut thumbs, mut tests] = [(); 4].map(|()| Tally::default());
    cold.run(deck, queries.iter())?;
    for seed in 0..SHUFFLES {
        let shuffled: Vec<_> = shuffled(queries.len(), seed).into_iter().map(|at| &queries[at]).collect();
        let (first, second) = shuffled.split_at(shuffled.len() / 2);
        for (taught, asked) in [(first, second), (second, first)] {
            labels.run(&with_labels(deck, taught)?, asked.iter().copied())?;
            thumbs.run(&with_thumbs(deck, taught)?, asked.iter().copied())?;
            tests.run(&with_tests(deck, taught)?, asked.iter().copied())?;
        }
    }
    cold.print("no evidence");
    labels.print("feedback: the right card");
    thumbs.print("feedback: right or wrong");
    tests.print("tests, all in scope");
    Ok(())
}

fn with_labels(deck: &Knowledge, taught: &[&Labelled]) -> Result<Knowledge> {
    let mut deck = deck.clone();
    for query in taught {
        deck.feedback(query.question(), query.card.clone().map_or(Verdict::NoCard, Verdict::Right))?;
    }
    Ok(deck)
}

fn with_thumbs(deck: &Knowledge, taught: &[&Labelled]) -> Result<Knowledge> {
    let mut deck = deck.clone();
    for query in taught {
        let route = deck.peek(&query.question())?;
        let verdict = if query.is_met_by(&route) { Verdict::Right } else { Verdict::Wrong };
        if let Some(card) = route.card {
            deck.feedback(query.question(), verdict(card))?;
        }
    }
    Ok(deck)
}

fn with_tests(deck: &Knowledge, taught: &[&Labelled]) -> Result<Knowledge> {
    let cards = deck.cards().map(|card| {
        let own =
            taught.iter().filter(|query| query.card.as_ref() == Some(&card.id)).map(|query| query.question());
        let tests =
            own.map(|asked| Test { question: asked.text, embedding: asked.embedding, ..Test::default() });
        Card { tests: tests.collect(), ..card.clone() }
    });
    Ok(Knowledge::new(cards)?)
}

/// Gives every text its vector, or lists the texts to embed and returns false.
fn attach_vectors(stem: &Path, cards: &mut [Card], queries: &mut [Labelled]) -> Result<bool> {
    let of_cards = cards.iter().flat_map(|card| {
        let heading = format!("{} {}", card.title, card.body).trim().into();
        std::iter::once(heading).chain(card.when.iter().cloned())
    });
    let texts: Vec<Text> = of_cards.chain(queries.iter().map(|query| query.text.clone())).collect();
    let Some(vectors) = embeddings::find(stem, &texts)? else { return Ok(false) };
    let mut vectors = vectors.into_iter();
    for card in cards {
        card.embeddings = vectors.by_ref().take(1 + card.when.len()).collect();
    }
    queries.iter_mut().for_each(|query| query.embedding = vectors.next());
    Ok(true)
}
