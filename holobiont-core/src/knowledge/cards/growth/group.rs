//! Sorts questions into groups that one card might answer.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    vec::Vec,
};

use crate::{knowledge::words::words, text::fold};

/// A question joins a group when its mean cosine with the members is at least this. Two questions of two and
/// three words that share one are just alike enough.
const ALIKE: f64 = 0.4;

/// The stems of a text's words of content.
pub(super) fn topics(text: &str) -> BTreeSet<u64> {
    words(&fold(text)).filter(|word| !word.common).map(|word| word.stem).collect()
}

/// The places of the `questions` in each group. An earlier question founds a group, and later ones join the
/// one that they are most like.
pub(super) fn groups<'a>(questions: impl IntoIterator<Item = &'a str>) -> Vec<Vec<usize>> {
    let mut groups = Vec::<Vec<usize>>::new();
    // For each stem and group, the sum of the stem's weight in the members.
    let mut sums = BTreeMap::<u64, BTreeMap<usize, f64>>::new();
    for (place, topics) in questions.into_iter().map(topics).enumerate() {
        let weight = 1.0 / libm::sqrt(topics.len().max(1) as f64);
        let mut likeness = BTreeMap::<usize, f64>::new();
        for (&group, sum) in topics.iter().filter_map(|stem| sums.get(stem)).flatten() {
            *likeness.entry(group).or_default() += weight * sum / groups[group].len() as f64;
        }
        let alike = likeness.into_iter().rev().filter(|(_, likeness)| *likeness >= ALIKE);
        let group = alike.max_by(|one, other| one.1.total_cmp(&other.1)).map_or(groups.len(), |best| best.0);
        if group == groups.len() {
            groups.push(Vec::new());
        }
        groups[group].push(place);
        for stem in topics {
            *sums.entry(stem).or_default().entry(group).or_default() += weight;
        }
    }
    groups
}
