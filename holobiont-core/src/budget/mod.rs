//! What calls cost, and what may still be spent.
//!
//! The most that a call could use is reserved before it starts, and settled to what it did use when
//! it ends. So calls side by side, in one process or many, cannot pass a cap.

mod amount;
mod books;
mod ledger;
mod tariff;
mod wallet;

pub use amount::Spend;
pub(crate) use amount::{Amount, Caps};
pub(crate) use books::{Books, Entry, Grant, Purse, Wish, coalesce};
pub(crate) use ledger::{Hold, Ledger};
pub(crate) use tariff::{Tariff, estimate_tokens, most_input_tokens};
pub(crate) use wallet::Wallet;
