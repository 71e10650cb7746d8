//! The lines of a chat that begin with a slash.

use std::ops::ControlFlow;

use anyhow::{Context, Result, bail, ensure};
use holobiont::intuition::{Contemplation, Forget, Verdict};
use holobiont::{Outcome, Text};

use super::{Chat, Conversation};
use crate::cli::ask;
use crate::cli::terminal::{self, count, label};

pub const HELP: &str = "\
Commands:
  /rate good|bad|0.7           scores the last answer
  /label TYPE                  corrects the type of your last message
  /why                         explains who gave the last answer
  /teach TYPE: TEXT            teaches the type of a text
  /contemplate [TEXT]          labels a text, or your last message, asking the teacher if unsure
  /metacontemplate [TEXT]      the same in up to 3 rounds, each taking up the one before
  /consolidate                 rehearses the lessons and makes them lasting
  /forget [TEXT]               erases the lesson on a text, or on your last message
  /forget type TYPE            erases a type's lessons; /forget everything erases all lessons
  /card ID|none                names the card that answers your last message
  /remember TEXT               keeps a fact about you
  /recall TEXT, /memories      finds your memories on a text; lists them all
  /forget memory ID            erases a memory; /forget me erases all that is kept of you
  /status                      shows what has been learned and spent
  /new                         starts another conversation
  /quit                        ends";

const DEPTH: u32 = 3;

/// A command's name and the rest of its line. A message may begin with a path, such as `/etc/hosts`.
pub fn parse(line: &str) -> Option<(&str, &str)> {
    let command = line.strip_prefix('/')?;
    let (name, rest) = command.split_once(char::is_whitespace).unwrap_or((command, ""));
    name.chars().all(|c| c.is_ascii_alphabetic()).then_some((name, rest.trim()))
}

impl Chat {
    pub(super) async fn obey(&mut self, name: &str, rest: &str) -> Result<ControlFlow<()>> {
        let reply = match name.to_lowercase().as_str() {
            "rate" => self.rate(rest).await?,
            "label" => self.teach(rest, &self.last()?.0).await?,
            "why" => ask::why(&self.last()?.1),
            "teach" => {
                let (task_type, text) = rest.split_once(':').context("write it as /teach TYPE: TEXT")?;
                self.teach(task_type.trim(), text.trim()).await?
            }
            "contemplate" => self.contemplate(rest, 1).await?,
            "metacontemplate" => self.contemplate(rest, DEPTH).await?,
            "consolidate" => self.colony.consolidate().await.map(|()| "Consolidated.".to_owned())?,
            "forget" => self.forget(rest).await?,
            "card" => self.name_card(rest).await?,
            "remember" => self.remember(rest).await?,
            "recall" => self.recall(rest).await?,
            "memories" => self.memories().await?,
            "status" => self.status().await?,
            "new" => {
                self.conversation = Conversation::new();
                "A new conversation.".to_owned()
            }
            "help" | "" => HELP.to_owned(),
            "quit" | "exit" => return Ok(ControlFlow::Break(())),
            _ => bail!("there is no command /{name:.40}; /help lists them"),
        };
        terminal::line(reply).map(ControlFlow::Continue)
    }

    fn last(&self) -> Result<&(Text, Outcome)> {
        self.conversation.last.as_ref().context("nothing has been answered yet")
    }

    fn text_or_last(&self, text: &str) -> Result<Text> {
        Ok(if text.is_empty() { self.last()?.0.clone() } else { text.into() })
    }

    async fn rate(&self, rating: &str) -> Result<String> {
        let quality = match rating.to_lowercase().as_str() {
            "good" => 1.0,
            "bad" => 0.0,
            number => number.parse().ok().context("write /rate good, /rate bad, or a number from 0 to 1")?,
        };
        let outcome = &self.last()?.1;
        let is_whole = outcome.stopped.as_ref().is_none_or(|error| error.code.is_final());
        ensure!(is_whole, "that answer was stopped, so a rating of it would teach nothing");
        ensure!(self.colony.feedback(outcome.id, quality).await?, "that answer has its rating already");
        Ok(format!("Counted {quality} for {}.", outcome.swarm))
    }

    async fn teach(&self, task_type: &str, text: &str) -> Result<String> {
        self.colony.teach(text, task_type).await?;
        Ok(format!("Learned that this is {}.", label(task_type)))
    }

    async fn contemplate(&self, text: &str, depth: u32) -> Result<String> {
        let reflection = self.colony.contemplate(&self.text_or_last(text)?, depth).await?;
        let mut lines: Vec<_> = reflection.rounds.iter().map(describe).collect();
        if depth > 1 {
            let (name, rounds) = (name(reflection.label.as_deref()), count(lines.len(), "round"));
            let ending = if reflection.stable { "Settled on" } else { "Ended on" };
            lines.push(format!("{ending} {name} after {rounds}; stability {:.2}.", reflection.stability));
        }
        Ok(lines.join("\n"))
    }

    async fn forget(&mut self, what: &str) -> Result<String> {
        let what = match what.split_once(' ') {
            Some(("memory", id)) => return self.forget_memory(id.trim()).await,
            None if what.eq_ignore_ascii_case("me") => return self.forget_me().await,
            Some(("type", name)) => Forget::Label(name.trim().into()),
            None if what == "everything" => Forget::Everything,
            _ => Forget::Texts(vec![self.text_or_last(what)?]),
        };
        Ok(format!("Erased {}.", count(self.colony.forget(what).await?, "lesson")))
    }

    async fn status(&self) -> Result<String> {
        let (report, status) = (self.colony.report().await?, self.colony.status().await?);
        let network = self.colony.intuition_status().await?;
        let labels = network.labels.iter().take(20).map(|it| format!(", {} {}", it.count, label(&it.name)));
        let gate = match network.threshold {
            Some(threshold) => format!("The network answers alone from a confidence of {threshold:.2}."),
            None => "The network has not yet proved that it can answer alone.".to_owned(),
        };
        let learning = if status.learning { "" } else { "\nRouting is not learning yet: /rate an answer." };
        let (lessons, labels) = (count(network.lessons, "lesson"), labels.collect::<String>());
        Ok(format!("{report}\n\n{lessons} on types{labels}. {gate}{learning}"))
    }
}

fn name(task_type: Option<&str>) -> String {
    task_type.map_or("no type".to_owned(), label)
}

fn describe(round: &Contemplation) -> String {
    let guess = format!("{} ({:.2})", name(round.guess.label.as_deref()), round.guess.confidence);
    let verdict = match (round.verdict, &round.failure) {
        (Verdict::Alone, _) => "and is sure".to_owned(),
        (Verdict::Agreed, _) => "and the teacher agrees".to_owned(),
        (Verdict::Disagreed, _) => format!("but the teacher says {}", name(round.label.as_deref())),
        (Verdict::Unsure, Some(failure)) => format!("unsure; the teacher could not help: {failure}"),
        (Verdict::Unsure, None) => "unsure, with no teacher to ask".to_owned(),
    };
    let similar = round
        .similar
        .iter()
        .take(3)
        .map(|it| format!("\n  like \"{}\": {}", label(&it.text), label(&it.label)));
    format!("The network sees {guess}, {verdict}.{}", similar.collect::<String>())
}
