//! The runner for Rust: `speed blocking|async|floor`. `bench/speed/contenders.py` describes what it is told.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::hint::black_box;
use std::io::stdin;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{env, fs};

use anyhow::{Context, Result};
use cpu_time::ProcessTime;
use holobiont_core::competition::{FixedRouter, Goal, Query, Router, Routing};
use holobiont_core::eval::{self, CompareSettings};
use holobiont_core::intuition::Intuition;
use holobiont_core::knowledge::{Card, Cue, Knowledge, Memory, Note};
use holobiont_core::pheromone::{Bus, Exponents, Fixed, Matrix, reward};
use holobiont_core::trace::Event;
use holobiont_core::{Colony, Config, Failure, Host, Reply, Request, Rng, Task, Text};

const REPLY_BYTES: usize = 1024;
const DIGITS: usize = 9;
const QUALITY: [f64; 5] = [0.2, 0.4, 0.6, 0.7, 0.5];

static CALLS: AtomicUsize = AtomicUsize::new(0);
static READ: AtomicUsize = AtomicUsize::new(0);

/// Does an action so many times, and returns the number of results.
type Act = Box<dyn FnMut(&str, usize) -> Result<usize>>;
/// The actions on offer, and what does them.
type Prepared = Option<(&'static str, Act)>;

struct Job(BTreeMap<String, Vec<Text>>);

impl Job {
    fn read(path: &str) -> Result<Self> {
        let mut fields = BTreeMap::<_, Vec<_>>::new();
        for (name, value) in fs::read_to_string(path)?.lines().filter_map(|line| line.split_once('\t')) {
            fields.entry(name.to_owned()).or_default().push(value.into());
        }
        Ok(Self(fields))
    }

    fn all(&self, name: &str) -> Vec<Text> {
        self.0.get(name).cloned().unwrap_or_default()
    }

    fn one(&self, name: &str) -> Option<&str> {
        Some(&self.0.get(name)?[0])
    }

    fn config<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        Ok(serde_json::from_str(self.one("config").context("there is no config")?)?)
    }

    /// The task for each turn.
    fn tasks(&self) -> Result<impl Fn(usize) -> Task + use<>> {
        let (texts, check) = (self.all("text"), self.one("check").is_some());
        let tasks: Vec<Task> =
            self.all("options").iter().map(|json| serde_json::from_str(json)).collect::<Result<_, _>>()?;
        Ok(move |turn: usize| Task {
            text: texts[turn % texts.len()].clone(),
            check,
            ..tasks[turn % tasks.len()].clone()
        })
    }
}

/// Answers at once with fresh bytes.
fn fake(prompt: &str) -> Text {
    static FILLER: LazyLock<String> =
        LazyLock::new(|| "lorem ipsum ".chars().cycle().take(REPLY_BYTES - DIGITS).collect());
    thread_local!(static PAGE: RefCell<String> = const { RefCell::new(String::new()) });
    READ.fetch_add(prompt.len(), Relaxed);
    let mut number = CALLS.fetch_add(1, Relaxed);
    PAGE.with_borrow_mut(|page| {
        page.clear();
        for _ in 0..DIGITS {
            page.push(char::from(b'0' + (number % 10) as u8));
            number /= 10;
        }
        page.push_str(&FILLER);
        page.as_str().into()
    })
}

fn answer(request: &Request) -> Result<Reply, Failure> {
    Ok(fake(request.messages.last().map_or("", |last| &last.content)).into())
}

/// Makes an [`Act`] of one operation, which is told its action and its turn.
fn each(
    offered: &'static str,
    mut act: impl FnMut(&str, usize) -> Result<usize> + 'static,
) -> Result<Prepared> {
    let mut turns = 0..;
    let repeat = move |action: &str, count| turns.by_ref().take(count).map(|turn| act(action, turn)).sum();
    Ok(Some((offered, Box::new(repeat))))
}

fn one(made: impl Sized) -> usize {
    black_box(made);
    1
}

/// The 7-call task by hand.
fn floor(job: &Job) -> Result<Prepared> {
    let question = job.all("text").remove(0);
    each("use", move |_, _| {
        let prompt = |drafts: &[Text; 3]| [&*question, &drafts[0], &drafts[1], &drafts[2]].join("\n");
        let drafts = [(); 3].map(|()| fake(&question));
        let revisions = [(); 3].map(|()| fake(&prompt(&drafts)));
        Ok(one(fake(&prompt(&revisions))))
    })
}

#[derive(Default)]
struct Instant {
    events: usize,
}

impl Host for Instant {
    fn call(&mut self, request: &Request) -> Result<Reply, Failure> {
        answer(request)
    }

    fn check(&mut self, answer: &str) -> Result<f64, String> {
        Ok(f64::from(!answer.is_empty()))
    }

    fn event(&mut self, _: Event) {
        self.events += 1;
    }
}

fn colony(job: &Job) -> Result<Prepared> {
    let (config, task): (Config, _) = (job.config()?, job.tasks()?);
    let mut colony = Colony::new(config.clone(), 1)?;
    colony.listen(job.one("listen").is_some());
    each("use reload report", move |action, turn| {
        let mut host = Instant::default();
        Ok(match action {
            "use" => usize::from(colony.run_on(task(turn), &mut host)?.answer.is_some()) + host.events,
            "reload" => one(Colony::load(config.clone(), 2, &colony.save())?),
            _ => colony.report().types.len(),
        })
    })
}

/// On one thread, where each call and check is a tokio task.
#[cfg(feature = "native")]
fn colony_on_tokio(job: &Job) -> Result<Prepared> {
    let (config, task): (Config, _) = (job.config()?, job.tasks()?);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let instant = holobiont::Provider::from_fn(|request| std::future::ready(answer(&request)));
    let mut builder = holobiont::Colony::builder(config.clone());
    for model in config.models {
        builder = builder.provider(model.name, instant.clone());
    }
    if job.one("check").is_some() {
        builder = builder.check(|_, answer| async move { Ok(f64::from(!answer.is_empty())) });
    }
    if let Some(path) = job.one("state") {
        builder = builder.state(path);
    }
    let colony = runtime.block_on(builder.build())?;
    let results = std::sync::Arc::new(AtomicUsize::new(0));
    if job.one("listen").is_some() {
        let (mut events, results) = (runtime.block_on(async { colony.events() }), results.clone());
        runtime.spawn(async move {
            while events.next().await.is_some() {
                results.fetch_add(1, Relaxed);
            }
        });
    }
    let (at_once, mut turns) = (job.one("at_once").map_or(Ok(1), str::parse)?, 0..);
    let run = move |_: &str, count: usize| {
        runtime.block_on(async {
            for _ in 0..count / at_once {
                let runs: Vec<_> = turns.by_ref().take(at_once).map(|turn| colony.run(task(turn))).collect();
                for run in runs {
                    results.fetch_add(usize::from(run.await?.answer.is_some()), Relaxed);
                }
            }
            Ok(results.swap(0, Relaxed))
        })
    };
    Ok(Some(("use", Box::new(run))))
}

fn router(job: &Job) -> Result<Prepared> {
    let arms = job.config::<Vec<String>>()?.iter().map(|name| name.as_str().into()).collect();
    let (mut router, texts, types) =
        (Router::new(arms, Routing::default(), 0, 1)?, job.all("text"), job.all("options"));
    each("use", move |_, turn| {
        let (task_type, text) = (&*types[turn % types.len()], &*texts[turn % texts.len()]);
        let choice = router.choose(&Query { task_type, text, ..Query::default() })?;
        let quality = QUALITY[choice.arm.parse::<usize>()? % QUALITY.len()];
        Ok(router.feedback(choice.id, quality, Some(0.002), None)?.into())
    })
}

/// Five arms and four types.
fn fixed_router() -> Result<Prepared> {
    let (mut router, mut rng) = (FixedRouter::<5, 4>::new(Goal::weighted(0.3), 0)?, Rng::new(0));
    each("use", move |_, turn| {
        let pick = router.choose(turn % 4)?;
        let quality = f32::from(rng.unit() < QUALITY[pick.arm()]);
        Ok(one(router.feedback(pick, quality, 1.0 + rng.unit() as f32, None)?))
    })
}

/// Five species and four types.
fn algorithm_1() -> Result<Prepared> {
    let (mut trails, mut bus) = (Matrix::<Fixed<20>>::new(5, 0.1)?, Bus::<Fixed<5>>::new(0.1)?);
    for _ in 0..4 {
        trails.push_row(&[0.3, 0.3, 0.1, 0.3, 0.1])?;
    }
    let mut rng = Rng::new(0);
    each("use", move |_, _| {
        let (row, eta) = (rng.below(4), black_box([1.0, 1.0, 0.5, 1.0, 0.5]));
        let winner = bus.compete(trails.row(row)?, &eta, black_box(Exponents::default()), &mut rng)?;
        Ok(one(trails.reinforce(row, winner.column, reward(rng.unit(), winner.tie(), 0.3)?)))
    })
}

fn stage<T: 'static>(
    job: &Job,
    build: impl Fn() -> Result<T> + 'static,
    ask: fn(&mut T, &str) -> Result<usize>,
    reload: fn(&T) -> holobiont_core::Result<T>,
) -> Result<Prepared> {
    let (mut made, texts) = (build()?, job.all("text"));
    each("use build reload", move |action, turn| match action {
        "use" => ask(&mut made, &texts[turn % texts.len()]),
        "build" => build().map(one),
        _ => Ok(one(reload(&made)?)),
    })
}

fn intuition(job: &Job) -> Result<Prepared> {
    let (stored, labels) = (job.all("stored"), job.all("label"));
    let build = move || {
        let mut network = Intuition::new(Default::default())?;
        stored.iter().zip(&labels).try_for_each(|(text, label)| network.teach(&**text, label))?;
        Ok(network)
    };
    let guess = |network: &mut Intuition, text: &str| Ok(network.guess(text)?.label.iter().count());
    stage(job, build, guess, |network| Intuition::load(&network.save()))
}

fn cards(job: &Job) -> Result<Prepared> {
    let cards: Vec<Card> = job.config()?;
    let route = |deck: &mut Knowledge, text: &str| Ok(deck.route(text)?.card.iter().count());
    stage(job, move || Ok(Knowledge::new(cards.clone())?), route, |deck| Knowledge::load(&deck.save()))
}

fn memory(job: &Job) -> Result<Prepared> {
    let (stored, episodes) = (job.all("stored"), job.all("label"));
    let build = move || {
        let mut memory = Memory::new();
        for (text, episode) in stored.iter().zip(&episodes) {
            memory.remember(0, Note { episode: Some(episode.clone()), ..Note::from(&**text) })?;
        }
        Ok(memory)
    };
    let recall = |memory: &mut Memory, text: &str| Ok(memory.recall(0, Cue { k: 10, ..text.into() })?.len());
    stage(job, build, recall, |memory| Memory::load(&memory.save()))
}

fn compare(job: &Job) -> Result<Prepared> {
    let outcomes = holobiont_files::outcomes::parse("outcomes", job.one("config").unwrap_or_default())?;
    let settings = CompareSettings { seeds: Some(2), ..CompareSettings::default() };
    each("compare", move |_, _| Ok(eval::compare(&outcomes, &settings)?.contenders.len()))
}

fn prepare(mode: &str, job: &Job) -> Result<Prepared> {
    match (mode, job.one("subject").unwrap_or_default()) {
        ("floor", _) => floor(job),
        #[cfg(feature = "native")]
        ("async", "colony") => colony_on_tokio(job),
        ("blocking", "colony") if job.one("at_once").or(job.one("state")).is_none() => colony(job),
        ("blocking", "router") => router(job),
        ("blocking", "fixed") => fixed_router(),
        ("blocking", "algorithm_1") => algorithm_1(),
        ("blocking", "intuition") => intuition(job),
        ("blocking", "cards") => cards(job),
        ("blocking", "memory") => memory(job),
        ("blocking", "compare") => compare(job),
        _ => Ok(None),
    }
}

fn main() -> Result<()> {
    let (mode, mut prepared) = (env::args().nth(1).context("name blocking, async or floor")?, None);
    let clock = || ProcessTime::now().as_duration().as_secs_f64();
    for order in stdin().lines() {
        match order?.split_once(' ').context("an order is two words")? {
            ("open", path) => {
                drop(prepared.take());
                prepared = prepare(&mode, &Job::read(path)?)?;
                println!("{}", prepared.as_ref().map_or("", |(offered, _)| offered));
            }
            (action, count) => {
                let (_, act) = prepared.as_mut().context("no job is open")?;
                let (start, calls, read) = (clock(), CALLS.load(Relaxed), READ.load(Relaxed));
                let results = act(action, count.parse()?)?;
                let (end, calls, read) = (clock(), CALLS.load(Relaxed) - calls, READ.load(Relaxed) - read);
                println!("{start} {end} {calls} {read} {results}");
            }
        }
    }
    Ok(())
}
