//! `eval paper`.

use std::collections::BTreeSet;

use super::*;

const PAPER: &str = "eval paper --config c.toml --out out";

/// Answers the first task, and knows one regular expression well and one badly.
fn student(call: &Call) -> Script {
    let knows = |words: &str| call.prompt().contains(words);
    Script::text(match () {
        () if call.system().starts_with("You grade") => "Score: 6/10",
        () if knows("n % 3") => "Answer: 27",
        () if knows("CSS colour") => "Use `#` first:\n```regex\n^#([0-9a-fA-F]{3}){1,2}$\n```",
        () if knows("24-hour") => r"`\d\d:\d\d`",
        () if knows("uploaded") => "`.*`",
        () => "I cannot say (",
    })
}

fn desk() -> Desk {
    let desk = Desk::new(student);
    desk.configure("[experiment]\nkill_queen_after = 1000");
    desk
}

fn rows(said: &Said) -> Vec<Value> {
    said.json()["variants"].as_array().unwrap().clone()
}

#[test]
fn the_experiment_has_forty_tasks_and_outlives_its_queen() {
    let desk = Desk::new(student);
    desk.run(&format!("{PAPER} --variants paper --yes")).ok().says("40/40");
    let summary = desk.json("out/paper/summary.json");
    assert_eq!(
        (&summary["totals"]["tasksRun"], &summary["totals"]["queenKilled"]),
        (&json!(40), &json!(true))
    );
    for task_type in ["code", "data", "design", "security"] {
        assert_eq!(summary["qualityByType"][task_type]["n"], 10);
    }
    let kinds = column(&desk.lines("out/paper/trace.jsonl"), "kind");
    let ended_before = |kind: &str| {
        let at = kinds.iter().position(|other| other == kind).unwrap();
        kinds[..at].iter().filter(|kind| *kind == "task-end").count()
    };
    assert_eq!((ended_before("queen-death-injected"), ended_before("succession-event")), (20, 20));

    let answers = desk.lines("out/paper/answers.jsonl");
    let quality =
        |id: &str| answers.iter().find(|line| line["id"] == id).unwrap()["quality"].as_f64().unwrap();
    let scores =
        ["code-01", "code-02", "code-05", "code-07", "security-03", "data-01", "design-01"].map(quality);
    assert_eq!(scores, [1.0, 1.0, 0.5, 0.0, 0.0, 0.0, 0.6]);
    assert_eq!(column(&answers, "scored_by").iter().filter(|scorer| *scorer == "judges").count(), 9);
}

#[test]
fn it_says_what_it_may_cost_and_spends_only_when_told_to() {
    let desk = desk();
    let said = desk.run(&format!("{PAPER} --smoke")).fails("add --yes");
    desk.run(&format!("{PAPER} --smoke --dry-run")).ok().says("may cost up to $");
    assert!(desk.mock.count() == 0 && !desk.path("out").exists());

    let row = &rows(&desk.run(&format!("{PAPER} --smoke --yes --json")).ok())[0];
    let ceiling: f64 =
        said.err.split("up to $").nth(1).unwrap().split(".\n").next().unwrap().parse().unwrap();
    assert!(row["tasks"] == 3 && 3.0 * row["cost"].as_f64().unwrap() < ceiling);
    // With nothing left to pay for, there is nothing to agree to.
    let calls = desk.mock.count();
    assert_eq!(&rows(&desk.run(&format!("{PAPER} --smoke --json")).ok())[0], row);
    assert_eq!(desk.mock.count(), calls);
}

#[test]
fn each_variant_runs_as_its_name_says() {
    let desk = desk();
    let said =
        desk.run(&format!("{PAPER} --smoke --variants paper,species,baselines,meta-only --yes --json")).ok();
    let names = column(&rows(&said), "variant");
    assert_eq!(names, ["paper", "single", "random", "meta-only", "aco", "abc", "fa", "sso", "dbo"]);
    assert_eq!(desk.json("out/comparison.json"), said.json());
    let used = |variant: &str, key| {
        BTreeSet::from_iter(column(&desk.lines(&format!("out/{variant}/answers.jsonl")), key))
    };
    for species in &names[4..] {
        assert_eq!(used(species, "species"), [species.clone()].into());
    }
    assert_eq!(used("single", "swarm"), ["large".to_owned()].into());
    assert!(used("random", "species").len() > 1);
    assert!(
        desk.json("out/meta-only/tau-agent.json") == json!({})
            && desk.json("out/paper/tau-agent.json") != json!({})
    );
}

#[test]
fn an_ablation_takes_away_its_mechanism_and_pays_only_for_what_differs() {
    let desk = desk();
    desk.write_tasks((0..14).map(|number| task(2 * number)));
    let run = |variants: &str| {
        desk.run(&format!("{PAPER} --tasks tasks.jsonl --variants {variants} --yes --json")).ok()
    };
    run("paper");
    let calls = desk.mock.count();
    assert_eq!(rows(&run("no-pooling"))[1]["unchanged"], true);
    assert_eq!(desk.mock.count(), calls);

    run("no-traits");
    let has_traits =
        |variant: &str| desk.read(&format!("out/{variant}/trace.jsonl")).contains("trait-activation");
    assert!(has_traits("paper") && !has_traits("no-traits"));
    assert_eq!(column(&rows(&run("no_cold_start")), "against"), ["null", "adaptive"]);
    desk.run(&format!("{PAPER} --variants no-trates")).fails("did you mean no-traits");
}

#[test]
fn one_budget_covers_all_the_variants() {
    let desk = desk();
    let command = format!("{PAPER} --smoke --variants aco,sso --yes --budget");
    desk.run(&format!("{command} calls=25")).fails("Stopped with").says("aco ");
    assert!(desk.mock.count() <= 25);
    desk.run(&format!("{command} calls=100")).ok().says("sso ");
}

#[test]
fn no_answer_is_kept_from_other_terms() {
    let desk = desk();
    let command = format!("{PAPER} --smoke --variants single --yes --json");
    let edit = |old: &str, new: &str| desk.write("c.toml", desk.read("c.toml").replace(old, new));
    desk.run(&format!("{command} --budget calls=2")).fails("Stopped with");
    edit("[models.large]", "[models.large]\nmodel = 'newer'");
    let first = rows(&desk.run(&command).ok());
    let is_new_answer = |call: &&Call| call.model == "newer" && !call.system().starts_with("You grade");
    assert_eq!(desk.mock.calls().iter().filter(is_new_answer).count(), 3);

    let calls = desk.mock.count();
    edit("output_price = ", "output_price = 1");
    let dearer = rows(&desk.run(&command).ok());
    assert!(dearer[0]["cost"].as_f64() > first[0]["cost"].as_f64() && desk.mock.count() == calls);
}

#[test]
fn a_species_of_the_config_is_a_variant() {
    let desk = desk();
    desk.configure("[[species]]\nname = 'My_pair'\nstages = [{role = 'draft'}, {role = 'edit'}]");
    desk.run(&format!("{PAPER} --smoke --variants species --dry-run")).ok().says("6 variants");
    desk.run(&format!("{PAPER} --smoke --variants My_pair --yes")).ok();
    assert_eq!(column(&desk.lines("out/my-pair/answers.jsonl"), "species"), ["My_pair"; 3]);
}
