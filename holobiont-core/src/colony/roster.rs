//! The species and swarms that follow from a config.

use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;

use crate::budget::Tariff;
use crate::competition::{Arm, PolicyName, Shape};
use crate::error::{Result, ensure, unknown};
use crate::species::{Gene, Genome};
use crate::{Config, Species, Text, limits};

const SOLO: &str = "solo";

/// One bit for each of the config's models.
pub(super) type ModelSet = u64;

/// A species with its models. The router knows it as the arm at the same position.
#[derive(Debug)]
pub(super) struct Swarm {
    pub species: usize,
    /// The model of each stage.
    pub cast: Vec<Text>,
    /// The models that it cannot do without. A cascade makes do with any.
    pub models: ModelSet,
    /// The fewest calls that take it to its end.
    pub calls: u64,
    pub shape: Shape,
    pub competes: bool,
}

#[derive(Debug)]
pub(super) struct Roster {
    pub genomes: Vec<Arc<Genome>>,
    pub swarms: Vec<Swarm>,
    pub arms: Vec<Arm>,
    /// By model.
    pub tariffs: Vec<Tariff>,
    /// The models that answer tasks.
    pub answering: ModelSet,
    /// The same, cheapest first.
    pub by_price: Vec<usize>,
    /// The most `calls` of any swarm.
    pub most_calls: u64,
}

impl Roster {
    pub fn new(config: &Config) -> Result<Self> {
        config.validate()?;
        let tariffs = Tariff::of(&config.models);
        let answering: Vec<usize> =
            (0..config.models.len()).filter(|&model| config.models[model].answers).collect();
        let mut by_price = answering.clone();
        crate::order::sort_by(&mut by_price, |&a, &b| tariffs[a].rank().total_cmp(&tariffs[b].rank()));
        let mut roster = Self {
            genomes: compile(config)?,
            swarms: Vec::new(),
            arms: Vec::new(),
            tariffs,
            answering: answering.iter().fold(0, |set, model| set | 1 << model),
            by_price,
            most_calls: 0,
        };
        for name in config.compete.iter().flatten() {
            roster.species(name).map_err(|error| error.at("`compete`"))?;
        }
        for species in 0..roster.genomes.len() {
            roster.enlist(config, species, &answering)?;
        }
        ensure!(
            roster.swarms.iter().any(|swarm| swarm.competes),
            InvalidConfig,
            "`compete` names no species"
        );
        Ok(roster)
    }

    /// The position of the species called `name`, or by the paper's id for it.
    pub fn species(&self, name: &str) -> Result<usize> {
        let names = self.genomes.iter().map(|genome| &*genome.name);
        let find = |name: &str| names.clone().position(|known| known == name);
        find(name)
            .or_else(|| find(name.strip_prefix("s-")?))
            .ok_or_else(|| unknown("species", name, names.clone()))
    }

    /// The species that a task's `name` stands for and, if that is a swarm's name, the swarm.
    pub fn named(&self, name: &str) -> Result<(usize, Option<usize>)> {
        self.species(name).map(|species| (species, None)).or_else(|error| {
            let bare = name.strip_prefix("solo:").unwrap_or(name);
            match self.arms.iter().position(|arm| *arm.name == *bare) {
                Some(at) => Ok((self.swarms[at].species, Some(at))),
                None if name.contains(':') => {
                    Err(unknown("swarm", bare, self.arms.iter().map(|arm| &*arm.name)))
                }
                None => Err(error),
            }
        })
    }

    fn enlist(&mut self, config: &Config, species: usize, answering: &[usize]) -> Result<()> {
        let genome = self.genomes[species].clone();
        let (name, model_name) = (&genome.name, |model: usize| &config.models[model].name);
        let (cheapest, dearest) = (self.by_price[0], self.by_price[self.by_price.len() - 1]);
        if genome.shape() == Shape::Cascade || genome.calling().all(|gene| gene.stage.model.is_some()) {
            return self.add(config, species, name.clone(), [cheapest; 2]);
        }
        for &model in answering {
            let swarm = if **name == *SOLO {
                model_name(model).clone()
            } else {
                format!("{name}:{}", model_name(model)).into()
            };
            self.add(config, species, swarm, [model; 2])?;
        }
        // Mutualism. The paper's policy mixes models by itself, at the agent scale.
        let can_share = genome.stages.len() > 1
            && !genome.is_workflow()
            && genome.stages.iter().all(|gene| gene.stage.model.is_none());
        let pays = self.tariffs[cheapest].rank() < self.tariffs[dearest].rank();
        if can_share && pays && config.mechanisms.mutualism && config.routing.policy == PolicyName::Adaptive {
            let swarm = format!("{name}:{}+{}", model_name(cheapest), model_name(dearest));
            self.add(config, species, swarm.into(), [cheapest, dearest])?;
        }
        Ok(())
    }

    fn add(
        &mut self,
        config: &Config,
        species: usize,
        name: Text,
        [drafter, finisher]: [usize; 2],
    ) -> Result<()> {
        let genome = &self.genomes[species];
        let mut cast = Vec::new();
        for (number, gene) in (1..).zip(&genome.stages) {
            let pinned = gene.stage.model.as_ref().map(|model| config.model(model)).transpose();
            let pinned = pinned
                .map_err(|error| error.at(format_args!("species {:?}: stage {number}", genome.name)))?;
            cast.push(pinned.unwrap_or(if number == genome.stages.len() { finisher } else { drafter }));
        }
        let shape = match genome.shape() {
            // To the router a single call is a model's bare answer, which one with a prompt of its own is not.
            Shape::Single if *genome.name != *SOLO => Shape::Graph(1),
            shape => shape,
        };
        let mut models: Vec<usize> = Vec::new();
        let called = cast.iter().zip(&genome.stages).filter(|(_, gene)| gene.stage.calls_model());
        for (&model, _) in called.filter(|_| shape != Shape::Cascade) {
            models.retain(|&earlier| earlier != model);
            models.push(model);
        }
        // A call that reads drafts has a longer prompt.
        let weight = |gene: &Gene| gene.count as f64 * if gene.reads.is_empty() { 1.0 } else { 1.5 };
        let cost_hint = genome
            .stages
            .iter()
            .zip(&cast)
            .filter(|(gene, _)| gene.stage.calls_model())
            .map(|(gene, &model)| weight(gene) * self.tariffs[model].rank())
            .sum();
        let competes = match (&config.compete, config.routing.policy) {
            // Left out, a baseline could neither guard the answers nor be measured.
            (Some(_), _) if config.routing.baseline.as_deref() == Some(&*name) => true,
            (Some(listed), _) => listed.iter().any(|listed| self.species(listed) == Ok(species)),
            // A workflow may act on the world, so it is not tried on tasks that did not ask for it.
            (None, _) if genome.is_workflow() => false,
            (None, PolicyName::Paper) => matches!(shape, Shape::Graph(_)),
            (None, PolicyName::Adaptive) => true,
        };
        let names =
            |models: &[usize]| models.iter().map(|&model| config.models[model].name.clone()).collect();
        self.arms.push(Arm {
            name,
            species: Some(genome.name.clone()),
            models: names(&models),
            shape,
            cost_hint: Some(cost_hint),
            niche: genome.niche.clone(),
            roles: genome.stages.iter().map(|gene| gene.stage.role.clone()).collect(),
        });
        let calls = match shape {
            Shape::Single | Shape::Cascade => 1,
            Shape::Vote(_) => 2,
            Shape::Graph(calls) => calls.into(),
        };
        self.most_calls = self.most_calls.max(calls);
        let models = models.iter().fold(0, |set, model| set | 1 << model);
        self.swarms.push(Swarm { species, cast: names(&cast), models, calls, shape, competes });
        Ok(())
    }
}

fn compile(config: &Config) -> Result<Vec<Arc<Genome>>> {
    let built_in = Species::built_in();
    let most = limits::SPECIES - built_in.len();
    ensure!(config.species.len() <= most, LimitExceeded, "`species`: the limit is {most} of your own");
    let mut genomes: Vec<Arc<Genome>> = Vec::new();
    for species in built_in.iter().chain(&config.species) {
        let taken = genomes.iter().any(|genome| genome.name == species.name);
        ensure!(!taken, InvalidSpecies, "species {:?}: there is one of that name already", species.name);
        genomes.push(Genome::compile(species)?.into());
    }
    Ok(genomes)
}
