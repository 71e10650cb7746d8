//! Finds what is amiss, sorts it into what can be drafted and what cannot, and skips what has been handled.

use alloc::{collections::BTreeMap, format, string::String, vec::Vec};
use core::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::{Change, Proposal, Standing, group};
use crate::{
    Text,
    knowledge::{
        BlindSpot, Card, Exclusion, Knowledge, Problem, Question, State, Subject, Verdict, fingerprint_of,
        words::words,
    },
    text::fold,
};

/// One in this many of a gap's wordings is kept from the draft, to try it on.
const HELD_OUT: usize = 3;
/// The most wordings in one gap. The less asked ones wait for the next scan.
const WORDINGS: usize = 18;

/// Questions that go wrong in the same way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Gap {
    /// Those that the change is drafted from.
    pub questions: Vec<BlindSpot>,
    /// Those that the draft never sees. It must catch half of them.
    pub held_out: Vec<BlindSpot>,
    /// If a card wrongly takes them: the card, and a word that would rule them out.
    pub exclusion: Option<Exclusion>,
    /// If no card covers them: what to ask a model.
    pub prompt: Option<String>,
}

/// The result of [`Knowledge::scan`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "GrowthScan"))]
pub struct Scan {
    /// What can be drafted: exclusions first, then the most asked. With none, there is nothing to do.
    pub gaps: Vec<Gap>,
    /// What only the owner can settle, in words.
    pub manual: Vec<String>,
    /// Gaps that have a proposal already.
    pub handled: usize,
    /// Gaps that have not been asked often enough yet.
    pub rare: usize,
}

impl From<&BlindSpot> for Question {
    fn from(spot: &BlindSpot) -> Self {
        Self { text: spot.question.clone(), domain: spot.domain.clone(), ..Self::default() }
    }
}

fn asked_once(Question { text, user, domain, .. }: &Question) -> BlindSpot {
    BlindSpot { question: text.clone(), user: user.clone(), domain: domain.clone(), count: 1 }
}

impl Knowledge {
    /// Looks through the blind spots, the feedback and the cards' tests for gaps that have come up at least
    /// `times` times. It changes nothing.
    pub fn scan(&self, times: u32) -> Scan {
        let mut scan = Scan { manual: self.for_the_owner(), ..Scan::default() };
        for gap in self.overreach(times).into_iter().chain(self.uncovered()) {
            let asked = gap.questions.iter().chain(&gap.held_out).map(|spot| u64::from(spot.count));
            if self.growth().proposals().iter().any(|proposal| proposal.handles(&gap)) {
                scan.handled += 1;
            } else if gap.exclusion.is_some() {
                scan.gaps.push(gap);
            } else if asked.sum::<u64>() < u64::from(times) {
                scan.rare += 1;
            } else {
                scan.gaps.push(Gap { prompt: Some(self.prompt(&gap.questions)), ..gap });
            }
        }
        scan
    }

    /// A missed test is among these, since copying it into `when` would only make it pass.
    fn for_the_owner(&self) -> Vec<String> {
        let findings = self.check().findings.into_iter().filter(|found| found.problem != Problem::TestCaught);
        let approved = self.learned.growth.0.that_are(Standing::Approved);
        let gone_bad = approved.filter(|proposal| self.trust(Subject::Card, &proposal.card.id).low);
        let advice = |Proposal { number, card, .. }: &Proposal| {
            format!("card {:?}: its trust is low; consider rolling back proposal {number}", card.id)
        };
        let findings = findings.map(|found| format!("card {:?}: {}", found.card, found.message));
        findings.chain(gone_bad.map(advice)).collect()
    }

    /// Groups of logged questions that still have no card, the most asked first.
    fn uncovered(&self) -> Vec<Gap> {
        let mut spots = self.blind_spots();
        let logged =
            crate::order::set(spots.iter().map(|spot| (fingerprint_of(&spot.question), spot.user.clone())));
        let told = self.learned.lessons.iter().filter(|lesson| {
            lesson.verdict == Verdict::NoCard
                && !logged.contains(&(lesson.print, lesson.question.user.clone()))
        });
        spots.extend(told.map(|lesson| asked_once(&lesson.question)));
        spots.retain(|spot| self.peek(&spot.into()).is_ok_and(|route| route.state == State::BlindSpot));

        let mut by_domain = BTreeMap::<_, Vec<Vec<BlindSpot>>>::new();
        let mut places = BTreeMap::new();
        for spot in spots {
            let wordings = by_domain.entry(spot.domain.clone()).or_default();
            let place = *places
                .entry((spot.domain.clone(), fingerprint_of(&spot.question)))
                .or_insert(wordings.len());
            wordings.resize(wordings.len().max(place + 1), Vec::new());
            wordings[place].push(spot);
        }
        let asks = |spots: &[BlindSpot]| spots.iter().map(|spot| u64::from(spot.count)).sum::<u64>();
        let mut gaps = Vec::new();
        for mut wordings in by_domain.into_values() {
            crate::order::sort_by_key(&mut wordings, |spots| Reverse(asks(spots)));
            for group in group::groups(wordings.iter().map(|spots| &*spots[0].question)) {
                let mut gap =
                    Gap { questions: Vec::new(), held_out: Vec::new(), exclusion: None, prompt: None };
                for (rank, &place) in (1..=WORDINGS).zip(&group) {
                    let side = if rank % HELD_OUT == 0 { &mut gap.held_out } else { &mut gap.questions };
                    side.append(&mut wordings[place]);
                }
                gaps.push(gap);
            }
        }
        crate::order::sort_by_key(&mut gaps, |gap| Reverse(asks(&gap.questions) + asks(&gap.held_out)));
        gaps
    }

    /// For each card that takes questions which it should leave, the word that would rule out the most.
    fn overreach(&self, times: u32) -> Vec<Gap> {
        let mut wrong = BTreeMap::<&Text, Vec<(BlindSpot, u32)>>::new();
        for card in self.cards() {
            for test in card.tests.iter().filter(|test| test.excluded) {
                let question = Question { domain: card.domain.clone(), ..test.into() };
                if self.reached(&question, false).as_ref() == Some(&card.id) {
                    // The owner's own word needs no repeating.
                    wrong.entry(&card.id).or_default().push((asked_once(&question), times));
                }
            }
        }
        for lesson in &self.learned.lessons {
            if let Verdict::Wrong(id) = &lesson.verdict
                && self.reached(&lesson.question, true).as_ref() == Some(id)
            {
                wrong.entry(id).or_default().push((asked_once(&lesson.question), 1));
            }
        }
        wrong.into_iter().filter_map(|(id, misses)| exclusion(self.card(id)?, misses, times)).collect()
    }
}

/// `misses` are questions, each with how many times it counts.
fn exclusion(card: &Card, misses: Vec<(BlindSpot, u32)>, times: u32) -> Option<Gap> {
    let texts = card.when.iter().chain(&card.parts).chain([&card.title, &card.answer, &card.body]);
    let own = crate::order::set(texts.flat_map(|text| group::topics(text)));
    let mut strangers = BTreeMap::<u64, (u32, usize, Text)>::new();
    for (spot, weight) in &misses {
        let folded = fold(&spot.question);
        let foreign = words(&folded).filter(|word| !word.common && !own.contains(&word.stem));
        for (stem, text) in crate::order::map(foreign.map(|word| (word.stem, word.text))) {
            let (count, ..) = strangers.entry(stem).or_insert_with(|| (0, text.len(), text.into()));
            *count = count.saturating_add(*weight);
        }
    }
    // Of words that rule out as many, the longer is the less likely to turn up by chance.
    let (stem, (count, _, phrase)) = strangers.into_iter().max_by(|one, other| one.1.cmp(&other.1))?;
    let ruled_out = misses.into_iter().filter(|(spot, _)| group::topics(&spot.question).contains(&stem));
    (count >= times).then(|| Gap {
        questions: ruled_out.map(|(spot, _)| spot).collect(),
        held_out: Vec::new(),
        exclusion: Some(Exclusion { card: card.id.clone(), phrase }),
        prompt: None,
    })
}

impl Proposal {
    /// Whether drafting for `gap` would repeat this. A failed draft gets another try with new questions.
    fn handles(&self, gap: &Gap) -> bool {
        if let Some(Exclusion { card, phrase }) = &gap.exclusion {
            return self.card.id == *card && self.card.not_when.contains(phrase);
        }
        let mut asked = gap.questions.iter().chain(&gap.held_out);
        let is_known = |spot: &BlindSpot| self.questions.iter().any(|own| own.question == spot.question);
        match self.status {
            _ if self.change == Change::Exclusion => false,
            Standing::Approved => false,
            Standing::Failed => asked.all(is_known),
            Standing::Pending | Standing::Rejected | Standing::RolledBack => asked.any(is_known),
        }
    }
}
