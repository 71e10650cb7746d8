//! Who asks, and who answers.

use std::path::Path;

use anyhow::{Result, ensure};
use holobiont::{Task, Text, input};

use super::options::Setup;

#[derive(clap::Args)]
pub struct Asker {
    /// Whose memory to use
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// Answers as this persona of the config, or as the one in this file
    #[arg(long, value_name = "NAME|FILE")]
    persona: Option<String>,
}

impl Asker {
    /// A task that has only the user and the persona. One from a file joins the settings.
    pub fn task(&self, setup: &mut Setup) -> Result<Task> {
        let mut persona = self.persona.as_deref().map(Text::from);
        let known = &mut setup.settings.colony.personas;
        let is_known = known.iter().flatten().any(|known| Some(&known.name) == persona.as_ref());
        let file = self.persona.as_deref().map(Path::new).filter(|path| path.extension().is_some());
        if let Some(path) = file.filter(|_| !is_known) {
            let mut read = input::personas(path)?;
            ensure!(read.len() == 1, "{}: --persona takes a file with one persona", path.display());
            setup.trial.set_persona(read[0].clone()).map_err(|error| error.at(path.display()))?;
            persona = Some(read[0].name.clone());
            let known = known.get_or_insert_default();
            known.retain(|other| other.name != read[0].name);
            known.append(&mut read);
        }
        let task = Task { user: self.user.as_deref().map(Text::from), persona, ..Task::default() };
        setup.trial.validate(&Task { text: "any".into(), ..task.clone() })?;
        Ok(task)
    }
}
