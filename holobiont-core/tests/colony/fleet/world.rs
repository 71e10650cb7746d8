//! Replicas, their store and the network between them, on one virtual clock.

use std::collections::VecDeque;

use holobiont_core::fleet::*;
use holobiont_core::*;

use super::store::Memory;
use crate::sim::*;

const STEP_MS: u64 = 20;

pub struct Node {
    pub sim: Sim,
    pub envoy: Envoy,
    pub is_alive: bool,
    /// Until when it cannot reach the store.
    pub cut_until: u64,
    /// What it has been sent.
    pub bytes_read: usize,
    next_round: u64,
}

pub struct World {
    pub nodes: Vec<Node>,
    pub store: Memory,
    pub elapsed: u64,
    pub down_until: u64,
    /// The share of the store's replies that are lost after it has acted.
    pub loss: f64,
    pub rng: Rng,
    /// The store at each step of the last second.
    past: VecDeque<Memory>,
}

/// One replica's way to the store.
struct Wire<'a> {
    store: Option<&'a mut Memory>,
    loss: f64,
    rng: &'a mut Rng,
    bytes_read: &'a mut usize,
}

impl Wire<'_> {
    fn carry<T>(&mut self, ask: impl FnOnce(&mut Memory) -> Result<T>) -> Result<T> {
        let reply = self.store.as_deref_mut().map(ask).filter(|_| self.rng.unit() >= self.loss);
        reply.unwrap_or_else(|| Err(Error::new(Code::Storage, "no reply")))
    }
}

impl Store for Wire<'_> {
    fn visit(&mut self, visit: &Visit) -> Result<Briefing> {
        let briefing = self.carry(|store| store.visit(visit))?;
        *self.bytes_read += briefing.editions.iter().map(|edition| edition.bytes.len()).sum::<usize>();
        *self.bytes_read += briefing.edits.iter().map(Vec::len).sum::<usize>();
        Ok(briefing)
    }

    fn rule(&mut self, decree: &Decree) -> Result<Option<Docket>> {
        self.carry(|store| store.rule(decree))
    }
}

impl World {
    /// A fleet that has chosen its queen, and whose replicas hold their slices.
    pub fn new(config: &Config, size: usize, seed: u64) -> Self {
        let mut world = Self {
            nodes: Vec::new(),
            store: Memory::default(),
            elapsed: 0,
            down_until: 0,
            loss: 0.0,
            rng: Rng::new(seed),
            past: VecDeque::new(),
        };
        (0..size).for_each(|_| _ = world.add(config));
        world.pass(3000);
        world
    }

    pub fn add(&mut self, config: &Config) -> usize {
        let mut colony = Colony::new(config.clone(), self.rng.bits()).unwrap();
        let envoy = Envoy::new(&mut colony, Role::Worker).unwrap();
        let mut sim = Sim::of(colony, |call| say(if call.is("bad") { "wrong" } else { "right" }));
        sim.elapsed = self.elapsed;
        sim.colony.listen(false);
        self.nodes.push(Node { sim, envoy, is_alive: true, cut_until: 0, bytes_read: 0, next_round: 0 });
        self.nodes.len() - 1
    }

    pub fn pass(&mut self, ms: u64) {
        for _ in 0..ms / STEP_MS {
            self.elapsed += STEP_MS;
            self.store.now = START + self.elapsed;
            for node in self.nodes.iter_mut().filter(|node| node.is_alive) {
                node.sim.pass(self.elapsed - node.sim.elapsed);
                if self.elapsed >= node.next_round && !node.envoy.has_left() {
                    let mut wire = Wire {
                        store: Some(&mut self.store)
                            .filter(|_| self.elapsed >= self.down_until.max(node.cut_until)),
                        loss: self.loss,
                        rng: &mut self.rng,
                        bytes_read: &mut node.bytes_read,
                    };
                    node.next_round =
                        self.elapsed + node.envoy.round(node.sim.now(), &mut wire, &mut node.sim.colony);
                }
            }
            if self.elapsed.is_multiple_of(200) {
                self.past.push_back(self.store.clone());
                self.past.drain(..self.past.len().saturating_sub(6));
            }
        }
    }

    pub fn lose_last_second(&mut self) {
        self.store = self.past[0].clone();
    }

    pub fn lose_everything(&mut self) {
        self.store = Memory::default();
        self.past = [Memory::default()].into();
    }

    pub fn queen(&self) -> usize {
        self.nodes.iter().position(|node| Some(node.sim.colony.instance()) == self.store.holder).unwrap()
    }

    pub fn colony(&mut self, at: usize) -> &mut Colony {
        &mut self.nodes[at].sim.colony
    }

    pub fn submit(&mut self, at: usize, task: Task) -> Id {
        self.nodes[at].sim.submit(task)
    }

    pub fn run(&mut self, at: usize, task: Task) -> Outcome {
        let id = self.submit(at, task);
        while !self.nodes[at].sim.outcomes.contains_key(&id) {
            self.pass(STEP_MS);
        }
        self.nodes[at].sim.outcomes[&id].clone()
    }

    pub fn rate(&mut self, at: usize, id: Id, quality: f64) -> Result<bool> {
        let now = self.nodes[at].sim.now();
        self.colony(at).feedback(now, id, quality)
    }

    pub fn status(&mut self, at: usize) -> Status {
        self.nodes[at].sim.tell(Input::Tick);
        self.colony(at).status()
    }

    /// Whether the store or any replica has `text`.
    pub fn holds(&self, text: &str) -> bool {
        let mut saved = self.nodes.iter().map(|node| node.sim.colony.save());
        self.store.holds(text) || saved.any(|bytes| String::from_utf8_lossy(&bytes).contains(text))
    }

    pub fn calls(&self) -> usize {
        self.nodes.iter().map(|node| node.sim.calls.len()).sum()
    }

    pub fn living(&self) -> Vec<usize> {
        (0..self.nodes.len()).filter(|&at| self.nodes[at].is_alive).collect()
    }
}
