use holobiont::settings::Settings;

use super::*;

#[test]
fn init_writes_a_working_config_for_each_providers_key() {
    let desk = Desk::new(pupil);
    for preset in PRESETS {
        let file = format!("{}.toml", preset.name);
        let Some(variable) = preset.key_variable else {
            desk.run(&format!("config init {file} --provider {}", preset.name)).ok();
            desk.run(&format!("config check {file}")).ok();
            continue;
        };
        desk.command(&format!("config init {file}")).env(variable, KEY).said().ok().says(variable);
        assert!(desk.read(&file).contains(variable) && !desk.read(&file).contains(KEY));
        desk.command(&format!("config check {file}")).env(variable, KEY).said().ok().says("2 models");
        desk.run(&format!("config check {file}")).fails(&format!("{variable} is not set"));
        let uncommented =
            desk.read(&file).replace("# [", "[").replace("# models", "models").replace("# within", "within");
        desk.write(&file, uncommented);
        assert_eq!(Settings::load(desk.path(&file)).unwrap().colony.judges.models.len(), 1);
    }
}

#[test]
fn init_never_overwrites_and_needs_no_key() {
    let desk = Desk::new(pupil);
    desk.run("config init").ok().says("local models");
    desk.run("config check").ok().says("smollm2-135m");
    desk.write("holobiont.toml", "mine");
    desk.run("config init").fails("exists already");
    assert_eq!((desk.read("holobiont.toml").as_str(), desk.mock.count()), ("mine", 0));
}

#[test]
fn with_no_config_the_models_are_local_whatever_keys_and_files_there_are() {
    let desk = Desk::new(|_| Script::error(404, "not_found", "no such file"));
    let shown = desk.command("config show --json").env("ANTHROPIC_API_KEY", KEY).said().ok().json();
    let models = shown["models"].as_object().unwrap();
    assert!(
        models.len() == 2
            && models.values().all(|model| model["provider"] == "local" && model["temperature"] == 0.0)
    );
    assert_eq!(shown["judges"]["models"], json!([]));

    desk.write("holobiont.toml", desk.read("c.toml"));
    desk.command("ask hello")
        .env("ANTHROPIC_API_KEY", KEY)
        .said()
        .fails("error:")
        .says("--config holobiont.toml");
    assert!(desk.mock.calls().iter().all(|call| call.path.contains("/resolve/")));
}

#[test]
fn a_providers_usual_key_goes_to_no_other_address() {
    let desk = Desk::new(pupil);
    let url = desk.mock.base_url(Protocol::OpenAi);
    desk.write("c.toml", format!("[models.large]\nprovider = 'openai'\nbase_url = '{url}'"));
    desk.command("ask hello --config c.toml").env("OPENAI_API_KEY", KEY).said().ok();
    assert_eq!(desk.mock.calls()[0].header("authorization"), None);
}

#[test]
fn show_hides_every_secret_and_loads_again() {
    let desk = Desk::new(pupil);
    let config = json!({"seed": 7, "models": [
        {"name": "z", "protocol": "openai", "base_url": format!("https://me:{KEY}@example.com/v1?key={KEY}"), "api_key": KEY,
         "headers": {"X-Token": KEY}, "extra": {"auth": {"api_key": KEY}}},
        {"name": "a", "provider": "openai", "api_key_env": KEY},
    ]});
    desk.write("secret.json", config.to_string());
    for (flag, file) in [("", "again.toml"), ("--json", "again.json")] {
        desk.write(file, desk.run(&format!("config show secret.json {flag}")).ok().out);
        let load = |name| Settings::load(desk.path(name)).unwrap().colony;
        assert_eq!(load(file), load("secret.json"));
    }
}

#[test]
fn a_mistake_is_named_with_its_place_and_never_quotes_a_key() {
    let desk = Desk::new(pupil);
    let model = "[models.a]\nprovider = 'ollama'\n";
    let cases = [
        ("max_token = 5", "c.toml:3: `models.a.max_token`: unknown key; did you mean `max_tokens`?"),
        ("api_key_evn = 'X'", "did you mean `api_key_env`?"),
        ("[budgte]", "c.toml:3: `budgte`: unknown key; did you mean `budget`?"),
        ("[routing]\ncolour = 1", "`routing.colour`: unknown key; the keys here are: alpha, baseline"),
        ("[routing]\npolicy = 'greedy'", "c.toml:4: `routing.policy`: expected one of: adaptive, paper"),
        ("max_tokens = -1", "c.toml:3: `models.a.max_tokens`: expected a whole number"),
        ("max_tokens = 1\nmaxTokens = 2", "c.toml:4: `models.a.maxTokens`: this key is given twice"),
        ("temperature = nan", "c.toml:3: `models.a.temperature` must be a finite number"),
        ("temperature = 5", "c.toml: model \"a\": `temperature` must lie between 0 and 2"),
        ("[budget]\ncost = 1", "has no price"),
        ("[judges]\nmodels = ['b']", "there is no model named \"b\""),
        ("base_url = 'localhost:1'", "c.toml:1: `models.a`: `base_url` must start with"),
        (
            "[models.b]\nprovider = 'opnai'",
            "c.toml:4: `models.b.provider`: unknown provider; did you mean \"openai\"?",
        ),
        ("[models.b]\nbase_url = 'http://localhost'", "it needs a `protocol`"),
        ("[models.gpt]\nprovider = 'local'", "c.toml:3: `models.gpt`"),
        ("api_key = KEY", "c.toml:3: not valid TOML"),
        ("input_price = 0,15", "write a number plainly"),
        ("folder = \"C:\\Users\"", "write a path with /"),
        ("max_tokens = 'KEY'", "found text"),
        ("auth = 'KEY'", "expected one of: api_key, bearer"),
        ("headers = 'KEY'", "expected a table"),
        ("api_key_env = 'KEY'", "give its name, not the key"),
    ];
    for (line, cause) in cases {
        desk.write("c.toml", format!("{model}{}\n", line.replace("KEY", KEY)));
        desk.run("config check c.toml").fails(cause);
    }
    let cases = [
        ("{\n\"seed\": 1,\n\"routing\": {\n\"roh\": 1}}", "c.json:4: `routing.roh`: unknown key"),
        ("{\n\"seed\": 1,\n]", "c.json:3: not valid JSON"),
        ("{\"cards\": \"C:\\Users\"}", "write a path with /"),
        ("\n", "there are no settings in it"),
        ("{\"runId\": \"../up\"}", "cannot be empty or a path"),
        (&format!("{}{}", "[".repeat(5000), "]".repeat(5000)), "nested"),
    ];
    for (text, cause) in cases {
        desk.write("c.json", text);
        desk.run("config check c.json").fails(cause);
    }
}

#[test]
fn json_and_toml_say_the_same_in_any_spelling() {
    let desk = Desk::new(pupil);
    desk.write(
        "a.toml",
        "pass_mark = 0.5\n[models.z]\nprovider = 'ollama'\nmax_tokens = 9\n[models.a]\nprovider = 'vllm'",
    );
    let json = r#"{"passMark": "0.5", "seed": null, "Models": {"z": {"Provider": "Ollama", "max-tokens": 9.0}, "a": {"provider": "vllm"},}} // mine"#;
    desk.write("b.JSON", format!("\u{feff}{json}\r\n"));
    let shown = desk.run("config show a.toml").ok().out;
    assert_eq!(desk.run("config show b.JSON").ok().out, shown);
    assert!(shown.find("[models.z]").unwrap() < shown.find("[models.a]").unwrap());
}

#[test]
fn a_users_species_runs_from_a_file_beside_the_config() {
    let desk = Desk::new(pupil);
    desk.configure("species = ['own/pair.toml']");
    desk.write("conf/c.toml", desk.read("c.toml"));
    desk.write(
        "conf/own/pair.toml",
        "name = 'pair'\n[[stages]]\nrole = 'draft'\n[[stages]]\nrole = 'edit'\nprompt = 'Tighten it.'",
    );
    assert_eq!(desk.run("ask task-2 --config conf/c.toml --species pair --json").ok().json()["calls"], 2);
    assert!(desk.mock.calls()[1].system().contains("Tighten it."));
    desk.write("conf/own/pair.toml", "name = 'pair'\n[[stages]]\nrole = 'draft'\npromt = ''");
    desk.run("config check conf/c.toml")
        .fails("pair.toml:4: `stages[0].promt`: unknown key; did you mean `prompt`?");
}
