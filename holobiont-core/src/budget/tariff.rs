//! From tokens to cost.

use alloc::vec::Vec;

use super::Amount;
use crate::{CallRecord, Model};

const PER_MILLION: f64 = 1e-6;

/// A token count for text that no provider counted.
pub(crate) fn estimate_tokens(bytes: usize) -> u64 {
    bytes.div_ceil(4) as u64
}

/// The most tokens that a prompt can come to. No tokeniser makes more tokens than bytes, but providers
/// add a template around each message, and instructions of their own for tools and schemas.
pub(crate) fn most_input_tokens(bytes: usize, messages: usize, has_schemas: bool) -> u64 {
    bytes as u64 + 48 + 8 * messages as u64 + if has_schemas { 768 } else { 0 }
}

/// The cost of one token of each kind.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tariff {
    input: f64,
    output: f64,
    cached: f64,
    cache_write: f64,
    /// Whether costs are dollars, not weighted tokens.
    pub in_dollars: bool,
    /// Whether the prices are another model's.
    pub is_borrowed: bool,
}

impl Tariff {
    /// One for each model. An unpriced model among priced ones is taken to be as dear as the dearest.
    pub fn of(models: &[Model]) -> Vec<Self> {
        let dearest = models.iter().filter_map(Self::priced).max_by(|a, b| a.rank().total_cmp(&b.rank()));
        let borrowed = dearest.map(|dearest| Self { is_borrowed: true, ..dearest });
        let by_size = |size| Self {
            input: size,
            output: size,
            cached: size,
            cache_write: size,
            in_dollars: false,
            is_borrowed: false,
        };
        models.iter().map(|model| Self::priced(model).or(borrowed).unwrap_or(by_size(model.size))).collect()
    }

    fn priced(model: &Model) -> Option<Self> {
        let input = model.input_price?;
        Some(Self {
            input: input * PER_MILLION,
            output: model.output_price? * PER_MILLION,
            cached: model.cached_price.unwrap_or(input) * PER_MILLION,
            cache_write: model.cache_write_price.unwrap_or(input) * PER_MILLION,
            in_dollars: true,
            is_borrowed: false,
        })
    }

    /// The cost of a middling call, by which models are ranked before anything is known of them.
    pub fn rank(&self) -> f64 {
        self.cost(500, 0, 0, 250)
    }

    /// `cached` and `written` are parts of `input`.
    pub fn cost(&self, input: u64, cached: u64, written: u64, output: u64) -> f64 {
        let fresh = input.saturating_sub(cached.saturating_add(written));
        fresh as f64 * self.input
            + cached as f64 * self.cached
            + written as f64 * self.cache_write
            + output as f64 * self.output
    }

    /// The most that a call of this size can use.
    pub fn most(&self, input: u64, output: u32) -> Amount {
        let cost = input as f64 * self.input.max(self.cached).max(self.cache_write)
            + f64::from(output) * self.output;
        self.amount(input + u64::from(output), cost)
    }

    /// What a call that was paid for counts against budgets.
    pub fn charge(&self, record: &CallRecord) -> Amount {
        self.amount(record.input_tokens + record.output_tokens, record.cost)
    }

    fn amount(&self, tokens: u64, cost: f64) -> Amount {
        Amount::new(1, tokens, if self.in_dollars { cost } else { 0.0 })
    }
}
