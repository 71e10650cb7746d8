//! From the top down: a species, its swarm, and the swarm's agents.

use alloc::vec::Vec;

use super::{Paper, column, in_niche, species_of};
use crate::Text;
use crate::competition::policy::Contest;
use crate::competition::{Arm, Candidate, Reason, Ticket, Why};
use crate::pheromone::{Bus, Fault, Winner, downward};
use crate::trace::{Kind, json};

/// The η of a species outside its niche, and of a model outside its swarm. Inside, it is 1.
const OUTSIDE: f64 = 0.5;

/// The eligible swarms of `species`, with their positions.
fn swarms<'a>(contest: &Contest<'a>, species: &'a Text) -> impl Iterator<Item = (usize, &'a Arm)> + use<'a> {
    let query = contest.query;
    let entered = move |&(at, arm): &(usize, &Arm)| query.allows(at) && species_of(arm) == species;
    contest.arms.iter().enumerate().filter(entered)
}

impl Paper {
    pub(super) fn compete(
        &mut self,
        mut contest: Contest<'_>,
        ticket: &mut Ticket,
    ) -> Result<(usize, Why), Fault> {
        let meta = match self.types.find(&ticket.task_type) {
            Some(row) => self.scales.meta.row(row)?.to_vec(),
            None => self.first_meta_row(contest.arms, &ticket.task_type),
        };
        let winner = self.pick_species(&mut contest, &ticket.task_type, &meta)?;
        let species = &self.species[winner.column];
        let (mut position, _) = swarms(&contest, species).next().ok_or(Fault::Shape)?;
        let mut ties = winner.among;
        if !self.settings.meta_only {
            let app = match self.neighbourhoods.find(&ticket.sketch.neighbourhood()) {
                Some(row) => self.scales.app.row(row)?.to_vec(),
                None => self.first_trails(contest.arms.len()),
            };
            let bias = downward(1.0, meta[winner.column], meta.iter().sum());
            let swarm = self.pick_swarm(&mut contest, species, &app, bias)?;
            (position, ties) = (swarm.column, ties * swarm.among);
            ticket.cast = self.pick_agents(&mut contest, position, &app)?;
        }
        ticket.arm = contest.arms[position].name.clone();
        ticket.tie = winner.tie();
        ticket.tick = self.types.updates(&ticket.task_type);
        let why = Why {
            chosen: ticket.arm.clone(),
            reason: if winner.tie() { Reason::Tie } else { Reason::StrongestTrail },
            probability: 1.0 / ties as f64,
            candidates: self.candidates(&contest, &contest.arms[position], &meta, ticket),
            left_out: Vec::new(),
        };
        Ok((position, why))
    }

    fn pick_species(
        &mut self,
        contest: &mut Contest<'_>,
        task_type: &Text,
        tau: &[f64],
    ) -> Result<Winner, Fault> {
        let heuristic = |species| match swarms(contest, species).next() {
            None => 0.0,
            Some(_) if in_niche(contest.arms, species, task_type) => 1.0,
            Some(_) => OUTSIDE,
        };
        let eta: Vec<_> = self.species.iter().map(heuristic).collect();
        let winner = self.bus.compete(tau, &eta, self.settings.exponents, contest.rng)?;
        for at in (0..eta.len()).filter(|&at| eta[at] > 0.0) {
            contest.trace.emit(Kind::SignalDeposit, || {
                let (signal, concentration) = (self.bus.signals()[at], self.bus.concentrations()[at]);
                let species = &self.species[at];
                json!({"species": species, "tau": tau[at], "eta": eta[at], "signal": signal, "concentration": concentration})
            });
        }
        Ok(winner)
    }

    fn pick_swarm(
        &self,
        contest: &mut Contest<'_>,
        species: &Text,
        tau: &[f64],
        bias: f64,
    ) -> Result<Winner, Fault> {
        let mut eta = alloc::vec![0.0; tau.len()];
        swarms(contest, species).for_each(|(at, _)| eta[at] = bias);
        contest.trace.emit(
            Kind::Eq4Bias,
            || json!({"from": "meta", "to": "app", "bias": crate::order::map([(species.clone(), bias)])}),
        );
        Bus::<Vec<f64>>::default().compete(tau, &eta, self.settings.exponents, contest.rng)
    }

    /// Any model of the species may take a role, biased by the trail of its own swarm. The last role
    /// gives the answer, so it stays with the chosen swarm's model.
    fn pick_agents(
        &self,
        contest: &mut Contest<'_>,
        position: usize,
        app: &[f64],
    ) -> Result<Vec<Text>, Fault> {
        let chosen = &contest.arms[position];
        let (Some(finisher), Some((_, roles))) = (chosen.models.last(), chosen.roles.split_last()) else {
            return Ok(Vec::new());
        };
        let (species, total) = (species_of(chosen), app.iter().sum());
        let mut eta = alloc::vec![0.0f64; self.models.len()];
        for (at, swarm) in swarms(contest, species) {
            for model in &swarm.models {
                let own = if chosen.models.contains(model) { 1.0 } else { OUTSIDE };
                let eta = &mut eta[column(&self.models, model)?];
                *eta = eta.max(downward(own, app[at], total));
            }
        }
        contest.trace.emit(Kind::Eq4Bias, || {
            let eta = crate::order::map(self.models.iter().zip(&eta));
            json!({"from": "app", "to": "agent", "eta": eta})
        });
        let (untried, mut bus) = (self.first_trails(eta.len()), Bus::<Vec<f64>>::default());
        let mut cast = Vec::with_capacity(chosen.roles.len());
        for role in roles {
            let row = self.roles.find(&(species.clone(), role.clone()));
            let tau = row.map_or(Ok(&untried[..]), |row| self.scales.agent.row(row))?;
            cast.push(
                self.models[bus.compete(tau, &eta, self.settings.exponents, contest.rng)?.column].clone(),
            );
        }
        cast.push(finisher.clone());
        Ok(cast)
    }

    /// One swarm for each species that competed, the strongest first.
    fn candidates(
        &self,
        contest: &Contest<'_>,
        chosen: &Arm,
        tau: &[f64],
        ticket: &Ticket,
    ) -> Vec<Candidate> {
        let candidate = |(at, species): (usize, &Text)| {
            let (_, first) = swarms(contest, species).next()?;
            let arm = if species == species_of(chosen) { &ticket.arm } else { &first.name };
            let (score, quality) = (self.bus.signals()[at], tau[at]);
            Some(Candidate { arm: arm.clone(), score, quality, ..Candidate::default() })
        };
        let mut candidates: Vec<_> = self.species.iter().enumerate().filter_map(candidate).collect();
        crate::order::sort_by(&mut candidates, |a, b| b.score.total_cmp(&a.score));
        candidates
    }
}
