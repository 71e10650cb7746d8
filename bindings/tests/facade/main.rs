//! The facade, as a binding uses it.

mod generated;
mod golden;
mod handles;
mod js;
