use serde::{Deserialize, Serialize};

use crate::error::{Result, ensure};
use crate::{Text, limits};

/// What the colony knows of a model. How to call it is the host's business.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Model {
    /// What was learned is kept under this name.
    pub name: Text,
    /// Dollars per million input tokens.
    pub input_price: Option<f64>,
    /// Dollars per million output tokens.
    pub output_price: Option<f64>,
    /// Dollars per million tokens read from the provider's cache. Left out, the input price.
    pub cached_price: Option<f64>,
    /// Dollars per million tokens written to the provider's cache. Left out, the input price.
    pub cache_write_price: Option<f64>,
    /// The weight of its tokens where no model has a price.
    pub size: f64,
    /// The longest reply, unless the task or the stage says otherwise.
    pub max_tokens: u32,
    /// Left out, none is sent. At 0 the model counts as deterministic.
    pub temperature: Option<f64>,
    /// The most calls at once. The colony finds out by itself how many the provider bears below that.
    pub concurrency: u32,
    /// How long one call may take.
    pub timeout_ms: u64,
    /// False for a model that only judges.
    pub answers: bool,
    /// False for a model that cannot call tools, which then gets no task that has any.
    pub tools: bool,
    /// The protocol, such as `openai`, whose part of a request's `extras` its host passes on.
    /// Left out, it gets no task that requires any.
    pub protocol: Option<Text>,
}

impl Default for Model {
    fn default() -> Self {
        Self {
            name: Text::default(),
            input_price: None,
            output_price: None,
            cached_price: None,
            cache_write_price: None,
            size: 1.0,
            max_tokens: 2048,
            temperature: None,
            concurrency: 10_000,
            timeout_ms: 600_000,
            answers: true,
            tools: true,
            protocol: None,
        }
    }
}

impl Model {
    /// An unpriced model.
    pub fn new(name: impl Into<Text>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// The same model at these prices, in dollars per million tokens.
    #[must_use]
    pub fn priced(self, input_price: f64, output_price: f64) -> Self {
        Self { input_price: Some(input_price), output_price: Some(output_price), ..self }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        /// Keeps every product of a price and a token count finite.
        const HIGHEST: f64 = 1e12;
        ensure!(!self.name.trim().is_empty(), InvalidConfig, "`name` is empty");
        // A swarm's name holds a species and two models.
        let longest = limits::NAME_BYTES / 4;
        ensure!(self.name.len() <= longest, LimitExceeded, "`name` is longer than {longest} bytes");
        let prices = [
            ("input_price", self.input_price),
            ("output_price", self.output_price),
            ("cached_price", self.cached_price),
            ("cache_write_price", self.cache_write_price),
        ];
        for (field, price) in prices {
            let Some(price) = price else { continue };
            ensure!(
                (0.0..=HIGHEST).contains(&price),
                InvalidConfig,
                "`{field}` must be a number of 0 or more, not {price}"
            );
            ensure!(
                self.input_price.is_some() && self.output_price.is_some(),
                InvalidConfig,
                "a priced model needs both `input_price` and `output_price`"
            );
        }
        ensure!(self.size > 0.0 && self.size <= HIGHEST, InvalidConfig, "`size` must be a number above 0");
        ensure!(
            self.temperature.is_none_or(|value| (0.0..=2.0).contains(&value)),
            InvalidConfig,
            "`temperature` must lie between 0 and 2"
        );
        let counts = [
            ("max_tokens", self.max_tokens.into()),
            ("concurrency", self.concurrency.into()),
            ("timeout_ms", self.timeout_ms),
        ];
        for (field, count) in counts {
            ensure!(count > 0, InvalidConfig, "`{field}` must be at least 1");
        }
        Ok(())
    }
}
