//! From the bottom up: deposits.

use alloc::vec::Vec;

use super::{Paper, column, species_of};
use crate::competition::{Arm, Lesson, Ticket};
use crate::pheromone::{Cell, Fault, reward, update};
use crate::trace::{Kind, Trace, json};

impl Paper {
    pub(super) fn deposit(
        &mut self,
        arms: &[Arm],
        position: usize,
        lesson: &Lesson,
        trace: &mut Trace,
    ) -> Result<(), Fault> {
        let (ticket, arm, factor) = (&lesson.ticket, &arms[position], self.settings.tau_delta_factor);
        let Some(quality) = lesson.quality else { return Ok(()) };
        let deposit = reward(quality, ticket.tie, factor)?;
        let species = column(&self.species, species_of(arm))?;
        if let Some(old) = lesson.replaces {
            return self.correct(ticket, species, deposit - reward(old, ticket.tie, factor)?);
        }

        let first = self.first_meta_row(arms, &ticket.task_type);
        let row = self.types.claim(ticket.task_type.clone(), &mut self.scales.meta, || first)?;
        if self.settings.meta_only {
            self.scales.meta.reinforce(row, species, deposit)?;
        } else {
            let first = self.first_trails(arms.len());
            let near =
                self.neighbourhoods.claim(ticket.sketch.neighbourhood(), &mut self.scales.app, || first)?;
            let agents = self.agents(arm, ticket, deposit)?;
            if agents.is_empty() {
                self.scales.app.reinforce(near, position, deposit)?;
                self.scales.meta.reinforce(row, species, deposit)?;
            } else {
                self.scales.reinforce((row, species), (near, position), &agents)?;
            }
            trace.emit(Kind::Eq3Aggregation, || {
                json!({"agents": agents.len(), "swarm": arm.name, "species": species_of(arm), "deposit": deposit})
            });
        }
        let tau = self.scales.meta.row(row)?;
        trace.emit(Kind::Eq1Evaporation, || {
            let (rho, tau) = (self.scales.meta.rho(), crate::order::map(self.species.iter().zip(tau)));
            json!({"type": ticket.task_type, "species": species_of(arm), "rho": rho, "deposit": deposit, "tau": tau})
        });
        Ok(())
    }

    /// The cell and the deposit of each agent that worked on the task, and whose model is still known.
    fn agents(&mut self, arm: &Arm, ticket: &Ticket, deposit: f64) -> Result<Vec<(Cell, f64)>, Fault> {
        let mut agents = Vec::with_capacity(ticket.cast.len());
        let first = self.first_trails(self.models.len());
        for (role, model) in arm.roles.iter().zip(&ticket.cast) {
            if let Ok(agent) = column(&self.models, model) {
                let key = (species_of(arm).clone(), role.clone());
                agents.push((
                    (self.roles.claim(key, &mut self.scales.agent, || first.clone())?, agent),
                    deposit,
                ));
            }
        }
        Ok(agents)
    }

    /// Amends what is left of a task's deposit on the meta scale, with no second evaporation.
    fn correct(&mut self, ticket: &Ticket, species: usize, change: f64) -> Result<(), Fault> {
        let Some(row) = self.types.find(&ticket.task_type) else { return Ok(()) };
        let since = self.types.updates(&ticket.task_type).saturating_sub(ticket.tick).saturating_sub(1);
        let left = libm::pow(1.0 - self.scales.meta.rho(), since as f64);
        let mut trails = self.scales.meta.row(row)?.to_vec();
        trails[species] = update(trails[species], 0.0, change * left);
        self.scales.meta.set_row(row, &trails)
    }
}
