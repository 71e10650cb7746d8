//! `holobiont chat`

mod commands;
mod memory;

use std::io::{self, IsTerminal};
use std::ops::ControlFlow;

use anyhow::{Context, Result, bail, ensure};
use holobiont::{Colony, Message, Outcome, Task, Text};
use tokio::sync::mpsc;

use super::asker::Asker;
use super::check::Check;
use super::interrupt::{Interrupted, Interrupts};
use super::options::{Options, Setup};
use super::{ask, state, terminal};

/// Whom a persona talks to when no user is named.
pub const USUAL_USER: &str = "me";

/// Holds a conversation, and learns from your ratings and labels
///
/// What it learns and remembers is kept in --state, or else in your data folder.
#[derive(clap::Args)]
#[command(after_help = format!("Examples:\n  holobiont chat --config holobiont.toml\n  holobiont chat --cards cards/ --persona mira.md --user ana\n\n{}", commands::HELP))]
pub struct Args {
    /// A system prompt
    #[arg(long, value_name = "TEXT")]
    system: Option<String>,
    #[command(flatten)]
    asker: Asker,
    #[command(flatten)]
    options: Options,
}

struct Chat {
    setup: Setup,
    colony: Colony,
    /// What every turn has: the system prompt, the user and the persona.
    asker: Task,
    conversation: Conversation,
}

struct Conversation {
    /// Keeps its turns on one model.
    key: Text,
    turns: Vec<Message>,
    /// The latest message that was answered, and its result.
    last: Option<(Text, Outcome)>,
}

impl Conversation {
    fn new() -> Self {
        Self { key: format!("chat-{:x}", fastrand::u64(..)).into(), turns: Vec::new(), last: None }
    }
}

pub async fn run(args: Args) -> Result<()> {
    let mut setup = args.options.prepare()?;
    let mut asker = Task { system: args.system.map(Text::from), ..args.asker.task(&mut setup)? };
    if asker.persona.is_some() {
        asker.user.get_or_insert(USUAL_USER.into());
    }
    let state = args.options.state.map_or_else(|| state::usual(&setup.settings), Ok)?;
    let colony = setup.start(Some(&state)).await?;
    setup.fetch().await?;
    terminal::note(format_args!(
        "Learning in {}. /help lists the commands; Ctrl-D ends.",
        state::name(&state)
    ));
    let mut chat = Chat { setup, colony, asker, conversation: Conversation::new() };
    let ended = chat.converse().await;
    let closed = chat.colony.shutdown().await;
    ended.and(closed.map_err(Into::into))
}

/// Standard input, from a thread of its own, since a read cannot be interrupted.
fn lines() -> mpsc::Receiver<io::Result<String>> {
    let (sender, receiver) = mpsc::channel(1);
    std::thread::spawn(move || io::stdin().lines().try_for_each(|line| sender.blocking_send(line)));
    receiver
}

impl Chat {
    async fn converse(&mut self) -> Result<()> {
        let (mut lines, is_typed, mut failures) = (lines(), io::stdin().is_terminal(), 0);
        loop {
            if is_typed {
                terminal::print("\n> ")?;
            }
            // Listening afresh forgets a Ctrl-C that stopped the last answer.
            let mut interrupts = Interrupts::listen()?;
            let line = tokio::select! {
                line = lines.recv() => line.transpose().context("standard input")?,
                () = interrupts.next() => bail!(Interrupted(String::new())),
            };
            let done = match line.as_deref().map(str::trim) {
                None => break,
                Some("") => continue,
                Some(line) => match commands::parse(line) {
                    Some((name, rest)) => self.obey(name, rest).await,
                    None => self.answer(line.into()).await.map(ControlFlow::Continue),
                },
            };
            match done {
                Ok(ControlFlow::Break(())) => break,
                Ok(ControlFlow::Continue(())) => {}
                Err(error) if error.is::<Interrupted>() && !is_typed => return Err(error),
                Err(error) if error.is::<Interrupted>() => terminal::note(error),
                Err(error) => {
                    failures += 1;
                    terminal::note(format_args!("error: {error:#}"));
                }
            }
        }
        ensure!(is_typed || failures == 0, "{} failed", terminal::count(failures, "line"));
        Ok(())
    }

    async fn answer(&mut self, text: Text) -> Result<()> {
        let Self { setup, colony, asker, conversation } = self;
        let task = setup.complete(&Task {
            text: text.clone(),
            messages: conversation.turns.clone(),
            conversation: Some(conversation.key.clone()),
            stream: setup.check.is_none(),
            ..asker.clone()
        });
        let turn = (conversation.turns.len() / 2 + 1).to_string();
        let run = colony.run(Check::job(setup.check.as_ref(), turn.into(), task));
        let outcome = ask::follow(run.into(), false).await?;
        let ending = ask::ending(&outcome);
        if let Some(answer) = outcome.answer.clone().filter(|answer| !answer.trim().is_empty()) {
            let footer = ask::footer(&outcome, colony.status().await?.priced, false);
            terminal::note(format_args!("[{}: {footer}]", terminal::label(&outcome.task_type)));
            conversation.turns.extend([Message::user(text.clone()), Message::assistant(answer)]);
            conversation.last = Some((text, outcome));
        }
        ending
    }
}
