//! What a model is shown of the cards.

use alloc::{format, string::String, vec, vec::Vec};

use super::{Candidate, Card, Knowledge, Mode, Route, State};
use crate::{
    Text,
    knowledge::{estimate_tokens, within_tokens},
};

/// A card with less than this share of the best score is left out.
const WORTH_SHOWING: f64 = 0.5;
/// The examples that describe a forbidden topic.
const EXAMPLES: usize = 3;
/// The most tokens in the name of a forbidden topic, and in its one example, where there is no room for more.
const BRIEF_TOKENS: usize = 16;

/// A card as a model reads it, or `None` if it has nothing to tell one.
fn section(card: &Card) -> Option<String> {
    let reply = card.reply();
    let title = if card.title.is_empty() { &card.id } else { &card.title };
    let mut lines = vec![format!("## {title}")];
    lines.extend(card.scope.iter().map(|scope| format!("Holds for: {scope}")));
    if !card.not_when.is_empty() {
        lines.push(format!("Not for: {}", card.not_when.join("; ")));
    }
    if card.mode == Mode::Decline {
        let like = &card.when[..card.when.len().min(EXAMPLES)];
        lines.push(format!("Decline questions on this topic. {}", like.join("; ")));
    } else if reply.is_empty() {
        return None;
    }
    lines.push(reply);
    Some(lines.join("\n"))
}

/// A forbidden topic in one line.
fn mention(card: &Card) -> String {
    let name = within_tokens(if card.title.is_empty() { &card.id } else { &card.title }, BRIEF_TOKENS);
    match card.when.first() {
        Some(example) => format!("- {name}: {}", within_tokens(example, BRIEF_TOKENS)),
        None => format!("- {name}"),
    }
}

/// As many of the first `texts` as fit in so many `tokens`.
fn fitting(texts: impl Iterator<Item = String>, mut tokens: usize) -> Vec<String> {
    texts
        .take_while(|text| tokens.checked_sub(estimate_tokens(text)).map(|left| tokens = left).is_some())
        .collect()
}

impl Knowledge {
    /// The cards that a model should see for a route, as text, or `None` if there are none.
    pub fn context(&self, route: &Route) -> Option<String> {
        let sections: Vec<_> = self.sections(route).into_iter().map(|(_, text)| text).collect();
        Some(sections.join("\n\n")).filter(|text| !text.is_empty())
    }

    /// The id and text of each card of the context, best first.
    pub(crate) fn sections(&self, route: &Route) -> Vec<(Text, String)> {
        let Some(&Candidate { score: best, .. }) = route.mode.and(route.why.candidates.first()) else {
            return Vec::new();
        };
        let shown =
            route.why.candidates.iter().take(if route.state == State::Accept { 1 } else { usize::MAX });
        let cards = shown
            .filter(|found| found.score >= WORTH_SHOWING * best)
            .filter_map(|found| self.card(&found.card));
        cards.filter_map(|card| Some((card.id.clone(), section(card)?))).collect()
    }

    /// The topics that are forbidden in a domain, within so many `tokens`: their cards in full if all fit, and
    /// else a line for each.
    pub(crate) fn refusals(&self, domain: Option<&str>, tokens: usize) -> Option<String> {
        let cards = self.index.declining.iter().map(|&slot| &self.index.entry(slot).card);
        let cards = cards.filter(|card| card.is_in(domain));
        let whole = fitting(cards.clone().filter_map(section), tokens);
        let text = match cards.clone().nth(whole.len()) {
            None => whole.join("\n\n"),
            Some(_) => fitting(cards.map(mention), tokens).join("\n"),
        };
        Some(text).filter(|text| !text.is_empty())
    }
}
