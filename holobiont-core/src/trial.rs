//! The loop that every change to the colony itself goes through, be it a mutant or a new card: enter it, try it,
//! keep it or turn it down, and perhaps roll it back. Only the trying is each kind's own.

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::error::{Result, ensure, error};

/// Where a proposal stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "ProposalStatus"))]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// It waits for a decision.
    Pending,
    /// It did not pass its trial.
    Failed,
    /// It is in force.
    Approved,
    /// The owner turned it down.
    Rejected,
    /// It was in force, and has been taken out.
    RolledBack,
}

impl Standing {
    fn may_become(self, next: Self) -> bool {
        match next {
            Self::Approved => matches!(self, Self::Pending | Self::Rejected | Self::RolledBack),
            Self::Failed | Self::Rejected => self == Self::Pending,
            Self::RolledBack => self == Self::Approved,
            Self::Pending => false,
        }
    }

    fn is_closed(self) -> bool {
        !matches!(self, Self::Pending | Self::Approved)
    }
}

impl core::fmt::Display for Standing {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.write_str(match self {
            Self::Pending => "pending",
            Self::Failed => "failed",
            Self::Approved => "approved",
            Self::Rejected => "rejected",
            Self::RolledBack => "rolled back",
        })
    }
}

/// A change that can be put on trial.
pub(crate) trait Proposed {
    /// How many are remembered that are neither waiting nor in force.
    const CLOSED: usize;

    fn number(&self) -> u32;
    fn standing(&self) -> Standing;
    fn set_standing(&mut self, standing: Standing);
}

/// Proposals, oldest first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Trials<P> {
    /// The last number given, which is never given again.
    pub issued: u32,
    pub proposals: Vec<P>,
}

impl<P> Default for Trials<P> {
    fn default() -> Self {
        Self { issued: 0, proposals: Vec::new() }
    }
}

impl<P: Proposed + Clone> Trials<P> {
    /// Records the proposal that `numbered` makes of the next number.
    pub fn enter(&mut self, numbered: impl FnOnce(u32) -> P) -> P {
        self.issued = self.proposals.iter().map(P::number).fold(self.issued, u32::max).saturating_add(1);
        let proposal = numbered(self.issued);
        self.proposals.push(proposal.clone());
        let closed = self.proposals.iter().filter(|it| it.standing().is_closed()).count();
        let mut excess = closed.saturating_sub(P::CLOSED);
        self.proposals.retain(|it| {
            let goes = excess > 0 && it.standing().is_closed();
            excess -= usize::from(goes);
            !goes
        });
        proposal
    }

    pub fn that_are(&self, standing: Standing) -> impl Iterator<Item = &P> {
        self.proposals.iter().filter(move |it| it.standing() == standing)
    }

    /// A proposal that may go on to `next`.
    pub fn open_to(&mut self, number: u32, next: Standing) -> Result<&mut P> {
        let found = self.proposals.iter_mut().find(|it| it.number() == number);
        let proposal = found.ok_or_else(|| error!(UnknownName, "there is no proposal {number}"))?;
        let now = proposal.standing();
        ensure!(now.may_become(next), InvalidValue, "proposal {number} cannot be {next}: it is {now}");
        Ok(proposal)
    }

    pub fn decide(&mut self, number: u32, next: Standing) -> Result<&mut P> {
        let proposal = self.open_to(number, next)?;
        proposal.set_standing(next);
        Ok(proposal)
    }
}
