use serde::{Deserialize, Serialize};

use super::{Fault, Matrix, Storage, upward};

/// A row and a column of a [`Matrix`].
pub type Cell = (usize, usize);

/// The trails at all three scales, coupled by equations 3 and 4.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scales<S> {
    /// Task type → species.
    pub meta: Matrix<S>,
    /// Neighbourhood of tasks → swarm.
    pub app: Matrix<S>,
    /// Role → agent.
    pub agent: Matrix<S>,
}

impl<S: Storage> Scales<S> {
    /// Matrices with these many columns and no rows yet, at the paper's rates of evaporation.
    pub fn new(species: usize, swarms: usize, agents: usize) -> Self {
        let matrix = |columns, rho| Matrix::new(columns, rho).expect("the paper's rates are in range");
        Self { meta: matrix(species, 0.1), app: matrix(swarms, 0.3), agent: matrix(agents, 0.5) }
    }

    /// Gives each agent its deposit and, by equation 3, their mean to their swarm and its species.
    /// Returns that mean. On failure nothing changes.
    pub fn reinforce(&mut self, species: Cell, swarm: Cell, agents: &[(Cell, f64)]) -> Result<f64, Fault> {
        for &((role, agent), deposit) in agents {
            self.agent.check_deposit(role, agent, deposit)?;
        }
        let mean = upward(agents.iter().map(|&(_, deposit)| deposit));
        self.meta.check_deposit(species.0, species.1, mean)?;
        self.app.reinforce(swarm.0, swarm.1, mean)?;
        // One swarm runs a task, so the mean over the species' swarms is that swarm's deposit.
        self.meta.reinforce(species.0, species.1, mean)?;
        for &((role, agent), deposit) in agents {
            self.agent.reinforce(role, agent, deposit)?;
        }
        Ok(mean)
    }
}
