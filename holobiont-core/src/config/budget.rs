use serde::{Deserialize, Serialize};

use crate::budget::Caps;
use crate::error::{Result, ensure};

/// The span over which a [`Budget`] counts. Days and months are those of UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Period {
    /// The colony's whole life, across restarts.
    #[default]
    Total,
    /// A calendar day.
    Day,
    /// A calendar month.
    Month,
}

/// What a colony, or one of its accounts, may spend. A call starts only if the most that it could use still fits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    /// Model calls.
    pub calls: Option<u64>,
    /// Input and output tokens together.
    pub tokens: Option<u64>,
    /// Dollars. Every model then needs a price.
    pub cost: Option<f64>,
    /// When the count starts again.
    pub per: Period,
}

/// What one task may spend, judges and shadow runs included. A cap left out has its default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct TaskBudget {
    /// Model calls: 24.
    pub calls: Option<u64>,
    /// Input and output tokens together: 2 million.
    pub tokens: Option<u64>,
    /// Dollars: 5, where models have prices.
    pub cost: Option<f64>,
    /// Times that the model may ask for tools: 8.
    pub tool_rounds: Option<u16>,
    /// Milliseconds from submitting to the result: none, since every call has a time-out.
    pub deadline_ms: Option<u64>,
}

impl Budget {
    pub(crate) fn caps(&self) -> Caps {
        Caps::new(self.calls, self.tokens, self.cost)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        validate_cost(self.cost)
    }
}

impl TaskBudget {
    pub(crate) const DEFAULT: Self = Self {
        calls: Some(24),
        tokens: Some(2_000_000),
        cost: Some(5.0),
        tool_rounds: Some(8),
        deadline_ms: None,
    };

    pub(crate) fn validate(&self) -> Result<()> {
        validate_cost(self.cost)
    }

    /// These caps, and those of `fallback` where one is left out.
    pub(crate) fn or(self, fallback: Self) -> Self {
        Self {
            calls: self.calls.or(fallback.calls),
            tokens: self.tokens.or(fallback.tokens),
            cost: self.cost.or(fallback.cost),
            tool_rounds: self.tool_rounds.or(fallback.tool_rounds),
            deadline_ms: self.deadline_ms.or(fallback.deadline_ms),
        }
    }
}

fn validate_cost(cost: Option<f64>) -> Result<()> {
    let valid = cost.is_none_or(|cost| cost.is_finite() && cost >= 0.0);
    ensure!(valid, InvalidConfig, "`cost` must be a number of 0 or more");
    Ok(())
}
