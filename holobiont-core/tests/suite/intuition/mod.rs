mod gate;
mod layers;
mod learning;
mod settling;
mod teacher;
mod types;

use holobiont_core::Rng;
use holobiont_core::intuition::{Guess, Intuition, Settings};

const LESSONS: [(&str, &str); 9] = [
    ("my card was declined", "payments"),
    ("where is my parcel", "delivery"),
    ("I forgot my password", "account"),
    ("I was charged twice", "payments"),
    ("the courier never came", "delivery"),
    ("cannot log in since Monday", "account"),
    ("refund the card payment", "payments"),
    ("track the parcel for me", "delivery"),
    ("reset the password please", "account"),
];

fn taught(lessons: &[(&str, &str)]) -> Intuition {
    let mut net = Intuition::default();
    lessons.iter().for_each(|(text, label)| net.teach(text, label).unwrap());
    net
}

fn with(settings: Settings) -> Intuition {
    Intuition::new(settings).unwrap()
}

fn label(net: &Intuition, text: &str) -> String {
    net.guess(text).unwrap().label.as_deref().unwrap_or("(none)").into()
}

fn guesses(net: &Intuition) -> [Guess; 4] {
    ["card bounced", "parcel is late", "new password", "zebra crossing"].map(|text| net.guess(text).unwrap())
}

/// A text of three glyphs and its label, one of four. Each glyph is one of its label's twelve with
/// probability `clarity`, and else one of forty that all labels share.
fn example(rng: &mut Rng, clarity: f64) -> (String, String) {
    let label = rng.below(4);
    let mut glyph = || if rng.unit() < clarity { 100 * (label + 1) + rng.below(12) } else { rng.below(40) };
    let text = (0..3).map(|_| char::from_u32(0x4E00 + glyph() as u32).unwrap()).collect();
    (text, label.to_string())
}
