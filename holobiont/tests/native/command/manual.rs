//! The manual's pages on the command, and its help.

use holobiont::settings::Settings;

use super::*;

const CONFIG: &str = include_str!("../../../../docs/config.md");
const COMMAND: &str = include_str!("../../../../docs/command.md");
const REPORT: &str = include_str!("../../../../docs/report.md");
const EVALUATING: &str = include_str!("../../../../docs/evaluating.md");
const PAPER: &str = include_str!("../../../../docs/paper.md");
const STATE: &str = include_str!("../../../../docs/state.md");

/// Each fenced block's language and text.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

#[test]
fn the_manuals_examples_load_and_run() {
    let desk = Desk::new(|_| Script::text("Lima"));
    let folder = std::path::Path::new(BINARY).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let mut tried = 0;
    for (language, text) in [COMMAND, CONFIG, REPORT, STATE].into_iter().flat_map(blocks) {
        match language {
            "csv" | "jsonl" => desk.write(&format!("tasks.{language}"), text),
            "toml" | "json" => {
                desk.write("example", text);
                Settings::load(desk.path("example")).unwrap_or_else(|error| panic!("{error}\n{text}"));
            }
            "sh" => {
                desk.write("holobiont.toml", desk.read("c.toml"));
                if text.contains("config init") {
                    fs::remove_file(desk.path("holobiont.toml")).unwrap();
                }
                desk.program("sh").args(["-exc", text]).env("PATH", &path).said().ok();
            }
            _ => continue,
        }
        tried += 1;
    }
    assert!(tried >= 10 && desk.mock.count() > 0);
}

#[test]
fn the_pages_on_evaluating_run_and_have_every_option() {
    let desk = Desk::new(pupil);
    desk.write("tasks.csv", "text,expected\ntask-1,1001\ntask-2,1002\n");
    desk.write("holobiont.toml", desk.read("c.toml"));
    for (language, text) in [EVALUATING, PAPER].into_iter().flat_map(blocks) {
        for line in text.lines().filter(|_| language == "sh") {
            desk.run(line.strip_prefix("holobiont").unwrap()).ok();
        }
    }
    for (command, page) in
        [("compare", EVALUATING), ("record", EVALUATING), ("replay", EVALUATING), ("paper", PAPER)]
    {
        let help =
            desk.run(&format!("eval {command} --help")).ok().says(&format!("  holobiont eval {command}")).out;
        let own =
            help.split_once("--help").unwrap().0.split_whitespace().filter(|word| word.starts_with("--"));
        own.for_each(|option| assert!(page.contains(option.trim_end_matches(',')), "{command}: {option}"));
    }
    desk.write("outcomes.jsonl", include_str!("../../../../wasm/demo/outcomes.jsonl"));
    let printed = desk.run("eval compare outcomes.jsonl").ok().out;
    assert!(
        printed.starts_with(blocks(EVALUATING).find(|(language, _)| *language == "text").unwrap().1),
        "{printed}"
    );
}

#[test]
fn the_manual_has_every_key_of_the_config() {
    let desk = Desk::new(pupil);
    let tables = "models.a routing routing.mechanisms judges knowledge memory intuition budget task_budget mechanisms output experiment";
    for head in tables.split(' ').map(|table| format!("[{table}]")).chain([String::new()]) {
        desk.write("c.toml", format!("{head}\nno_such_thing = 1"));
        let message = Settings::load(desk.path("c.toml")).unwrap_err().message;
        for key in message.split_once("the keys here are: ").unwrap().1.split(", ") {
            assert!(CONFIG.contains(&format!("`{key}`")), "config.md lacks `{key}` of {head}");
        }
    }
}

#[test]
fn every_help_has_an_example_and_the_manual_every_option() {
    let desk = Desk::new(pupil);
    let pages = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs")).unwrap();
    let manual: String = pages.filter_map(|page| fs::read_to_string(page.unwrap().path()).ok()).collect();
    let (mut commands, mut seen, mut missing) = (vec![String::new()], 0, Vec::new());
    while let Some(command) = commands.pop() {
        let help = desk.run(&format!("{command} --help")).ok().out;
        let (usage, examples) = help.split_once("Example").unwrap_or((&help, ""));
        // An example that wraps cannot be pasted.
        if !examples.contains(&format!("holobiont{command}")) || examples.contains("\n  --") {
            missing.push(format!("an example of{command}"));
        }
        let options = usage.split([' ', '[', '\n']).filter(|word| word.starts_with("--"));
        let options = options.map(|option| option.trim_end_matches(|c: char| !c.is_alphanumeric()));
        let unlisted = |option: &&str| !["--help", "--version"].contains(option) && !manual.contains(option);
        missing.extend(options.filter(unlisted).map(|option| format!("{option} of{command}")));

        let list = usage.split_once("Commands:\n").map_or("", |(_, rest)| rest.split("\n\n").next().unwrap());
        let names = list.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        commands.extend(
            names.filter(|name| !["", "help"].contains(name)).map(|name| format!("{command} {name}")),
        );
        seen += 1;
    }
    assert!(missing.is_empty() && seen > 25, "{seen} commands lack {missing:?}");
}

#[test]
fn bash_completes_commands_and_options() {
    let desk = Desk::new(pupil);
    desk.write("complete.bash", desk.run("completions bash").ok().out);
    for (typed, offered) in [("eval com", "compare"), ("serve --por", "--port")] {
        let script = format!(
            "source complete.bash; COMP_WORDS=(holobiont {typed}); COMP_CWORD=2; _holobiont holobiont ${{COMP_WORDS[2]}} \
             ${{COMP_WORDS[1]}}; echo ${{COMPREPLY[@]}}"
        );
        assert_eq!(desk.program("bash").args(["-c", &script]).said().ok().out.trim(), offered);
    }
}
