//! `holobiont cards grow`, and what the owner does with its proposals.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use holobiont::knowledge::{Change, Gap, Knowledge, Proposal, Scan, Standing};
use holobiont::{Task, Text, input};
use serde_json::json;

use super::{Deck, deck_of, growth_file, state_of};
use crate::cli::interrupt::{Interrupted, Interrupts};
use crate::cli::options::{Basics, Options};
use crate::cli::terminal::{self, count, label};

/// Drafts cards for what users asked and no card covered, and exclusions for what cards wrongly took
///
/// Each draft is tried against the tests and feedback. Nothing is kept without --save, and no card changes
/// before `cards approve`.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  holobiont cards grow --config holobiont.toml --state colony.db
  holobiont cards grow cards/ --save --times 1")]
pub struct Args {
    /// The same as --cards
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A file or folder of cards, beside those of the config; may be repeated
    #[arg(long, value_name = "PATH")]
    cards: Vec<PathBuf>,
    /// The state that logged the questions. Left out, it is what `chat` and `mcp` keep for these cards
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    /// Keeps the proposals, so that they can be approved
    #[arg(long)]
    save: bool,
    /// How often a gap must have come up
    #[arg(long, value_name = "N", default_value_t = 2)]
    times: u32,
    /// The most gaps to take up. Each costs one call; at 0, they are only listed
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: usize,
    /// The model that drafts. Left out, it is the first
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Prints JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    basics: Basics,
}

pub async fn run(args: Args) -> Result<()> {
    let mut options = Options::from(args.basics.clone());
    options.cards = [&args.paths[..], &args.cards].concat();
    let settings = options.settings()?;
    let state = state_of(&settings, args.state.as_deref());
    let file = args.save.then(|| growth_file(&settings)).transpose()?;
    let mut deck = deck_of(&settings, state.as_deref())?;
    let mut scan = deck.scan(args.times);
    let gaps: Vec<_> = scan.gaps.drain(..args.limit.min(scan.gaps.len())).collect();

    options.state.clone_from(&state);
    let (replies, stopped) = draft(&gaps, &options, args.model.as_deref()).await?;
    if let Some(file) = &file {
        // The owner may have decided on a proposal while the model wrote.
        deck.set_growth(input::read_growth(file)?);
    }
    let proposals = gaps.iter().zip(&replies).map(|(gap, reply)| deck.propose(gap, reply, args.save));
    let proposals = proposals.collect::<Result<Vec<_>, _>>()?;
    let file = file.filter(|_| !proposals.is_empty());
    file.iter().try_for_each(|file| input::write_growth(file, deck.growth()))?;
    match args.json {
        true => terminal::json(&json!({"proposals": proposals, "left": scan}))?,
        false => print(&proposals, &scan, file.as_deref(), args.times)?,
    }
    if state.is_none() {
        terminal::note("note: blind spots are logged in a state; name yours with --state");
    }
    stopped.map_or(Ok(()), Err)
}

/// A reply for each gap until something stops the drafting, and what that was. What was paid for is not lost.
async fn draft(
    gaps: &[Gap],
    options: &Options,
    model: Option<&str>,
) -> Result<(Vec<String>, Option<anyhow::Error>)> {
    if gaps.iter().all(|gap| gap.prompt.is_none()) {
        return Ok((vec![String::new(); gaps.len()], None));
    }
    let mut setup = options.prepare()?;
    let model = model.map_or_else(|| setup.settings.colony.models[0].name.clone(), Text::from);
    let task = |prompt: &str| Task {
        allow: Some(vec![model.clone()]),
        knowledge: Some(false),
        ..Task::new(prompt).of_type("card-drafting").by("solo")
    };
    setup.trial.validate(&task("any")).context("--model")?;
    let colony = setup.start(options.state.as_deref()).await?;
    setup.fetch().await?;
    let (mut replies, mut interrupts) = (Vec::new(), Interrupts::listen()?);
    let drafted = async {
        for gap in gaps {
            let Some(prompt) = &gap.prompt else {
                replies.push(String::new());
                continue;
            };
            terminal::note(format_args!("Drafting for \"{}\"…", label(&gap.questions[0].question)));
            let outcome = tokio::select! {
                outcome = colony.run(task(prompt)) => outcome?,
                () = interrupts.next() => bail!(Interrupted("Stopped.".into())),
            };
            match (outcome.answer, outcome.stopped) {
                (_, Some(error)) if !error.code.is_final() => bail!(error),
                (None, Some(error)) => bail!(error),
                (answer, _) => replies.push(answer.as_deref().unwrap_or_default().to_owned()),
            }
        }
        Ok(())
    };
    let stopped = drafted.await.err();
    Ok((replies, stopped.or(colony.shutdown().await.err().map(Into::into))))
}

fn print(proposals: &[Proposal], left: &Scan, file: Option<&Path>, times: u32) -> Result<()> {
    proposals.iter().try_for_each(|proposal| terminal::line(describe(proposal)))?;
    let mut lines: Vec<_> = left.manual.iter().map(|finding| format!("For you to mend: {finding}")).collect();
    for gap in &left.gaps {
        let asked: u32 = gap.questions.iter().chain(&gap.held_out).map(|spot| spot.count).sum();
        lines.push(format!(
            "Past --limit: \"{}\", {}",
            label(&gap.questions[0].question),
            count(asked, "time")
        ));
    }
    lines.extend(
        (left.handled > 0)
            .then(|| format!("Skipped {} with a proposal already.", count(left.handled, "gap"))),
    );
    lines.extend((left.rare > 0).then(|| {
        format!(
            "Skipped {} that came up less than {}; see --times.",
            count(left.rare, "gap"),
            count(times, "time")
        )
    }));
    lines.push(match file {
        Some(file) => format!("Kept in {}. Read each, then: holobiont cards approve NUMBER", file.display()),
        None if proposals.is_empty() => "Nothing was drafted.".to_owned(),
        None => "This was a dry run. Add --save to keep proposals for approval.".to_owned(),
    });
    terminal::line(lines.join("\n"))
}

/// All that approving it would put on a card, unabridged.
fn describe(Proposal { number, status, change, card, tried, faults, .. }: &Proposal) -> String {
    let what = match change {
        Change::NewCard => "new card",
        Change::Examples => "more examples for card",
        Change::Exclusion => "an exclusion for card",
    };
    let number = if *number == 0 { String::new() } else { format!("{number}. ") };
    let mut lines = vec![format!("{number}{what} \"{}\" ({status})", card.id)];
    let mut add =
        |name: &str, text: &str| lines.push(format!("  {name:<9}{}", text.replace('\n', "\n           ")));
    [&card.title].iter().filter(|title| !title.is_empty()).for_each(|title| add("title", title));
    card.when.iter().for_each(|text| add("when", text));
    card.not_when.iter().for_each(|text| add("not when", text));
    card.tests.iter().for_each(|test| add("test", &test.question));
    if *change == Change::NewCard && (*status != Standing::Failed || !card.answer.is_empty()) {
        let is_draft = *status != Standing::Approved;
        match card.answer.is_empty() {
            true => add("answer", "none: the model does not know; give yours with --answer"),
            false => add(if is_draft { "guess" } else { "answer" }, &card.answer),
        }
    }
    faults.iter().for_each(|fault| add("fault", fault));
    if faults.is_empty() {
        add("trial", &format!("breaks none of {}", count(tried, "other question")));
    }
    lines.join("\n") + "\n"
}

pub fn list(deck: &Deck, as_json: bool) -> Result<()> {
    let growth = input::read_growth(&growth_file(&deck.settings(&[])?)?)?;
    match growth.proposals() {
        all if as_json => terminal::json(&all),
        [] => terminal::line("There are no proposals; `holobiont cards grow --save` makes some."),
        all => all.iter().try_for_each(|proposal| terminal::line(describe(proposal))),
    }
}

#[derive(clap::Args)]
pub struct Which {
    /// As `cards proposals` lists it
    number: u32,
    #[command(flatten)]
    deck: Deck,
}

impl Which {
    pub fn decide(&self, act: impl FnOnce(&mut Knowledge, u32) -> holobiont::Result<Proposal>) -> Result<()> {
        let (settings, mut deck) = self.deck.open(&[])?;
        let file = growth_file(&settings)?;
        ensure!(file.exists(), "there are no proposals in {}", file.display());
        let proposal = act(&mut deck, self.number)?;
        input::write_growth(&file, deck.growth())?;
        terminal::print(describe(&proposal))
    }
}
