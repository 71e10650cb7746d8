use holobiont_core::Rng;
use holobiont_core::intuition::{Answer, Intuition, Settings, Verdict};

use super::{example, with};

/// The share of texts answered alone, and the share of those that were right.
fn stream(net: &mut Intuition, texts: usize, clarity: f64, noise: f64) -> (f64, f64) {
    let (mut rng, mut alone, mut right) = (Rng::new(texts as u64), 0.0, 0.0);
    for _ in 0..texts {
        let (text, truth) = example(&mut rng, clarity);
        let told = if rng.unit() < noise { rng.below(4).to_string() } else { truth.clone() };
        let result = net.contemplate(&text, |_| Answer::Label(told.as_str().into())).unwrap();
        if result.verdict == Verdict::Alone {
            alone += 1.0;
            right += f64::from(result.label.as_deref() == Some(&truth));
        }
    }
    (alone / texts as f64, right / alone)
}

#[test]
fn it_meets_the_precision_that_was_asked_for() {
    let [loose, strict] = [0.85, 0.97].map(|precision| {
        let (saved, right) =
            stream(&mut with(Settings { precision, ..Settings::default() }), 1200, 0.55, 0.0);
        assert!(right >= precision && saved > 0.3, "{precision}: saved {saved}, right {right}");
        saved
    });
    assert!(loose > strict + 0.05, "{loose} {strict}");
}

#[test]
fn a_teacher_who_is_sometimes_wrong_does_not_shut_it() {
    let mut net = Intuition::default();
    let (saved, right) = stream(&mut net, 1500, 0.9, 0.15);
    assert!(saved > 0.4 && right >= 0.95, "saved {saved}, right {right}");
    assert!((0.8..0.96).contains(&net.status().teacher_reliability));
}

#[test]
fn it_stays_shut_when_the_text_does_not_tell() {
    let (saved, _) = stream(&mut Intuition::default(), 500, 0.0, 0.0);
    assert!(saved < 0.02, "{saved}");
}

#[test]
fn audits_notice_that_the_labels_have_changed() {
    let mut net = Intuition::default();
    assert!(stream(&mut net, 400, 0.95, 0.0).0 > 0.5);
    let (mut rng, mut wrong_late) = (Rng::new(9), 0);
    for at in 0..900 {
        let (text, truth) = example(&mut rng, 0.95);
        let renamed = format!("{truth}b");
        let result = net.contemplate(&text, |_| Answer::Label(renamed.as_str().into())).unwrap();
        wrong_late += usize::from(at >= 700 && result.label.as_deref() != Some(&renamed));
    }
    assert!(wrong_late <= 10, "{wrong_late} of the last 200 were wrong");
}
