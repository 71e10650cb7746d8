//! `holobiont cards route`

use anyhow::Result;
use holobiont::Text;
use holobiont::knowledge::{Explanation, Mode, Question, Reason, State};

use super::Deck;
use crate::cli::terminal::{self, label};

/// Shows where a question goes, and why. It calls no model and changes nothing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  holobiont cards route \"Can I get my money back?\" --cards faq.csv")]
pub struct Args {
    /// The question
    #[arg(required = true)]
    text: Vec<String>,
    /// Keeps to the cards of this domain, and those of none
    #[arg(long, value_name = "NAME")]
    domain: Option<String>,
    /// Prints JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    deck: Deck,
}

pub fn run(args: &Args) -> Result<()> {
    let question =
        Question { domain: args.domain.as_deref().map(Text::from), ..(&*args.text.join(" ")).into() };
    let explanation = args.deck.open(&[])?.1.explain(&question)?;
    if args.json {
        return terminal::json(&explanation);
    }
    let Explanation { route, matched, unknown, choices, .. } = explanation;
    let card = route.card.as_deref().map(label).unwrap_or_default();
    let mut lines = vec![match (route.state, route.mode) {
        (State::Accept, Some(Mode::Decline)) => format!("accept: card \"{card}\" declines"),
        (State::Accept, Some(Mode::Context)) => format!("accept: card \"{card}\" is a model's context"),
        (State::Accept, _) => format!("accept: card \"{card}\" answers alone"),
        (State::Defer, _) => format!("defer: a model answers, and sees card \"{card}\""),
        (State::Reject, _) => "reject: no card takes part".to_owned(),
        (State::BlindSpot, _) => "blind spot: no card takes part".to_owned(),
    }];
    let mut add =
        |name: &str, text: String| lines.extend((!text.is_empty()).then(|| format!("  {name:<11}{text}")));
    add("because", because(route.why.reason).to_owned());
    if route.mode.is_some() {
        let threshold = route.why.threshold.map(|threshold| format!(" (threshold {threshold:.3})"));
        add("confidence", format!("{:.3}{}", route.confidence, threshold.unwrap_or_default()));
    }
    let candidates =
        route.why.candidates.iter().map(|found| format!("{} {:.2}", label(&found.card), found.score));
    add("scores", candidates.collect::<Vec<_>>().join(", "));
    for ruled_out in &route.why.excluded {
        add("ruled out", format!("{}, by \"{}\"", label(&ruled_out.card), label(&ruled_out.phrase)));
    }
    add("matched", matched.join(", "));
    add("unknown", unknown.join(", "));
    for (card, words) in &choices {
        add("would tell", format!("{}: {}", label(card), words.join(", ")));
    }
    add("function", route.function.as_deref().unwrap_or_default().to_owned());
    lines.extend(route.answer.map(|answer| format!("\n{answer}")));
    terminal::line(lines.join("\n"))
}

pub fn because(reason: Reason) -> &'static str {
    match reason {
        Reason::Verbatim => "the card has this very question",
        Reason::Established => "answers at this confidence have been right often enough",
        Reason::Excluded => "the card that fits best rules the question out",
        Reason::Ambiguous => "two cards fit about as well",
        Reason::Uncalibrated => "tests and feedback have not yet established the cards' precision",
        Reason::BelowThreshold => "the confidence is below the threshold",
        Reason::LowTrust => "the card or its source has been wrong too often of late",
        Reason::TooLong => "the question is too long to be read whole",
        Reason::NoCandidate => "no card shares a word with the question",
        Reason::WeakMatch => "too little of the question matches",
        Reason::UnknownWords => "several words in a row are on no card",
        Reason::Contradiction => "the question meets conditions by which two cards rule each other out",
        Reason::Uncovered => "feedback said that no card answers such a question",
        _ => "of the rule that --json names",
    }
}
