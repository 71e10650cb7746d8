//! Ranking. BM25 finds the matches, phrases sharpen them, and each passes some of its score on to the
//! records around it, since the answer to a question often stands in the turns that follow its words.

use alloc::{collections::BinaryHeap, vec, vec::Vec};

use super::{
    Cue, MemorySettings, Recalled, Record, Via,
    shelf::{Frequency, Shelf},
    terms::{Code, Role, terms},
};
use crate::knowledge::{
    input::{dot, estimate_tokens, scale},
    postings::{Best, ByHash, Lists, SHORT_LIST, Slot, accumulate},
    words::{Word, gist},
};

const SATURATION: f32 = 1.2;
/// Half of BM25's usual 0.75: a long turn mostly says more, not the same at greater length.
const LENGTH_EFFECT: f32 = 0.375;
/// The weight of grammar, where a word of content has 1.
const COMMON: f32 = 0.2;
/// The worth of two words of the cue in a row, as a share of the two apart.
const PHRASE: f32 = 0.3;
/// The worth of an embedding that is equal to the cue's, as a share of all of the cue's words.
const MEANING: f32 = 0.35;
/// Matches that are scored in full, at the least.
const SEEDS: usize = 32;
/// What a match passes on to the next turn, and to the one before. Talk moves forward.
const FORWARD: f32 = 0.8;
const BACKWARD: f32 = 0.6;
const REACH: usize = 8;
const ALONG_LINK: f32 = 0.5;
/// What a match keeps for itself.
const OWN: f32 = 1.5;
/// Less than this share of the best match is not worth passing on.
const FAINT: f32 = 0.02;
/// A match with this share of the best one, and of the cue, counts as used.
const CLOSE: f32 = 0.5;
const CLOSE_TO_CUE: f32 = 0.04;
/// Among this many best matches, and in records of up to this many terms, restated facts are looked for.
const RESTATED_AMONG: usize = 4;
const RESTATED_TERMS: usize = 40;
/// Lifts one score just above another.
const NUDGE: f32 = 1.001;

/// One distinct term of the cue.
struct Sought {
    identity: u32,
    weight: f32,
    /// The places, in the same list, of the words that follow it in the cue.
    followers: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Seed {
    slot: Slot,
    /// The square of its relevance, so that one good match outweighs several poor ones.
    strength: f32,
    via: Via,
    /// A bit for each of the cue's first 64 terms of content that it has.
    covered: u64,
}

pub(super) struct Recall<'a> {
    pub shelf: &'a Shelf,
    pub settings: &'a MemorySettings,
    pub cue: &'a Cue,
    pub now: u64,
}

/// In a cue, these words point at a conversation and are not what it was about.
#[rustfmt::skip]
fn is_about_talk(word: &Word) -> bool {
    matches!(word.text,
        "say" | "said" | "told" | "talk" | "talked" | "talking" | "discuss" | "discussed" | "discussing"
        | "discussion" | "mention" | "mentioned" | "think" | "thought" | "remember" | "summarise" | "summarize")
}

impl Recall<'_> {
    pub fn run(&self) -> Vec<Recalled> {
        let mut seeds = self.seeds();
        seeds.sort_unstable_by(|one, other| {
            other.strength.total_cmp(&one.strength).then(other.slot.cmp(&one.slot))
        });
        self.prefer_restatements(&mut seeds);
        let Some(&best) = seeds.first() else { return Vec::new() };

        let mut ranked = self.spread(&seeds);
        // Whatever gathers around weaker matches, the best match comes first.
        let highest = ranked
            .iter()
            .filter(|total| total.slot != best.slot)
            .fold(0.0, |most, total| total.strength.max(most));
        for total in ranked.iter_mut().filter(|total| total.slot == best.slot) {
            total.strength = total.strength.max(highest * NUDGE);
        }
        // Positive floats order as their bits do. Of equals, the newer comes first.
        let mut heap: BinaryHeap<_> =
            ranked.iter().enumerate().map(|(at, total)| (total.strength.to_bits(), total.slot, at)).collect();
        let ranked = core::iter::from_fn(|| heap.pop().map(|(.., at)| &ranked[at]));

        let mut tokens_left = self.cue.tokens;
        let mut fits = |record| match &mut tokens_left {
            Some(left) => left.checked_sub(tokens(record)).map(|rest| *left = rest).is_some(),
            None => true,
        };
        let admitted = ranked
            .map(|total| (total, self.shelf.record(total.slot)))
            .filter(|(_, record)| self.admits(record) && fits(record));
        let close = (CLOSE * best.strength).max(CLOSE_TO_CUE);
        let recalled = admitted.take(self.cue.k).map(|(total, record)| Recalled {
            id: record.id.clone(),
            text: record.text.clone(),
            score: f64::from(libm::sqrtf(total.strength / (1.0 + total.strength))),
            via: total.via,
            close: seeds.iter().take_while(|seed| seed.strength >= close).any(|seed| seed.slot == total.slot),
            speaker: record.speaker.clone(),
            time: record.time,
            layer: record.layer,
        });
        recalled.collect()
    }

    fn admits(&self, record: &Record) -> bool {
        self.cue.filter.admits(record) && !self.settings.has_faded(record, self.now)
    }

    /// The record that a match stands for: itself, or the current version of an outdated fact.
    fn stand_in(&self, slot: Slot) -> Option<Slot> {
        let record = self.shelf.record(slot);
        if record.outdated && !self.cue.filter.history {
            let current = *self.shelf.current.get(record.key.as_ref()?)?;
            return self.admits(self.shelf.record(current)).then_some(current);
        }
        self.admits(record).then_some(slot)
    }

    fn seeds(&self) -> Vec<Seed> {
        let (sought, lists) = self.read_cue();
        let room = SEEDS.max(2 * self.cue.k);
        let slope = SATURATION * LENGTH_EFFECT / self.shelf.mean_length();
        let saturate =
            |count: f32, length: f32| count / (count + SATURATION * (1.0 - LENGTH_EFFECT) + slope * length);
        let (mut by_words, mut by_meaning) = (Best::new(room), None);
        // Many versions of one fact must not crowd out all others.
        let mut revised = Vec::<(Slot, f32)>::new();
        let mut allowed = |slot, score| match self.stand_in(slot) {
            Some(current) if current != slot => {
                let is_best = !revised.iter().any(|&(other, best)| other == current && best >= score);
                revised.extend(is_best.then_some((current, score)));
                is_best
            }
            found => found.is_some(),
        };
        accumulate(
            lists,
            |Frequency { count, length }| saturate(count.into(), length.into()),
            |slot, score| by_words.offer(slot, score, || allowed(slot, score)),
        );
        let cue = self.cue.embedding.as_deref().map(|vector| (vector, scale(vector)));
        let cosine = |slot| {
            let (own, (cue, cue_scale)) = (self.shelf.record(slot).embedding.as_deref()?, cue?);
            Some((dot(own, cue) * self.shelf.embedded[&slot] * cue_scale).clamp(0.0, 1.0))
        };
        if cue.is_some() {
            let best = by_meaning.insert(Best::new(room));
            for &slot in self.shelf.embedded.keys().rev() {
                best.offer(slot, cosine(slot).unwrap_or_default(), || self.stand_in(slot).is_some());
            }
        }

        let sieve = sought.iter().fold(0u128, |sieve, term| sieve | 1 << (term.identity % 128));
        let mut counts = vec![0u32; sought.len()];
        let mut seeds = Vec::<Seed>::with_capacity(room);
        for found in by_words.slots().chain(by_meaning.into_iter().flat_map(Best::slots)) {
            let Some(slot) = self.stand_in(found) else { continue };
            let codes = &self.shelf.stored(found).codes;
            let (phrases, covered) = count_terms(codes, &sought, sieve, &mut counts);
            let worth = |count: u32| saturate(count as f32, codes.len() as f32);
            let words = sought
                .iter()
                .zip(&counts)
                .filter(|(_, count)| **count > 0)
                .map(|(term, &count)| term.weight * worth(count));
            let meaning = cosine(found).map_or(0.0, |cosine| MEANING * cosine * cosine);
            let relevance = (words.sum::<f32>() + phrases * worth(1) + meaning) * self.salience(slot);
            let via = if slot == found { Via::Match } else { Via::Revision };
            let seed = Seed { slot, strength: relevance * relevance, via, covered };
            match seeds.iter_mut().find(|other| other.slot == slot) {
                Some(other) if other.strength < seed.strength => *other = seed,
                None if seed.strength > 0.0 => seeds.push(seed),
                _ => {}
            }
        }
        seeds
    }

    /// The cue's terms, with weights that add up to 1, and the lists in which to look for matches.
    fn read_cue(&self) -> (Vec<Sought>, Lists<'_, Frequency>) {
        let folded = gist(&self.cue.text);
        let terms = terms(&folded, is_about_talk);
        let has_topic = terms.iter().any(|term| term.is_topical());
        let (mut sought, mut lists) =
            (Vec::<Sought>::with_capacity(terms.len()), Vec::with_capacity(terms.len()));
        let mut previous: Option<usize> = None;
        for term in terms {
            let identity = term.code().identity();
            let place = sought.iter().position(|other| other.identity == identity).unwrap_or(sought.len());
            if place == sought.len() {
                let list = self.shelf.postings.get(term.hash);
                let (all, with) = (self.shelf.len() as f32, list.len() as f32);
                let rarity = libm::logf(1.0 + (all - with + 0.5) / (with.max(1.0) + 0.5));
                let weight = rarity * if term.role == Role::Common { COMMON } else { 1.0 };
                sought.push(Sought { identity, weight, followers: Vec::new() });
                let finds =
                    term.is_topical() || !has_topic || (term.role == Role::Glyph && list.len() <= SHORT_LIST);
                lists.extend((finds && !list.is_empty()).then_some((list, weight)));
            }
            if term.role == Role::Word
                && let Some(before) = previous.replace(place)
            {
                sought[before].followers.push(place);
            }
        }
        let total: f32 = sought.iter().map(|term| term.weight).sum();
        sought.iter_mut().for_each(|term| term.weight /= total);
        (sought, lists)
    }

    /// 1 for a fresh record of middling importance.
    fn salience(&self, slot: Slot) -> f32 {
        let record = self.shelf.record(slot);
        ((0.75 + 0.5 * record.importance) * (0.5 + 0.5 * self.settings.retention(record, self.now))) as f32
    }

    /// Puts a later statement before an earlier one that it repeats in the main and matches the cue as well
    /// as: `Ana lives in Porto now` before `Ana lives in Lisbon`.
    fn prefer_restatements(&self, seeds: &mut [Seed]) {
        let restates = |later: &Seed, earlier: &Seed| {
            let (new, old) = (self.shelf.stored(later.slot), self.shelf.stored(earlier.slot));
            let content = || old.codes.iter().filter(|code| code.is_content());
            (new.record.time, later.slot) > (old.record.time, earlier.slot)
                && earlier.covered != 0
                && earlier.covered & !later.covered == 0
                && later.strength >= CLOSE * earlier.strength
                && new.record.importance >= old.record.importance
                && new.codes.len().max(old.codes.len()) <= RESTATED_TERMS
                && 2 * content().filter(|code| new.codes.contains(code)).count() >= content().count()
        };
        for later in 1..seeds.len().min(RESTATED_AMONG) {
            if let Some(earlier) = (0..later).find(|&earlier| restates(&seeds[later], &seeds[earlier])) {
                seeds[later].strength = seeds[earlier].strength * NUDGE;
                seeds[earlier..=later].rotate_right(1);
            }
        }
    }

    /// Every record that the seeds reach, with all that it gets, in no order.
    fn spread(&self, seeds: &[Seed]) -> Vec<Seed> {
        let mut totals = ByHash::<(Seed, f32)>::with_capacity_and_hasher(4 * seeds.len(), Default::default());
        let mut give = |slot: Slot, strength: f32, via| {
            let (total, largest) =
                totals.entry(slot.into()).or_insert((Seed { slot, strength: 0.0, via, covered: 0 }, 0.0));
            total.strength += strength;
            if strength > *largest {
                (total.via, *largest) = (via, strength);
            }
        };
        let faint = FAINT * seeds[0].strength;
        for seed in seeds {
            give(seed.slot, OWN * seed.strength, seed.via);
            for (forward, share) in [(true, FORWARD), (false, BACKWARD)] {
                let (mut slot, mut strength) = (seed.slot, seed.strength);
                for _ in 0..REACH {
                    let around = self.shelf.neighbours[slot as usize];
                    strength *= share;
                    let Some(next) =
                        (if forward { around.after } else { around.before }).filter(|_| strength > faint)
                    else {
                        break;
                    };
                    give(next, strength, Via::Neighbour);
                    slot = next;
                }
            }
            let links = &self.shelf.record(seed.slot).links;
            for other in links.iter().filter_map(|link| self.stand_in(self.shelf.slot(&link.other)?)) {
                give(other, ALONG_LINK * seed.strength, Via::Link);
            }
        }
        totals.into_values().map(|(total, _)| total).collect()
    }
}

/// Counts each sought term in a record. Returns the worth of the cue's phrases in it, and what it covers.
fn count_terms(codes: &[Code], sought: &[Sought], sieve: u128, counts: &mut [u32]) -> (f32, u64) {
    counts.fill(0);
    let (mut phrases, mut covered, mut phrased) = (0.0, 0u64, 0u64);
    for (at, code) in codes.iter().enumerate().filter(|(_, code)| sieve >> (code.identity() % 128) & 1 == 1) {
        let Some(place) = sought.iter().position(|term| term.identity == code.identity()) else { continue };
        let (term, bit) = (&sought[place], 1 << (place % 64));
        counts[place] += 1;
        if !code.is_content() {
            continue;
        }
        covered |= bit;
        if phrased & bit == 0
            && !term.followers.is_empty()
            && let Some(next) = codes[at + 1..].iter().find(|next| next.is_content())
            && let Some(&follower) =
                term.followers.iter().find(|&&other| sought[other].identity == next.identity())
        {
            phrased |= bit;
            phrases += PHRASE * (term.weight + sought[follower].weight);
        }
    }
    (phrases, covered)
}

fn tokens(record: &Record) -> usize {
    record.speaker.iter().chain([&record.text]).map(|text| estimate_tokens(text)).sum()
}
