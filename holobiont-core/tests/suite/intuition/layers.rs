use holobiont_core::intuition::{Answer, Forget, Intuition};
use holobiont_core::{Code, Rng};
use serde_json::Value;

use super::{LESSONS, guesses, label, taught};

const SECRET: &str = "zebra 4929 1234 is my secret";

fn holds(net: &Intuition, text: &str) -> bool {
    String::from_utf8_lossy(&net.save()).contains(text)
}

#[test]
fn discarding_the_fast_layer_restores_every_answer() {
    let mut net = taught(&LESSONS);
    net.consolidate();
    let (before, status) = (guesses(&net), net.status());
    assert_eq!((status.fast.synapses, status.slow.lessons), (0, 9));

    net.teach("my card was declined", "delivery").unwrap();
    net.teach("zebra crossing ahead", "traffic").unwrap();
    assert_eq!(label(&net, "my card was declined"), "delivery");
    assert_ne!(guesses(&net), before);

    assert_eq!(net.forget(Forget::Fast), Ok(2));
    assert_eq!(label(&net, "my card was declined"), "payments");
    assert_eq!((guesses(&net), net.labels().len()), (before, 3));
}

#[test]
fn learning_and_consolidating_leave_the_frozen_layer_alone() {
    let mut net = taught(&LESSONS);
    net.freeze().unwrap();
    let (before, frozen) = (guesses(&net), net.status().frozen);
    net.teach("where is my parcel", "traffic").unwrap();
    net.consolidate();
    assert_eq!(net.forget(Forget::Fast), Ok(0));
    assert_eq!((label(&net, "where is my parcel"), net.status().frozen), ("traffic".into(), frozen));
    assert_eq!(net.forget(Forget::Unfrozen), Ok(1));
    assert_eq!(guesses(&net), before);
}

#[test]
fn an_erased_lesson_leaves_no_text_neuron_or_weight_in_any_layer() {
    let deepen: [fn(&mut Intuition); 3] = [|_| {}, Intuition::consolidate, |net| net.freeze().unwrap()];
    for deepen in deepen {
        // Two networks that differ only in the erased lesson must end up with the same weights.
        let [mine, yours] = [SECRET, "zebra 4929 9876 is my secret"].map(|secret| {
            let mut net = taught(&LESSONS);
            net.teach(secret, "account").unwrap();
            deepen(&mut net);
            assert!(holds(&net, secret));
            assert_eq!(net.forget(Forget::Texts(vec![secret.to_uppercase().into()])), Ok(1));
            assert!(!holds(&net, "zebra"));
            assert_eq!(label(&net, "new password"), "account");
            serde_json::to_value(net).unwrap()
        });
        assert_eq!(mine["keys"], serde_json::to_value(taught(&LESSONS)).unwrap()["keys"]);
        assert_eq!(mine["layers"], yours["layers"]);
    }
}

#[test]
fn an_erased_label_is_gone() {
    let mut net = taught(&LESSONS);
    net.consolidate();
    assert_eq!(net.forget(Forget::Label("payments".into())), Ok(3));
    assert!(!holds(&net, "payment") && !holds(&net, "declined"));
    assert_eq!(label(&net, "parcel is late"), "delivery");
    assert_eq!(net.forget(Forget::Label("payments".into())), Ok(0));
    assert_eq!(net.forget(Forget::Everything), Ok(6));
    assert_eq!(net.save(), Intuition::default().save());
}

/// Any order of operations leaves a state that loads, and that goes on as the original does.
#[test]
fn a_checkpoint_continues_bit_for_bit() {
    let (mut net, mut rng) = (Intuition::default(), Rng::new(3));
    for step in 0..80 {
        let mut copy = Intuition::load(&net.save()).unwrap();
        let (action, text, name) = (rng.below(14), LESSONS[rng.below(9)].0, LESSONS[rng.below(3)].1);
        for net in [&mut net, &mut copy] {
            match action {
                0 => net.consolidate(),
                1 => net.freeze().unwrap(),
                2 => drop(net.forget(Forget::Fast).unwrap()),
                3 => drop(net.forget(Forget::Texts(vec![text.into()])).unwrap()),
                4 => drop(net.forget(Forget::Label(name.into())).unwrap()),
                5 => drop(net.group(text).unwrap()),
                6..9 => drop(net.contemplate(text, |_| Answer::Label(name.into())).unwrap()),
                _ => net.teach(text, name).unwrap(),
            }
        }
        assert!(net.save() == copy.save() && net.status() == copy.status(), "step {step}");
    }
}

#[test]
fn damaged_bytes_are_an_error() {
    let mut bytes = taught(&LESSONS).save();
    assert_eq!(Intuition::load(&bytes[..bytes.len() / 2]).unwrap_err().code, Code::DamagedState);
    bytes[200] ^= 1;
    assert_eq!(Intuition::load(&bytes).unwrap_err().code, Code::DamagedState);
}

/// A checksum does not stop an edited file, so the content is checked as well.
#[test]
fn edited_state_is_refused_or_harmless() {
    let mut net = taught(&LESSONS[..2]);
    net.group("some text").unwrap();
    let state = serde_json::to_value(&net).unwrap();
    let (mut rng, mut refused) = (Rng::new(4), 0);
    for _ in 0..120 {
        let mut edited = state.clone();
        let places = [
            "/layers",
            "/keys",
            "/gates",
            "/lessons/1/label",
            "/labels",
            "/lessons",
            "/types/clusters/0/centre",
        ];
        match edited.pointer_mut(places[rng.below(places.len())]).unwrap() {
            Value::String(packed) => {
                let at = rng.below(packed.len());
                packed.replace_range(at..=at, ["A", "/", "g", "7"][rng.below(4)]);
            }
            Value::Array(items) => drop(items.remove(rng.below(items.len()))),
            number => *number = rng.below(4).into(),
        }
        let Ok(mut net) = serde_json::from_value::<Intuition>(edited) else {
            refused += 1;
            continue;
        };
        net.contemplate("my parcel", |_| Answer::Label("delivery".into())).unwrap();
        net.group("some text").unwrap();
        net.forget(Forget::Label("payments".into())).unwrap();
    }
    assert!((20..120).contains(&refused), "{refused}");
}
