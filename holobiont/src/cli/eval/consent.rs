//! Says what a measurement may cost, and asks before money is spent.

use std::io::{self, IsTerminal};

use anyhow::{Result, bail, ensure};
use holobiont::Model;
use holobiont::core::eval::Ceiling;
use holobiont::settings::Settings;

use crate::cli::terminal;

/// Prints the ceiling, and tells whether money is at stake.
pub fn announce(settings: &Settings, ceiling: Ceiling) -> bool {
    let Ceiling { calls, tokens, cost } = ceiling.within(&settings.colony.budget);
    let (calls, dollars) = (terminal::count(calls, "call"), terminal::cost(cost, true));
    let is_free = |model: &Model| model.input_price == Some(0.0) && model.output_price == Some(0.0);
    let mut billed = settings.colony.models.iter().filter(|it| settings.is_remote(&it.name) && !is_free(it));
    let is_at_stake = billed.clone().next().is_some();
    let money = match billed.find(|model| model.input_price.is_none()) {
        Some(model) => format!("Model {:?} has no price, so the cost is unknown", model.name),
        None if is_at_stake => format!("That may cost up to {dollars}"),
        None => "The models cost nothing".to_owned(),
    };
    terminal::note(format_args!(
        "At most {calls} and {tokens} tokens, if every reply is as long as it may be. {money}."
    ));
    is_at_stake
}

/// Goes on only if the user agrees to spend money.
pub fn ask() -> Result<()> {
    if !io::stdin().is_terminal() {
        bail!("nothing was spent; add --yes to go ahead, and --budget for a lower cap");
    }
    eprint!("Go ahead? [y/N] ");
    let mut reply = String::new();
    io::stdin().read_line(&mut reply)?;
    ensure!(matches!(&*reply.trim().to_lowercase(), "y" | "yes"), "nothing was spent");
    Ok(())
}
