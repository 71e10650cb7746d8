use super::*;

fn chat(desk: &Desk, lines: &str) -> Said {
    desk.write("typed", lines);
    desk.command("chat --config c.toml").stdin(fs::File::open(desk.path("typed")).unwrap()).said()
}

#[test]
fn a_conversation_streams_remembers_its_turns_and_stays_on_one_model() {
    let desk = Desk::new(|call| Script::text(format!("Reply {}", call.index)));
    let said =
        chat(&desk, &("/etc/hosts is what?\n/rate good\n".repeat(50) + "/new\nAgain\n/quit\nUnsaid")).ok();
    assert!(said.out.starts_with("Reply 0\nCounted 1 for large.\nReply 1\n"), "{}", said.out);
    let calls = desk.mock.calls();
    let turns = |call: &Call| {
        call.body["messages"].as_array().unwrap().iter().filter(|turn| turn["role"] != "system").count()
    };
    assert_eq!((calls.len(), turns(&calls[49]), turns(&calls[50])), (51, 99, 1));
    assert!(calls[..50].iter().all(|call| call.stream && call.model == "large"));
}

#[test]
fn labels_and_ratings_last_until_they_are_forgotten() {
    let desk = Desk::new(pupil);
    let state = || String::from_utf8_lossy(&fs::read(desk.path("chat.db")).unwrap()).into_owned();
    let chat = |lines: &str| {
        desk.write("typed", lines);
        desk.command("chat --config c.toml --state chat.db")
            .stdin(fs::File::open(desk.path("typed")).unwrap())
            .said()
    };
    chat("my card was declined\n/label payments\n/rate 0.5\n/teach delivery: where is my parcel\n/consolidate\nsmall talk").ok();
    assert!(!state().contains("small talk"));
    let said = chat("my card was declined\n/why\n/status\n/contemplate where is my parcel").ok();
    said.says("[payments: ")
        .says("Chose ")
        .says("quality 0.500")
        .says("2 lessons")
        .says("sees delivery (1.00), and is sure");
    chat("/forget type payments\n/forget where is my parcel\n/status")
        .ok()
        .says("Erased 1 lesson")
        .says("0 lessons");
    assert!(!state().contains("parcel") && !state().contains("declined"));
}

#[test]
fn contemplation_asks_the_teacher_within_the_budget_and_learns() {
    let desk = Desk::new(|_| Script::text("payments"));
    desk.configure("[intuition]\nteacher = 'small'\n[budget]\ncalls = 4");
    chat(&desk, "/contemplate my card was declined\n/status")
        .ok()
        .says("the teacher says payments")
        .says("1 lesson");
    chat(&desk, "/metacontemplate why was I charged twice").ok().says("on payments after");
    chat(&desk, "/metacontemplate a refund please\n/contemplate lost wallet").ok().says("budget");
    assert!(desk.mock.count() == 4 && desk.mock.calls().iter().all(|call| call.model == "small"));
}

#[test]
fn a_failed_turn_or_command_does_not_end_the_chat() {
    let desk = Desk::new(|call| match call.prompt().as_str() {
        "bad" => Script::error(400, "invalid_request_error", "prompt is too long"),
        _ => Script::text("Fine."),
    });
    let said = chat(&desk, "/rate good\n/frob\nbad\ngood\n/rate 7\n/rate 1\n/rate 0").fails("5 lines failed");
    said.says("nothing has been answered").says("no command /frob").says("too long").says("rating already");
    assert!(!desk.mock.calls().last().unwrap().raw.contains("bad"));
}
