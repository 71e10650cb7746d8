//! What a request's `model` selects.

use std::collections::HashMap;

use axum::http::StatusCode;
use holobiont_core::{Config, Species, Text};

use crate::serve::error::Refusal;

const COLONY: &str = "holobiont";
const SOLO: &str = "solo";

/// With neither, the colony chooses.
#[derive(Clone, Default)]
pub(in crate::serve) struct Selection {
    pub species: Option<Text>,
    pub model: Option<Text>,
}

pub(in crate::serve) struct Names {
    listed: Vec<Text>,
    selections: HashMap<Text, Selection>,
    takes_any: bool,
}

impl Names {
    pub fn new(config: &Config, aliases: &[String]) -> Self {
        let mut names = Self { listed: Vec::new(), selections: HashMap::new(), takes_any: false };
        // A name means the first thing that it is given to.
        let mut add = |name: &str, is_listed: bool, species: Option<&Text>, model: Option<&Text>| {
            if !names.selections.contains_key(name) {
                names
                    .selections
                    .insert(name.into(), Selection { species: species.cloned(), model: model.cloned() });
                names.listed.extend(is_listed.then(|| name.into()));
            }
        };
        add(COLONY, true, None, None);
        aliases.iter().filter(|alias| *alias != "*").for_each(|alias| add(alias.trim(), true, None, None));
        let models = || config.models.iter().filter(|model| model.answers).map(|model| &model.name);
        models().for_each(|model| add(model, true, Some(&SOLO.into()), Some(model)));
        for Species { name, .. } in Species::built_in().iter().chain(&config.species) {
            add(&format!("{COLONY}/{name}"), true, Some(name), None);
            add(name, false, Some(name), None);
            models().for_each(|model| add(&format!("{name}:{model}"), false, Some(name), Some(model)));
        }
        Self { takes_any: aliases.iter().any(|alias| alias == "*"), ..names }
    }

    pub fn listed(&self) -> &[Text] {
        &self.listed
    }

    pub fn select(&self, name: &str) -> Result<Selection, Refusal> {
        self.selections.get(name).cloned().or(self.takes_any.then(Selection::default)).ok_or_else(|| {
            let (known, advice) = (self.listed.join(", "), "--alias NAME has the colony answer to another");
            let message = format!("there is no model named {name:.100?}; there are: {known}; {advice}");
            Refusal::new(StatusCode::NOT_FOUND, "model_not_found", message)
        })
    }
}
