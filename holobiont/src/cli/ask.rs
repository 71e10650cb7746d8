//! `holobiont ask`

use std::io::{self, IsTerminal, Read};

use anyhow::{Context, Result, bail, ensure};
use holobiont::knowledge::{Action, Support};
use holobiont::{Answer, Code, Outcome, Piece, Task, Text, limits};

use super::asker::Asker;
use super::cards::because;
use super::check::Check;
use super::interrupt::{Interrupted, Interrupts};
use super::options::Options;
use super::terminal;

/// Answers one task
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  holobiont ask \"What is the capital of Peru?\"
  holobiont ask \"What is 17 + 25?\" --type math --expected 42 --state colony.db --why
  git diff | holobiont ask --system \"Review this change.\" --species sso --config holobiont.toml")]
pub struct Args {
    /// The task. Left out, it is read from standard input
    text: Vec<String>,
    /// The kind of task; the colony learns for each kind
    #[arg(long = "type", short, value_name = "NAME")]
    task_type: Option<String>,
    /// The right answer, to score the result by. No model sees it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    expected: Option<String>,
    /// A system prompt
    #[arg(long, value_name = "TEXT")]
    system: Option<String>,
    /// Keeps to the cards of this domain, and those of none
    #[arg(long, value_name = "NAME")]
    domain: Option<String>,
    #[command(flatten)]
    asker: Asker,
    /// Prints the whole result as one line of JSON
    #[arg(long)]
    json: bool,
    /// Prints the answer as it comes, as it does by itself on a terminal
    #[arg(long, conflicts_with = "json")]
    stream: bool,
    /// Says why this species and model were chosen
    #[arg(long)]
    why: bool,
    #[command(flatten)]
    options: Options,
}

pub async fn run(args: Args) -> Result<()> {
    let mut setup = args.options.prepare()?;
    let asker = args.asker.task(&mut setup)?;
    let task = setup.complete(&Task {
        task_type: args.task_type.as_deref().map(Text::from),
        expected: args.expected.as_deref().map(Text::from),
        system: args.system.as_deref().map(Text::from),
        // A check may turn an answer down, which is too late once it has been read.
        stream: args.stream || io::stdout().is_terminal() && !args.json && setup.check.is_none(),
        domain: args.domain.as_deref().map(Text::from),
        text: text(&args.text)?.into(),
        ..asker
    });
    setup.trial.validate(&task)?;
    args.options.require_state_for(&setup.settings.colony.budget)?;
    let colony = setup.start(args.options.state.as_deref()).await?;
    setup.fetch().await?;

    let answer = colony.run(Check::job(setup.check.as_ref(), "1".into(), task));
    let outcome = follow(answer.into(), args.json).await;
    let priced = colony.status().await.map(|status| status.priced);
    let closed = colony.shutdown().await;
    let outcome = outcome?;
    if args.why {
        terminal::note(why(&outcome));
    }
    if !args.json && outcome.answer.is_some() {
        terminal::note(format_args!("[{}]", footer(&outcome, priced?, args.options.state.is_some())));
    }
    ending(&outcome)?;
    let doubts = outcome.knowledge.iter().filter(|_| !args.json).flat_map(|it| it.warnings.clone());
    let warnings = doubts.chain(setup.watch.silences().into_iter().map(|silence| silence.to_string()));
    for warning in warnings.chain(setup.check.and_then(|check| check.suspicion())) {
        terminal::note(format_args!("warning: {warning}"));
    }
    Ok(closed?)
}

/// Fails if the task was stopped.
pub fn ending(outcome: &Outcome) -> Result<()> {
    match outcome.stopped.clone() {
        Some(error) if error.code == Code::Cancelled => bail!(Interrupted("Stopped.".into())),
        Some(error) => bail!(error),
        None => Ok(()),
    }
}

fn text(words: &[String]) -> Result<String> {
    if !words.is_empty() && words != ["-"] {
        return Ok(words.join(" "));
    }
    ensure!(
        !words.is_empty() || !io::stdin().is_terminal(),
        "there is no task; try: holobiont ask \"What is the capital of Peru?\""
    );
    let mut bytes = Vec::new();
    io::stdin().take(limits::TASK_BYTES as u64 + 1).read_to_end(&mut bytes).context("standard input")?;
    ensure!(
        bytes.len() <= limits::TASK_BYTES,
        "standard input is over the limit of {} bytes",
        limits::TASK_BYTES
    );
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!malformed, "standard input is not UTF-8 text");
    Ok(text.trim_end().to_owned())
}

/// Prints the answer as it comes, or at the end, and returns the outcome.
pub async fn follow(mut answer: Answer, as_json: bool) -> Result<Outcome> {
    let mut interrupts = Interrupts::listen()?;
    let mut last_piece = None;
    let outcome = loop {
        tokio::select! {
            () = interrupts.next() => answer.cancel(),
            piece = answer.next() => match piece.context("the task ended without a result")?? {
                Piece::Text(text) => terminal::print(last_piece.insert(text))?,
                Piece::Discard => terminal::note("\n[the stream broke and starts again]"),
                Piece::Done(outcome) => break *outcome,
            },
        }
    };
    if as_json {
        terminal::json(&outcome)?;
        return Ok(outcome);
    }
    if let (None, Some(whole)) = (&last_piece, &outcome.answer) {
        terminal::print(last_piece.insert(whole.clone()))?;
    }
    if last_piece.is_some_and(|text| !text.ends_with('\n')) {
        terminal::line("")?;
    }
    Ok(outcome)
}

/// The grounds for who answered, and for the part that the cards took.
pub fn why(outcome: &Outcome) -> String {
    let Some((grounding, why)) = outcome.knowledge.as_ref().and_then(|it| Some((it, it.why.as_ref()?)))
    else {
        return outcome.why.to_string();
    };
    let shown: Vec<_> = grounding.cards.iter().map(|card| terminal::label(card)).collect();
    let shown =
        if shown.is_empty() { String::new() } else { format!(" The model saw: {}.", shown.join(", ")) };
    format!("{}\nCards: {}.{shown}", outcome.why, because(why.reason))
}

pub fn footer(outcome: &Outcome, priced: bool, takes_feedback: bool) -> String {
    let tokens = outcome.input_tokens + outcome.output_tokens;
    let grounding = outcome.knowledge.as_deref().cloned().unwrap_or_default();
    let author = match (grounding.action, &grounding.card) {
        (Action::Answered, Some(card)) => format!("card \"{}\"", terminal::label(card)),
        (Action::Declined, _) => "declined".to_owned(),
        _ => outcome.swarm.to_string(),
    };
    let mut facts = vec![author, terminal::count(outcome.calls, "call"), terminal::count(tokens, "token")];
    facts.extend(priced.then(|| terminal::cost(outcome.cost, true)));
    facts.extend(grounding.support.filter(|_| outcome.model.is_some()).map(|support| {
        String::from(match support {
            Support::Anchored => "anchored in the cards",
            Support::Partial => "partly anchored in the cards",
            Support::Unverified => "unverified",
        })
    }));
    facts.extend((!grounding.memories.is_empty()).then(|| format!("{} recalled", grounding.memories.len())));
    facts.extend(outcome.quality.map(|quality| format!("quality {quality:.2}")));
    facts.extend(takes_feedback.then(|| format!("id {}", outcome.id)));
    facts.join(", ")
}
