//! Measures Intuition, with its default settings, on CLINC150 and other labelled texts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Parser, ValueEnum};
use cpu_time::ThreadTime;
use holobiont_bench::{embeddings, read_jsonl};
use holobiont_core::intuition::{Answer, Forget, Intuition, Query, Verdict};
use holobiont_core::{Rng, Text};
use serde::Deserialize;

#[derive(Parser)]
struct Args {
    /// Holds intuition/clinc150.jsonl.gz, and for `others` also replay/ and knowledge/.
    data: PathBuf,
    /// What to measure.
    #[arg(required = true)]
    protocols: Vec<Protocol>,
    /// The orders in which CLINC150 is streamed.
    #[arg(long, value_delimiter = ',', default_value = "1,2,3")]
    orders: Vec<u64>,
    /// Gives CLINC150 the embeddings in STEM.f32.
    #[arg(long, value_name = "STEM")]
    embeddings: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Protocol {
    /// Teach every row once.
    OnePass,
    /// Teach the labels in ten groups, one after another.
    Groups,
    /// Let the gate decide when to ask.
    Gate,
    /// Memory, checkpoints, consolidating and erasing.
    Upkeep,
    /// Other data sets.
    Others,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Row {
    text: Text,
    #[serde(alias = "type", alias = "card")]
    label: Option<Text>,
    split: String,
    embedding: Option<Vec<f32>>,
}

impl Row {
    fn query(&self) -> Query<'_> {
        Query { text: &self.text, embedding: self.embedding.as_deref(), context: None }
    }
}

/// One step of SplitMix64.
fn mix(x: u64) -> u64 {
    let x = x.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let x = (x ^ x >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let x = (x ^ x >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    x ^ x >> 31
}

fn in_order<T: Clone>(items: &[T], order: u64) -> Vec<T> {
    let mut items: Vec<_> = (order << 32..).zip(items).collect();
    items.sort_by_key(|&(position, _)| mix(position));
    items.into_iter().map(|(_, item)| item.clone()).collect()
}

fn labels(rows: &[Row]) -> Vec<Text> {
    rows.iter().filter_map(|row| row.label.clone()).collect::<BTreeSet<_>>().into_iter().collect()
}

fn with_typos(row: &Row) -> Row {
    let length = row.text.chars().count() as u64;
    let typed = (0..).zip(row.text.chars()).map(|(at, c): (u64, char)| {
        let dice = mix((length << 32) + (at << 21) + u64::from(c));
        if c != ' ' && dice % 100 < 15 { char::from(b'a' + ((dice >> 32) % 26) as u8) } else { c }
    });
    Row { text: typed.collect::<String>().into(), embedding: None, ..row.clone() }
}

fn percent(part: usize, whole: usize) -> f64 {
    100.0 * part as f64 / whole as f64
}

fn taught(rows: &[Row]) -> Result<Intuition> {
    let mut net = Intuition::default();
    for row in rows {
        net.teach(row.query(), row.label.as_deref().unwrap_or_default())?;
    }
    Ok(net)
}

/// Accuracy, how often and how rightly it is sure, and how well confidence tells unlabelled rows apart.
fn score(net: &Intuition, test: &[Row]) -> Result<String> {
    let (mut inside, mut outside, mut right, mut sure, mut sure_right) = (Vec::new(), Vec::new(), 0, 0, 0);
    let mut sure_outside = 0;
    for row in test {
        let guess = net.guess(row.query())?;
        if row.label.is_none() {
            outside.push(guess.confidence);
            sure_outside += usize::from(guess.sure);
            continue;
        }
        inside.push(guess.confidence);
        right += usize::from(guess.label == row.label);
        sure += usize::from(guess.sure);
        sure_right += usize::from(guess.sure && guess.label == row.label);
    }
    let (accuracy, share) = (percent(right, inside.len()), percent(sure, inside.len()));
    let mut line =
        format!("accuracy {accuracy:.2}, sure {share:.1} ({:.1} right)", percent(sure_right, sure));
    if !outside.is_empty() {
        let halves =
            inside.iter().flat_map(|a| outside.iter().map(move |b| usize::from(a > b) + usize::from(a >= b)));
        let auroc = percent(halves.sum(), 2 * inside.len() * outside.len());
        line +=
            &format!(", out of scope: AUROC {auroc:.2}, sure {:.1}", percent(sure_outside, outside.len()));
    }
    Ok(line)
}

/// Streams the rows past a teacher who gives a random wrong label with probability `noise`.
/// The first `warm_up` rows are all taught, and count as calls.
fn gate(stream: &[Row], warm_up: usize, noise: f64) -> Result<String> {
    let (labels, mut rng, mut net) = (labels(stream), Rng::new(1), Intuition::default());
    let (mut alone, mut right) = (0, 0);
    for (at, row) in stream.iter().enumerate() {
        let mut told = row.label.clone();
        let errs = rng.unit() < noise;
        while errs && told == row.label {
            told = Some(labels[rng.below(labels.len())].clone());
        }
        if let Some(label) = told.as_ref().filter(|_| at < warm_up) {
            net.teach(row.query(), label)?;
            continue;
        }
        let result = net.contemplate(row.query(), |_| told.clone().map_or(Answer::NoLabel, Answer::Label))?;
        alone += usize::from(result.verdict == Verdict::Alone);
        right += usize::from(result.verdict == Verdict::Alone && result.label == row.label);
    }
    Ok(format!("saved {:.1}, lone answers right {:.1}", percent(alone, stream.len()), percent(right, alone)))
}

fn one_pass(train: &[Row], test: &[Row]) -> Result<()> {
    let began = ThreadTime::now();
    let net = taught(train)?;
    let each = began.elapsed().as_micros() / train.len() as u128;
    println!("one pass: {}; {each} µs a lesson", score(&net, test)?);
    let known: Vec<_> = test.iter().filter(|row| row.label.is_some()).collect();
    println!("  typos: {}", score(&net, &known.iter().map(|row| with_typos(row)).collect::<Vec<_>>())?);
    let (mut dominant, mut nearest) = (0, 0);
    for row in &known {
        let look = net.think(row.query(), 1)?.reflection().rounds.swap_remove(0);
        dominant += usize::from(look.signals.dominant == row.label);
        nearest += usize::from(look.similar.first().map(|it| &it.label) == row.label.as_ref());
    }
    let [dominant, nearest] = [dominant, nearest].map(|count| percent(count, known.len()));
    println!("  settling: dominant label right {dominant:.1}, most similar lesson's {nearest:.1}");
    Ok(())
}

fn groups(mut train: Vec<Row>, test: &[Row]) -> Result<()> {
    let labels = in_order(&labels(&train), 1);
    let group =
        |row: &Row| Some(labels.iter().position(|it| Some(it) == row.label.as_ref())? * 10 / labels.len());
    train.sort_by_cached_key(group);
    let net = taught(&train)?;
    println!("in groups: {}", score(&net, test)?);
    let first: Vec<_> = test.iter().filter(|row| group(row) == Some(0)).cloned().collect();
    println!("  the first group: {}", score(&net, &first)?);
    Ok(())
}

fn upkeep(train: &[Row], test: &[Row]) -> Result<()> {
    let mut net = Ok(Intuition::default());
    let heap = allocation_counter::measure(|| net = taught(train));
    let mut net = net?;
    let [counted, held, peak] =
        [net.status().bytes, heap.bytes_current as u64, heap.bytes_max].map(|it| it >> 20);
    println!(
        "memory: {counted} MiB counted, {held} held, {peak} at the peak; checkpoint {} MiB",
        net.save().len() >> 20
    );
    let began = ThreadTime::now();
    net.consolidate();
    let (took, saved) = (began.elapsed(), net.save().len() >> 20);
    println!("consolidated in {took:.1?}: {}; checkpoint {saved} MiB", score(&net, test)?);
    let began = ThreadTime::now();
    net.forget(Forget::Texts(vec![train[0].text.clone()]))?;
    println!("erased a lesson in {:.1?}: {}", began.elapsed(), score(&net, test)?);

    let mut small = Intuition::default();
    small.configure(holobiont_core::intuition::Settings { memory_mb: 16, ..Default::default() })?;
    let heap = allocation_counter::measure(|| {
        for row in train {
            small.teach(row.query(), row.label.as_deref().unwrap_or_default()).expect("it was taught above");
        }
    });
    let (lessons, peak) = (small.status().lessons, heap.bytes_max >> 20);
    println!("capped at 16 MiB: {lessons} lessons, {peak} MiB at the peak, {}", score(&small, test)?);
    Ok(())
}

fn others(data: &Path, train: &[Row], test: &[Row]) -> Result<()> {
    let few: Vec<_> = train.iter().step_by(10).cloned().collect();
    println!("CLINC150, 10 a label: {}", score(&taught(&in_order(&few, 1))?, test)?);
    let domains: BTreeMap<String, Vec<Text>> =
        serde_json::from_slice(&std::fs::read(data.join("intuition/clinc150_domains.json"))?)?;
    for name in ["banking", "travel"] {
        let within = |rows: &[Row]| -> Vec<_> {
            let belongs = |row: &&Row| row.label.as_ref().is_some_and(|label| domains[name].contains(label));
            in_order(&rows.iter().filter(belongs).cloned().collect::<Vec<_>>(), 1)
        };
        let train = within(train);
        println!("CLINC150, {name}: {}; {}", score(&taught(&train)?, &within(test))?, gate(&train, 0, 0.0)?);
    }
    for name in ["bbh", "mmlu_pro"] {
        let rows = in_order(&read_jsonl::<Row>(&data.join(format!("replay/{name}.jsonl.gz")))?, 1);
        let (train, test) = (&rows[..4000], &rows[4000..6000]);
        println!("{name}: {}; {}", score(&taught(train)?, test)?, gate(train, 0, 0.0)?);
    }

    #[derive(Deserialize)]
    struct Card {
        id: Text,
        examples: Vec<Text>,
    }
    for name in ["hint3-sofmattress", "hint3-powerplay11", "zh-dilemmas"] {
        let folder = data.join(format!("knowledge/cards-{name}"));
        let rows = |Card { id, examples }| {
            examples.into_iter().map(move |text| Row { text, label: Some(id.clone()), ..Row::default() })
        };
        let train: Vec<_> = read_jsonl(&folder.join("cards.jsonl.gz"))?.into_iter().flat_map(rows).collect();
        println!(
            "{name}: {}",
            score(&taught(&in_order(&train, 1))?, &read_jsonl(&folder.join("queries.jsonl.gz"))?)?
        );
    }
    Ok(())
}

fn main() -> Result<()> {
    let args = Args::parse();
    let mut rows: Vec<Row> = read_jsonl(&args.data.join("intuition/clinc150.jsonl.gz"))?;
    if let Some(stem) = &args.embeddings {
        let texts: Vec<_> = rows.iter().map(|row| row.text.clone()).collect();
        let Some(vectors) = embeddings::find(stem, &texts)? else { return Ok(()) };
        rows.iter_mut().zip(vectors).for_each(|(row, vector)| row.embedding = Some(vector));
    }
    let train: Vec<_> =
        rows.iter().filter(|row| row.split == "train" && row.label.is_some()).cloned().collect();
    let test: Vec<_> = rows.into_iter().filter(|row| row.split == "test").collect();
    let streams = || args.orders.iter().map(|&order| in_order(&train, order));

    for protocol in &args.protocols {
        match protocol {
            Protocol::OnePass => streams().try_for_each(|stream| one_pass(&stream, &test))?,
            Protocol::Groups => streams().try_for_each(|stream| groups(stream, &test))?,
            Protocol::Upkeep => upkeep(&in_order(&train, 1), &test)?,
            Protocol::Others => others(&args.data, &train, &test)?,
            Protocol::Gate => {
                for stream in streams() {
                    println!("gate: {}", gate(&stream, 500, 0.0)?);
                    println!("  teacher wrong 10% of the time: {}", gate(&stream, 500, 0.1)?);
                }
                let strangers = test.iter().filter(|row| row.label.is_none());
                let mixed = in_order(&train.iter().chain(strangers).cloned().collect::<Vec<_>>(), 1);
                println!("1,000 rows that fit no label mixed in: {}", gate(&mixed, 500, 0.0)?);
            }
        }
    }
    Ok(())
}
