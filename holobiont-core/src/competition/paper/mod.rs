//! The paper's algorithm 1, on all three scales.

mod choose;
mod labels;
mod learn;

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use self::labels::Labels;
use super::policy::{Contest, Policy};
use super::{Arm, Learned, Lesson, Routing, Ticket, Trails, Why};
use crate::error::{Result, ensure};
use crate::pheromone::{Bus, Exponents, Matrix, Scales};
use crate::trace::Trace;
use crate::{Text, pheromone::Fault};

const CHECKED: &str = "the router checks settings, state and lessons before a policy sees them";

/// The part of [`Routing`] that this policy reads. The router sets it whenever it opens.
#[derive(Clone, Copy, Debug, Default)]
struct Settings {
    exponents: Exponents,
    initial_tau: f64,
    non_niche_tau: f64,
    tau_delta_factor: f64,
    meta_only: bool,
}

/// The meta scale picks a species, the app scale one of its swarms, and the agent scale a model for each role.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Paper {
    #[serde(skip)]
    settings: Settings,
    #[serde(skip)]
    bus: Bus<Vec<f64>>,
    scales: Scales<Vec<f64>>,
    types: Labels<Text>,
    neighbourhoods: Labels<u8>,
    /// A species, and a role in it.
    roles: Labels<(Text, Text)>,
    /// The columns of the meta scale. Those of the app scale are the arms.
    species: Vec<Text>,
    /// The columns of the agent scale.
    models: Vec<Text>,
}

impl Default for Paper {
    fn default() -> Self {
        Self {
            settings: Settings::default(),
            bus: Bus::default(),
            scales: Scales::new(0, 0, 0),
            types: Labels::default(),
            neighbourhoods: Labels::default(),
            roles: Labels::default(),
            species: Vec::new(),
            models: Vec::new(),
        }
    }
}

fn species_of(arm: &Arm) -> &Text {
    arm.species.as_ref().unwrap_or(&arm.name)
}

fn in_niche(arms: &[Arm], species: &Text, task_type: &Text) -> bool {
    arms.iter().any(|arm| species_of(arm) == species && arm.niche.contains(task_type))
}

fn column(columns: &[Text], name: &Text) -> Result<usize, Fault> {
    columns.iter().position(|known| known == name).ok_or(Fault::Shape)
}

impl Paper {
    pub fn configure(&mut self, routing: &Routing) {
        let Routing { initial_tau, non_niche_tau, tau_delta_factor, meta_only, .. } = *routing;
        let exponents = Exponents::new(routing.alpha, routing.beta).expect(CHECKED);
        self.settings = Settings { exponents, initial_tau, non_niche_tau, tau_delta_factor, meta_only };
        self.bus = Bus::new(routing.rho).expect(CHECKED);
        self.scales.meta.set_rho(routing.rho).expect(CHECKED);
    }

    fn first_trail(&self, arms: &[Arm], species: &Text, task_type: &Text) -> f64 {
        if in_niche(arms, species, task_type) {
            self.settings.initial_tau
        } else {
            self.settings.non_niche_tau
        }
    }

    fn first_meta_row(&self, arms: &[Arm], task_type: &Text) -> Vec<f64> {
        self.species.iter().map(|species| self.first_trail(arms, species, task_type)).collect()
    }

    fn first_trails(&self, count: usize) -> Vec<f64> {
        alloc::vec![self.settings.non_niche_tau; count]
    }

    fn add(&mut self, arms: &[Arm], arm: &Arm) -> Result<(), Fault> {
        let species = species_of(arm);
        if !self.species.contains(species) {
            let trails: Vec<_> =
                self.types.keys().map(|kind| self.first_trail(arms, species, kind)).collect();
            self.scales.meta.push_column(&trails)?;
            self.species.push(species.clone());
        }
        for model in &arm.models {
            if !self.models.contains(model) {
                self.scales.agent.push_column(&self.first_trails(self.scales.agent.rows()))?;
                self.models.push(model.clone());
            }
        }
        self.scales.app.push_column(&self.first_trails(self.scales.app.rows()))
    }
}

fn keep_columns(matrix: &mut Matrix<Vec<f64>>, columns: &mut Vec<Text>, keep: impl Fn(&Text) -> bool) {
    while let Some(gone) = columns.iter().position(|name| !keep(name)) {
        columns.remove(gone);
        matrix.remove_column(gone).expect(CHECKED);
    }
}

fn named(
    matrix: &Matrix<Vec<f64>>,
    rows: impl Iterator<Item = Text>,
    columns: &[Text],
) -> BTreeMap<Text, BTreeMap<Text, f64>> {
    let cells =
        |row| crate::order::map(columns.iter().cloned().zip(matrix.row(row).expect(CHECKED).iter().copied()));
    crate::order::map(rows.enumerate().map(|(row, name)| (name, cells(row))))
}

impl Policy for Paper {
    fn arm_added(&mut self, arms: &[Arm]) {
        if let Some(arm) = arms.last() {
            self.add(arms, arm).expect(CHECKED);
        }
    }

    fn arm_removed(&mut self, position: usize, arms: &[Arm]) {
        let Scales { meta, app, agent } = &mut self.scales;
        app.remove_column(position).expect(CHECKED);
        keep_columns(meta, &mut self.species, |species| arms.iter().any(|arm| species_of(arm) == species));
        keep_columns(agent, &mut self.models, |model| arms.iter().any(|arm| arm.models.contains(model)));
    }

    fn choose(&mut self, contest: Contest<'_>, ticket: &mut Ticket) -> (usize, Why) {
        self.compete(contest, ticket).expect(CHECKED)
    }

    fn learn(&mut self, arms: &[Arm], position: usize, lesson: &Lesson, trace: &mut Trace) -> Learned {
        self.deposit(arms, position, lesson, trace).expect(CHECKED);
        Learned::default()
    }

    fn trails(&self, arms: &[Arm]) -> Trails {
        let neighbourhoods = self.neighbourhoods.keys().map(|number| format!("{number}").into());
        let roles = self.roles.keys().map(|(species, role)| format!("{species}/{role}").into());
        let swarms: Vec<_> = arms.iter().map(|arm| arm.name.clone()).collect();
        Trails {
            meta: named(&self.scales.meta, self.types.keys().cloned(), &self.species),
            app: named(&self.scales.app, neighbourhoods, &swarms),
            agent: named(&self.scales.agent, roles, &self.models),
        }
    }

    fn validate(&self, arms: &[Arm]) -> Result<()> {
        let shapes = [
            (&self.scales.meta, self.types.keys().len(), self.species.len()),
            (&self.scales.app, self.neighbourhoods.keys().len(), arms.len()),
            (&self.scales.agent, self.roles.keys().len(), self.models.len()),
        ];
        let sound = shapes.iter().all(|&(matrix, rows, columns)| {
            matrix.validate().is_ok() && (matrix.rows(), matrix.columns()) == (rows, columns)
        });
        let listed = arms.iter().all(|arm| {
            self.species.contains(species_of(arm))
                && arm.models.iter().all(|model| self.models.contains(model))
        });
        ensure!(sound && listed, DamagedState, "the saved trails of the paper's rule do not fit their arms");
        Ok(())
    }
}
