//! A choice, explained in words.

use core::fmt::{self, Display, Formatter};

use super::{Candidate, Hindrance, LeftOut, Reason, Why};

/// A cost to three significant digits, since one user's are in tokens and another's in dollars.
pub(super) struct Amount(pub f64);

impl Display for Amount {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let magnitude = if self.0 == 0.0 { 2.0 } else { libm::floor(libm::log10(self.0.abs())) };
        f.pad(&alloc::format!("{:.*}", (2.0 - magnitude).clamp(0.0, 12.0) as usize, self.0))
    }
}

impl Display for Candidate {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "quality {:.2} ± {:.2}", self.quality, self.uncertainty)?;
        if self.cost > 0.0 {
            write!(f, " at a cost of {}", Amount(self.cost))?;
        }
        match libm::round(self.trials) as u64 {
            0 => f.write_str(", with no outcome on this type yet"),
            1 => f.write_str(", from 1 outcome on this type"),
            trials => write!(f, ", from {trials} outcomes on this type"),
        }
    }
}

impl Display for LeftOut {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let cause = match self.cause {
            Hindrance::Unavailable => "it is failing or rate limited",
            Hindrance::OverBudget => "a call to it might pass a cap",
            Hindrance::FailedBefore => "it has lately failed this very task",
        };
        write!(f, "Left out {}, since {cause}.", self.model)
    }
}

impl Display for Why {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let ground = match self.reason {
            Reason::Best => "it serves the goal best",
            Reason::Exploring => "it may prove better than it looks so far",
            Reason::NotLearning => "no quality has been reported yet, so nothing is being learned",
            Reason::Forced => "the task left no other choice",
            Reason::Baseline => "it is the baseline, and no challenger has proved itself on this type",
            Reason::Proven => "it has proved to be within the tolerance of the baseline on this type",
            Reason::Conversation => "this conversation is already on its model",
            Reason::StrongestTrail => "its species has the strongest trail for this type",
            Reason::Tie => "its species was drawn from among equally strong trails",
            Reason::Card => "the cards deal with this question, and need no model",
        };
        write!(f, "Chose {} because {ground}.", self.chosen)?;
        self.left_out.iter().try_for_each(|model| write!(f, " {model}"))?;
        let own = self.candidates.iter().find(|candidate| candidate.arm == self.chosen);
        let rival = self.candidates.iter().find(|candidate| candidate.arm != self.chosen);
        match (self.reason, own, rival) {
            (Reason::NotLearning, ..) => {
                f.write_str(" Give it a check, expected answers, judges or feedback.")
            }
            (Reason::StrongestTrail | Reason::Tie, Some(own), Some(rival)) => {
                write!(
                    f,
                    " Its trail is {:.3}, and that of {} is {:.3}.",
                    own.quality, rival.arm, rival.quality
                )
            }
            (Reason::Best | Reason::Exploring, Some(own), Some(rival)) => {
                write!(f, " Expected: {own}. Next was {}: {rival}.", rival.arm)
            }
            (Reason::Best | Reason::Exploring, Some(own), None) => write!(f, " Expected: {own}."),
            _ => Ok(()),
        }
    }
}
