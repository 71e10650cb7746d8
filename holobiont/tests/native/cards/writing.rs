use super::*;

const TARGETS: [&str; 4] = ["out.md", "out.csv", "out.json", "out"];
const SKILL: &str = "\
---
name: pdf-forms
description: >
  Fills in PDF forms. Use when a user
  mentions a form.
license: Apache-2.0  # a comment
allowed-tools: Bash(git:*) Read
metadata:
  version: \"1.0\"
---
# Forms

Run scripts/fill.sh.
";

fn sorted(mut cards: Vec<Card>) -> Vec<Card> {
    cards.sort_by(|one, other| one.id.cmp(&other.id));
    cards
}

#[test]
fn any_card_comes_back_from_every_format() {
    const ODD: [&str; 24] = [
        "plain",
        "Why?",
        "a, b; c | d",
        "=1+1",
        "'=x",
        "- item",
        "## Heading",
        "When: now",
        "Not when: x",
        "Q: what",
        "one\ntwo",
        "one\n\n# two\n---\nthree",
        "\"quoted\"",
        "\"a\\nb\"",
        "[1]",
        "{\"a\": 1}",
        "not: x => y",
        "```rust",
        "退款？",
        "007",
        "null",
        "**bold?**",
        "1. first",
        "Answer: yes",
    ];
    let mut rng = fastrand::Rng::with_seed(8);
    let mut list = Vec::new();
    for number in 0..150 {
        let mut odd = || ODD[rng.usize(..ODD.len())];
        let mut card = json!({
            "title": odd(), "when": [odd(), odd()], "not_when": [odd()], "answer": odd(), "parts": [odd()], "body": odd(),
            "function": odd(), "mode": "decline", "domain": odd(), "scope": odd(), "source": odd(), "version": odd(),
            "tests": [odd(), {"question": odd(), "excluded": true, "expect": odd()}], "embeddings": [[0.1, 0.7]],
            "metadata": {odd(): {"b": [odd()], "a": 1}},
        });
        let id = format!("{number} {}", odd());
        card.as_object_mut().unwrap().retain(|_, _| rng.bool());
        card["id"] = id.into();
        list.push(card);
    }
    let synonyms = [("money, back".into(), "re: fund".into()), ("cash".into(), "coin".into())].into();
    let files = CardFiles { cards: sorted(cards(list.into())), synonyms, ..CardFiles::default() };
    let shelf = Shelf::of(&[]);
    for target in TARGETS {
        files.write(&shelf.path(target)).unwrap_or_else(|error| panic!("{target}: {error}"));
        let again = shelf.read(target);
        sorted(again.cards)
            .iter()
            .zip(&files.cards)
            .for_each(|(again, card)| assert_eq!(again, card, "{target}"));
        assert_eq!((again.places.len(), &again.synonyms), (150, &files.synonyms), "{target}");
    }
    assert!(!shelf.text("out.csv").contains(",=") && shelf.text("out.csv").contains(",'=1+1"));
}

#[test]
fn an_ordinary_card_is_written_as_people_would_write_it() {
    let text = "## Do you ship?\n\nYes.\n\n## Refunds\n\nWhen:\n- money back\n\nTests:\n- not: tax refund\n\nWithin 30 days.\n";
    let shelf = Shelf::of(&[("in.md", text)]);
    shelf.read("in.md").write(&shelf.path("out.md")).unwrap();
    assert_eq!(shelf.text("out.md"), text);
}

#[test]
fn a_skill_comes_back_byte_for_byte_with_its_files() {
    let shelf =
        Shelf::of(&[("in/pdf-forms/SKILL.md", SKILL), ("in/pdf-forms/references/notes.md", "# No card\nx")]);
    let font = vec![0xff; 2 << 20];
    shelf.write("in/pdf-forms/assets/font.ttf", &font);
    shelf.write("in/pdf-forms/scripts/fill.sh", "true");
    #[cfg(unix)]
    {
        use std::os::unix::fs::{PermissionsExt, symlink};
        fs::set_permissions(shelf.path("in/pdf-forms/scripts/fill.sh"), PermissionsExt::from_mode(0o755))
            .unwrap();
        symlink("references/notes.md", shelf.path("in/pdf-forms/link")).unwrap();
    }
    let route = shelf.read("in").deck().unwrap().route("pdf forms").unwrap();
    assert_eq!((route.card.as_deref(), route.answer), (Some("pdf-forms"), None));

    for (number, target) in TARGETS.iter().enumerate() {
        shelf.read("in").write(&shelf.path(&format!("{number}/{target}"))).unwrap();
        shelf.read(&number.to_string()).write(&shelf.path(&format!("back{number}"))).unwrap();
        let back = |name: &str| shelf.path(&format!("back{number}/pdf-forms/{name}"));
        assert_eq!(fs::read_to_string(back("SKILL.md")).unwrap(), SKILL);
        assert_eq!(fs::read(back("assets/font.ttf")).unwrap(), font);
        let permissions = |path: PathBuf| path.metadata().unwrap().permissions();
        assert_eq!(
            permissions(back("scripts/fill.sh")),
            permissions(shelf.path("in/pdf-forms/scripts/fill.sh"))
        );
        assert!(back("link").is_symlink() || !cfg!(unix));
    }
    let lost = CardFiles { cards: shelf.read("in").cards, ..CardFiles::default() };
    assert!(lost.write(&shelf.path("lost")).unwrap_err().message.contains("not at hand"));
}

#[test]
fn edits_survive_on_either_side() {
    let shelf = Shelf::of(&[("in/pdf-forms/SKILL.md", SKILL)]);
    let mut files = shelf.read("in");
    files.cards[0].not_when.push("scans".into());
    files.write(&shelf.path("out")).unwrap();
    let text = shelf.text("out/pdf-forms/SKILL.md");
    for kept in [
        "license: Apache-2.0",
        "Bash(git:*) Read",
        "1.0",
        "description: Fills in PDF",
        "## Not for\n\n- scans",
    ] {
        assert!(text.contains(kept), "{kept} in {text}");
    }
    shelf.write("out/pdf-forms/SKILL.md", text.replace("Run scripts", "Read scripts"));
    let card = &shelf.read("out").cards[0];
    assert_eq!(
        (&*card.answer, &card.not_when),
        ("# Forms\n\nRead scripts/fill.sh.", &files.cards[0].not_when)
    );
}

#[test]
fn names_stay_inside_the_folder_and_nothing_is_overwritten() {
    let list =
        json!([{"id": "../../x", "answer": "1"}, {"id": "X", "answer": "2"}, {"id": "退款", "answer": "3"}]);
    let (files, shelf) =
        (CardFiles { cards: cards(list), ..CardFiles::default() }, Shelf::of(&[("old.md", "mine")]));
    files.write(&shelf.path("out")).unwrap();
    for name in ["x", "x-2", "card"] {
        assert!(shelf.text(&format!("out/{name}/SKILL.md")).starts_with(&format!("---\nname: {name}\n")));
    }
    for taken in ["out", "old.md"] {
        assert!(files.write(&shelf.path(taken)).unwrap_err().message.contains("there already"));
    }
    assert_eq!(shelf.text("old.md"), "mine");
}
