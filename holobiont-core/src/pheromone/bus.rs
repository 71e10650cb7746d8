use super::{Exponents, Fault, Storage, probabilities, update, within};
use crate::Rng;

/// Chances this close, relative to the highest, are a tie: they differ by rounding alone.
const TIE: f64 = 1e-12;

/// The pheromone bus, on which candidates compete: steps 1 and 2 of the paper's algorithm 1.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bus<S> {
    rho: f64,
    signals: S,
    concentrations: S,
}

/// Who won a competition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Winner {
    /// Its column.
    pub column: usize,
    /// How many shared the highest chance, itself included.
    pub among: usize,
}

impl Winner {
    /// Whether it was drawn from a tie.
    pub fn tie(&self) -> bool {
        self.among > 1
    }
}

/// Step 3 of algorithm 1: the winner's Δτ = Q × (1, or ½ after a tie) × `factor`.
#[inline]
pub fn reward(quality: f64, tie: bool, factor: f64) -> Result<f64, Fault> {
    Ok(within("quality", quality, 1.0)?
        * if tie { 0.5 } else { 1.0 }
        * within("tau_delta_factor", factor, 1e3)?)
}

impl<S: Storage> Bus<S> {
    /// A silent bus whose concentrations decay by the share `rho` in each competition.
    pub fn new(rho: f64) -> Result<Self, Fault> {
        Ok(Self { rho: within("rho", rho, 1.0)?, signals: S::default(), concentrations: S::default() })
    }

    /// Each candidate signals with its chance under equation 2, and the strongest signal wins.
    /// A tie is drawn. An η of 0 keeps a candidate out.
    #[inline]
    pub fn compete(
        &mut self,
        tau: &[f64],
        eta: &[f64],
        exponents: Exponents,
        rng: &mut Rng,
    ) -> Result<Winner, Fault> {
        if self.signals.len() != tau.len() {
            self.signals.set_length(tau.len())?;
            self.concentrations.set_length(tau.len())?;
        }
        probabilities(tau, eta, exponents, &mut self.signals)?;
        let mut highest = 0.0;
        for (concentration, &signal) in self.concentrations.iter_mut().zip(self.signals.iter()) {
            *concentration = update(*concentration, self.rho, signal);
            highest = if signal > highest { signal } else { highest };
        }
        let leaders =
            || self.signals.iter().enumerate().filter(|(_, signal)| **signal >= highest * (1.0 - TIE));
        let among = leaders().count();
        let drawn = if among > 1 { rng.below(among) } else { 0 };
        leaders().nth(drawn).map(|(column, _)| Winner { column, among }).ok_or(Fault::Shape)
    }

    /// Each candidate's signal in the latest competition. They add up to 1.
    pub fn signals(&self) -> &[f64] {
        &self.signals
    }

    /// What each candidate's signals have built up, decaying by equation 1.
    pub fn concentrations(&self) -> &[f64] {
        &self.concentrations
    }
}
