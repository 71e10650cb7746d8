//! Replicas in one thread, each with its own connection.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use cpu_time::ThreadTime;
use holobiont_core::fleet::{Envoy, Role};
use holobiont_core::{Colony, Config, Rng};
use holobiont_store::{Address, Link};
use redis::Commands;

/// Noon on some day.
const START: u64 = 1_800_014_400_000;
/// Replicas start within this time, and have a queen and their slices after as long again.
const WARM_UP_MS: u64 = 4_000;

pub struct Node {
    pub colony: Colony,
    pub envoy: Envoy,
    link: Link,
    /// Spent in its rounds.
    pub cpu: Duration,
}

pub struct World {
    pub nodes: Vec<Node>,
    pub now: u64,
    pub server: redis::Connection,
    name: String,
    /// When each replica's next round is due.
    rounds: BTreeSet<(u64, usize)>,
}

impl World {
    pub fn new(server: &str, config: &Config, replicas: usize) -> Result<Self> {
        let (name, mut rng) = (format!("bench-{}", std::process::id()), Rng::new(config.seed));
        let address = Address::of(format!("{server}?name={name}"))?.context("--server must be a URL")?;
        let server = redis::Client::open(server)?.get_connection()?;
        let mut world = Self { nodes: Vec::new(), now: START, server, name, rounds: BTreeSet::new() };
        for at in 0..replicas {
            let mut colony = Colony::new(config.clone(), rng.bits())?;
            let envoy = Envoy::new(&mut colony, Role::Worker)?;
            world.nodes.push(Node { colony, envoy, link: Link::new(address.clone()), cpu: Duration::ZERO });
            world
                .rounds
                .insert((START + at as u64 * WARM_UP_MS / replicas as u64 + rng.below(100) as u64, at));
        }
        world.run_until(START + 2 * WARM_UP_MS)?;
        Ok(world)
    }

    pub fn run_until(&mut self, until: u64) -> Result<()> {
        while let Some(&(now, at)) = self.rounds.first().filter(|(due, _)| *due <= until) {
            let (node, started) = (&mut self.nodes[at], ThreadTime::now());
            node.link.clock = Some(now);
            let pause = node.envoy.round(now, &mut node.link, &mut node.colony);
            node.cpu += started.elapsed();
            if let Some(trouble) = &node.envoy.status().trouble {
                bail!("{trouble}");
            }
            self.rounds.pop_first();
            self.rounds.insert((now + pause, at));
        }
        self.now = until;
        Ok(())
    }
}

impl Drop for World {
    fn drop(&mut self) {
        let keys: Vec<String> =
            self.server.keys(format!("holobiont:{{{}}}:*", self.name)).unwrap_or_default();
        let _: redis::RedisResult<()> = self.server.del(keys);
    }
}
