//! Reading recorded outcomes, and replaying policies on them.

use std::path::Path;

use holobiont::core::eval::{Policy, Replay, Scenario, shuffled};
use holobiont::eval::outcomes::{self, Outcomes};
use holobiont_core::Result;

fn read(name: &str, text: &str) -> Result<Outcomes> {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("outcomes-{name}"));
    std::fs::write(&path, text).unwrap();
    outcomes::read(&path)
}

/// Two types, each with its own best arm, and an arm that is poor at both.
fn three_arms(name: &str) -> Outcomes {
    let row = |task: usize| {
        let (kind, a, b) = [("x", 0.9, 0.4), ("y", 0.5, 0.9)][task % 2];
        format!("{kind},task {task},{a},1,{b},2,0.1,4\n")
    };
    let rows: String = (0..400).map(row).collect();
    read(name, &format!("type,text,a.quality,a.cost,b.quality,b.cost,c.quality,c.cost\n{rows}")).unwrap()
}

#[test]
fn the_shuffle_is_the_documented_one() {
    assert_eq!(shuffled(10, 0), [6, 3, 2, 9, 8, 1, 4, 7, 0, 5]);
}

#[test]
fn every_layout_gives_the_same_outcomes() {
    let nested = r#"{"id": 1, "type": "t", "outcomes": {"a": {"quality": 0.5, "cost": 2}, "b": {"Quality": true}}}
        {"id": 2, "type": "t", "outcomes": {"a": null, "b": {"quality": "0.25", "answer": "B"}}}"#;
    let long = "Our log\n\nID;Type;Model;Quality;Cost;Answer\n1;t;a;0,5;2;\n2;t;b;0,25;;B\n1;T; B ;TRUE;;\n";
    let wide = "id,type,a_quality,a_cost,b quality,b answer\n1,t,0.5,2,1,\n2,t,,,0.25,B\n";
    let expected = read("nested.jsonl", nested).unwrap();
    assert_eq!((expected.recorded().len(), expected.mean_costs()), (3, vec![Some(2.0), None]));
    assert_eq!(read("long.csv", long).unwrap(), expected);
    assert_eq!(read("wide.csv", wide).unwrap(), expected);
}

#[test]
fn numbers_are_read_as_spreadsheets_write_them_or_refused() {
    let cells = |separator: &str, cells: [&str; 3]| {
        let text = format!("Outcomes\narm|quality|cost|tokens\nb|1\na|\"{}\"", cells.join("\"|\""));
        let outcomes = read("numbers.csv", &text.replace('|', separator))?;
        Result::<_>::Ok(
            outcomes.tasks[1].outcome(1).map(|it| (it.quality, it.cost.unwrap(), it.tokens.unwrap())),
        )
    };
    for (separator, written) in [
        (",", ["85%", "$1,250.50", "1,200"]),
        (",", ["0,85", "1250,5", "1200"]),
        (",", ["0,850", "1 250,500", "1 200,000"]),
        (";", ["85,0\u{a0}%", "1.250,50 €", "1.200"]),
        (";", ["0.85", "1\u{a0}250,5", "1\u{202f}200"]),
        (";", ["8,5E-01", "1250.500", "1,200.0"]),
    ] {
        assert_eq!(cells(separator, written), Ok(Some((0.85, 1250.5, 1200.0))), "{written:?}");
    }
    assert_eq!(cells(";", ["TRUE", "1,250", "1.000.000"]), Ok(Some((1.0, 1.25, 1e6))));
    assert_eq!(cells(",", ["#N/A", "1", "1"]), Ok(None));
    for (separator, cost, cause) in [
        (",", "1,250", "could mean thousands"),
        (";", "1.250", "could mean thousands"),
        (",", "1,2,3", "is not a number"),
        (",", "1 2", "is not a number"),
        (",", "inf", "is not a number"),
        (",", "$", "is not a number"),
    ] {
        assert!(cells(separator, ["1", cost, "1"]).unwrap_err().message.contains(cause), "{cost}");
    }
}

#[test]
fn the_spellings_of_a_name_are_one() {
    let rows = "type,A.quality,a input tokens,a.Output_Tokens\ngéo,1,2,3\nGe\u{301}o.,0,,\n";
    let outcomes = read("names.csv", rows).unwrap();
    assert_eq!((outcomes.types.len(), outcomes.arms.len()), (1, 1));
    assert_eq!(outcomes.tasks[0].outcome(0).unwrap().tokens, Some(5.0));
}

#[test]
fn a_bad_row_is_named_by_its_line() {
    for (rows, cause) in [
        ("1,b,85,1", ":3: the quality of \"b\" must be from 0 to 1"),
        ("1,b,1,-2", ":3: the cost of \"b\""),
        ("1,a,0,1", ":3: task \"1\" already has an outcome of \"a\""),
        ("1,b,good,1", ":3: `quality`: \"good\" is not a number (the outcome of \"b\")"),
    ] {
        let error = read("bad.csv", &format!("id,arm,quality,cost\n1,a,1,1\n{rows}\n")).unwrap_err();
        assert!(error.message.contains(cause), "{error}");
    }
}

#[test]
fn a_replay_that_would_mean_nothing_is_refused() {
    let one_arm_a_task = read("lone.csv", "arm,quality\na,1\nb,0\n").unwrap();
    assert!(
        Replay::new(&one_arm_a_task, Scenario::Full, 0.0)
            .err()
            .unwrap()
            .message
            .contains("nothing to choose")
    );
    let costless = read("costless.csv", "id,arm,quality\n1,a,1\n1,b,0\n").unwrap();
    assert!(Replay::new(&costless, Scenario::Full, 0.3).err().unwrap().message.contains("no recorded cost"));
}

#[test]
fn hindsight_scores_are_exact_and_learners_beat_chance() {
    let data = three_arms("exact.csv");
    let replay = Replay::new(&data, Scenario::Full, 0.4).unwrap();
    let score = |policy| replay.score(policy, 2).unwrap();
    assert!((score(Policy::Oracle).reward - 0.75).abs() < 1e-9);
    assert!((score(Policy::BestSingle).regret - 0.15).abs() < 1e-9);
    let (chance, ours) = (score(Policy::Random).regret, score(Policy::Adaptive).regret);
    for peer in Policy::peers() {
        let regret = score(peer).regret;
        assert!(ours < regret && regret < 0.6 * chance, "{peer:?}: {regret}, against {ours} and {chance}");
    }
}

#[test]
fn every_scenario_is_a_different_test() {
    let data = three_arms("scenarios.csv");
    let regret =
        |&scenario| Replay::new(&data, scenario, 0.0).unwrap().score(Policy::EgreedyType, 1).unwrap().regret;
    let regrets: Vec<_> = Scenario::ALL.iter().map(regret).collect();
    assert!(regrets[1..].iter().all(|&other| other != regrets[0]), "{regrets:?}");
    assert!(regrets[1] > 2.0 * regrets[0], "drift must hurt a policy that never forgets: {regrets:?}");
}

#[test]
fn no_policy_chooses_an_arm_that_has_no_outcome() {
    let mut data = three_arms("missing.csv");
    data.tasks.iter_mut().enumerate().for_each(|(at, task)| drop(task.outcomes.remove(at % 3)));
    let replay = Replay::new(&data, Scenario::Drift, 0.3).unwrap();
    for &policy in Policy::ALL {
        assert!(replay.score(policy, 1).unwrap().regret > -1e-9, "{policy:?}");
    }
}
