use super::*;

#[test]
fn an_faq_is_the_same_however_it_is_saved() {
    let expected = cards(json!([
        {"id": "Do you ship to Spain?", "when": ["Do you ship to Spain?"], "answer": "Yes, in 5 days."},
        {"id": "Can I pay by card?", "when": ["Can I pay by card?"], "answer": "no"},
    ]));
    for (name, text) in [
        ("a.csv", "question,answer\nDo you ship to Spain?,\"Yes, in 5 days.\"\nCan I pay by card?,no\n"),
        (
            "a.CSV",
            "\u{feff}Our FAQ;\r\n;\r\nFrage;ANTWORT \r\nDo you ship to Spain?;Yes, in 5 days.\r\n;\r\nCan I pay by card? ;no",
        ),
        ("a.csv", "question,answer\n\"Do you ship\nto Spain?\",\"Yes, in 5 days.\"\nCan I pay by card?,no"),
        ("a.txt", "Q\tA\nDo you ship to Spain?\tYes, in 5 days.\nCan I pay by card?\tno\n"),
        ("a.txt", "Q: Do you ship to Spain?\nA: Yes, in 5 days.\nQ: Can I pay by card?\nA: no\n"),
        (
            "a.md",
            "# FAQ\n## Shipping\n### Do you ship to Spain?\nYes, in 5 days.\n---\n### 2. Can I pay by `card`?\n\nno",
        ),
        (
            "a.md",
            "---\ntitle: FAQ\nid: faq\n---\n**Do you ship to Spain?**\nYes, in 5 days.\n\n**Q:** Can I pay by card?\n\n**A:** no",
        ),
        ("a.json", r#"{"Do you ship to Spain?": "Yes, in 5 days.", "Can I pay by card?": "no"}"#),
        (
            "a.json",
            r#"{"title": "FAQ", "faq": [{"q": "Do you ship to Spain?", "a": "Yes, in 5 days."}, {"q": "Can I pay by card?", "a": "no"}]}"#,
        ),
        (
            "a.jsonl",
            "{\"Question\": \"Do you ship to Spain?\", \"Answer\": \"Yes, in 5 days.\"}\n{\"q\": \"Can I pay by card?\", \"a\": \"no\"}",
        ),
        (
            "a.yaml",
            "- question: Do you ship to Spain?\n  answer: Yes, in 5 days.\n- question: Can I pay by card?\n  answer: no\n",
        ),
        (
            "a.toml",
            "[[cards]]\nquestion = 'Do you ship to Spain?'\nanswer = 'Yes, in 5 days.'\n[[cards]]\nq = 'Can I pay by card?'\na = 'no'",
        ),
    ] {
        assert_eq!(read(name, text).cards, expected, "{text}");
    }
}

#[test]
fn a_full_card_is_the_same_in_every_format() {
    let expected = cards(json!([{
        "id": "refund", "title": "Refunds", "when": ["money back, please", "I want a refund"],
        "not_when": ["gift card", "voucher"], "answer": "- Within 30 days.\n\n### Steps\nWrite to us.", "mode": "context",
        "version": "1.10", "tests": [{"question": "refund me", "expect": "30"}, {"question": "tax refund", "excluded": true}],
    }]));
    let answer = "- Within 30 days.\n\n### Steps\nWrite to us.";
    for (name, text) in [
        (
            "a.md",
            format!(
                "## Refunds\nId: refund\n**Not when:** gift card, voucher\nMODE: Context\nVersion: 1.10\n\
            Tests: refund me => 30; not: tax refund\nWhen:\n- money back, please\n- I want a refund\n\n{answer}"
            ),
        ),
        (
            "a.md",
            format!(
                "---\nid: refund\nwhen:\n  - money back, please\n  - I want a refund\nnot-when: [gift card, voucher]\n\
            mode: context\nversion: 1.10\ntests:\n  - refund me => 30\n  - not: tax refund\n---\n# Refunds\n{answer}\n"
            ),
        ),
        (
            "a.csv",
            format!(
                "ID,Title,Question 1,Question 2,Not When,Answer,Mode,Version,Tests\n\
            refund,Refunds,\"money back, please\",I want a refund,gift card|voucher,\"{answer}\",context,1.10,refund me => 30|not: tax refund"
            ),
        ),
        (
            "a.csv",
            format!(
                "intent,name,example,not for,response,mode,version,test\n\
            refund,Refunds,\"money back, please\",gift card,\"{answer}\",context,1.10,refund me => 30\n\
            refund,,I want a refund,voucher,,,,not: tax refund"
            ),
        ),
    ] {
        assert_eq!(read(name, &text).cards, expected, "{text}");
    }
}

#[test]
fn synonyms_come_from_a_table_a_map_or_front_matter() {
    let expected = json!({"money back": "refund", "reimburse": "refund"});
    for (name, text) in [
        ("a.csv", "Term,Synonyms\nrefund,\"money back, reimburse\""),
        ("a.csv", "phrase,term\nmoney back,refund\nreimburse,refund"),
        ("synonyms.json", r#"{"money back": "refund", "reimburse": "refund"}"#),
        ("a.json", r#"{"cards": [], "synonyms": {"refund": ["money back", "reimburse"]}}"#),
        ("a.md", "---\nsynonyms:\n  refund: money back, reimburse\n---\n## Refunds\nSure."),
    ] {
        assert_eq!(json!(read(name, text).synonyms), expected, "{text}");
    }
}

#[test]
fn a_title_that_names_a_column_is_no_header() {
    let files = read("faq.csv", "Questions\n\nQuestion,Answer,Owner\nWhen?,At nine.,Bo\n");
    assert_eq!((&*files.cards[0].id, &*files.cards[0].answer), ("When?", "At nine."));
}

#[test]
fn a_folder_is_read_in_order_without_what_is_no_card() {
    let shelf = Shelf::of(&[
        ("b/opening-hours.md", "We open at nine."),
        ("a.md", "---\ndomain: shop\n---\n## Overview\nOne.\n```\n# no heading\n```\n## Overview\nTwo."),
        (
            "c.csv",
            "question,answer,owner\nShipping,,\nHow long?,It takes three working days or so.,Bo\nWhen?,It takes three working days or so.,",
        ),
        ("README.md", "# About\nThese are cards."),
        (".git/x.json", "{"),
        ("logo.png", "x"),
        ("more.xlsx", "x"),
    ]);
    let files = CardFiles::read([shelf.path(""), shelf.path("a.md")]).unwrap();
    let ids: Vec<_> = files.cards.iter().map(|card| &*card.id).collect();
    assert_eq!(ids, ["Overview", "Overview (2)", "opening hours", "How long?"]);
    assert_eq!((files.cards[1].domain.as_deref(), files.cards[3].when.len()), (Some("shop"), 2));
    assert_eq!(files.cards[3].metadata["owner"].as_str(), "\"Bo\"");
    assert!(files.notes[0].ends_with("c.csv:2: left out, since it has no answer"));
    assert!(files.notes[1].contains("more.xlsx") && files.places["Overview (2)"].ends_with("a.md:9"));
}

#[test]
fn a_fault_is_named_with_its_file_and_line() {
    for (name, text, cause) in [
        ("a.csv", "Do you ship?,Yes\n", "a.csv:1: a CSV file needs a header row"),
        ("a.csv", "question,anwser\nWhy?,So.", "a.csv:2: unknown field `anwser`; did you mean `answer`?"),
        ("a.csv", "id,answer\nx,One\nx,Two", "a.csv:3: the card \"x\" is given above with another `answer`"),
        ("a.csv", "id,answer,mode\nx,One,loud", "a.csv:2: `mode` must be answer, context or decline"),
        ("a.csv", "id,answer,not_when\nx,One,?", "a.csv:2: card \"x\": the not_when"),
        ("a.csv", "term,synonyms\na,x\nb,x", "a.csv:3: \"x\" stands for both"),
        ("a.csv", "question,answer\n,Yes", "a.csv:2: this answer has no `question`"),
        ("a.csv", "question,answer\n", "there are no cards in it"),
        ("a.md", "## Refunds\nSure.\n\nNot when: gifts", "a.md:4: fields go above the answer"),
        ("a.md", "---\nid: a\nwhen: [x\n---\nSure.", "not valid YAML"),
        ("a.md", "---\nid: a\nSure.", "a.md:1: the front matter that begins here needs a closing line"),
        ("a.json", "[{\"id\": \"a\"},\n}", "a.json:2: not valid JSON"),
        ("a.xlsx", "PK", "save it as CSV"),
        ("x/SKILL.md", "---\nname: x\n---\nDo it.", "a skill needs a `description`"),
    ] {
        let message = CardFiles::read([Shelf::of(&[(name, text)]).path(name)]).unwrap_err().message;
        assert!(message.contains(cause), "{cause:?} in {message:?}");
    }
    let twice = Shelf::of(&[("a.csv", "id,answer\nx,One"), ("b.md", "## X\nId: x\nTwo")]);
    let message = CardFiles::read([twice.path("")]).unwrap_err().message;
    assert!(message.contains("b.md:1: the id \"x\" is already used at") && message.ends_with("a.csv:2"));
}
