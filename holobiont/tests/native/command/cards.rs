//! Cards, memory and personas through the command.

use super::*;

const FAQ: &str = "id,question,answer,tests\nhours,When are you open?,From 9 to 18.,are you open today\n";
const PAGES: [&str; 2] =
    [include_str!("../../../../docs/card-files.md"), include_str!("../../../../docs/memory.md")];
const OWN: &str = "--config c.toml --state s.db";

fn shop(script: impl Fn(&Call) -> Script + Send + Sync + 'static, head: &str) -> Desk {
    let desk = Desk::new(script);
    desk.write("cards/faq.csv", FAQ);
    desk.configure(&format!("cards = 'cards'\n{head}"));
    desk
}

fn drafter(call: &Call) -> Script {
    Script::text(if call.raw.contains("one new card") {
        "Title: Parking\nAnswer: In the moat."
    } else {
        "Maybe."
    })
}

fn chat(desk: &Desk, options: &str, lines: &str) -> Said {
    desk.write("typed", lines);
    desk.command(&format!("chat {options}")).stdin(fs::File::open(desk.path("typed")).unwrap()).said()
}

fn holds(desk: &Desk, name: &str, text: &str) -> bool {
    String::from_utf8_lossy(&fs::read(desk.path(name)).unwrap()).contains(text)
}

#[test]
fn the_pages_examples_run() {
    let desk = Desk::new(drafter);
    desk.write("holobiont.toml", desk.read("c.toml"));
    let folder = std::path::Path::new(BINARY).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    for block in PAGES.iter().flat_map(|page| page.split("```").skip(1).step_by(2)) {
        let (head, text) = block.split_once('\n').unwrap();
        match head.split_once(' ') {
            Some((_, name)) => desk.write(name, text),
            None if head == "sh" => {
                drop(desk.program("sh").args(["-exc", text]).env("PATH", &path).said().ok())
            }
            None => {}
        }
    }
    assert!(
        desk.read("all.csv").contains("gift card") && desk.read("shop.growth.json").contains("rolled_back")
    );
    let manual = PAGES.concat();
    for command in "check route import export grow proposals approve reject rollback".split(' ') {
        let help = desk
            .run(&format!("cards {command} --help"))
            .ok()
            .says(&format!("  holobiont cards {command} "))
            .out;
        for option in help.split([' ', '[', '\n']).filter(|word| word.starts_with("--") && *word != "--help")
        {
            assert!(manual.contains(option.trim_end_matches([',', '.'])), "the manual lacks {option}");
        }
    }
}

#[test]
fn the_example_shop_passes_its_check() {
    let config = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/shop/holobiont.toml");
    let desk = Desk::new(drafter);
    desk.command("cards check --config")
        .arg(config)
        .said()
        .ok()
        .says("7 cards, 4 synonyms; 5 of 5 tests passed");
    desk.command("config check").arg(config).said().ok().says("7 cards, 1 persona");
}

#[test]
fn a_card_answers_with_no_call_and_is_otherwise_context() {
    let desk = shop(|_| Script::text("Hours are from 9 to 18."), "");
    let said = desk.run("ask when are you open --config c.toml --why").ok().says("[card \"hours\", 0 calls");
    assert_eq!((&*said.says("this very question").out, desk.mock.count()), ("From 9 to 18.\n", 0));
    desk.run("ask are you open on Sunday --config c.toml --why").ok().says("The model saw: hours");
    assert!(desk.mock.calls()[0].raw.contains("From 9 to 18."));

    desk.write_tasks([
        json!({"text": "When are you open?", "expected": "From 9 to 18."}),
        json!({"text": "Hi"}),
    ]);
    desk.run(RUN).ok();
    let answers = desk.lines("out/answers.jsonl");
    assert_eq!(
        (column(&answers, "calls"), &answers[0]["knowledge"]["card"]),
        (vec!["0".into(), "1".into()], &json!("hours"))
    );
    desk.run(RUN).ok();
    assert_eq!((desk.mock.count(), desk.lines("out/answers.jsonl")), (2, answers));
}

#[test]
fn check_names_each_fault_with_its_line_and_runs_functions_without_the_keys() {
    let desk = shop(
        drafter,
        "[functions]\necho = 'cat; echo \"key:$MOCK_KEY:\"'\nbroken = 'echo sorry >&2; exit 3'",
    );
    desk.write(
        "cards/order.md",
        "## Orders\nFunction: echo\nTests: my order $(touch x) => $(touch x) | order key => key::",
    );
    desk.run("cards check --config c.toml").ok().says("3 of 3 tests passed");
    assert!(!desk.path("x").exists());
    desk.run("ask orders --config c.toml").ok().says("orders\nkey::");

    desk.write("cards/more.md", "## When are you open?\nNever.\n## Stock\nFunction: broken\nTests: stock level\n## Price\nFunction: absent\nTests: the price");
    let said = desk.run("cards check --config c.toml").fails("4 faults");
    said.says("more.md:1: fail: card \"When are you open?\": card \"hours\" also claims")
        .says("sorry")
        .says("has no \"absent\"");
    assert_eq!(desk.mock.count(), 0);
    desk.run("ask stock --config c.toml").ok().says("Maybe.").says("sorry");
}

#[test]
fn a_blind_spot_becomes_a_card_only_with_approval_and_can_be_forgotten() {
    let desk = shop(drafter, "");
    chat(
        &desk,
        &format!("{OWN} --user ana"),
        "Is there parking nearby?\nWhere can I park?\nIs parking free?",
    )
    .ok();
    let (grow, ask) = (format!("cards grow {OWN}"), format!("ask where can I park {OWN} --user ana"));
    desk.run(&format!("{grow} --limit 0")).ok().says("3 times");
    desk.run(&grow).ok().says("guess    In the moat.").says("dry run");
    assert!(!desk.path("cards/growth.json").exists() && !desk.mock.calls()[3].raw.contains("parking free"));

    desk.run(&format!("{grow} --save --model small")).ok().says("1. new card \"parking\" (pending)");
    desk.run(&grow).ok().says("Skipped 1 gap with a proposal");
    assert_eq!((desk.mock.count(), &*desk.mock.calls()[4].model), (5, "small"));
    desk.run(&ask).ok().says("Maybe.");
    assert!(!desk.mock.calls()[5].raw.contains("moat"));

    desk.run(&format!("cards approve 1 --answer Behind. {OWN}")).ok();
    desk.run(&ask).ok().says("Behind.\n");
    desk.run(&format!("cards rollback 1 {OWN}")).ok();
    desk.run(&ask).ok().says("Maybe.");
    desk.run(&format!("cards reject 1 {OWN}")).fails("it is rolled back");
    desk.run(&format!("cards approve 1 {OWN}")).ok();
    desk.run(&ask).ok().says("Behind.\n");
    assert_eq!(desk.read("cards/faq.csv"), FAQ);

    desk.run(&format!("forget ana {OWN}")).ok();
    for file in ["s.db", "cards/growth.json"] {
        assert!(holds(&desk, file, "Behind.") && !holds(&desk, file, "nearby"), "{file}");
    }
}

#[test]
fn forgetting_reaches_a_card_that_was_rolled_back_since_the_state_last_ran() {
    let desk = Desk::new(drafter);
    desk.write("cards/faq.csv", FAQ);
    let own = format!("{OWN} --cards cards/faq.csv");
    chat(&desk, &format!("{own} --user ana"), "Is there parking nearby?\nWhere can I park?").ok();
    desk.run(&format!("cards grow {own} --save")).ok();
    desk.run(&format!("cards approve 1 {own}")).ok();
    desk.run(&format!("ask where can I park {OWN} --cards cards --user ana")).ok().says("In the moat.");
    desk.run(&format!("cards rollback 1 {own}")).ok();
    desk.run(&format!("forget ana {OWN} --cards cards")).ok();
    assert!(!holds(&desk, "s.db", "nearby") && !holds(&desk, "cards/faq.growth.json", "nearby"));
}

#[test]
fn drafts_that_were_paid_for_are_kept_when_the_budget_ends() {
    let desk = shop(drafter, "");
    chat(&desk, OWN, "Where can I park?\nWho won the cup?").ok();
    desk.run(&format!("cards grow {OWN} --times 1 --save --budget calls=3")).fails("budget");
    assert_eq!(desk.run("cards proposals --config c.toml --json").ok().json().as_array().unwrap().len(), 1);
}

#[test]
fn chat_remembers_each_user_apart_until_told_to_forget() {
    let desk = Desk::new(|_| Script::text("Fine."));
    let last = || desk.mock.calls().pop().unwrap().raw;
    let said =
        chat(&desk, "--config c.toml --user ana", "/remember My cat is Bruno\n/remember I live in Porto")
            .ok();
    let id = said.out.lines().next().unwrap().trim_start_matches("Remembered as ").trim_end_matches('.');
    chat(&desk, "--config c.toml --user bo", "What is my cat called?\n/memories").ok().says("Nothing.");
    assert!(!last().contains("Bruno"));
    chat(&desk, "--config c.toml --user ana", "What is my cat called?\n/recall live")
        .ok()
        .says("1 recalled")
        .says("Porto");
    assert!(last().contains("Bruno"));
    chat(&desk, "--config c.toml --user ana", &format!("/forget memory {id}\nWhat is my cat called?")).ok();
    assert!(!last().contains("Bruno"));
    desk.run("forget ana").ok().says("Erased 1 item");
    chat(&desk, "--config c.toml --user ana", "/memories").ok().says("Nothing.");
}

#[test]
fn a_persona_comes_from_the_config_or_a_file_and_has_its_own_memory() {
    let desk = shop(|_| Script::text("A fine bike."), "personas = 'mira.md'");
    desk.write("mira.md", "---\nwords: {bike: bicycle}\n---\nYou are Mira.");
    desk.write("bo.toml", "Identity = 'You are Bo.'");
    let last = || desk.mock.calls().pop().unwrap();
    chat(&desk, &format!("{OWN} --persona mira"), "My frame is purple").ok().says("A fine bicycle.");
    chat(&desk, &format!("{OWN} --persona bo.toml"), "What colour is my frame?").ok();
    assert!(last().system().contains("You are Bo.") && !last().raw.contains("purple"));
    chat(&desk, &format!("{OWN} --persona mira"), "What colour is my frame?\n/forget me").ok();
    assert!(last().system().contains("You are Mira.") && last().raw.contains("purple"));
    assert!(!holds(&desk, "s.db", "purple"));
    chat(&desk, OWN, "Quokka safari\n/forget me").ok().says("Erased 1 item.");
    assert!(!holds(&desk, "s.db", "Quokka"));
    desk.run("ask hi --config c.toml --persona nobody").fails("there are: mira");
}

#[test]
fn each_set_of_cards_has_a_state_of_its_own_and_learns_from_chat() {
    let desk = Desk::new(drafter);
    desk.write("faq.csv", FAQ);
    chat(&desk, "--config c.toml --cards faq.csv", "Closing time?\n/card hours\nClosing time?")
        .ok()
        .says("From 9 to 18.");
    desk.run("cards route closing time --cards faq.csv").ok().says("answers alone");
    assert_eq!(chat(&desk, "--config c.toml", "When are you open?").ok().out, "Maybe.\n");
}
