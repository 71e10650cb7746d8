//! What the JavaScript driver is told, in cases that its own tests cannot bring about.

use holobiont_bindings::{Code, Colony, Output, js};

const NOW: u64 = 1_800_000_000_000;
const CONFIG: &str = r#"{"models": [{"name": "m"}]}"#;
const TICK: u8 = 8;
const TASK: u8 = 9;
const DONE: f64 = 7.0;

fn input(kind: u8, subject: u8, text: &str, details: &str) -> Vec<u8> {
    let sized = |text: &str| [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat();
    let numbers = [NOW as f64, subject.into()].map(f64::to_le_bytes).concat();
    [vec![kind], numbers, sized(text), sized(details)].concat()
}

#[test]
fn a_frame_is_not_lost_when_the_state_file_fails_in_its_middle() {
    let folder = tempfile::tempdir().unwrap();
    let mut colony = js::Colony::new(Colony::open(CONFIG, 1, &folder.path().join("colony.db")).unwrap(), 1);
    colony.input(&input(TASK, 0, "Hello", "")).unwrap();
    colony.handle.disconnect().unwrap();
    assert!(colony.drain(&input(TICK, 0, "", ""), &mut []).unwrap().contains("Hello"));
    assert_eq!(colony.drain(&[], &mut []).unwrap_err().code, Code::Storage);
}

#[test]
fn callers_who_wait_for_one_id_are_told_in_the_order_in_which_they_came() {
    let (mut handle, options) = (Colony::new(CONFIG, 1).unwrap(), r#"{"key": "k"}"#);
    handle.submit(NOW, "Hello", Some(options)).unwrap();
    while let Some(output) = handle.poll().unwrap() {
        if let Output::Call { id, .. } = output {
            handle.reply(NOW, id, "Hi", None).unwrap();
        }
    }
    let (batch, mut figures) =
        ([5, 2].map(|ticket| input(TASK, ticket, "Hello", options)).concat(), [0.0; 3]);
    js::Colony::new(handle, 1).drain(&batch, &mut figures).unwrap();
    assert_eq!(figures[1..], [DONE, 5.0]);
}
