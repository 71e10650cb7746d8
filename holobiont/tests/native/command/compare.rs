//! `eval compare`.

use super::*;

#[test]
fn one_command_goes_from_tasks_to_a_saving_and_again_for_nothing() {
    let desk = Desk::new(pupil).with_tasks(120);
    let command =
        "eval compare tasks.jsonl --config c.toml --swarms solo --baseline large --tolerance 0.1 --seeds 3";
    desk.run(command).fails("add --yes");
    let evaluation = desk.run(&format!("{command} --yes --json")).ok().json();
    let routing = &evaluation["contenders"][2];
    assert_eq!(
        (&evaluation["recommendation"]["advice"], &routing["name"]),
        (&json!("route"), &json!("adaptive_warm"))
    );
    assert!((0.4..0.6).contains(&routing["saving"]["estimate"].as_f64().unwrap()), "{routing}");
    assert_eq!(desk.mock.count(), 240);

    desk.run(command).ok().says("Route, with a warm start").says("--warm-start");
    assert_eq!(desk.mock.count(), 240);
}

#[test]
fn a_slip_in_the_settings_is_found_before_anything_is_recorded() {
    let desk = Desk::new(pupil).with_tasks(4);
    desk.run("eval compare tasks.jsonl --config c.toml --yes --tolerance 5").fails("`tolerance`");
    desk.run("eval compare tasks.jsonl --config c.toml --yes --baseline lrge").fails("`baseline`");
    desk.run("eval compare tasks.jsonl --config c.toml --yes --only small,vote:small").fails("vote:small");
    desk.run("eval compare tasks.jsonl --config c.toml --yes --swarms small").fails("only one swarm");
    assert_eq!(desk.mock.count(), 0);
}

#[test]
fn unscored_outcomes_are_counted_in_every_layout() {
    let desk = Desk::new(pupil);
    desk.write(
        "long.csv",
        "id,arm,quality,cost\n1,a,1,2\n1,b,1,1\n2,a,0,2\n2,b,1,1\n3,a,1,2\n3,b,,1\n4,a,1,2\n",
    );
    desk.write("wide.csv", "id,a.quality,a.cost,b.quality,b.cost\n1,1,2,1,1\n2,0,2,1,1\n3,1,2,,1\n4,1,2,,\n");
    let said = desk.run("eval compare long.csv").ok().says("b: 2 scored, 1 unscored, 1 not run");
    assert_eq!(desk.run("eval compare wide.csv").ok().says("Too few tasks to tell").out, said.out);
}
