use holobiont_core::intuition::{Intuition, Query, Settings};
use holobiont_core::{Code, Rng, limits};

use super::{LESSONS, example, label, taught, with};

#[test]
fn it_generalises_across_wording_case_and_typos() {
    let net = taught(&LESSONS);
    assert_eq!(label(&net, "My CARD bounced"), "payments");
    assert_eq!(label(&net, "parcle still not here, courrier?"), "delivery");
    assert_eq!(label(&net, "lost pasword"), "account");
}

#[test]
fn a_few_lessons_make_it_sure_of_those_texts_only() {
    let net = taught(&LESSONS);
    assert!(net.guess("My card  was DECLINED").unwrap().sure);
    let [near, far] =
        ["my card was declined again", "my zebra was striped"].map(|text| net.guess(text).unwrap());
    assert!(!near.sure && near.confidence > far.confidence);
}

#[test]
fn one_label_is_enough_to_guess() {
    assert_eq!(label(&taught(&LESSONS[..1]), "my card bounced"), "payments");
    assert_eq!(label(&Intuition::default(), "my card bounced"), "(none)");
}

#[test]
fn every_script_is_learned() {
    for [first, second, like_first] in [
        ["我想申请退款", "快递什么时候到", "怎么退款呢"],
        ["返金してください", "荷物はどこですか", "返金をお願いします"],
        ["환불을 원합니다", "배송이 언제 오나요", "환불 부탁드립니다"],
        ["ขอคืนเงินหน่อย", "พัสดุอยู่ที่ไหน", "คืนเงินได้ไหม"],
        ["верните деньги", "где моя посылка", "ДЕНЬГИ не вернули"],
        ["أريد استرداد المال", "أين الطرد", "استرداد المبلغ"],
        ["😡😡", "👍", "no 😡"],
    ] {
        assert_eq!(label(&taught(&[(first, "1"), (second, "2")]), like_first), "1", "{like_first}");
    }
}

#[test]
fn empty_and_long_texts_work() {
    let mut net = taught(&LESSONS);
    assert_eq!(label(&net, ""), "(none)");
    net.teach("", "blank").unwrap();
    assert_eq!(label(&net, " \n"), "blank");

    let long = |end: &str| "лорем ипсум ".repeat(20_000) + end;
    for object in ["this", "it", "the above"] {
        net.teach(&long(&format!("summarise {object}")), "summary").unwrap();
        net.teach(&long(&format!("translate {object}")), "translation").unwrap();
    }
    assert_eq!(label(&net, &long("please translate")), "translation");
    assert!(net.status().bytes < 200_000);
}

#[test]
fn a_correction_replaces_the_lesson_and_its_mistyped_label() {
    let mut net = taught(&LESSONS);
    net.teach("cancel my subscription", "acount").unwrap();
    net.teach("Cancel my subscription", "account").unwrap();
    assert_eq!((net.labels().len(), net.status().lessons), (3, 10));
    assert_eq!(label(&net, "subscription: cancel it"), "account");
}

#[test]
fn labels_that_come_one_after_another_are_not_forgotten() {
    let mut rng = Rng::new(1);
    let mut examples: Vec<_> = (0..300).map(|_| example(&mut rng, 0.9)).collect();
    let test = examples.split_off(200);
    examples.sort_by(|a, b| a.1.cmp(&b.1));
    let mut net = Intuition::default();
    examples.iter().for_each(|(text, label)| net.teach(text, label).unwrap());
    assert!(test.iter().filter(|(text, truth)| label(&net, text) == *truth).count() >= 95);
}

#[test]
fn an_embedding_links_texts_that_share_nothing() {
    let query = |text, embedding| Query { text, embedding: Some(embedding), context: None };
    let mut net = Intuition::default();
    net.teach(query("refund", &[9.0, 1.0, 0.0]), "1").unwrap();
    net.teach(query("parcel", &[9.0, 0.0, 1.0]), "2").unwrap();
    assert_eq!(net.guess(query("退款", &[9.0, 0.9, 0.1])).unwrap().label.as_deref(), Some("1"));
    assert_eq!(net.guess(query("包裹", &[9.0, 0.1, 0.9])).unwrap().label.as_deref(), Some("2"));
    assert_eq!(label(&net, "parcels"), "2");
    for bad in [&[1.0, 2.0][..], &[], &[f32::NAN, 0.0, 0.0]] {
        assert_eq!(net.teach(query("x", bad), "1").unwrap_err().code, Code::InvalidValue);
    }
}

#[test]
fn bad_input_is_refused_and_changes_nothing() {
    let mut net = taught(&LESSONS);
    let before = net.save();
    assert_eq!(net.teach("x", " ").unwrap_err().code, Code::InvalidValue);
    assert_eq!(net.teach("x", "two\nlines").unwrap_err().code, Code::InvalidValue);
    assert_eq!(net.teach("x", &"y".repeat(513)).unwrap_err().code, Code::LimitExceeded);
    assert_eq!(net.teach(&"x".repeat(limits::TASK_BYTES + 1), "y").unwrap_err().code, Code::LimitExceeded);
    let error = net.configure(Settings { precision: 95.0, ..Settings::default() }).unwrap_err();
    assert!(error.message.contains("precision"));
    assert_eq!(net.save(), before);
}

#[test]
fn memory_stays_under_its_cap_and_a_rare_label_survives() {
    let mut net = with(Settings { memory_mb: 1, ..Settings::default() });
    net.teach("the warehouse is on fire", "emergency").unwrap();
    let mut rng = Rng::new(2);
    for _ in 0..120 {
        net.teach(&format!("order {:x} {:x} {:x}", rng.bits(), rng.bits(), rng.bits()), "order").unwrap();
        assert!(net.status().bytes <= 1 << 20);
    }
    assert!(net.status().lessons < 100);
    assert_eq!(label(&net, "fire in a warehouse"), "emergency");
    assert_eq!(Intuition::load(&net.save()).unwrap().status(), net.status());
}
