//! A first config file.

use crate::provider::Preset;

/// A provider's name for a model, and its dollars per million input and output tokens.
type Offer = (&'static str, f64, f64);

/// A large and a small model of each provider, at the list prices of January 2027.
const OFFERS: &[(&str, [Offer; 2])] = &[
    ("anthropic", [("claude-sonnet-5-5", 2.0, 10.0), ("claude-haiku-5-5", 0.1, 0.5)]),
    ("openai", [("gpt-6-sol", 2.0, 10.0), ("gpt-6-luna", 0.1, 0.5)]),
    ("deepseek", [("deepseek-v4-pro", 1.32, 3.96), ("deepseek-flash", 0.3, 1.2)]),
    ("openrouter", [("openai/gpt-6-sol", 2.0, 10.0), ("openai/gpt-6-luna", 0.1, 0.5)]),
    ("bigmodel", [("glm-5.3", 1.4, 4.4), ("glm-5.3-flash", 0.15, 0.5)]),
    ("zai", [("glm-5.3", 1.4, 4.4), ("glm-5.3-flash", 0.15, 0.5)]),
    ("gemini", [("gemini-pro-latest", 2.0, 12.0), ("gemini-flash-lite-latest", 0.3, 2.5)]),
    ("groq", [("openai/gpt-oss-120b", 0.33, 0.71), ("openai/gpt-oss-20b", 0.17, 0.36)]),
    ("mistral", [("mistral-large-latest", 0.7, 2.1), ("mistral-small-latest", 0.15, 0.6)]),
];

const HEAD: &str = "\
# Holobiont's settings. Use them with --config; `holobiont config show` lists every one.
#
# Each model has a table, and what is learned is kept under its name. The first model answers
# everything until something has been scored.
";

const LOCAL: &str = r#"
[models.smollm2-360m]
provider = "local"

[models.smollm2-135m]
provider = "local"
"#;

const PAID: &str = r#"
# Calls stop here, in dollars. Each run has its own count, unless runs share a --state file;
# then you can also add: per = "day"
[budget]
cost = 5.0

# To score answers that have neither an expected answer nor a check, name a judge. Judges cost calls.
# [judges]
# models = ["JUDGE"]
"#;

const TAIL: &str = "
# The goal: the cheapest mix of models and species whose quality is within this share of the best.
# [routing]
# within = 0.04
";

/// A commented config in TOML for the models of `provider` or, with none, for the embedded ones.
/// It names the variable that holds the key, never the key.
pub fn template(provider: Option<&Preset>) -> String {
    let Some(preset) = provider else { return [HEAD, LOCAL, TAIL].concat() };
    let table = |model: &str| {
        let name = model.rsplit('/').next().unwrap_or(model);
        format!("\n[models.\"{name}\"]\nprovider = \"{}\"\nmodel = \"{model}\"\n", preset.name)
    };
    let offers = OFFERS.iter().find(|(name, _)| *name == preset.name);
    let (Some((_, offers)), Some(variable)) = (offers, preset.key_variable) else {
        let address = format!("base_url = \"{}\"\n", preset.base_url);
        return [
            HEAD,
            "# Put your server's name for its model in place of my-model.\n",
            &table("my-model"),
            &address,
            TAIL,
        ]
        .concat();
    };
    let mut text =
        format!("{HEAD}# Prices are dollars per million tokens, as listed in January 2027: check them.\n");
    for (model, input, output) in offers {
        text += &table(model);
        text +=
            &format!("api_key_env = \"{variable}\"\ninput_price = {input:?}\noutput_price = {output:?}\n");
        text += "max_tokens = 8192 # reasoning counts too\n";
    }
    let judge = offers[0].0.rsplit('/').next().unwrap_or_default();
    text + &PAID.replace("JUDGE", judge) + TAIL
}
