use std::collections::{BTreeMap, BTreeSet};

use holobiont_core::Rng;
use holobiont_core::intuition::{Forget, Intuition, Settings};

use super::with;

fn task(kind: usize, rng: &mut Rng) -> String {
    let [a, b] = [(); 2].map(|()| ["oak", "river", "salt", "moth", "tin", "plum"][rng.below(6)]);
    match kind {
        0 => format!("What is {} * {}?", rng.below(999), rng.below(999)),
        1 => format!("Sort these words alphabetically: {a} {b}"),
        _ => format!("请把下面的词翻译成中文:{a}"),
    }
}

#[test]
fn each_kind_of_task_gets_one_type_and_no_text_is_kept() {
    let (mut net, mut rng, mut kinds) = (Intuition::default(), Rng::new(6), BTreeMap::new());
    assert_eq!(net.group(&task(0, &mut rng)), Ok(None));
    for at in 0..60 {
        let name = net.group(&task(at % 3, &mut rng)).unwrap();
        if at >= 12 {
            assert_eq!(*kinds.entry(name.unwrap()).or_insert(at % 3), at % 3);
        }
    }
    assert_eq!(kinds.len(), 3);
    assert_eq!((net.group("a lone remark"), net.group("")), (Ok(None), Ok(None)));
    assert!(!String::from_utf8_lossy(&net.save()).contains("alphabetically"));

    let text = task(1, &mut rng);
    assert_eq!(kinds[&Intuition::load(&net.save()).unwrap().group(&text).unwrap().unwrap()], 1);
    net.forget(Forget::Types).unwrap();
    assert_eq!(net.group(&text), Ok(None));
}

#[test]
fn types_are_bounded_and_an_idle_one_makes_room() {
    let (mut net, mut rng) = (with(Settings { max_types: 2, ..Settings::default() }), Rng::new(7));
    let names: BTreeSet<_> = (0..30).filter_map(|at| net.group(&task(at % 3, &mut rng)).unwrap()).collect();
    assert_eq!(names.len(), 2);
    let text = task(2, &mut rng);
    assert_eq!(net.group(&text), Ok(None));
    let latest = (0..2010).fold(None, |_, _| net.group(&text).unwrap());
    assert!(latest.is_some_and(|name| !names.contains(&name)));
    assert_eq!(net.status().types.len(), 2);
}
