use holobiont_core::Rng;
use holobiont_core::intuition::{Contemplation, Intuition, Settler};

use super::{LESSONS, taught};

fn look(net: &Intuition, text: &str) -> Contemplation {
    net.think(text, 1).unwrap().reflection().rounds.remove(0)
}

#[test]
fn a_round_agrees_with_sorting_every_neuron() {
    let mut rng = Rng::new(5);
    // Few distinct weights, so that ties are common.
    let mut edge = || (rng.below(200) as u32, rng.below(5) as f32 / 4.0 - 0.25);
    let graph: Vec<Vec<_>> = (0..200).map(|_| (0..12).map(|_| edge()).collect()).collect();
    let (mut settler, mut winners) = (Settler::new(200), vec![(3, 1.0), (77, 1.0)]);
    for _ in 0..20 {
        let mut potentials = [0.0f32; 200];
        for &(winner, activation) in &winners {
            graph[winner as usize]
                .iter()
                .for_each(|&(to, weight)| potentials[to as usize] += weight * activation);
        }
        winners.iter().for_each(|&(winner, activation)| potentials[winner as usize] += 0.7 * activation);
        let mut expected: Vec<(u32, f32)> = (0..).zip(potentials).collect();
        expected.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut expected: Vec<_> = expected[..6].iter().map(|&(at, sum)| (at, sum / expected[0].1)).collect();
        expected.sort_by_key(|winner| winner.0);

        settler.round(&mut winners, 6, &[], |neuron| graph[neuron as usize].iter().copied());
        assert_eq!(winners, expected);
    }
}

#[test]
fn the_signals_tell_a_clear_text_from_a_mixed_one() {
    let net = taught(&LESSONS);
    let [clear, mixed] = ["track my parcel", "parcel password card"].map(|text| look(&net, text));
    assert_eq!(&*clear.similar[0].text, "track the parcel for me");
    let (clear, mixed) = (clear.signals, mixed.signals);
    assert_eq!((clear.dominant.as_deref(), clear.stability), (Some("delivery"), 1.0));
    assert!(clear.concentration > mixed.concentration && clear.competition < mixed.competition);
    assert!(clear.familiarity > mixed.familiarity);
    assert_eq!(look(&net, "你好").signals, Default::default());
}

#[test]
fn the_timing_rule_leads_from_what_a_lesson_evoked_to_the_lesson() {
    let recalls_the_other = |lessons| look(&taught(lessons), "退款").similar.len() == 2;
    assert!(recalls_the_other(&[("退款 money back", "1"), ("money back", "2")]));
    assert!(!recalls_the_other(&[("money back", "2"), ("退款 money back", "1")]));
}
