//! `holobiont cards check`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use holobiont::input::CardFiles;
use holobiont::knowledge::{DeckReport, FunctionResult, Grade, Knowledge};

use super::Deck;
use crate::cli::function::Functions;
use crate::cli::terminal::{self, count, label};

/// Looks for conflicts and faulty exclusions, and runs each card's tests, with its function if it has one
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  holobiont cards check faq.csv\n  holobiont cards check --config holobiont.toml"
)]
pub struct Args {
    /// The same as --cards
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Prints JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    deck: Deck,
}

pub async fn run(args: Args) -> Result<()> {
    let (settings, deck) = args.deck.open(&args.paths)?;
    let (functions, mut results) = (Functions::of(&settings), Vec::new());
    for call in deck.function_tests() {
        let result = functions.call(&call).await.map_err(|error| format!("{error:#}"));
        results.push(FunctionResult::new(call, result));
    }
    let report = deck.check_given(&results);
    for (card, name) in deck.cards().filter_map(|card| Some((card, card.function.as_ref()?))) {
        if !settings.library.functions.contains_key(name) && card.tests.iter().all(|test| test.excluded) {
            terminal::note(format_args!(
                "warning: card {:?}: the config's `functions` has no {name:?}",
                card.id
            ));
        }
    }
    match args.json {
        true => terminal::json(&report)?,
        false => print(&report, &deck, &settings.library.card_files)?,
    }
    let failed = report.findings.iter().filter(|finding| finding.grade == Grade::Fail).count();
    ensure!(failed == 0, "the check found {}", count(failed, "fault"));
    Ok(())
}

fn print(report: &DeckReport, deck: &Knowledge, files: &[PathBuf]) -> Result<()> {
    let places = CardFiles::read(if report.findings.is_empty() { &[] } else { files })?.places;
    for finding in &report.findings {
        let place = places.get(&finding.card).map(|place| format!("{place}: ")).unwrap_or_default();
        let grade = if finding.grade == Grade::Fail { "fail" } else { "revise" };
        terminal::line(format_args!(
            "{place}{grade}: card \"{}\": {}",
            label(&finding.card),
            finding.message
        ))?;
    }
    let (cards, synonyms) = (count(deck.len(), "card"), count(deck.settings().synonyms.len(), "synonym"));
    terminal::line(format_args!(
        "{cards}, {synonyms}; {} of {} passed.",
        report.passed,
        count(report.tests, "test")
    ))?;
    terminal::line(match report.calibration.threshold {
        _ if deck.settings().precision == 0.0 => {
            "The gate is off: every related card answers alone.".to_owned()
        }
        Some(threshold) => {
            let (right, answered) = (report.calibration.right, report.calibration.answered);
            format!(
                "Cards answer alone from a confidence of {threshold:.3}: {right} of {answered} such trials were right."
            )
        }
        None => "Until tests or feedback establish their precision, cards answer alone only word for word."
            .to_owned(),
    })
}
